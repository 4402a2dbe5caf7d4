import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import engine
from evoweb.datasets.models import Dataset
from evoweb.experiments import stored
from evoweb.experiments.models import Experiment, Run
from tests.histories import assert_same_history
from tests.site.runs import SMALL, THINNED, assert_as_undisturbed


def post(client, path, body=None, **options):
    data = json.dumps({} if body is None else body)
    return client.post(f"/api{path}", data, "application/json", **options)


def create(client, spec=SMALL, **more):
    reply = post(client, "/experiments", {"spec": spec, **more})
    assert reply.status_code == 201, reply.content
    return reply.json()


def test_an_experiment_goes_from_a_spec_to_its_history(api, work):
    experiment = create(api, name="first")
    run = f"/api/runs/{experiment['runs'][0]['id']}"
    assert experiment["url"] == f"http://testserver/experiments/{experiment['id']}/"
    assert (experiment["status"], api.get(f"{run}/history").json()) == ("queued", {})
    work()
    done, expected = api.get(f"/api/experiments/{experiment['id']}").json(), engine.run(SMALL)
    assert done["status"] == "finished"
    assert (done["runs"][0]["spec"], done["runs"][0]["summary"]) == (
        expected.spec,
        expected.summary,
    )
    history = json.loads(api.get(f"{run}/history").content, parse_constant=pytest.fail)
    assert history["price_selection"][0] is None
    assert_same_history(history, expected.history)


def test_a_sweep_is_a_grid_whose_runs_are_paged(api):
    experiment = create(api, replicates=60, sweep={"mutation.rate": [0.01, 0.1]})
    assert (experiment["run_count"], len(experiment["runs"])) == (120, 100)
    runs = api.get(f"/api/experiments/{experiment['id']}?limit=2&offset=118").json()["runs"]
    assert [(r["spec"]["mutation"]["rate"], r["spec"]["seed"]) for r in runs] == [
        (0.01, 64),
        (0.1, 64),
    ]


@pytest.mark.parametrize(
    ("body", "field", "cause"),
    [
        ({}, "spec", "required"),
        ({"spec": []}, "spec", "dictionary"),
        ({"spec": SMALL, "replicate": 2}, "replicate", "unknown key"),
        ({"spec": SMALL | {"populaton": 9}}, "populaton", "population"),
        ({"spec": SMALL | {"population": 10**15}}, "population", "less than"),
        ({"spec": SMALL, "replicates": 0}, "replicates", "from 1"),
        ({"spec": SMALL, "dataset": "iris"}, "dataset", "UUID"),
        ({"spec": SMALL, "sweep": {"elites": []}}, "sweep.elites", "one or more"),
        ({"spec": SMALL, "sweep": {"elites": 3}}, "sweep.elites", "list"),
        ({"spec": SMALL, "sweep": {"population.x": [1]}}, "sweep", "inside"),
        ({"spec": SMALL, "sweep": {"mutation.rate": [0.1, 7]}}, "mutation.rate", "rate = 7"),
        ({"spec": SMALL, "sweep": {"elites": [0, 1]}, "replicates": 5001}, "sweep", "10,002"),
    ],
)
def test_a_bad_request_names_its_field_and_queues_nothing(api, body, field, cause):
    reply = post(api, "/experiments", body)
    assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert cause in reply.json()["detail"]
    assert not Experiment.objects.exists()


@pytest.mark.parametrize(
    ("route", "hint"), [("experiments/", "slash"), ("experiment", "/api/docs")]
)
def test_a_mistyped_route_is_refused_in_json(api, route, hint):
    reply = api.get(f"/api/{route}")
    assert reply.status_code == 404
    assert hint in reply.json()["detail"]


def test_broken_json_is_refused_with_the_place(api):
    reply = api.post("/api/experiments", '{"spec": {', "application/json")
    assert reply.status_code == 400
    assert "column 11" in reply.json()["detail"]


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("name"), inner),
    max_leaves=4,
)
keys = st.sampled_from(["seed", "problem", "problem.length", "mutation.rate", "schemata.0", ""])


@settings(suppress_health_check=list(HealthCheck))
@given(st.dictionaries(keys, any_json, max_size=1), st.dictionaries(keys, any_json, max_size=2))
def test_no_spec_or_sweep_is_a_server_error(api, changes, sweep):
    body = {"spec": SMALL | changes, "sweep": {key: [value] for key, value in sweep.items()}}
    assert post(api, "/experiments", body).status_code in (201, 422)


def test_a_repeated_request_with_one_key_makes_one_experiment(api):
    for _ in range(2):
        post(api, "/experiments", {"spec": SMALL}, headers={"Idempotency-Key": "k"})
    assert api.get("/api/experiments").json()["count"] == 1


