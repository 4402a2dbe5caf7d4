"""After any sequence of actions, an experiment is what its definition would make afresh.

So are its clones and its imports. `--sequences N` tries more than the suite does.
"""

import uuid
from functools import reduce
from operator import getitem
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import engine
from evoweb.experiments import stored
from evoweb.experiments.models import Run
from evoweb.experiments.tables import table_of
from evoweb.jobs import leases
from tests.histories import assert_same_history
from tests.site.markers import body_of, marked_table
from tests.site.test_new_page import inputs

GA = {
    "method": "ga",
    "problem": {"name": "onemax", "length": 12},
    "population": 6,
    "generations": 4,
}
ENDLESS = GA | {"target_fitness": None}
GP = {"method": "gp", "problem": {"name": "multiplexer", "address_bits": 1}, "population": 8}
BAGS = {"method": "bagging", "members": 3}
TINY = {"population": 8, "generations": 2}
STARTS = [
    {"spec": ENDLESS},
    {"spec": GA | {"target_fitness": 9}, "sweep": {"elites": [0, 2]}, "replicates": 2},
    {"spec": GA | {"target_fitness": 10}, "sweep": {"generations": [2, 4]}},
    {"spec": ENDLESS, "sweep": {"generations": {"from": 2, "to": 9, "log": True}}, "sample": 2},
    {"spec": ENDLESS, "sweep": {"problem.length": [8, 12]}},
    {"spec": ENDLESS | {"generations": 30, "max_evaluations": 20}, "sweep": {"population": [4, 8]}},
    {"spec": ENDLESS, "sweep": {"max_evaluations": [10, 400]}},
    {
        "spec": {"problem": GA["problem"], "generations": 2},
        "sweep": {"method": ["ga", "hill_climbing"]},
    },
    {"spec": GA | {"population": 8, "islands": {"count": 2, "interval": 2, "migrants": 1}}},
    {"spec": GP | {"generations": 3}},
    {"spec": {"method": "gabil", "population": 8, "generations": 3}, "dataset": True},
    {"spec": BAGS, "sweep": {"members": [2, 3]}, "dataset": True},
    {"spec": BAGS, "sweep": {"method": ["bagging", "adaboost"]}, "dataset": True},
    {"spec": BAGS | {"prune": True, "validation": {"name": "cv", "folds": 2}}, "dataset": True},
    {"spec": {"method": "ecoc", "members": 3, "learner": "stump", "problem": "iris"}},
    {"spec": TINY | {"method": "baldwin", "problem": "hinton_nowlan"}},
    {"spec": TINY | {"method": "gp", "validation": {"name": "cv", "folds": 2}}, "dataset": True},
]
SCHEMAS = ["1" + "*" * 11, "*01" + "*" * 9, "1" + "*" * 7, "a0", "(if a0 * *)", "ward"]
DEFINITION = ["spec", "sweep", "sample", "replicates", "baseline", "per_arm", "dataset"]
MOST_RUNS = 12
TWICE = st.booleans()


