import numpy as np
import pytest

import engine
from engine.data.shipped import Wine
from engine.ensembles.learners import LEARNERS
from engine.ensembles.sample import Sample
from engine.randomness import stream
from engine.spec import parse_spec

METHODS = ["gabil", "gp", "baldwin"]
SHORT = {"population": 32, "generations": 8}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ensemble", ["bagging", "adaboost", "ecoc", "stacking"])
def test_an_evolved_learner_works_in_every_ensemble_and_is_saved_and_exported(ensemble, method):
    learner = {"method": method} | SHORT
    members = {"learner": learner, "members": 3}
    if ensemble == "stacking":
        members = {"learners": [learner, "stump"], "folds": 2}
    result = engine.run({"method": ensemble, "problem": "wine", "seed": 1} | members)
    assert result.summary["test_error"] < 0.25
    assert result.model.members[0].kind == method
    drawing = result.at(-1).member(0)
    assert any(name in str(drawing) for name in Wine().outline.inputs)
    rows, exported = Wine().table().frame[::6], {}
    exec(result.export("python"), exported)
    expected = engine.load_model(result.model.to_bytes()).predict(rows).tolist()
    assert [exported["predict"](row) for row in rows.to_dict("records")] == expected


@pytest.mark.parametrize("method", ["gp", "baldwin"])
def test_programs_and_networks_are_bagged_on_numbers_too_and_a_filled_spec_repeats(method):
    learner = {"name": method} | SHORT
    result = engine.run(
        {"method": "bagging", "problem": "diabetes", "members": 3, "learner": learner, "seed": 1}
    )
    assert result.summary["test_r2"] > 0.25
    assert engine.run(result.spec).summary == result.summary


@pytest.mark.parametrize("method", METHODS)
def test_an_evolved_learner_follows_the_weights_of_the_rows(method):
    values = np.tile(np.linspace(-1, 1, 40), 2)[:, None]
    target = ((values[:, 0] > 0) ^ (np.arange(80) >= 40)).astype(np.int32)
    sample, learner = Sample(values, np.zeros(1, np.int64), target, 2), LEARNERS[method](**SHORT)
    for heavy in (np.arange(80) < 40, np.arange(80) >= 40):
        fitted = learner.fit(sample, np.where(heavy, 1.99, 0.01), stream(0, 0, 0))
        assert np.mean(fitted.predict(values[heavy]) == target[heavy]) > 0.85


@pytest.mark.parametrize("method", METHODS)
def test_a_sample_with_one_class_left_still_gives_a_member(method):
    sample = Sample(np.arange(6.0)[:, None], np.zeros(1, np.int64), np.int32([1, 1, 1, 0, 2, 2]), 3)
    fitted = LEARNERS[method](**SHORT).fit(sample, np.array([2.0, 1, 1, 0, 0, 0]), stream(0, 0, 0))
    assert fitted.predict(sample.values[:3]).tolist() == [1, 1, 1]


def test_a_choice_keeps_its_methods_settings():
    learner = {"name": "gabil", "selection": {"win_probability": 0.9}}
    assert parse_spec({"method": "bagging", "learner": learner}).learner.selection.size == 5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learner": "gabil", "problem": "diabetes"}, "learner.name: rules predict classes"),
        ({"learner": {"method": "gabil", "elites": 999}}, "learner.elites: "),
        ({"learner": {"method": "gp", "populaton": 9}}, "Did you mean 'population'"),
        ({"learner": {"method": "ga"}}, "'ga' is not offered"),
        ({"learner": {"name": "baldwin", "generations": 10**6}, "members": 5000}, "days"),
    ],
)
def test_an_unsuitable_learner_is_refused_before_anything_runs(keys, message):
    with pytest.raises(engine.InputError, match=message):
        parse_spec({"method": "bagging"} | keys)
