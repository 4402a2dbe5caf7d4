"""What each release stored, in tests/released/VERSION, opens in this version and says the same."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode

import numpy as np
import pytest

import engine
from evoweb.versions import VERSION
from tests.histories import assert_same_history
from tests.site.processes import Server, wait_until

FOLDERS = sorted(path.parent for path in Path(__file__).parents[1].glob("released/*/expected.json"))
# Versions whose runs this one opens and carries on, but by design would not repeat from the seed.
NOT_REPEATED = set()


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def site(folder, tmp_path_factory):
    """Started on a copy of the release's data folder. The tests that change it come last."""
    home = tmp_path_factory.mktemp("released")
    shutil.copytree(folder / "data", home / "data")
    with Server(home) as server:
        yield server.sign_in()
        assert "Traceback" not in server.log.read_text()


def assert_within(then, now, where=""):
    """A later version may say more, but nothing else."""
    if isinstance(then, dict):
        for key in then:
            assert_within(then[key], now[key], f"{where}.{key}")
    else:
        assert then == now, where


def predictions_of(model):
    return model["predictions"] if model["classes"] else pytest.approx(model["predictions"])


def ended(site, run):
    path = f"/api/runs/{run['id']}"
    wait_until(lambda: site.get(path)["status"] not in ("queued", "running"), "the run")
    now = site.get(path)
    assert (now["status"], now["error"]) == ("finished", ""), run["spec"]
    return site.get(f"{path}/history")


def test_this_version_has_stored_its_own():
    assert VERSION in [folder.name for folder in FOLDERS], "run python -m tests.released.make"


def test_it_holds_nothing_with_which_to_sign_in(folder):
    assert [path.name for path in (folder / "data").iterdir()] == ["evoweb.sqlite3"]
    address = f"{(folder / 'data/evoweb.sqlite3').as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        for table in ["django_session", "accounts_apitoken", "accounts_signinlink", "jobs_worker"]:
            assert database.execute(f"SELECT * FROM {table}").fetchall() == []
        [(name, password)] = database.execute("SELECT username, password FROM auth_user")
    assert (name, password[0]) == ("owner", "!")


def test_its_model_files_predict_as_they_did_and_so_does_their_exported_code(folder, expected):
    for name, then in expected["models"].items():
        model, exported = engine.load_model(folder / "models" / f"{name}.evoweb"), {}
        same = predictions_of(then)
        assert model.predict(expected["rows"]).tolist() == same, name
        if then["probabilities"]:
            chances = model.probabilities(expected["rows"])
            np.testing.assert_allclose(chances, then["probabilities"], atol=1e-6, err_msg=name)
        exec(model.export("python"), exported)
        assert list(map(exported["predict"], expected["rows"])) == same, name


def test_its_runs_have_their_specs_summaries_histories_and_generations(site, expected):
    for then in expected["runs"]:
        path = f"/api/runs/{then['run']['id']}"
        assert_within(then["run"], site.get(path), path)
        assert_same_history(site.get(f"{path}/history"), then["history"])
        assert site.get(f"{path}/kept") == then["kept"]
        if then["individuals"]:
            assert_within(then["individuals"], site.get(f"{path}/charts/individuals"), path)


def test_every_page_and_chart_of_its_runs_opens(site, expected):
    for then in expected["runs"]:
        run = then["run"]
        page = f"/experiments/{run['experiment']}/"
        assert b"data-chart" in site.read(page)
        assert b"data-chart" in site.read(f"{page}?run={run['id']}")
        names = [chart["name"] for chart in site.get(f"/api/runs/{run['id']}/charts")]
        for step in {run["step"], *then["kept"][:1]}:
            query = urlencode({"step": step, "chart": names}, doseq=True)
            figures = site.get(f"/runs/{run['id']}/figures?{query}")["figures"]
            assert names and all(figures[name] for name in names)


def test_its_tables_links_comparisons_and_predictions_are_there(site, expected):
    for table in expected["tables"]:
        assert_within(table | {"url": ""}, site.get(f"/api/datasets/{table['id']}") | {"url": ""})
        assert table["name"] in site.read(f"/datasets/{table['id']}/").decode()
    assert "Größe &lt;b&gt;" in site.read(expected["link"]).decode()
    assert expected["link"] in site.read("/gallery").decode()
    query = f"experiment={expected['link'].split('/')[-2]}"
    for name in site.get(f"/api/comparison?{query}")["charts"]:
        assert site.get(f"/api/comparison/{name}?{query}&format=figure")["data"]
    for path, text in expected["files"].items():
        assert site.read(path).decode("utf-8-sig") == text
    for then in expected["models"].values():
        now = site.post(f"{then['run']}/predict", {"rows": expected["rows"]})
        assert now["predictions"] == predictions_of(then)


def test_too_many_folds_for_the_groups_of_its_table_are_refused_at_once(site, expected):
    table = expected["tables"][0]
    columns = site.get(f"/api/datasets/{table['id']}")["columns"]
    group = next(c["name"] for c in columns if c["role"] == "input" and c["distinct"] < 9)
    spec = {"method": "tree", "validation": {"name": "cv", "group": group}}
    with pytest.raises(HTTPError) as refusal:
        site.post("/api/experiments", {"spec": spec, "dataset": table["id"]})
    assert b"needs 10 values" in refusal.value.read()


def test_its_paused_runs_go_on(site, expected, folder):
    for then in expected["resumed"]:
        site.post(f"/api/experiments/{then['run']['experiment']}/resume")
        history = ended(site, then["run"])
        assert history["generation"] == then["history"]["generation"]
        if folder.name not in NOT_REPEATED:
            for name, column in then["history"].items():
                ours, theirs = np.array([history[name], column], float)
                np.testing.assert_allclose(ours, theirs, 1e-9, 1e-12, err_msg=name)


def test_a_generation_that_it_did_not_keep_is_replayed(site, expected, folder):
    then = next(each for each in expected["runs"] if each["kept"] and 1 not in each["kept"])
    path = f"/api/runs/{then['run']['id']}"
    if folder.name not in NOT_REPEATED:
        ask = f"{path}/generations/1/replay"
        wait_until(lambda: site.post(ask)["status"] in ("finished", "failed"), "the replay")
        fitness = site.get(f"{path}/charts/individuals?step=1")["fitness"]
        assert np.mean(fitness) == pytest.approx(then["history"]["mean_fitness"][1])


def test_its_finished_runs_go_on_from_their_checkpoints(site, expected):
    growing = [
        then
        for then in expected["runs"]
        if then["run"]["summary"]["stop_reason"] in ("generations", "members")
        and then["run"]["spec"]["method"] not in ("hill_climbing", "ecoc")
    ]
    for experiment in {then["run"]["experiment"] for then in growing}:
        site.post(f"/api/experiments/{experiment}/extend", {"more": 1})
    assert len(growing) > 10
    for then in growing:
        history = ended(site, then["run"])
        assert_same_history({name: history[name][:-1] for name in then["history"]}, then["history"])


def test_its_bundle_is_reproduced_by_another_installation(server, folder):
    copy = server.upload("/api/bundles", (folder / "bundle.zip").read_bytes())
    path = f"/api/experiments/{copy['id']}/reproduction"
    wait_until(lambda: not server.get(path)["waiting"], "the runs")
    found = server.get(path)
    assert (copy["notes"], found["runs"], found["stopped"]) == ("Größe <b>", 4, 0)
    assert folder.name in NOT_REPEATED or found["differences"] == []
