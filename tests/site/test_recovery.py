"""Real workers, really killed."""

import os
import signal

import pytest

import engine
from tests.histories import assert_same_history
from tests.site.processes import BRISK, wait_until

# Far too long to end by itself: however fast the machine, every blow lands in mid-run.
ENDLESS = {
    "method": "ga",
    "problem": {"name": "onemax", "length": 1024},
    "population": 4000,
    "generations": 500_000,
    "target_fitness": None,
    "seed": 3,
}


@pytest.fixture(params=["SQLite", "PostgreSQL with Redis"])
def site(request, start_server):
    stack = {}
    if request.param != "SQLite":
        stack["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
        stack["REDIS_URL"] = request.getfixturevalue("redis_server").url
    return start_server(**BRISK, **stack)


def test_a_run_resumes_by_itself_after_any_death_and_its_history_is_identical(site, request):
    experiment = site.post("/api/experiments", {"spec": ENDLESS})
    path = f"/api/runs/{experiment['runs'][0]['id']}"

    def goes_on(after):
        def is_past(step):
            run = site.get(path)
            assert run["status"] in ("queued", "running"), run["error"]
            return (run["step"] or 0) > step

        stopped_at = site.get(path)["step"] or 0
        wait_until(lambda: is_past(stopped_at), f"progress after {after}")

    goes_on(after="the start")

    [worker] = site.worker_pids()
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: set(site.worker_pids()) - {worker}, "another worker")
    goes_on(after="the worker's death")

    site.kill()
    if "DATABASE_URL" in site.environment:
        request.getfixturevalue("redis_server").client.flushall()
        request.getfixturevalue("postgres").stop()
        request.getfixturevalue("postgres").start()
    site.start()
    goes_on(after="the death of everything")

    if "DATABASE_URL" not in site.environment:
        assert site.interrupt() == 0
        assert site.worker_pids() == []
        site.start()
        goes_on(after="Ctrl-C")

    [run] = site.post(f"/api/experiments/{experiment['id']}/cancel")["runs"]
    undisturbed = engine.run(ENDLESS | {"generations": run["step"]})
    assert_same_history(site.get(f"{path}/history"), undisturbed.history)
    assert run["summary"] == undisturbed.summary | {"stop_reason": "cancelled"}
    assert "Traceback" not in site.log.read_text()


def test_two_workers_share_a_batch_through_a_wiped_broker_and_a_restarted_database(
    start_server, postgres, redis_server
):
    site = start_server(
        workers=2,
        DATABASE_URL=postgres.new_database(),
        REDIS_URL=redis_server.url,
        **BRISK,
    )
    spec = {"method": "ga", "generations": 40, "population": 30}
    experiment = site.post("/api/experiments", {"spec": spec, "replicates": 40})
    path = f"/api/experiments/{experiment['id']}"
    wait_until(lambda: site.get(path)["counts"].get("finished"), "a first run")
    redis_server.client.flushall()
    postgres.stop()
    postgres.start()
    wait_until(lambda: site.get(path)["status"] not in ("queued", "running"), "the batch")
    runs = site.get(path)["runs"]
    for run in runs:
        assert run["status"] == "finished", run["error"]
        history = site.get(f"/api/runs/{run['id']}/history")
        assert_same_history(history, engine.run(run["spec"]).history)

    # PostgreSQL is at hand, so the actions that change many runs at once are tried on it too.
    copy = site.upload("/api/bundles", site.read(f"{path}/bundle"))
    site.post(f"/api/experiments/{copy['id']}/cancel")
    longer = site.post(f"{path}/extend", {"more": 2})["runs"]
    length = max(run["step"] for run in runs) + 2
    for then, now in zip(runs, longer, strict=True):
        assert (now["spec"]["generations"], now["spec"]["seed"]) == (length, then["seed"])
    site.delete(path)
    assert [each["id"] for each in site.get("/api/experiments")["items"]] == [copy["id"]]
    assert "Traceback" not in site.log.read_text()
