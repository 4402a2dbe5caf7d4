"""Runs that 0.1.0 left failed, paused or cancelled, and experiments that it changed on the way."""

import json
import shutil
import tarfile
from pathlib import Path
from unittest.mock import ANY

import pytest

from tests.histories import assert_same_history
from tests.site.processes import Server, wait_until
from tests.site.test_released import assert_within
from tests.site.test_sequences import in_order

ARCHIVE = Path(__file__).parents[1] / "released/0.1.0-unfinished/stored.tar.xz"


SCHEMA = "11" + "*" * 22
CHANGES = {  # to the definition that each experiment was made with
    "extended and followed": {"spec": {"generations": 8, "schemata": [*[ANY] * 3, SCHEMA]}},
    "solved early": {"spec": {"generations": 13, "target_fitness": None}},
    "swept length": {"sweep": {"generations": [7, 9]}},
    "swept budget": {"per_arm": [{"generations": n, "max_evaluations": None} for n in (7, 10)]},
    "swept method": {"spec": {"members": 55}},
    "baseline": {"spec": {"generations": 13, "schemata": [SCHEMA]}, "baseline": True},
    "table deleted": {"spec": {"members": 11}},
}
TRUE_NAMES = {
    "swept length": [{"generations": 7}, {"generations": 9}],
    "swept budget": [{"max_evaluations": None, "generations": n} for n in (7, 10)],
}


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


def definition(experiment):
    return {key: experiment[key] for key in ("spec", "sweep", "replicates", "baseline", "per_arm")}


def as_it_stood(then):
    changes = CHANGES.get(then["name"], {})
    spec = then["spec"] | changes.get("spec", {})
    return definition({"baseline": False, "per_arm": []} | then | changes | {"spec": spec})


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


def test_its_experiments_are_defined_as_their_runs_stood(site, expected):
    for name, then in expected.items():
        assert definition(site.get(f"/api/experiments/{then['id']}")) == as_it_stood(then), name
    for name, names in TRUE_NAMES.items():
        runs = site.get(f"/api/experiments/{expected[name]['id']}")["runs"]
        assert [run["arm"] for run in runs if not run["replicate"]] == names


@pytest.mark.parametrize(
    ("status", "action"), [("paused", "resume"), ("failed", "retry"), ("cancelled", "retry")]
)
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


def test_the_next_action_brings_every_run_into_line(site, expected):
    for name in ("solved early", "baseline"):
        path = f"/api/experiments/{expected[name]['id']}"
        site.post(f"{path}/replicates", {"more": 1})
        both = settled(site, expected[name]), settled(site, site.post(f"{path}/clone"))
        ours, afresh = ([(r["spec"], r["summary"]) for r in in_order(e["runs"])] for e in both)
        assert ours == afresh and {run["status"] for run in both[0]["runs"]} == {"finished"}


def test_its_bundles_are_reproduced(server, folder, expected):
    for name in expected.keys() - {"table deleted"}:
        copy = server.upload("/api/bundles", (folder / "bundles" / f"{name}.zip").read_bytes())
        assert definition(copy) == as_it_stood(expected[name]), name
        for then, now in zip(expected[name]["runs"], settled(server, copy)["runs"], strict=True):
            assert_within(then["spec"], now["spec"], name)
            if then["status"] in ("finished", "cancelled"):
                assert (now["status"], now["step"]) == (then["status"], then["step"]), name
        if begun := sum(run["step"] is not None for run in expected[name]["runs"]):
            found = server.get(f"/api/experiments/{copy['id']}/reproduction")
            assert (found["agree"], found["differences"]) == (begun, []), name
