"""Each action edits an experiment's one definition. test_sequences.py tries them at random."""

import re

import pytest

import engine
from engine.errors import InputError
from engine.spec import stored_spec
from evoweb.bundles.importing import import_bundle
from evoweb.datasets import actions as tables
from evoweb.experiments import actions, stored
from evoweb.experiments.models import Experiment
from evoweb.experiments.scenes import scene_of
from evoweb.sharing import actions as sharing
from tests.site.markers import marked_table
from tests.site.runs import SMALL, assert_as_undisturbed, only_run
from tests.site.test_bundles import entries_of, verdict, zipped
from tests.site.test_new_page import inputs

TINY = SMALL | {"problem": {"name": "onemax", "length": 16}, "population": 8, "generations": 6}
ELITES = {"sweep": {"elites": [0, 2]}, "replicates": 2}
SCHEMA = "*1*0" + "*" * 12
FORMULA = {"method": "gp", "population": 10, "generations": 1, "seed": 1}


def values(experiment, key, is_baseline=False):
    return [run.spec[key] for run in experiment.runs.filter(is_baseline=is_baseline)]


def press(client, experiment, action, **posted):
    return client.post(f"/experiments/{experiment.pk}/{action}", posted, follow=True)


def test_every_kind_of_clone_is_the_experiment_as_it_stands(owner, outsider, owner_client, work):
    experiment = actions.create(owner, TINY)
    work()
    actions.extend(experiment, 9), actions.add_schema(only_run(experiment), SCHEMA)
    actions.add_baseline(experiment)
    actions.clone(experiment), sharing.clone(sharing.share(experiment), outsider)
    owner_client.post("/new", inputs(owner_client.get(f"/new?clone={experiment.pk}")).posted)
    work()
    schemas = [*engine.run(TINY).spec["schemata"], SCHEMA]
    assert Experiment.objects.count() == 4
    for each in Experiment.objects.all():
        assert_as_undisturbed(only_run(each), TINY | {"generations": 15, "schemata": schemas})
        assert each.runs.filter(is_baseline=True).count() == 1


def test_runs_that_solved_at_different_times_go_on_with_equal_budgets(owner, work):
    experiment = actions.create(owner, TINY | {"generations": 40, "target_fitness": 14}, **ELITES)
    work()
    steps = [run.step for run in experiment.runs.all()]
    assert len(set(steps)) > 1 and max(steps) < 40
    actions.extend(experiment, 5), actions.add_replicates(experiment, 1), work()
    assert [run.step for run in experiment.runs.all()] == [max(steps) + 5] * 6


def test_a_batch_under_way_keeps_its_planned_length_and_its_target(owner, work):
    experiment = actions.create(owner, TINY | {"generations": 40, "target_fitness": 14})
    work()
    actions.add_replicates(experiment, 1), actions.extend(experiment, 5)
    assert values(experiment, "generations") == [45, 45]
    assert values(experiment, "target_fitness") == [14, 14]


def test_arms_of_unequal_cost_keep_one_budget_of_evaluations(owner, work):
    spec = TINY | {"generations": 10**5, "max_evaluations": 80, "elites": 0}
    experiment = actions.create(owner, spec, sweep={"population": [4, 20]})
    work()
    actions.extend(experiment, 3), work()
    assert [run.summary["evaluations"] for run in experiment.runs.all()] == [160, 160]


@pytest.mark.parametrize("rule", [{"target_fitness": 12}, {"max_evaluations": 14}])
def test_a_climb_that_a_rule_ended_within_a_generation_is_extended_as_if_it_had_not(
    owner, work, rule
):
    spec = {"method": "hill_climbing", "problem": TINY["problem"], "tries": 9, "seed": 1}
    experiment = actions.create(owner, spec | rule)
    work()
    ended = stored.result(only_run(experiment))
    assert (ended.history["evaluations"][-1] - 1) % 9
    actions.extend(experiment, 2), work()
    length = {"generations": ended.summary["generation"] + 2}
    assert_as_undisturbed(only_run(experiment), spec | length | dict.fromkeys(rule))


def test_a_swept_budget_is_never_lifted(owner, work):
    experiment = actions.create(owner, TINY, sweep={"max_evaluations": [10, 20]})
    work()
    with pytest.raises(InputError, match="swept max_evaluations"):
        actions.extend(experiment, 3)


