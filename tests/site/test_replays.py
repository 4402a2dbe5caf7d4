import numpy as np
import pytest

import engine
from engine.result import NotKept
from evoweb.experiments import actions, replays, stored
from evoweb.experiments.models import Run
from evoweb.jobs import background, turns
from evoweb.jobs.leases import LeaseLost
from evoweb.jobs.models import Job
from tests.site.runs import SMALL, THINNED, assert_as_undisturbed, only_run

SCHEMA = "1*0" + "*" * 61


@pytest.fixture
def run(owner, work):
    experiment = actions.create(owner, THINNED)
    work()
    return only_run(experiment)


def test_a_generation_that_was_not_kept_is_replayed_once_by_a_worker(run, work):
    with pytest.raises(NotKept):
        stored.result(run).at(7)
    assert actions.request_replay(run, 7) == actions.request_replay(run, 7)
    work()
    assert actions.request_replay(run, 7) is None
    replayed, direct = stored.result(run).at(7), engine.run(SMALL).at(7)
    assert list(replayed.genomes) == list(direct.genomes)
    np.testing.assert_array_equal(replayed.parents, direct.parents)
    assert 7 not in stored.kept_steps(run)
    assert not Job.objects.exists()


def test_a_kept_generation_needs_no_job_and_a_future_one_is_refused(run):
    assert actions.request_replay(run, 0) is actions.request_replay(run, 450) is None
    with pytest.raises(engine.InputError, match="451"):
        actions.request_replay(run, 451)


def test_dragging_the_slider_leaves_a_bounded_queue_and_cache(run, work, monkeypatch):
    monkeypatch.setattr(replays, "CACHED_REPLAYS", 3)
    for index in range(1, 40, 2):
        actions.request_replay(run, index)
    assert Job.objects.count() == replays.WAITING_REPLAYS
    work()
    assert sorted(p.index for p in run.populations.filter(replayed=True)) == [35, 37, 39]


def test_a_replay_that_disagrees_is_recorded_and_kept_generations_still_open(run, work):
    Run.objects.update(spec=run.spec | {"seed": 6})  # as if the code had changed
    actions.request_replay(run, 7)
    work()
    run.refresh_from_db()
    assert "disagrees" in run.replay_error
    assert run.status == "finished"
    assert len(stored.result(run).at(8).fitness) == 20
    with pytest.raises(engine.InputError, match="cannot be replayed"):
        actions.request_replay(run, 9)


def test_a_schema_added_afterwards_is_as_if_followed_from_the_start(run, work, monkeypatch):
    monkeypatch.setattr(replays, "PIECE_SECONDS", run.seconds / 5)
    actions.add_schema(run, SCHEMA)
    background.perform(turns.claim_job())
    [job] = replays.schema_jobs(run)
    assert 0 < job.progress < 1
    assert actions.add_schema(run, f" {SCHEMA}\n") == job
    run.refresh_from_db()
    counts = stored.result(run).history[f"schema_count[{SCHEMA}]"]
    assert np.isfinite(counts[0]) and np.isnan(counts[-1])
    work()
    run.refresh_from_db()
    assert run.spec["schemata"][-1] == SCHEMA
    assert_as_undisturbed(run, run.spec)


def test_a_schema_can_be_added_in_mid_run(owner, work, step_by_step, monkeypatch):
    experiment = actions.create(owner, SMALL)
    turn = step_by_step(9)
    actions.add_schema(only_run(experiment), SCHEMA)
    with pytest.raises(LeaseLost):
        turn.take()
    work()
    run = only_run(experiment)
    assert SCHEMA in run.spec["schemata"]
    assert_as_undisturbed(run, run.spec)


def test_a_bad_schema_is_refused_with_its_cause(run):
    with pytest.raises(engine.InputError, match=r"schema: .* 64 bits"):
        actions.add_schema(run, "1*0")
