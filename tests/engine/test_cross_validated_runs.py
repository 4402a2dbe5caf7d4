"""The folds that follow an evolutionary run on a table, and what its test rows give to charts."""

import numpy as np
import pytest

import engine
import engine.runner
from engine.records import pack, unpack
from engine.runner import Runner
from engine.spec import parse_spec
from engine.tabular.process import TableEvolution

SMALL = {"method": "gp", "seed": 3, "population": 30, "generations": 2, "target_fitness": None}
HOLDOUT = SMALL | {"problem": {"name": "friedman1", "rows": 60}}
FOLDS = HOLDOUT | {"validation": {"name": "cv", "folds": 2}}


def in_smallest_slices(spec, saved=None):
    """Each slice has a new runner, as after a crash."""
    while not (runner := Runner(parse_spec(spec), None, saved and unpack(saved))).stop_reason:
        runner.advance(0)
        saved = pack(runner.checkpoint())
        yield runner


@pytest.mark.parametrize("spec", [FOLDS, FOLDS | {"islands": {"count": 2, "interval": 1}}])
def test_folds_go_a_generation_at_a_time_and_resume_to_the_same_scores(spec):
    runners = list(in_smallest_slices(spec))
    assert len(runners) == 3 + 2 * (3 + 1)  # generations 0 to 2; a fold is then scored
    progress = [runner.progress for runner in runners]
    assert progress == sorted(progress)
    assert progress[2] == pytest.approx(1 / 3)
    assert runners[-2].outcome().model is None
    assert runners[-1].outcome().summary == engine.run(spec).summary


def test_a_run_cancelled_among_its_folds_has_its_model_and_says_that_it_has_no_test_error():
    runner = list(in_smallest_slices(FOLDS))[-3]
    outcome = runner.outcome("cancelled")
    assert outcome.summary["test_error"] is None
    assert "before its cross-validation" in outcome.summary["error_rows"]
    assert pack(outcome.model) == pack(engine.run(FOLDS).model_record)


def test_an_extended_run_repeats_its_folds_at_the_new_length():
    *_, ended = in_smallest_slices(FOLDS)
    longer = FOLDS | {"generations": 4}
    *_, extended = in_smallest_slices(longer, pack(ended.checkpoint()))
    assert extended.outcome().summary == engine.run(longer).summary
    assert extended.outcome().summary["test_error"] != ended.outcome().summary["test_error"]


@pytest.mark.parametrize("spec", [HOLDOUT, FOLDS])
def test_the_charted_rows_have_the_reported_error(spec):
    result = engine.run(spec)
    misses = result.report["rows"]["actual"] - result.report["rows"]["predicted"]
    assert np.sqrt(np.mean(misses**2)) == pytest.approx(result.summary["test_error"])


def test_the_confusion_matrix_pools_the_folds():
    result = engine.run(FOLDS | {"problem": "iris"})
    confusion = result.report["confusion"]
    assert confusion.sum(axis=1).tolist() == [50] * len(result.report["classes"])
    assert 1 - confusion.trace() / 150 == pytest.approx(result.summary["test_error"])


@pytest.fixture
def generations_done(monkeypatch):
    """On this clock, a generation takes a second. The list has the index of each one that ran."""
    done, measure = [], TableEvolution.measure

    def counted(self, generation, step):
        done.append(generation.index)
        return measure(self, generation, step)

    monkeypatch.setattr(TableEvolution, "measure", counted)
    monkeypatch.setattr(engine.runner, "computing_time", lambda: float(len(done)))
    monkeypatch.setattr(engine.runner, "_CLOCK_INTERVAL", 0)
    return done


def test_the_folds_share_max_seconds_and_are_as_long_as_the_run(generations_done):
    result = engine.run(FOLDS | {"generations": 1000, "max_seconds": 16})
    assert generations_done == [0, 1, 2, 3] * 3
    repeated = engine.run(result.repeatable_spec).summary
    assert result.summary == repeated | {"stop_reason": "max_seconds"}


def test_folds_that_miss_a_target_which_the_run_reached_stop_in_time(generations_done, monkeypatch):
    def stop_reason(self, state):
        return "target_fitness" if self.measured and state.index == 1 else None

    monkeypatch.setattr(TableEvolution, "stop_reason", stop_reason)
    summary = engine.run(FOLDS | {"generations": 1000, "max_seconds": 16}).summary
    assert generations_done == [0, 1, *[0, 1, 2, 3] * 2]
    assert summary["stop_reason"] == "target_fitness"
    assert len(summary["fold_errors"]) == 2


def test_folds_for_which_no_time_is_left_give_no_test_error(generations_done):
    shares = []
    result = engine.run(FOLDS | {"max_seconds": 2}, on_progress=shares.append)
    assert (generations_done, shares[-1]) == ([0, 0], 1)
    assert (result.summary["stop_reason"], result.summary["test_error"]) == ("max_seconds", None)
    assert "before its cross-validation" in result.summary["error_rows"]
    assert result.model_record