def test_a_swept_length_is_renamed_when_it_is_extended(owner, api, work):
    experiment = actions.create(owner, TINY, sweep={"generations": [10, 20]})
    work()
    actions.extend(experiment, 100), work()
    assert experiment.sweep == {"generations": [110, 120]}
    compared = api.get(f"/api/comparison?experiment={experiment.pk}").text
    assert "generations = 110" in compared and "generations = 10" not in compared


def test_arms_with_lengths_of_their_own_keep_them_in_a_clone_until_one_is_given(owner):
    spec = {"problem": "iris", "seed": 1}
    experiment = actions.create(owner, spec, sweep={"method": ["bagging", "gabil", "tree"]})
    members, generations = (
        experiment.runs.all()[0].spec["members"],
        experiment.runs.all()[1].spec["generations"],
    )
    actions.extend(experiment, 2)
    own = [{"members": members + 2}, {"generations": generations + 2}, {}]
    assert experiment.per_arm == actions.clone(experiment).per_arm == own
    own = [{"generations": 3}, {"generations": 5}]
    lengths = actions.create(owner, TINY, sweep={"elites": [0, 2]}, per_arm=own)
    assert values(actions.clone(lengths, {"generations": 4}), "generations") == [4, 4]


@pytest.mark.parametrize(
    ("per_arm", "cause"), [([{}], "for 1 arms, not 2"), ([{"seed": 1}, {}], "own keys are")]
)
def test_settings_for_each_arm_are_checked(owner, per_arm, cause):
    with pytest.raises(InputError, match=cause):
        actions.create(owner, TINY, **ELITES, per_arm=per_arm)


def test_a_baseline_follows_the_batch_and_can_be_removed(owner, owner_client, work):
    experiment = actions.create(owner, TINY, sweep={"population": [4, 8]}, replicates=2)
    for action, more in [("baseline", 0), ("extend", 4), ("replicate", 1)]:
        press(owner_client, experiment, action, more=more), work()
    assert experiment.runs.filter(is_baseline=True).count() == 6
    for run in experiment.runs.filter(is_baseline=False):
        climber = scene_of(run, None, None, None).baseline
        assert (climber.spec["seed"], run.step) == (run.seed, 10)
        assert climber.summary["evaluations"] == run.summary["evaluations"]
    shown = experiment.runs.last()
    assert (
        press(owner_client, experiment, "remove-baseline", view=f"run={shown.pk}").status_code
        == 200
    )
    assert experiment.runs.count() == 6


@pytest.mark.parametrize("action", ["extend", "replicate", "share"])
def test_a_form_that_is_sent_twice_acts_once(owner, owner_client, action):
    experiment = actions.create(owner, TINY)
    address = experiment.get_absolute_url()

    def state():
        return values(experiment, "generations"), experiment.links.count()

    states = [state()]
    for _ in range(2):
        page = owner_client.get(address + "share" * (action == "share")).text
        posted = {"more": "2", "key": re.search(r'name="key" value="([\d.]+)"', page)[1]}
        for _ in range(2):
            owner_client.post(address + action, posted)
            states.append(state())
    assert states[0] != states[1] == states[2] != states[3] == states[4]


def test_a_cancelled_batch_stays_so_in_a_bundle_and_retry_runs_it(
    owner, outsider, work, step_by_step
):
    original = actions.create(owner, TINY, replicates=3)
    step_by_step(1).take(), step_by_step(3)
    actions.cancel(original)
    copy = import_bundle(outsider, zipped(entries_of(original)))
    work()
    ends = [("finished", 6), ("cancelled", 2), ("cancelled", None)]
    assert list(copy.runs.values_list("status", "step")) == ends and verdict(copy) == (2, 0)
    for experiment in (original, copy):
        actions.add_replicates(experiment, 1)
        assert actions.retry(experiment) == 2
        work()
        for number, run in enumerate(experiment.runs.all()):
            assert_as_undisturbed(run, TINY | {"seed": TINY["seed"] + number})


def test_an_import_that_the_clock_had_stopped_keeps_its_definition(owner, outsider, work):
    original = actions.create(owner, TINY | {"max_seconds": 1e-9})
    work()
    copy = import_bundle(outsider, zipped(entries_of(original)))
    actions.add_replicates(copy, 1)
    assert [run.spec | {"seed": 5} for run in copy.runs.all()] == [only_run(original).spec] * 2


