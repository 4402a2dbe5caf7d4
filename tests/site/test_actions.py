import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

import engine
from evoweb.experiments import actions, stored
from evoweb.experiments.actions import editing
from evoweb.experiments.models import Checkpoint, Experiment, HistoryChunk, Population, Run
from evoweb.experiments.sweeps import Plan
from evoweb.jobs.leases import LeaseLost
from tests.site.runs import SMALL, THINNED, assert_as_undisturbed, only_run


def test_a_stored_run_is_what_the_engine_gives(owner, work):
    experiment = actions.create(owner, THINNED)
    assert stored.result(only_run(experiment)) is None
    work()
    run = only_run(experiment)
    expected = assert_as_undisturbed(run, THINNED)
    assert stored.kept_steps(run) == sorted(expected.kept)
    assert stored.result(run).history["generation"].dtype == np.int64
    assert list(stored.result(run).at(-1).genomes) == list(expected.at(-1).genomes)
    assert run.versions[0]["numpy"] == np.__version__


def test_run_clicked_twice_makes_one_experiment(owner, outsider):
    first = actions.create(owner, {"method": "ga"}, idempotency_key="click")
    assert actions.create(owner, {"method": "ga"}, idempotency_key="click") == first
    assert Run.objects.count() == 1
    assert actions.create(outsider, {"method": "ga"}, idempotency_key="click") != first


def test_a_form_changed_after_going_back_makes_a_new_experiment(owner):
    first = actions.create(owner, SMALL, idempotency_key="click")
    assert actions.create(owner, SMALL | {"population": 30}, idempotency_key="click") != first


def test_pausing_and_resuming_changes_nothing(owner, work, step_by_step):
    experiment = actions.create(owner, SMALL)
    turn = step_by_step(7)
    actions.pause(experiment)
    with pytest.raises(LeaseLost):
        turn.take()
    work()
    assert (experiment.status, only_run(experiment).step) == ("paused", 6)
    actions.resume(experiment)
    work()
    assert_as_undisturbed(only_run(experiment), SMALL)


def test_a_cancelled_run_on_a_table_gets_the_model_of_the_rounds_that_it_had(
    owner, work, step_by_step
):
    spec = {"method": "bagging", "problem": "iris", "members": 20, "seed": 1}
    experiment = actions.create(owner, spec)
    step_by_step(3)
    actions.cancel(experiment)
    work()
    run, three = only_run(experiment), engine.run(spec | {"members": 3})
    assert (run.status, run.summary) == ("cancelled", three.summary | {"stop_reason": "cancelled"})
    assert stored.model_file(run) == three.model.to_bytes()


def test_a_cancelled_run_keeps_and_reports_what_it_had(owner, work, step_by_step):
    experiment = actions.create(owner, SMALL)
    turn = step_by_step(7)
    actions.cancel(experiment)
    with pytest.raises(LeaseLost):
        turn.take()
    assert actions.resume(experiment) == 0
    work()
    run, so_far = only_run(experiment), engine.run(SMALL | {"generations": 6})
    assert run.status == "cancelled"
    assert run.summary == so_far.summary | {"stop_reason": "cancelled"}
    assert stored.result(run).steps == range(7)


def test_deleting_while_a_worker_computes_brings_nothing_back(owner, step_by_step):
    experiment = actions.create(owner, SMALL)
    turn = step_by_step(3)
    actions.delete(experiment)
    with pytest.raises(LeaseLost):
        turn.take()
    for model in (Experiment, Run, HistoryChunk, Population, Checkpoint):
        assert not model.objects.exists()


def test_an_extended_run_equals_one_that_was_long_from_the_start(owner, work):
    experiment = actions.create(owner, SMALL)
    work()
    actions.extend(experiment, 420)
    work()
    expected = assert_as_undisturbed(only_run(experiment), THINNED)
    assert stored.kept_steps(only_run(experiment)) == sorted(expected.kept)


def test_a_run_can_be_extended_while_a_worker_holds_it(owner, work, step_by_step):
    experiment = actions.create(owner, SMALL)
    turn = step_by_step(3)
    actions.extend(experiment, 5)
    with pytest.raises(LeaseLost):
        turn.take()
    work()
    assert_as_undisturbed(only_run(experiment), SMALL | {"generations": 35})


def test_an_extension_counts_from_where_a_run_got_to_while_it_was_being_checked(
    owner, work, monkeypatch
):
    experiment, lock = actions.create(owner, SMALL | {"target_fitness": 45}), editing.acting_on
    monkeypatch.setattr(editing, "acting_on", lambda experiment: [work(), lock(experiment)][1])
    actions.extend(experiment, 10)
    work()
    reached = engine.run(SMALL | {"target_fitness": 45}).summary["generation"]
    assert_as_undisturbed(only_run(experiment), SMALL | {"generations": reached + 10})


