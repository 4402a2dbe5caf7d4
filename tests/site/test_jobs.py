"""Leases, turns and stored history, with the worker's code run in this process."""

import threading
import time
from datetime import timedelta
from queue import Empty
from types import SimpleNamespace

import numpy as np
import pytest
from django.utils import timezone

from engine import runner
from engine.runner import Runner
from engine.tabular.cross_validation import FoldRuns
from evoweb.celery import app
from evoweb.experiments import actions, stored
from evoweb.experiments.models import Checkpoint, Run
from evoweb.jobs import chores, commits, leases, limits, shift, turns, wakeups, worker
from evoweb.jobs.models import Worker
from evoweb.jobs.queue import queue_for
from tests.site.runs import SMALL, THINNED, assert_as_undisturbed, only_run


def let_leases_end():
    Run.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    leases.recover(Run)


def test_a_held_run_is_not_given_to_another_worker(owner):
    actions.create(owner, SMALL)
    assert turns.claim()
    leases.recover(Run)
    assert turns.claim() is None


def test_a_worker_that_thaws_cannot_write_over_its_successor(owner, step_by_step):
    experiment = actions.create(owner, SMALL)
    frozen = step_by_step(5)
    let_leases_end()
    successor = step_by_step(5)
    with pytest.raises(leases.LeaseLost):
        frozen.take()
    successor.take()
    assert_as_undisturbed(only_run(experiment), SMALL)


def test_a_run_that_keeps_killing_its_worker_fails_and_can_be_retried(owner, work):
    experiment = actions.create(owner, SMALL)
    for _ in range(leases.MAX_ATTEMPTS):
        assert turns.claim()
        let_leases_end()
    assert experiment.status == "failed"
    assert "memory" in only_run(experiment).error
    actions.retry(experiment)
    work()
    assert_as_undisturbed(only_run(experiment), SMALL)


def test_deaths_with_progress_between_them_are_forgiven(owner, work, step_by_step):
    experiment = actions.create(owner, SMALL)
    for _ in range(2 * leases.MAX_ATTEMPTS):
        step_by_step(1)
        let_leases_end()
    work()
    assert_as_undisturbed(only_run(experiment), SMALL)


def test_a_run_that_breaks_says_why_and_harms_no_other(owner, work, step_by_step):
    broken = actions.create(owner, SMALL)
    leases.release(step_by_step(2).run)
    Checkpoint.objects.update(data=b"damaged")
    sound = actions.create(owner, SMALL)
    work()
    assert (broken.status, sound.status) == ("failed", "finished")
    assert "damaged" in only_run(broken).error


def test_turns_rotate_between_users_and_then_between_experiments(owner, outsider):
    for user, name in [(owner, "a"), (owner, "b"), (outsider, "x")]:
        actions.create(user, SMALL, name=name, replicates=4)
    order = []
    for _ in range(8):
        order.append(turns.claim().experiment.name)
        time.sleep(0.002)  # SQLite's clock counts milliseconds
    assert "".join(order) == "axbxaxbx"


def test_a_long_run_makes_way_for_a_new_one_and_loses_nothing(owner, work, step_by_step):
    long = actions.create(owner, SMALL)
    turn = step_by_step(3)
    new = actions.create(owner, SMALL)
    turn.take()
    assert (long.status, turns.claim().experiment) == ("queued", new)
    work()
    assert_as_undisturbed(only_run(long), SMALL)


def test_a_run_whose_turn_is_over_makes_way_for_any_other(owner, step_by_step, settings):
    settings.TURN_SECONDS = 0
    first, second = actions.create(owner, SMALL), actions.create(owner, SMALL)
    shift.Shift().serve(turns.claim())
    shift.Shift().serve(turns.claim())
    assert [(only_run(e).status, only_run(e).step) for e in (first, second)] == [("queued", 0)] * 2


def test_a_run_that_begins_late_in_a_turn_gets_only_the_rest_of_it(
    owner, outsider, step_by_step, monkeypatch
):
    batch = actions.create(owner, SMALL | {"generations": 3}, replicates=2)
    turns.record_turn(actions.create(outsider, SMALL).pk)
    steps, advance = [], Runner.advance
    monkeypatch.setattr(Runner, "advance", lambda *given: steps.append(1) or advance(*given))
    monkeypatch.setattr(shift, "time", SimpleNamespace(monotonic=lambda: len(steps)))
    shift.Shift().serve(turns.claim())  # five seconds, at a step a second
    assert list(batch.runs.values_list("status", "step")) == [("finished", 3), ("queued", 0)]


def test_a_worker_is_alive_for_as_long_as_its_last_heartbeat_lasts(db):
    assert not wakeups.worker_alive()
    worker.beat("here")
    assert wakeups.worker_alive()
    Worker.objects.update(alive_until=timezone.now() - timedelta(seconds=1))
    assert not wakeups.worker_alive()


def test_a_change_of_code_in_mid_run_is_recorded(owner, work, step_by_step):
    experiment = actions.create(owner, SMALL)
    leases.release(step_by_step(4).run)
    Run.objects.update(versions=[{"from_step": 0, "evoweb": "0.0.1"}])
    work()
    assert [entry["from_step"] for entry in only_run(experiment).versions] == [0, 4]


