import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from fnd_transformers.evaluation.calibration import calibration_error, fit_temperature
from fnd_transformers.evaluation.metrics import headline, score
from fnd_transformers.evaluation.verdicts import fit_thresholds


def calibrated(rows, classes=2, seed=0, spread=2.0):
    random = np.random.default_rng(seed)
    logits = random.normal(size=(rows, classes)) * spread
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=1), logits


@pytest.mark.parametrize("classes", [2, 6])
def test_scores_equal_scikit_learns(classes):
    truth, logits = calibrated(500, classes)
    probabilities, predicted = softmax(logits, axis=1), logits.argmax(axis=1)
    ours = score(truth, probabilities, list("abcdef")[:classes])
    assert ours["macro_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert ours["confusion_matrix"] == metrics.confusion_matrix(truth, predicted).tolist()
    assert ours["per_class"]["b"]["precision"] == pytest.approx(metrics.precision_score(truth == 1, predicted == 1))
    ranking = probabilities[:, 1] if classes == 2 else probabilities
    assert ours["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, ranking, multi_class="ovr"))


def test_the_interval_covers_the_true_score():
    def scores(rows, seed):
        truth, logits = calibrated(rows, seed=seed)
        return headline(truth, logits.argmax(axis=1), 2)

    true = scores(200_000, 999)["macro_f1"]
    intervals = [scores(300, seed)["macro_f1_interval"] for seed in range(200)]
    assert 0.9 <= np.mean([low <= true <= high for low, high in intervals]) <= 0.99


def test_the_paired_test_sees_what_overlapping_intervals_hide():
    truth, logits = calibrated(1000)
    worse = logits.argmax(axis=1)
    better = np.where(np.arange(1000) < 70, truth, worse)
    result = headline(truth, worse, 2, against=better)
    assert result["macro_f1_interval"][1] > headline(truth, better, 2)["macro_f1"]
    assert result["behind"]["p_value"] < 0.01
    assert headline(truth, worse, 2, against=worse)["behind"]["p_value"] == 1


def test_temperature_undoes_overconfidence():
    truth, logits = calibrated(5000)
    temperature = fit_temperature(truth, 3 * logits)
    assert temperature == pytest.approx(3, rel=0.1)
    assert calibration_error(truth, softmax(3 * logits / temperature, axis=1)) < 0.02


def test_verdicts_keep_their_error_rate_on_new_rows():
    truth, logits = calibrated(3000)
    thresholds = fit_thresholds(truth, softmax(logits, axis=1), 0.05)
    truth, logits = calibrated(50_000, seed=1)
    for label, threshold in enumerate(thresholds):
        given = softmax(logits, axis=1)[:, label] >= threshold
        assert 0.02 < (truth[given] != label).mean() <= 0.05


@pytest.mark.parametrize(("rows", "spread"), [(2000, 0.2), (40, 50)])
def test_a_weak_model_or_a_few_rows_give_no_verdicts(rows, spread):
    truth, logits = calibrated(rows, spread=spread)
    assert fit_thresholds(truth, softmax(logits, axis=1), 0.05) == [None, None]