@pytest.mark.parametrize("action", ["extend", "cancel", "pause", "delete"])
def test_a_larger_batch_takes_no_more_queries_to_change(owner, work, action):
    spec, counts = {"method": "bagging", "problem": "iris", "members": 1}, []
    for replicates in (2, 6):
        experiment = actions.create(owner, spec, replicates=replicates)
        work()
        actions.extend(experiment, 1)
        with CaptureQueriesContext(connection) as queries:
            getattr(actions, action)(experiment, *[1] * (action == "extend"))
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_each_run_of_an_extended_sweep_keeps_its_own_seed_and_values(owner, work):
    batch = {"sweep": {"elites": [0, 2]}, "replicates": 3}
    grown = actions.create(owner, SMALL | {"generations": 2}, **batch)
    work()
    actions.extend(grown, 28)
    whole = actions.create(owner, SMALL, **batch)
    assert list(grown.runs.values("spec", "status")) == list(whole.runs.values("spec", "status"))


def test_extending_lifts_the_target_that_ended_the_run(owner, work):
    experiment = actions.create(owner, SMALL | {"target_fitness": 45})
    work()
    reached = only_run(experiment)
    assert reached.summary["stop_reason"] == "target_fitness"
    actions.extend(experiment, 10)
    work()
    assert_as_undisturbed(only_run(experiment), SMALL | {"generations": reached.step + 10})


def test_an_extension_past_the_limits_is_refused_and_changes_nothing(owner, work):
    experiment = actions.create(owner, SMALL)
    work()
    with pytest.raises(engine.InputError, match="generations"):
        actions.extend(experiment, 10**12)
    assert_as_undisturbed(only_run(experiment), SMALL)


def test_added_replicates_are_those_that_a_larger_batch_would_have_had(owner):
    sweep = {"elites": [0, 2]}
    grown = actions.create(owner, SMALL, sweep=sweep, replicates=2)
    actions.add_replicates(grown, 3)
    whole = actions.create(owner, SMALL, sweep=sweep, replicates=5)
    runs = [list(each.runs.values("arm", "replicate", "seed", "spec")) for each in (grown, whole)]
    assert runs[0] == runs[1]
    with pytest.raises(engine.InputError, match="10,002"):
        actions.add_replicates(grown, 4996)


def test_a_clone_repeats_the_seed_that_was_drawn(owner):
    experiment = actions.create(owner, {"method": "ga"}, name="x" * 200)
    copy = actions.clone(experiment, {"population": 12})
    assert only_run(copy).spec == only_run(experiment).spec | {"population": 12}
    assert copy.name.endswith("x (copy)")


def test_the_baseline_is_added_once_with_the_same_budget(owner, work):
    experiment = actions.create(owner, SMALL)
    work()
    baseline = actions.add_baseline(experiment)
    assert actions.add_baseline(experiment) == baseline
    work()
    baseline.refresh_from_db()
    assert baseline.spec["method"] == "hill_climbing"
    assert baseline.summary["evaluations"] == only_run(experiment).summary["evaluations"]


@pytest.mark.parametrize("name", ["", "   ", "a\0b", "\ud800", "x" * 201])
def test_a_name_that_cannot_be_stored_is_refused(owner, name):
    with pytest.raises(engine.InputError, match="name"):
        actions.rename(actions.create(owner, SMALL), name)


def test_a_list_shows_every_status_in_one_query(owner, django_assert_num_queries):
    actions.pause(actions.create(owner, SMALL, replicates=3))
    actions.create(owner, SMALL)
    with django_assert_num_queries(1):
        listed = [(each.status, each.run_count) for each in Experiment.objects.listed()]
    assert listed == [("queued", 1), ("paused", 3)]


@given(
    st.lists(st.integers(2, 50), min_size=1, max_size=3, unique=True),
    st.lists(st.floats(0, 1), min_size=1, max_size=3, unique=True),
    st.integers(1, 3),
)
def test_every_arm_of_a_grid_gets_the_same_seeds(sizes, rates, replicates):
    sweep = {"population": sizes, "mutation.rate": rates}
    planned = Plan({"method": "ga", "mutation": "one_bit"}, None, sweep, replicates).runs()
    seeds = {run.spec["seed"] for run in planned}
    made = [(r.spec["population"], r.spec["mutation"]["rate"], r.spec["seed"]) for r in planned]
    assert len(seeds) == replicates
    assert sorted(made) == sorted((n, m, s) for n in sizes for m in rates for s in seeds)
    assert {run.spec["mutation"]["name"] for run in planned} == {"one_bit"}


def test_what_cannot_be_extended_or_added_is_refused_with_the_reason(owner, work):
    tree = actions.create(owner, {"method": "tree", "problem": "iris"})
    solved = {"method": "adaboost", "problem": "wine", "validation": "none"}
    perfect = actions.create(owner, solved | {"learner": {"name": "knn", "neighbours": 1}})
    actions.cancel(cancelled := actions.create(owner, SMALL))
    work()
    for action, arguments, reason in [
        (actions.extend, (tree, 0), "1 or more"),
        (actions.extend, (tree, 1), "no number of generations"),
        (actions.extend, (perfect, 1), "ended by itself"),
        (actions.extend, (cancelled, 1), "Retry it first"),
        (actions.add_replicates, (tree, 0), "1 or more"),
        (actions.add_schema, (only_run(tree), "1*"), "no schemas"),
        (actions.add_baseline, (tree,), "Only a genetic algorithm"),
        (actions.request_replay, (only_run(cancelled), 1), "has not reached 1"),
    ]:
        with pytest.raises(engine.InputError, match=reason):
            action(*arguments)
