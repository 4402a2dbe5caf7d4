import os
import resource
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from django.db import OperationalError, connection

from evoweb import versions
from evoweb.experiments import actions
from evoweb.experiments.models import Experiment
from evoweb.jobs import worker
from evoweb.jobs.models import Site, Worker
from evoweb.operations import disk, troubles
from tests.site.processes import MANAGE, wait_until
from tests.site.runs import SMALL, assert_as_undisturbed, only_run

LARGE = SMALL | {"population": 5000, "problem": {"length": 1024}}
PUBLIC = "https://evoweb.example.org"


def test_the_status_page_shows_staff_the_workers_the_queue_and_the_storage(
    owner, owner_client, outsider_client, work
):
    owner.is_staff = True
    owner.save()
    actions.create(owner, SMALL)
    work()
    actions.create(owner, SMALL, replicates=3)
    worker.beat("7@lab")
    status = owner_client.get("/api/status").json()
    assert [each["name"] for each in status["workers"]] == ["7@lab"]
    assert status["queue"]["Runs"] == {"queued": 3, "running": 0}
    assert status["stored_bytes"]["Kept generations"] > 31 * 20 * 8
    assert "7@lab" in owner_client.get("/status").text
    assert {outsider_client.get(path).status_code for path in ("/status", "/api/status")} == {404}


def test_a_worker_stops_when_the_site_is_upgraded_under_it(db, caplog, monkeypatch):
    monkeypatch.setattr(worker, "stopping", threading.Event())
    Site.objects.create(version="99.0")
    worker.beat("7@lab")
    assert worker.stopping.is_set()
    assert not Worker.objects.exists()
    assert "Install evoweb 99.0" in caplog.text


def test_a_worker_with_other_code_under_the_same_version_number_is_refused(db):
    site = Site.objects.create(version=versions.build())
    assert Site.objection() is None
    site.version = f"{versions.VERSION}+0123456789"
    site.save()
    assert f"Install evoweb {site.version}" in Site.objection()
    assert Site.objection(is_own=True) is None


def test_the_build_changes_with_any_file_of_the_engine(tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "__file__", tmp_path / "evoweb/versions.py")
    (source := tmp_path / "engine/deep/down.py").parent.mkdir(parents=True)
    builds = []
    for code in (b"RATE = 1\n", b"RATE = 1\r\n", b"RATE = 2\n"):
        source.write_bytes(code)
        builds.append(versions.build.__wrapped__())
    assert builds[0] == builds[1] != builds[2]


def test_runs_wait_while_the_disk_is_nearly_full_and_the_page_says_so(
    owner, owner_client, work, monkeypatch
):
    experiment = actions.create(owner, SMALL)
    with monkeypatch.context() as tight:
        tight.setattr(disk, "nearly_full", lambda: True)  # test_store.py fills a real disk
        work()
        assert only_run(experiment).status == "queued"
        assert "disk is almost full" in owner_client.get(experiment.get_absolute_url()).text
    work()
    assert_as_undisturbed(only_run(experiment), SMALL)


@pytest.fixture
def leave_room(transactional_db):
    """SQLite answers its page limit just as it does a full disk."""

    def leave(pages):
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            used = cursor.execute("PRAGMA page_count").fetchone()[0]
            cursor.execute(f"PRAGMA max_page_count = {used + pages}")

    yield leave
    leave(10**9)


def test_a_run_that_fills_the_disk_says_so_harms_no_other_and_can_be_retried(
    leave_room, owner, owner_client, work
):
    large, small = actions.create(owner, LARGE), actions.create(owner, SMALL)
    leave_room(150)
    work()
    assert "disk is full" in owner_client.get(large.get_absolute_url()).text
    assert_as_undisturbed(only_run(small), SMALL)
    leave_room(10**9)
    actions.retry(large)
    work()
    assert_as_undisturbed(only_run(large), LARGE)


def test_a_request_that_finds_the_disk_full_is_told_so(leave_room, api):
    leave_room(0)
    reply = api.post("/api/experiments", {"spec": SMALL, "replicates": 200}, "application/json")
    assert (reply.status_code, reply.json()["detail"]) == (507, troubles.NO_ROOM.reason)
    assert not Experiment.objects.exists()


def test_djangos_deployment_check_passes_for_a_site_behind_tls():
    command = [*MANAGE, "check", "--deploy", "--fail-level", "WARNING"]
    printed = subprocess.check_output(command, env=os.environ | {"EVOWEB_URL": PUBLIC}, text=True)
    assert "no issues (0 silenced)" in printed


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process.")
def test_a_run_that_exhausts_memory_fails_with_the_reason_and_the_next_one_runs(start_server):
    site = start_server(EVOWEB_LOG_LEVEL="info")

    def outcome(spec):
        path = f"/api/runs/{site.post('/api/experiments', {'spec': spec})['runs'][0]['id']}"
        wait_until(lambda: site.get(path)["status"] in ("finished", "failed"), "the run")
        return site.get(path)

    outcome(SMALL)
    pid = site.oldest_child()
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[0])
    limit = pages * resource.getpagesize() + 150 * 2**20
    resource.prlimit(pid, resource.RLIMIT_AS, (limit, limit))
    greedy = outcome(SMALL | {"population": 10**6, "problem": {"length": 1000}})
    assert "ran out of memory" in greedy["error"]
    assert outcome(SMALL)["status"] == "finished"
    assert f"Gave up run {greedy['id']}" in site.log.read_text()
    assert site.command("worker", "--check") == ""


def test_the_health_check_fails_while_the_database_does_not_answer(db, client):
    def refuse(*_):
        raise OperationalError("the server has gone away")

    assert client.get("/healthz").json() == {"status": "ok", "workers": 0}
    with connection.execute_wrapper(refuse):
        assert client.get("/healthz").status_code == 503
