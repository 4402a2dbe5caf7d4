from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Sum
from django.db.models.functions import Length
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine import runner
from engine.errors import InputError
from evoweb.datasets import actions as tables
from evoweb.experiments import actions, stored
from evoweb.experiments.batch_form import values_as_text, values_from_text
from evoweb.experiments.models import Experiment
from evoweb.experiments.sweeps import Plan
from evoweb.experiments.views import polling
from evoweb.jobs import limits, turns
from evoweb.jobs.models import Allowance, Worker, lease_end
from evoweb.jobs.queue import queue_for
from tests.site.runs import SMALL
from tests.site.test_new_page import inputs, run, upload


def swept(key, values, row=0):
    return {f"sweep.{row}.key": key, f"sweep.{row}.values": values}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.01, 0.1", [0.01, 0.1]),
        ("10,20,30,", [10, 20, 30]),
        (" .5; 1E-3 ", [0.5, 0.001]),
        ("10 20 30", [10, 20, 30]),
        ("rank, none, True, null", ["rank", "none", True, None]),
        ('"rank", {"name": "tournament"}', ["rank", {"name": "tournament"}]),
        ("20 to 100 in 5 steps", {"from": 20, "to": 100, "steps": 5}),
        ("1e-3..0.1, log", {"from": 0.001, "to": 0.1, "log": True}),
    ],
)
def test_values_are_read_as_people_type_them_and_can_be_shown_again(text, values):
    assert values_from_text(text, "") == values
    assert values_from_text(values_as_text(values), "") == values


@pytest.mark.parametrize("text", ["0,1; 0,2", "1,000, 2,000", "0,05", "0,1 0,2", "0,1 to 0,5"])
def test_commas_inside_numbers_are_refused_rather_than_misread(text):
    with pytest.raises(InputError, match="commas part the values"):
        values_from_text(text, "")


def test_a_range_gives_whole_numbers_only_where_the_key_needs_them():
    def values(key, **span):
        return [arm[key] for arm in Plan(SMALL, None, {key: span}, 1).arms]

    assert values("mutation.rate", **{"from": 0, "to": 1, "steps": 3}) == [0, 0.5, 1]
    assert values("population", **{"from": 10, "to": 100, "steps": 3, "log": True}) == [10, 32, 100]


@given(st.integers(0, 2**40), st.integers(1, 12))
def test_a_random_sample_has_distinct_arms_in_range_and_follows_from_the_seed(seed, count):
    sweep = {"mutation.rate": {"from": 1e-4, "to": 0.1, "log": True}, "elites": [0, 1]}
    first, again = (Plan(SMALL | {"seed": seed}, None, sweep, 2, count).arms for _ in range(2))
    assert first == again and len(set(map(repr, first))) == count
    assert all(1e-4 <= arm["mutation.rate"] <= 0.1 for arm in first)


def test_a_sample_can_be_drawn_from_a_grid_too_large_to_run(owner):
    sweep = {key: list(range(20, 520)) for key in ("population", "generations", "problem.length")}
    experiment = actions.create(owner, SMALL, sweep=sweep, sample=5)
    actions.add_replicates(experiment, 1)
    assert experiment.runs.count() == 10
    arms = [[run.arm for run in e.runs.all()] for e in (experiment, actions.clone(experiment))]
    assert arms[0] == arms[1]


def test_the_form_shows_the_count_and_time_first_and_then_queues_the_batch(owner_client):
    typed = {"replicates": "4"} | swept("mutation.rate", "0.01, 0.1")
    typed |= swept("selection", "rank, tournament, proportionate", 1)
    preview = run(owner_client, edit="refresh", **typed)
    assert "6 arms × 4 replicates</dt><dd>24 runs" in preview.text
    assert "Estimated time on 1 worker" in preview.text
    assert not Experiment.objects.exists()
    owner_client.post("/new", inputs(preview).posted)
    assert Experiment.objects.get().runs.count() == 24


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (swept("mutaton.rate", "0.1"), "Did you mean &#x27;mutation&#x27;"),
        (swept("mutation.rate", "0.1, 7"), "In the arm mutation.rate = 7"),
        (swept("mutation.rate", "0.1, 0.1"), "given twice"),
        (swept("mutation.rate", "0 to 1"), "how many steps"),
        (swept("", "1, 2"), "which key"),
        (swept("elites", "1, 2") | {"replicates": "5,001"}, "10,002 runs"),
        ({"replicates": "many"}, "whole number"),
    ],
)
def test_a_bad_batch_is_explained_and_keeps_what_was_typed(owner_client, typed, cause):
    page = run(owner_client, **typed)
    assert cause in page.text.split('id="error:batch"')[1]
    assert typed.items() <= inputs(page).posted.items()
    assert not Experiment.objects.exists()