def test_a_live_reader_sees_the_whole_history_while_chunks_are_merged(
    owner, step_by_step, monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(commits, "COMMITS_TO_A_CHUNK", 8)
    experiment = actions.create(owner, SMALL)
    turn, earlier = step_by_step(0), []
    while not turn.runner.stop_reason:
        turn.save([turn.runner.advance(0)])
        earlier.append(only_run(experiment))
        assert list(stored.result(earlier[-1]).history["generation"]) == list(range(len(earlier)))
    assert_as_undisturbed(earlier[-1], SMALL)
    assert earlier[-1].chunks.count() == 3 + 7
    with django_assert_num_queries(0):
        result = stored.result(earlier[9])
    assert result.steps == range(10)
    assert np.all(np.diff(result.seconds) >= 0)


def test_short_runs_get_a_whole_turn_beside_another_experiment(owner, outsider):
    batch, other = actions.create(owner, SMALL, replicates=5), actions.create(outsider, SMALL)
    turns.record_turn(other.pk)
    shift.Shift().serve(turns.claim())
    assert (batch.run_counts(), other.status) == ({"finished": 5}, "queued")


def test_the_embedded_broker_gives_each_message_to_one_worker_in_order(settings, tmp_path):
    settings.HOME = tmp_path
    with app.connection() as sender, app.connection() as one, app.connection() as another:
        for number in range(3):
            sender.SimpleQueue("evoweb").put({"number": number})
        queues = [each.SimpleQueue("evoweb", no_ack=True) for each in (one, another, one)]
        assert [queue.get_nowait().payload["number"] for queue in queues] == [0, 1, 2]
        with pytest.raises(Empty):
            queues[1].get_nowait()


def test_a_fault_in_a_method_is_logged_and_its_owner_gets_printable_words(owner, caplog):
    experiment = actions.create(owner, SMALL)
    with shift.Shift().hold(turns.claim()):
        raise ZeroDivisionError("a\0b")
    assert only_run(experiment).error.endswith("unexpected error. ZeroDivisionError: a b")
    assert "Traceback" in caplog.text


def test_a_chore_goes_on_after_any_error(caplog):
    calls, is_done = [], threading.Event()

    def chore():
        calls.append(1)
        if len(calls) == 1:
            raise OSError("Too many open files")
        is_done.set()
        threading.Event().wait()

    chores.repeat(chore, 0)
    assert is_done.wait(20)
    assert "Too many open files" in caplog.text


def test_after_an_outage_others_get_time_to_renew_their_leases(owner, settings, monkeypatch):
    def status_after_a_beat_at(seconds):
        monkeypatch.setattr(worker, "time", SimpleNamespace(time=lambda: seconds))
        worker.beat("here")
        return experiment.status

    settings.LEASE_SECONDS = 15
    monkeypatch.setattr(worker, "outages", worker.Outages())
    experiment = actions.create(owner, SMALL)
    turns.claim()
    status_after_a_beat_at(0)
    Run.objects.update(lease_until=timezone.now() - timedelta(hours=1))
    assert {status_after_a_beat_at(3600 + later) for later in (0, 2, 4, 6)} == {"running"}
    assert status_after_a_beat_at(3608) == "queued"


def seconds_charged(user):
    return limits.usage_of(user.pk).hours * 3600


def test_folds_count_in_a_users_hours_and_in_the_time_left(owner, step_by_step, monkeypatch):
    fold_steps, step = [], FoldRuns.step
    monkeypatch.setattr(FoldRuns, "step", lambda *given: fold_steps.append(step(*given)))
    monkeypatch.setattr(runner, "computing_time", lambda: len(fold_steps))  # a second for each
    spec = {"method": "gabil", "problem": "iris", "population": 20, "generations": 2}
    spec |= {"target_fitness": None, "validation": {"name": "cv", "folds": 2}}
    experiment = actions.create(owner, spec, replicates=2)
    step_by_step(1).take()
    worker.beat("here")
    assert seconds_charged(owner) == pytest.approx(len(fold_steps)) == 8
    assert queue_for(owner.pk).entries[0].seconds_left == pytest.approx(8, abs=0.1)
    actions.extend(experiment, 1)
    monkeypatch.setattr(shift, "SLICE_SECONDS", 60)  # a step and all the folds in one commit
    shift.Shift().work()
    assert seconds_charged(owner) == pytest.approx(len(fold_steps)) == 8 + 2 * 10


def test_replays_count_in_a_users_hours(owner, work):
    experiment = actions.create(owner, THINNED)
    work()
    before = seconds_charged(owner)
    actions.request_replay(only_run(experiment), 1)
    work()
    assert seconds_charged(owner) > before


def test_a_run_can_be_cancelled_after_its_plug_in_was_removed(owner, step_by_step):
    experiment = actions.create(owner, SMALL)
    Run.objects.update(spec=step_by_step(2).run.spec | {"method": "removed"})
    actions.cancel(experiment)
    assert experiment.status == "cancelled"