class Sequences(RuleBasedStateMachine):
    """Actions go through the API. `self.id` moves on to a clone or an import, when one is made."""

    def __init__(self, api, browser, table, work, step_by_step):
        super().__init__()
        self.api, self.browser, self.table = api, browser, table
        self.work, self.step_by_step = work, step_by_step
        self.undo = transaction.atomic()
        self.undo.__enter__()

    def teardown(self):
        try:
            if hasattr(self, "id"):
                self.check_results(self.id)
        finally:
            transaction.set_rollback(True)
            self.undo.__exit__(None, None, None)

    @initialize(start=st.sampled_from(STARTS), seed=st.integers(0, 99))
    def create(self, start, seed):
        table = {"dataset": str(self.table.pk)} if "dataset" in start else {}
        self.id = self.make(start | table | {"spec": start["spec"] | {"seed": seed}})

    def make(self, definition):
        reply = self.api.post("/api/experiments", definition, "application/json")
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def read(self, id):
        return self.api.get(f"/api/experiments/{id}").json()

    def send(self, action, body=None, twice=False, method="post"):
        """Gives the experiment before and after. A refusal, or a repeat, changes nothing."""
        path, headers = (
            f"/api/experiments/{self.id}/{action}",
            {"Idempotency-Key": uuid.uuid4().hex},
        )
        ask, before = getattr(self.api, method), self.read(self.id)
        reply = ask(path, body or {}, "application/json", headers=headers)
        after = self.read(self.id)
        assert reply.status_code in (200, 422), reply.text
        if twice:
            again = ask(path, body or {}, "application/json", headers=headers)
            assert (again.status_code, self.read(self.id)) == (reply.status_code, after)
        if reply.status_code == 422:
            assert after == before
            return None
        return before, after

    @rule(more=st.integers(1, 3), twice=TWICE)
    def extend(self, more, twice):
        if sent := self.send("extend", {"more": more}, twice):
            for then, now in zip(*map(own_runs, sent), strict=True):
                assert length(now) >= (then["step"] or 0) + more

    @rule(twice=TWICE)
    def add_replicates(self, twice):
        if self.read(self.id)["run_count"] < MOST_RUNS:
            before, after = self.send("replicates", {"more": 1}, twice)
            assert after["replicates"] == before["replicates"] + 1

    @rule(schema=st.sampled_from(SCHEMAS), twice=TWICE)
    def follow(self, schema, twice):
        if sent := self.send("schemata", {"schema": schema}, twice):
            assert any(schema in run["spec"].get("schemata", []) for run in sent[1]["runs"])

    @rule(place=st.integers(0, 2), twice=TWICE)
    def unfollow(self, place, twice):
        for schema in self.read(self.id)["runs"][0]["spec"].get("schemata", [])[::-1][place:][:1]:
            _, after = self.send(f"schemata?{urlencode({'schema': schema})}", None, twice, "delete")
            assert not any(schema in run["spec"].get("schemata", []) for run in after["runs"])

    @rule(wanted=st.booleans(), twice=TWICE)
    def baseline(self, wanted, twice):
        if sent := self.send("baseline", None, twice, "post" if wanted else "delete"):
            numbers = {run["replicate"] for run in sent[1]["runs"] if run["is_baseline"]}
            assert numbers == set(range(sent[1]["replicates"] * wanted))

    @rule(action=st.sampled_from(["cancel", "retry", "pause", "resume"]), twice=TWICE)
    def control(self, action, twice):
        _, after = self.send(action, None, twice)
        gone = {"cancel": "queued", "retry": "cancelled", "pause": "queued", "resume": "paused"}
        assert gone[action] not in after["counts"]

    @rule(steps=st.integers(1, 2), fails=st.booleans())
    def work_a_little(self, steps, fails):
        waiting = [run for run in self.read(self.id)["runs"] if run["status"] == "queued"]
        if waiting:
            run = self.step_by_step(1).run
            for _ in range(steps - 1):
                leases.release(run)
                if "queued" in self.read(self.id)["counts"]:
                    run = self.step_by_step(1).run
            leases.fail(run, MemoryError()) if fails else leases.release(run)

    @rule()
    def work_to_the_end(self):
        self.work()

    @rule(way=st.sampled_from(["API", "form", "link"]), twice=TWICE)
    def clone(self, way, twice):
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        if way == "form":
            posted = inputs(self.browser.get(f"/new?clone={self.id}")).posted
            replies = [self.browser.post("/new", posted) for _ in range(1 + twice)]
            [copy] = {reply.url.split("/")[-2] for reply in replies}
        else:
            path = f"/api/experiments/{self.id}/clone"
            if way == "link":
                links = f"/api/experiments/{self.id}/links"
                link = self.api.post(links, {"with_table": True}, "application/json").json()
                path = f"/api/clone/{link['secret']}"
            sent = (self.api.post(path, {}, "application/json", headers=headers) for _ in range(2))
            [copy] = {next(sent).json()["id"] for _ in range(1 + twice)}
        self.move_to(copy)

    @rule(twice=TWICE)
    def export_and_import(self, twice):
        self.work()  # so that every schema is filled in, and every cancelled run has its model
        bundle = body_of(self.api.get(f"/api/experiments/{self.id}/bundle?table=true"))
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        files = [{"file": SimpleUploadedFile("b.zip", bundle)} for _ in range(1 + twice)]
        [copy] = {self.api.post("/api/bundles", f, headers=headers).json()["id"] for f in files}
        self.work()
        then, now = (in_order(self.read(id)["runs"]) for id in (self.id, copy))
        for original, imported in zip(then, now, strict=True):
            if original["status"] in ("finished", "cancelled"):
                for key in ("status", "step", "summary"):
                    assert imported[key] == original[key]
        if begun := sum(run["step"] is not None for run in then):
            found = self.api.get(f"/api/experiments/{copy}/reproduction").json()
            assert (found["agree"], found["differences"]) == (begun, [])
        self.move_to(copy)

    def move_to(self, copy):
        assert planned(self.read(copy)) == planned(self.read(self.id))
        self.check_results(self.id, copy)
        self.id = copy

    @invariant()
    def its_runs_are_those_of_its_definition(self):
        experiment = self.read(self.id)
        fresh = self.make({key: experiment[key] for key in DEFINITION})
        assert planned(experiment) == planned(self.read(fresh))
        self.api.delete(f"/api/experiments/{fresh}")

    def check_results(self, id, spared=None):
        """Runs it to its end, and each of its specs afresh in the engine. A copy is left alone."""
        with transaction.atomic():
            if spared:
                self.api.delete(f"/api/experiments/{spared}")
            self.work()
            for action in ("resume", "retry"):
                self.api.post(f"/api/experiments/{id}/{action}")
            self.work()
            for run in Run.objects.filter(experiment=id):
                afresh, result = engine.run(run.spec, table_of(run)), stored.result(run)
                assert (run.status, run.summary) == ("finished", afresh.summary)
                assert_same_history(result.history, afresh.history)
                if afresh.model_record:
                    assert stored.model_file(run) == afresh.model.to_bytes()
            transaction.set_rollback(True)
        self.api.delete(f"/api/experiments/{id}")


def own_runs(experiment):
    return [run for run in experiment["runs"] if not run["is_baseline"]]


def length(run):
    return run["spec"].get("generations", run["spec"].get("members"))


def in_order(runs):
    """Replicates that were added after a baseline come after it."""
    return sorted(runs, key=lambda run: (run["is_baseline"], run["replicate"], repr(run["arm"])))


def planned(experiment):
    """Also checks that each arm's name is true."""
    for run in own_runs(experiment):
        for key, value in run["arm"].items():
            assert reduce(getitem, key.split("."), run["spec"]) == value
    keys = ["is_baseline", "replicate", "arm", "seed", "spec"]
    return [[run[key] for key in keys] for run in in_order(experiment["runs"])]


@pytest.mark.slow
def test_an_experiment_and_its_copies_equal_a_fresh_one_after_any_actions(
    owner, api, owner_client, work, step_by_step, pytestconfig
):
    table = marked_table(owner)
    run_state_machine_as_test(
        lambda: Sequences(api, owner_client, table, work, step_by_step),
        settings=settings(
            max_examples=pytestconfig.getoption("--sequences"),
            stateful_step_count=12,
            phases=[Phase.generate],  # a sequence is short, and shrinking it takes minutes
            suppress_health_check=list(HealthCheck),
        ),
    )