def test_each_run_of_a_sweep_over_tables_learns_from_its_own(owner_client, work):
    first, second = upload(owner_client, "a.csv"), upload(owner_client, "a.csv", target="kind")
    run(owner_client, f"/new?method=tree&dataset={first.pk}", tables=[second.pk], replicates="2")
    experiment = Experiment.objects.get()
    work()
    for each, table in zip(experiment.runs.all(), [first, second] * 2, strict=True):
        assert each.summary == engine.run(each.spec, table.table()).summary
        assert stored.result(each).model.target == table.outline.target
    assert list(tables.dependent_experiments(second)) == [experiment]
    actions.add_replicates(experiment, 1)
    tables.delete(second)
    work()
    assert [each.status for each in experiment.runs.filter(replicate=2)] == ["finished"] * 2
    assert owner_client.get(experiment.get_absolute_url()).status_code == 200


def test_another_user_s_table_cannot_be_swept(owner_client, outsider):
    with pytest.raises(InputError, match="ids of your tables"):
        sweep = {"dataset": [str(upload(owner_client, "a.csv").pk)]}
        actions.create(outsider, {"method": "tree"}, sweep=sweep)


def test_the_queue_gives_the_order_of_turns_and_only_counts_of_others(
    owner, outsider, owner_client, api
):
    mine = [actions.create(owner, SMALL, name=name, replicates=3) for name in "AB"]
    theirs = actions.create(outsider, SMALL, name="Secret plans", replicates=7)
    found, page = api.get("/api/queue"), owner_client.get("/queue").text
    assert [(e["name"], e["position"]) for e in found.json()["entries"]] == [("A", 1), ("B", 3)]
    assert "7 runs in 1 experiment of 1 user" in page and "No worker is alive" in page
    for private in ["Secret plans", str(theirs.pk), outsider.username]:
        assert private not in page + found.text
    assert [turns.claim().experiment for _ in range(3)] == [mine[0], theirs, mine[1]]


def test_time_left_follows_the_pace_so_far_and_the_share_of_the_workers(owner, outsider):
    Worker.objects.bulk_create(Worker(name, "", lease_end()) for name in "ab")
    experiment = actions.create(owner, SMALL, replicates=11)
    experiment.runs.filter(replicate=0).update(status="finished", progress=1, seconds=100)
    [entry] = queue_for(owner.pk).entries
    assert (entry.progress, entry.seconds_left) == pytest.approx((1 / 11, 500), rel=0.01)
    actions.create(outsider, SMALL, replicates=5).runs.update(progress=0.5, seconds=9000)
    assert queue_for(owner.pk).entries[0].seconds_left == pytest.approx(1000, rel=0.01)


def test_a_whole_batch_is_paused_resumed_enlarged_and_cancelled_by_its_buttons(owner, owner_client):
    experiment = actions.create(owner, SMALL, sweep={"elites": [0, 1]}, replicates=2)
    steps = {"pause": {"paused": 4}, "resume": {"queued": 4}, "replicate": {"queued": 10}}
    for action, counts in (steps | {"cancel": {"cancelled": 10}}).items():
        reply = owner_client.post(
            f"/experiments/{experiment.pk}/{action}", {"more": 3, "from": "queue"}
        )
        assert (reply.url, experiment.run_counts()) == ("/queue", counts)


def test_waiting_runs_are_limited_for_each_user(owner, outsider, settings):
    settings.MAX_RUNS = 5
    experiment = actions.create(owner, SMALL, replicates=4)
    for more in (actions.clone, lambda each: actions.add_replicates(each, 2)):
        with pytest.raises(InputError, match="You may have 5 runs waiting"):
            more(experiment)
    assert (Experiment.objects.count(), experiment.runs.count()) == (1, 4)
    actions.create(outsider, SMALL, replicates=5)
    Allowance.objects.create(owner=owner, max_runs=8)
    actions.clone(experiment)


