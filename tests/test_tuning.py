import json

import pytest
from helpers import planted

from fnd_transformers import UserError, train, tuning
from fnd_transformers.config import shipped
from fnd_transformers.settings import resolve_settings


@pytest.fixture
def values(tmp_path):
    planted().to_csv(tmp_path / "news.csv", index=False)
    return {"lang": "en", "data": str(tmp_path / "news.csv"), "model": "svm", "output_dir": tmp_path / "search"}


def trials_in(values):
    return json.loads((values["output_dir"] / "trials.json").read_text())


def test_the_best_trial_becomes_a_run(fnd, values, tmp_path):
    (tmp_path / "weak.yaml").write_text("extends: svm\nfeatures: [{unit: length}]")
    (tmp_path / "space.yaml").write_text("features: [[{unit: words}]]\nparameters.C: {low: 1e-1, high: 10, log: true}")
    flags = ["--lang", "en", "--data", values["data"], "--output-dir", values["output_dir"], "--trials", 3]
    status, out, _ = fnd("tune", "--model", tmp_path / "weak.yaml", "--space", tmp_path / "space.yaml", *flags)
    own, best, _ = trials_in(values)
    assert (status, own["settings"], best["validation_macro_f1"]) == (0, {}, 1)
    assert own["validation_macro_f1"] < 0.7
    assert "trial-2" in out
    assert json.loads((values["output_dir"] / "trial-2/metrics.json").read_text())["test"]["macro_f1"] > 0.95


def test_an_interrupted_search_carries_on_and_another_is_refused(values, monkeypatch):
    scores = [0.5, 0.6, KeyboardInterrupt, 0.7, 0.4]

    def score(model, job):
        if (next_score := scores.pop(0)) is KeyboardInterrupt:
            raise next_score
        return next_score

    monkeypatch.setattr(tuning, "_validation_score", score)
    with pytest.raises(KeyboardInterrupt):
        tuning.tune(values, trials=4)
    assert tuning.tune(values, trials=4).path.name == "trial-3"
    assert [trial["validation_macro_f1"] for trial in trials_in(values)] == [0.5, 0.6, 0.7, 0.4]
    with pytest.raises(UserError, match="other data or settings"):
        tuning.tune(values | {"split_seed": 1}, trials=5)


def test_repeated_settings_are_not_trained_again(values, tmp_path, monkeypatch):
    trained = []
    monkeypatch.setattr(tuning, "_validation_score", lambda model, job: trained.append(model) or 0.5)
    (tmp_path / "space.yaml").write_text("parameters.C: [2, 3]")
    tuning.tune(values, 8, tmp_path / "space.yaml")
    assert (len(trained), len(trials_in(values))) == (3, 8)


def test_a_search_whose_trials_all_fail_is_an_error(values, tmp_path):
    (tmp_path / "space.yaml").write_text("parameters.c: [1, 2]")
    with pytest.raises(UserError, match="Every searched trial failed"):
        tuning.tune(values, 3, tmp_path / "space.yaml")


def test_a_search_stays_out_of_a_finished_run(values):
    run = train(**values)
    assert tuning.tune(values, 1).path.parent == run.path.with_name("search-tune")


def test_a_spent_budget_keeps_the_models_own_settings(values):
    assert tuning.tune(values | {"time_budget": 1e-9}, trials=50).path.name == "trial-1"
    assert len(trials_in(values)) == 1


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ("split_seed: [0, 1]", "share their data"),
        ("dropout: [0.1]", "does not apply"),
        ("select: {low: 5, high: 2}", "`low` must be under"),
        ("select: 5", "Bad value"),
        ("select: []", "nothing to search"),
    ],
)
def test_a_bad_space_is_refused_before_any_trial(values, tmp_path, space, message):
    (tmp_path / "space.yaml").write_text(space)
    with pytest.raises(UserError, match=message):
        tuning.tune(values, 2, tmp_path / "space.yaml")
    assert not values["output_dir"].exists()


def test_every_model_has_a_space_without_what_the_user_has_set():
    given = {"lang": "en", "balance": "none"}
    for name in shipped("models"):
        space = tuning._space(resolve_settings(given | {"model": name}).spec, given, None)
        assert space
        assert "balance" not in space
