from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

import engine
from engine.islands import archipelago, relay
from engine.islands.island import Island as EngineIsland
from evoweb import charts
from evoweb.experiments import actions, stored
from evoweb.jobs import child, islands, leases, supervisor, turns
from evoweb.jobs.models import Island, IslandPopulation
from evoweb.jobs.shift import Shift
from tests.histories import assert_same_history
from tests.site.runs import SMALL, assert_as_undisturbed, only_run

SPEC = SMALL | {"population": 61, "generations": 14, "islands": {"count": 3, "interval": 4}}


@pytest.fixture
def experiment(owner, monkeypatch):
    monkeypatch.setattr(islands, "LEAST_STRETCH_SECONDS", 0)
    return actions.create(owner, SPEC)


def take(count):
    for _ in range(count):
        Shift().take(turns.claim())


def test_a_light_island_run_stays_on_one_worker(owner, work):
    experiment = actions.create(owner, SPEC)
    work()
    assert_as_undisturbed(only_run(experiment), SPEC)
    assert not Island.objects.exists()


def test_a_spread_run_equals_one_in_a_single_process_and_keeps_its_migrations(experiment, work):
    work()
    run = only_run(experiment)
    expected = assert_as_undisturbed(run, SPEC)
    assert run.islands.count() == 3
    assert stored.kept_steps(run) == [0, 4, 8, 12, 14]
    assert stored.result(run).at(8).genomes == expected.at(8).genomes


def test_workers_hold_different_islands_at_once_and_may_finish_in_any_order(experiment, work):
    take(5)
    held = [turns.claim() for _ in range(3)]
    assert [island.number for island in held] == [0, 1, 2]
    assert turns.claim() is None
    assert only_run(experiment).status == "running"
    for island in reversed(held):
        Shift().take(island)
    work()
    assert_as_undisturbed(only_run(experiment), SPEC)


def test_a_frozen_worker_cannot_store_a_stretch_that_another_has_taken_over(experiment, work):
    take(6)
    frozen = turns.claim()
    Island.objects.filter(pk=frozen.pk).update(lease_until=timezone.now() - timedelta(hours=1))
    leases.recover(Island)
    take(3)
    Shift().take(frozen)
    work()
    assert_as_undisturbed(only_run(experiment), SPEC)


def test_a_paused_run_hands_out_no_islands_until_it_is_resumed(experiment, work):
    take(6)
    actions.pause(experiment)
    assert turns.claim() is None
    actions.resume(experiment)
    work()
    assert_as_undisturbed(only_run(experiment), SPEC)


def test_an_extended_run_goes_on_from_the_middle_of_a_stretch(experiment, work):
    work()
    actions.extend(experiment, 7)
    work()
    assert_as_undisturbed(only_run(experiment), SPEC | {"generations": 21})


def test_a_failed_island_fails_its_run_with_the_reason_and_can_be_retried(experiment, work):
    take(6)
    leases.fail(turns.claim(), MemoryError())
    work()
    assert only_run(experiment).status == "failed"
    assert "out of memory" in only_run(experiment).error
    actions.retry(experiment)
    work()
    assert_as_undisturbed(only_run(experiment), SPEC)


def test_a_stretch_of_a_deleted_run_stores_nothing(experiment):
    take(6)
    island = turns.claim()
    actions.delete(experiment)
    Shift().take(island)
    assert not Island.objects.exists()
    assert not IslandPopulation.objects.exists()


def test_islands_take_turns_with_other_users(experiment, outsider):
    take(2)
    theirs = actions.create(outsider, SMALL)
    assert turns.claim() == only_run(theirs)


def test_pages_say_so_where_only_the_fittest_of_each_island_were_kept(
    experiment, work, monkeypatch
):
    monkeypatch.setattr(archipelago, "DELEGATES", 9)
    work()
    result, whole = stored.result(only_run(experiment)), engine.run(SPEC).at(8)
    listed = charts.data(result, "individuals", 8)
    assert list(listed["genome"]) == [whole.genomes[i] for i in listed["individual"]]
    assert list(listed["island"]) == list(whole.islands[listed["individual"]] + 1)
    for name, chart in charts.available(result).items():
        note = chart.figure(charts.Scene(result, 8))["layout"]["meta"]["note"]
        assert ("kept: 9 of 61" in note) == ("step" in chart.follows), name


@pytest.fixture
def slow_islands(monkeypatch):
    """On this clock, each generation of each island takes a tenth of a second."""
    clock = [0.0]

    def timed(method):
        def call(*arguments):
            clock[0] += 0.1
            return method(*arguments)

        return call

    for name in "start", "step":
        monkeypatch.setattr(EngineIsland, name, timed(getattr(EngineIsland, name)))
    monkeypatch.setattr(relay, "computing_time", lambda: clock[0])
    monkeypatch.setattr(islands, "LEAST_STRETCH_SECONDS", 0)


def test_a_run_shows_progress_and_stops_at_max_seconds_between_migrations(owner, slow_islands):
    spec = SPEC | {"generations": 20_000, "islands": {"count": 3, "interval": 10_000}}
    experiment, steps = actions.create(owner, spec | {"max_seconds": 10}), [0]
    while claimed := turns.claim():
        Shift().take(claimed)
        steps.append(only_run(experiment).step or 0)
    run = only_run(experiment)
    assert (run.status, run.summary["stop_reason"]) == ("finished", "max_seconds")
    assert 10 <= run.seconds <= 10.3
    assert max(np.diff(steps)) * 0.3 <= relay.STRETCH_SECONDS
    expected = engine.run(spec | {"generations": run.step})
    assert_same_history(stored.result(run).history, expected.history)
    assert run.summary["best"] == expected.summary["best"]


def test_the_folds_of_a_spread_run_make_way_too(owner, monkeypatch):
    monkeypatch.setattr(islands, "LEAST_STRETCH_SECONDS", -1)
    monkeypatch.setattr(islands, "STRETCH_SECONDS", 0)
    spec = {"method": "gabil", "problem": "iris", "seed": 1, "population": 20, "generations": 2}
    spec |= {"islands": {"count": 2}, "validation": {"name": "cv", "folds": 2}}
    experiment, turns_at_the_end = actions.create(owner, spec), 0
    while claimed := turns.claim():
        Shift().take(claimed)
        turns_at_the_end += only_run(experiment).step == 2
    assert turns_at_the_end == 2 * (3 + 1)  # generations 0 to 2 of each fold, and its scoring
    assert only_run(experiment).islands.count() == 2
    assert_as_undisturbed(only_run(experiment), spec)


def test_a_stretch_that_the_clock_cuts_off_ends_the_run_and_an_extension_takes_it_up(
    owner, work, monkeypatch
):
    monkeypatch.setattr(islands, "LEAST_STRETCH_SECONDS", 0)
    experiment = actions.create(owner, SPEC | {"max_seconds": 1000})
    take(6)
    supervisor.end_by_the_clock(child.claim_of(turns.claim()))
    work()
    run = only_run(experiment)
    assert (run.status, run.step, run.summary["stop_reason"]) == ("finished", 0, "max_seconds")
    actions.extend(experiment, 6)
    work()
    run = only_run(experiment)
    expected = engine.run(SPEC | {"generations": run.spec["generations"]})
    assert_same_history(stored.result(run).history, expected.history)