def test_used_up_hours_pause_the_work_and_come_back_only_with_the_month(owner, work, step_by_step):
    spent = actions.create(owner, SMALL)
    work()
    seconds = spent.runs.get().seconds
    actions.delete(spent)
    assert limits.usage_of(owner.pk).hours * 3600 == pytest.approx(seconds)
    experiment = actions.create(owner, SMALL, replicates=2)
    step_by_step(1)
    Allowance.objects.update(max_hours=seconds / 3600)
    limits.pause_the_exhausted()
    assert experiment.run_counts() == {"paused": 2}
    with pytest.raises(InputError, match="hours of computing"):
        actions.resume(experiment)
    Allowance.objects.update(month=date(2000, 1, 1))
    assert actions.resume(experiment) == 2


def test_storage_counts_what_is_stored_and_deleting_frees_it(
    owner, work, step_by_step, settings, monkeypatch
):
    monkeypatch.setattr(runner, "MAX_KEPT_STEPS", 4)  # so the last commit drops generations too
    experiment = actions.create(owner, SMALL)
    turn = step_by_step(5)
    turn.take()
    done = experiment.runs.get()
    rows = sum(r.aggregate(n=Sum(Length("data")))["n"] for r in (done.chunks, done.populations))
    assert done.stored_bytes == rows + len(done.checkpoint.data) + len(done.ensemble.report)
    settings.MAX_GIGABYTES = done.stored_bytes / 1e9
    with pytest.raises(InputError, match="Delete some"):
        actions.create(owner, SMALL)
    with pytest.raises(InputError, match="does not fit"):
        tables.upload(owner, SimpleUploadedFile("a.csv", b"a,b\n1,x\n2,y\n3,x\n4,y\n"), {})
    actions.delete(experiment)
    actions.create(owner, SMALL)


def test_a_live_page_is_sent_only_what_has_changed(owner, owner_client, step_by_step, monkeypatch):
    monkeypatch.setattr(polling, "FULL_REFRESH_SECONDS", 10**12)
    address, turn = actions.create(owner, SMALL).get_absolute_url(), step_by_step(3)
    figures = f"/runs/{turn.run.pk}/figures?chart=fitness"
    first = owner_client.get(address)
    seen = {"X-Version": first["X-Version"]}
    assert owner_client.get(address, headers=seen).status_code == 204
    assert owner_client.get(figures).json()["step"] == 2
    turn.save([turn.runner.advance(0)])
    later = owner_client.get(address, headers=seen).text
    assert '"last": 3' in later and "data-chart" not in later and "data-chart" in first.text
    assert owner_client.get(figures).json()["step"] == 3


def test_later_replicates_keep_fewer_generations_and_replay_the_others(owner, work):
    experiment = actions.create(owner, SMALL | {"generations": 100}, replicates=2)
    work()
    first, later = experiment.runs.all()
    assert stored.kept_steps(first) == list(range(101))
    assert stored.kept_steps(later) == list(range(0, 101, 4))
    actions.request_replay(later, 7)
    work()
    assert stored.result(later).at(7).genomes == engine.run(later.spec).at(7).genomes


@pytest.mark.parametrize(
    ("sweep", "sample", "cause"),
    [
        ({"elites": {"from": 1}}, None, "write a range as"),
        ({"elites": {"from": 1, "to": 3, "step": 1}}, None, "write a range as"),
        ({"elites": {"from": 3, "to": 1, "steps": 2}}, None, "from a lower number"),
        ({"elites": {"from": 0, "to": 4, "steps": 2, "log": True}}, None, "above 0"),
        ({"elites": {"from": 0, "to": 4, "steps": 1}}, None, "2 to 10,000 steps"),
        ({"elites": [0, 1]}, 0, "from 1 to 10,000"),
        ({}, 3, "needs a sweep"),
        ({"seed": [1, 2]}, 1, "drawn from the seed"),
        ({"population.size": [5]}, None, "no 'size' inside 20"),
    ],
)
def test_a_sweep_that_makes_no_sense_is_refused_with_its_cause(sweep, sample, cause):
    with pytest.raises(InputError, match=cause):
        Plan(SMALL, None, sweep, 1, sample).runs()


def test_a_sample_of_a_small_grid_is_some_of_its_arms_in_their_order():
    grid = Plan(SMALL, None, {"elites": [0, 1, 2, 3, 4]}, 1)
    some, more_than_all = (Plan(SMALL, None, grid.sweep, 1, count).arms for count in (3, 9))
    assert len(some) == 3 and some == [arm for arm in grid.arms if arm in some]
    assert more_than_all == grid.arms
