import numpy as np
import pytest
from helpers import filler, normaliser
from lime.lime_text import LimeTextExplainer
from scipy.special import expit

from fnd_transformers.explain import fast
from fnd_transformers.explain.classic import estimate_classic
from fnd_transformers.explain.fast import estimate_exactly, estimate_fast
from fnd_transformers.explain.scorer import Scorer
from fnd_transformers.explain.units import ReadText
from fnd_transformers.text.words import split_words


def problem(count, seed=0):
    """A text, and a confident model in which words also act in pairs."""
    words, random = filler("en", count), np.random.default_rng(seed)
    alone, paired = random.normal(0.3, 1, count) ** 3 / 2, random.normal(0, 0.5, count)

    def probability(texts):
        kept = np.array([[word in present for word in words] for present in map(set, map(str.split, texts))])
        return expit((kept @ alone + (kept & np.roll(kept, 1, axis=1)) @ paired) / np.sqrt(1 + kept.sum(axis=1)) * 3)

    text = " ".join(words)
    return text, probability, lambda: Scorer(ReadText.of(text, normaliser("en"), None).words(), probability)


def test_classic_is_the_lime_package():
    text, probability, scorer = problem(12)
    explainer = LimeTextExplainer(split_expression=split_words, feature_selection="none", random_state=3)
    stock = dict(explainer.explain_instance(text, lambda texts: probability(texts)[:, None], [0]).as_list(0))
    np.testing.assert_allclose(estimate_classic(scorer(), None, 3).weights, [stock[w] for w in text.split()], atol=2e-3)


@pytest.mark.parametrize("count", [3, 6])
def test_enumeration_is_what_lime_converges_to(count):
    scorer = problem(count)[2]
    exact, classic = estimate_exactly(scorer()), estimate_classic(scorer(), 40_000, 0)
    np.testing.assert_allclose(exact.weights, classic.weights, atol=0.006)
    assert exact.fit == pytest.approx(classic.fit, abs=0.02)


def test_fast_is_cheaper_no_less_accurate_and_its_intervals_cover():
    covered, errors, calls = {"fast": [], "classic": []}, {"fast": 0, "classic": 0}, []
    for seed in range(12):
        make = problem(13, seed)[2]
        truth, scorer = estimate_exactly(make()).weights, make()
        for name, estimate in (
            ("fast", estimate_fast(scorer, None, seed)),
            ("classic", estimate_classic(make(), None, seed)),
        ):
            covered[name] += list(np.abs(estimate.weights - truth) <= 1.96 * estimate.errors)
            errors[name] += np.sum((estimate.weights - truth) ** 2)
        calls.append(scorer.calls)
    assert errors["fast"] < errors["classic"]
    assert np.median(calls) < 2000
    assert all(0.88 <= np.mean(hits) <= 0.995 for hits in covered.values())


def test_interactions_save_calls_where_words_act_together(monkeypatch):
    words = filler("en", 14)

    def probability(texts):
        kept = np.array([[word in text.split() for word in words] for text in texts])
        return expit(3 * kept[:, :3].any(axis=1) - 3 * kept[:, 3:5].all(axis=1) + kept[:, 5:].mean(axis=1) - 2)

    def run(seed):
        scorer = Scorer(ReadText.of(" ".join(words), normaliser("en"), None).words(), probability)
        return estimate_exactly(scorer) if seed is None else estimate_fast(scorer, None, seed), scorer.calls

    truth, runs = run(None)[0].weights, [run(seed) for seed in range(4)]
    assert np.mean([np.abs(found.weights - truth) <= 1.96 * found.errors for found, _ in runs]) >= 0.85
    monkeypatch.setattr(fast, "_HARD_SAMPLES", np.inf)
    assert sum(calls for _, calls in runs) < 0.8 * sum(run(seed)[1] for seed in range(4))


@pytest.mark.parametrize("estimator", ["fast", "classic"])
def test_a_seed_repeats(svm_run, estimator):
    text = " ".join(["shocking", *filler("en", 15)])
    first, again, other = (
        svm_run().detector.explain(text, estimator=estimator, samples=300, seed=n) for n in (1, 1, 2)
    )
    assert first.words == again.words != other.words


@pytest.mark.parametrize("estimator", ["fast", "classic"])
@pytest.mark.parametrize(("text", "words"), [("", []), ("?! …", []), ("🚨🚨", ["🚨"]), ("shocking", ["shocking"])])
def test_tiny_texts(svm_run, estimator, text, words):
    explanation = svm_run().detector.explain(text, estimator=estimator)
    assert explanation.to_frame()["word"].tolist() == words
    assert "not facts" in explanation.to_html()
    assert text != "shocking" or explanation.words[0]["weight"] > 0.2


@pytest.mark.parametrize("keyword", ["shocking", "officials"])
def test_a_positive_weight_supports_the_predicted_label(svm_run, keyword):
    explained = svm_run().detector.explain(" ".join([*filler("en", 12), keyword])).to_dict()
    top = explained["words"][0]
    assert (top["word"], top["shortcut"]) == (keyword, True)
    assert 0 < top["interval"][0] < top["weight"] < top["interval"][1]
    assert explained["faithfulness"]["without"] < explained["probabilities"][explained["label"]] - 0.1


def test_a_long_text_goes_by_sentence_then_by_word(svm_run):
    sentences = [" ".join(f"{word}{n}" for word in filler("en", 10)) + "." for n in range(30)]
    sentences[21] = "This is shocking indeed."
    explained = svm_run().detector.explain(" ".join(sentences), samples=500).to_dict()
    assert max(explained["sentences"], key=lambda s: abs(s["weight"]))["sentence"] == sentences[21]
    assert explained["words"][0]["word"] == "shocking"
    assert len(explained["words"]) <= 24


def test_only_what_the_model_read_is_explained(encoder_run):
    text = "🚨 (ኢዜአ) " + " ".join(filler("am")) + " ተአምር"
    explained = encoder_run.detector.explain(text, samples=100).to_dict()
    residue, beyond = (text[start:end] for start, end in explained["unread"])
    assert "ኢዜአ" in residue
    assert beyond.endswith("ተአምር")
    assert 0 < explained["share_read"] < 1
    assert {"ኢዜአ", "ተአምር"}.isdisjoint(word["word"] for word in explained["words"])
    assert all(text[start:end] == word["word"] for word in explained["words"] for start, end in word["spans"])