def test_every_action_has_a_route(api, work):
    experiment = create(api, THINNED)
    path, run = f"/experiments/{experiment['id']}", f"/runs/{experiment['runs'][0]['id']}"
    assert post(api, f"{path}/pause").json()["status"] == "paused"
    assert post(api, f"{path}/resume").json()["status"] == "queued"
    assert post(api, f"{path}/extend", {"more": 2}).json()["runs"][0]["spec"]["generations"] == 452
    work()
    assert 7 not in api.get(f"/api{run}/kept").json()
    for route, body in [("generations/7/replay", {}), ("schemata", {"schema": "0" + "*" * 63})]:
        assert post(api, f"{run}/{route}", body).json()["status"] == "queued"
        work()
        assert post(api, f"{run}/{route}", body).json()["status"] == "finished"
    assert post(api, f"{path}/baseline").json()["is_baseline"]
    assert post(api, f"{path}/cancel").json()["counts"] == {"finished": 1, "cancelled": 1}
    assert api.patch(f"/api{path}", {"name": "<b>"}, "application/json").json()["name"] == "<b>"
    assert (
        api.post(f"/api{path}/clone", content_type="application/json").json()["name"]
        == "<b> (copy)"
    )
    assert api.delete(f"/api{path}").status_code == 204
    assert api.get(f"/api{path}").status_code == 404


def test_outsiders_and_strangers_get_nothing_from_any_route(api, outsider_api, work):
    experiment = create(api)
    work()
    ids = {"experiments": experiment["id"], "runs": experiment["runs"][0]["id"]}
    bodies = {
        "extend": {"more": 1},
        "replicates": {"more": 1},
        "schemata": {"schema": "*" * 64},
        "{id}": {"name": "mine"},
    }
    before = api.get(f"/api/experiments/{experiment['id']}").json()
    tried = 0
    for route, methods in Client().get("/api/openapi.json").json()["paths"].items():
        parts = route.split("/")
        for method in methods if parts[2] in ids and "{id}" in parts else []:
            path = route.format(id=ids[parts[2]], generation=1, name="fitness") + "?schema=1"
            request = (method, path, json.dumps(bodies.get(parts[-1], {})), "application/json")
            if "predict" not in route:  # tested with the models, since they need one
                assert outsider_api.generic(*request).status_code == 404, route
            assert Client().generic(*request).status_code == 401, route
            tried += 1
    assert tried >= 15
    assert api.get(f"/api/experiments/{experiment['id']}").json() == before
    assert outsider_api.get("/api/experiments").json() == {"count": 0, "items": []}


@pytest.mark.parametrize("path", ["experiments/x", "runs/x", f"runs/{10**30}", "runs/%00/history"])
def test_a_malformed_id_is_not_found(api, path):
    assert api.get(f"/api/{path}").status_code == 404


def test_a_session_needs_a_csrf_token_and_a_wrong_bearer_is_told_so(owner):
    browser = Client(enforce_csrf_checks=True)
    wrong = post(browser, "/experiments", {"spec": SMALL}, headers={"Authorization": "Bearer x"})
    assert wrong.status_code == 401
    browser.force_login(owner)
    assert browser.get("/api/experiments").status_code == 200
    assert post(browser, "/experiments", {"spec": SMALL}).status_code == 403


BAGGING = {"method": "bagging", "members": 6, "seed": 2}


def upload(api, rows):
    lines = "".join(f"{i % 7},{'abc'[i % 3]},{'yes' if i % 7 > 3 else 'no'}\n" for i in rows)
    file = SimpleUploadedFile("table.csv", f"size,kind,label\n{lines}".encode())
    return api.post("/api/datasets", {"file": file}).json()["id"]


def test_bagging_on_an_upload_resumes_and_outlives_its_table(api, outsider_api, work, step_by_step):
    dataset = upload(api, range(90))
    assert (
        post(outsider_api, "/experiments", {"spec": BAGGING, "dataset": dataset}).status_code == 404
    )
    path = f"/experiments/{create(api, BAGGING, dataset=dataset)['id']}"
    step_by_step(2)
    post(api, f"{path}/pause")
    post(api, f"{path}/resume")
    work()
    expected = assert_as_undisturbed(Run.objects.get(), BAGGING, Dataset.objects.get().table())
    Dataset.objects.all().delete()
    result, row = stored.result(Run.objects.get()), {"size": 6, "kind": "a"}
    assert (result.at(4).ensemble.outputs == expected.at(4).ensemble.outputs).all()
    assert list(result.predict(row)) == ["yes"]
    assert "deleted" in post(api, f"{path}/extend", {"more": 1}).json()["detail"]


def test_a_run_whose_test_table_is_deleted_fails_rather_than_use_a_split(api, work):
    test = upload(api, range(20))
    create(api, BAGGING, dataset=upload(api, range(90)), test_dataset=test)
    Dataset.objects.filter(pk=test).delete()
    work()
    assert "deleted" in Run.objects.get(status="failed").error
