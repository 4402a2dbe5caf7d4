"""Runs that 0.1.0 left failed, paused or cancelled, and experiments that it changed on the way."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.histories import assert_same_history
from tests.site.processes import Server, wait_until
from tests.site.test_released import assert_within

ARCHIVE = Path(__file__).parents[1] / "released/0.1.0-unfinished/stored.tar.xz"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unfinished")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    """By name, what the API said of each experiment and its runs."""
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module", params=["data folder", "backup"])
def site(request, folder, tmp_path_factory):
    """The tests that change it come last."""
    server = Server(tmp_path_factory.mktemp("site"))
    if request.param == "backup":
        server.command("restore", str(folder / "backup.sqlite3"))
    else:
        shutil.copytree(folder / "data", server.home / "data")
    with server:
        yield server.sign_in()
        assert "Traceback" not in server.log.read_text()


def settled(site, experiment):
    path = f"/api/experiments/{experiment['id']}"
    wait_until(lambda: site.get(path)["status"] not in ("queued", "running"), "the runs")
    return site.get(path)


def test_its_runs_are_as_it_left_them_and_their_pages_open(site, expected):
    for name, then in expected.items():
        now = site.get(f"/api/experiments/{then['id']}")
        assert (now["name"], now["counts"]) == (name, then["counts"])
        site.read(f"/experiments/{then['id']}/")
        for before, after in zip(then["runs"], now["runs"], strict=True):
            same = before.keys() - {"history", "summary_at_end", "arm"}
            assert_within({key: before[key] for key in same}, after, name)
            assert_same_history(site.get(f"/api/runs/{after['id']}/history"), before["history"])
            site.read(f"/experiments/{then['id']}/?run={after['id']}")
    assert site.read(f"/api/runs/{expected['cancelled bagging']['runs'][0]['id']}/model")


@pytest.mark.parametrize(("status", "action"), [("paused", "resume"), ("failed", "retry")])
def test_its_stopped_runs_go_on_to_the_results_that_it_would_have_had(
    site, expected, status, action
):
    stopped = [then for then in expected.values() if then["status"] == status]
    assert len(stopped) >= 2
    for then in stopped:
        site.post(f"/api/experiments/{then['id']}/{action}")
        for before, after in zip(then["runs"], settled(site, then)["runs"], strict=True):
            assert (after["status"], after["error"]) == ("finished", "")
            at_end = before.get("summary_at_end", before["summary"])
            assert_within(at_end, after["summary"], then["name"])


def test_its_bundles_are_reproduced(server, folder, expected):
    for name in expected.keys() - {"table deleted"}:
        copy = server.upload("/api/bundles", (folder / "bundles" / f"{name}.zip").read_bytes())
        settled(server, copy)
        if begun := sum(run["step"] is not None for run in expected[name]["runs"]):
            found = server.get(f"/api/experiments/{copy['id']}/reproduction")
            assert (found["agree"], found["differences"]) == (begun, []), name