def test_an_import_that_is_changed_at_once_is_still_reproduced(owner, outsider, work):
    original = actions.create(owner, TINY | {"schemata": [SCHEMA]})
    work()
    copy = import_bundle(outsider, zipped(entries_of(original)))
    actions.extend(copy, 2), actions.remove_schema(copy, SCHEMA), work()
    assert verdict(copy) == (1, 0)


def test_a_schema_belongs_to_every_run_that_it_fits_until_it_is_dropped(owner, owner_client, work):
    experiment = actions.create(owner, TINY, sweep={"problem.length": [16, 8]}, replicates=2)
    work()

    def following():
        histories = (stored.result(run).history for run in experiment.runs.all())
        return [f"schema_count[{SCHEMA}]" in history for history in histories]

    with pytest.raises(InputError, match="strings have 8 bits"):
        actions.add_schema(experiment.runs.last(), SCHEMA)
    actions.add_schema(experiment.runs.first(), SCHEMA), work()
    assert following() == [True, False] * 2
    press(owner_client, experiment, "unfollow", schema=SCHEMA)
    assert following() == [False] * 4


@pytest.mark.parametrize("lost", ["dataset", "test_dataset", "swept"])
def test_a_clone_is_refused_until_a_deleted_table_is_replaced(owner, owner_client, work, lost):
    kept, gone = marked_table(owner, "cost"), marked_table(owner, "cost")
    chosen, remedy = {
        "dataset": ({"dataset": gone}, {"dataset": kept.pk}),
        "test_dataset": ({"dataset": kept, "test_dataset": gone}, {"test_dataset": ""}),
        "swept": ({"sweep": {"dataset": [str(kept.pk), str(gone.pk)]}}, {"tables": []}),
    }[lost]
    experiment = actions.create(owner, FORMULA, **chosen)
    work()
    tables.delete(gone)
    offered = owner_client.get(experiment.get_absolute_url()).text
    assert "has been deleted" in offered
    assert not any(f'/{action}"' in offered for action in ("extend", "replicate", "retry"))
    page = owner_client.get(f"/new?clone={experiment.pk}")
    for _ in range(2):
        page = owner_client.post("/new", inputs(page).posted)
        assert "been deleted" in page.text
    owner_client.post("/new", inputs(page).posted | remedy)
    assert Experiment.objects.exclude(pk=experiment.pk).get().dataset == kept


def test_a_link_offers_the_bundle_that_can_be_made_and_shows_the_verdict(
    owner, outsider, client, work
):
    original = actions.create(owner, FORMULA, dataset=marked_table(owner, "cost"))
    work()
    copy = import_bundle(outsider, zipped(entries_of(original, with_table=True)))
    work()
    address = sharing.share(copy, with_table=True).get_absolute_url()
    page = client.get(address).text
    assert "Bundle with the table" in page and f"{address}reproduction" in page
    assert "Reproduced." in client.get(f"{address}reproduction").text
    tables.delete(copy.dataset)
    assert "Bundle with the table" not in client.get(address).text
    assert client.get(f"{address}bundle.zip").status_code == 200


def test_runs_from_before_a_key_keep_their_results_and_a_clone_gets_its_default(owner, work):
    spec = engine.run({"method": "bagging", "members": 2}).spec
    del spec["shared_baseline"], spec["validation"]["group_repeats"]
    experiment = actions.create(owner, spec)
    experiment.runs.update(spec=spec)
    copies = import_bundle(owner, zipped(entries_of(experiment))), actions.clone(experiment)
    actions.extend(experiment, 1), actions.add_replicates(experiment, 1)
    for each, is_new in zip([experiment, *copies], [False, False, True], strict=True):
        for settings in (stored_spec(run.spec) for run in each.runs.all()):
            assert settings.shared_baseline == settings.validation.group_repeats == is_new


def test_a_clone_does_not_ignore_a_change_to_a_swept_key(owner):
    experiment = actions.create(owner, TINY, sweep={"elites": [0, 2], "problem.length": [8, 9]})
    for changes in {"elites": 1}, {"problem": {"length": 10}}:
        with pytest.raises(InputError, match="is swept"):
            actions.clone(experiment, changes)
    assert set(values(actions.clone(experiment, {"population": 12}), "population")) == {12}
