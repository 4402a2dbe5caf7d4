"""Steps that last for many minutes, on a real worker. Each test ends only if they are cut short."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest

import engine
from evoweb.jobs.leases import MAX_ATTEMPTS
from tests.histories import assert_same_history
from tests.site.processes import BRISK, MANAGE, Server, wait_until
from tests.site.runs import SMALL

SLOW_LEARNER = {"name": "gp", "population": 2000, "generations": 20_000, "target_fitness": None}
LONG_STEPS = {
    "baldwin": {"problem": "digits", "population": 4, "network": {"hidden": 256, "steps": 1000}},
    "hill_climbing": {  # its step 0 is short
        "problem": {"name": "nk", "length": 50_000, "k": 4},
        "tries": 10**7,
        "generations": 1,
    },
    "adaboost": {"problem": "digits", "learner": SLOW_LEARNER, "members": 4},
}


def long_steps(method, **keys):
    return {"method": method, "max_seconds": 86_400} | LONG_STEPS[method] | keys


class Experiment:
    def __init__(self, site, spec, **batch):
        made = site.post("/api/experiments", {"spec": spec, **batch})
        self.site, self.path = site, f"/api/experiments/{made['id']}"

    @property
    def runs(self):
        return self.site.get(self.path)["runs"]

    def reaches(self, *statuses):
        wait_until(lambda: self.runs[0]["status"] in statuses, f"a run to be {statuses}")
        return self

    def ends(self):
        return self.reaches("finished", "failed").runs[0]

    def press(self, button):
        if button == "delete":
            return self.site.delete(self.path)
        return self.site.post(f"{self.path}/{button}")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("supervised"), **BRISK) as site:
        yield site


def ends(site, pids):
    return wait_until(lambda: not set(pids) & set(site.child_pids()), "a process to end")


def assert_runs_a_small_one(site):
    run = Experiment(site, SMALL).ends()
    history = site.get(f"/api/runs/{run['id']}/history")
    assert_same_history(history, engine.run(run["spec"]).history)


@pytest.mark.parametrize(
    ("method", "button", "status"),
    [
        ("baldwin", "pause", "paused"),
        ("hill_climbing", "cancel", "cancelled"),
        ("adaboost", "delete", None),
    ],
)
def test_a_long_step_is_ended_by_any_button(site, method, button, status):
    long = Experiment(site, long_steps(method)).reaches("running")
    if method == "hill_climbing":
        wait_until(lambda: long.runs[0]["step"] == 0, "the short step")
    computing = [site.oldest_child()]
    long.press(button)
    ends(site, computing)
    assert_runs_a_small_one(site)
    assert status is None or long.runs[0]["status"] == status
    assert "Traceback" not in site.log.read_text()


def test_others_run_beside_a_long_step_which_keeps_its_lease_and_its_process(site):
    first = site.oldest_child()
    batch = Experiment(site, long_steps("baldwin"), replicates=3).reaches("running")
    for _ in range(2):
        assert_runs_a_small_one(site)
    assert [run["status"] for run in batch.runs] == ["running", "queued", "queued"]
    assert first in site.child_pids()
    assert len(site.child_pids()) == 2
    batch.press("delete")
    ends(site, [first])


def test_work_that_waits_behind_its_owners_long_steps_is_promised_no_time(site):
    def entry():
        return next(e for e in site.get("/api/queue")["entries"] if e["status"] == "queued")

    longs = [Experiment(site, long_steps("baldwin")).reaches("running") for _ in range(2)]
    waiting = Experiment(site, SMALL)
    wait_until(lambda: entry()["is_held_up"], "a heartbeat")
    assert entry()["seconds_left"] is None
    assert b"must wait until a long generation" in site.sign_in().read("/queue")
    for long in longs:
        long.press("delete")
    assert waiting.ends()["status"] == "finished"


def test_max_seconds_ends_a_step_and_the_run_keeps_those_before_it(site):
    run = Experiment(site, long_steps("hill_climbing", max_seconds=0.5)).ends()
    assert (run["status"], run["step"]) == ("finished", 0)
    assert run["summary"]["stop_reason"] == "max_seconds"


def test_a_run_whose_first_step_outlasts_max_seconds_says_so(site):
    run = Experiment(site, long_steps("baldwin", max_seconds=0.5)).ends()
    assert "first step took more than the 0.5 s of max_seconds" in run["error"]


def test_max_seconds_ends_the_steps_of_islands_that_are_spread_over_workers(site):
    run = Experiment(
        site, long_steps("baldwin", max_seconds=0.5, population=8, islands={"count": 2})
    ).ends()
    assert "first step took more than the 0.5 s of max_seconds" in run["error"]


def test_a_process_that_is_killed_in_every_attempt_fails_its_run_and_no_other(site):
    long = Experiment(site, long_steps("baldwin"))

    def kill_it():
        if (status := long.runs[0]["status"]) == "running":
            for pid in (pids := site.child_pids()):
                os.kill(pid, signal.SIGKILL)
            ends(site, pids)
        return status == "failed"

    wait_until(kill_it, "the run to be given up")
    assert f"died {MAX_ATTEMPTS} times" in long.runs[0]["error"]
    assert_runs_a_small_one(site)


def stored(site, query):
    with closing(sqlite3.connect(site.home / "data/evoweb.sqlite3")) as database:
        return database.execute(query).fetchall()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_stopping_the_site_in_a_long_step_counts_as_no_death(start_server, number):
    site = start_server()
    Experiment(site, long_steps("baldwin")).reaches("running")
    os.killpg(site.process.pid, number)
    assert site.process.wait() == 0
    assert stored(site, "SELECT status, attempts FROM experiments_run") == [("queued", 0)]
    assert site.pids("evoweb") == []
    assert "Traceback" not in site.log.read_text()


def freeze_children_with_the_write_lock(site, worker):
    with closing(sqlite3.connect(site.home / "data/evoweb.sqlite3", timeout=0.3)) as probe:
        while True:
            for child in (children := worker.children()):
                child.suspend()
            try:
                probe.execute("BEGIN IMMEDIATE").execute("ROLLBACK")
            except sqlite3.OperationalError:
                return
            for child in children:
                child.resume()
            time.sleep(0.003)


@pytest.mark.parametrize(
    "frozen", ["a child", "a worker and its child", "a worker started by hand"]
)
def test_a_frozen_process_with_the_write_lock_is_replaced(start_server, frozen):
    by_hand = frozen == "a worker started by hand"
    site = start_server(workers=0 if by_hand else 1)
    if by_hand:
        subprocess.Popen([*MANAGE, "worker", "--parent", str(os.getpid())], env=site.environment)
    batch = Experiment(site, SMALL, replicates=3000).reaches("finished")
    [name] = [worker["name"] for worker in site.get("/api/status")["workers"]]
    worker = psutil.Process(int(name.partition("@")[0]))
    freeze_children_with_the_write_lock(site, worker)
    if frozen != "a child":
        worker.suspend()
    assert batch.press("cancel")["status"] == "cancelled"
    if not by_hand:
        assert_runs_a_small_one(site)


def test_runs_go_on_while_redis_is_down(start_server, redis_server):
    site = start_server(REDIS_URL=redis_server.url)
    redis_server.stop()
    assert_runs_a_small_one(site)
