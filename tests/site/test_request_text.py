"""NUL and lone surrogates, anywhere in a request."""

import json

import pytest
from django.db import connection

import engine
from evoweb.datasets.models import Dataset
from evoweb.experiments import actions
from evoweb.experiments.models import Experiment
from tests.site.markers import marked_file
from tests.site.runs import SMALL

NOT_TEXT = ["\0", "\ud800"]


@pytest.fixture(autouse=True)
def as_strict_as_postgresql(db):
    def check(execute, sql, values, *rest):
        assert not any(isinstance(value, str) and "\0" in value for value in values or ()), sql
        return execute(sql, values, *rest)

    with connection.execute_wrapper(check):
        yield


@pytest.mark.parametrize("character", NOT_TEXT)
@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"spec": {"method": "ga", "?": 1}}, "spec"),
        ({"spec": {"method": "ga", "mutation": {"name": "a?"}}}, "spec.mutation.name"),
        ({"spec": {"method": "ga", "schemata": ["1", "?"]}}, "spec.schemata.1"),
        ({"spec": SMALL, "sweep": {"?": [1, 2]}}, "sweep"),
        ({"spec": SMALL, "name": "a?"}, "name"),
        ({"spec": SMALL, "?": 1}, None),
    ],
)
def test_the_api_says_where_they_are(api, body, field, character):
    text = json.dumps(body).replace("?", json.dumps(character).strip('"'))
    reply = api.post("/api/experiments", text, content_type="application/json")
    assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert "not text" in reply.json()["detail"]


@pytest.mark.parametrize("character", NOT_TEXT)
def test_a_spec_is_refused_without_the_site_too(character):
    with pytest.raises(engine.InputError, match="not text"):
        engine.run({"method": "ga", character: 1})


def test_a_whole_surrogate_pair_is_text(api):
    body = json.dumps({"spec": SMALL, "name": "\N{DNA DOUBLE HELIX}"})
    reply = api.post("/api/experiments", body, content_type="application/json")
    assert reply.json()["name"] == "\N{DNA DOUBLE HELIX}"


def test_what_is_typed_is_kept_without_them(owner, owner_client, api):
    experiment = actions.create(owner, SMALL)
    owner_client.post(f"/experiments/{experiment.pk}/rename", {"name": "fi\0rst"})
    assert Experiment.objects.get().name == "first"
    assert api.get("/api/experiments", {"q": "fir\0st"}).json()["count"] == 1
    api.post("/api/datasets", {"file": marked_file(), "name": "war\0ds"})
    assert Dataset.objects.get().name == "wards"


def test_json_that_is_typed_into_a_form_is_refused_in_place(owner_client):
    typed = {"method": "ga", "sweep.0.key": "selection", "sweep.0.values": r'"\ud800", "rank"'}
    assert "not text" in owner_client.post("/new", typed).text


def test_addresses_cookies_and_sign_in_do_not_bring_them_to_the_database(client):
    assert client.get("/accounts/join/a%00b").status_code == 404
    client.cookies["evoweb_session"] = "\0" * 32
    assert client.get("/").status_code == 302
    assert client.post("/accounts/sign-in/", {"username": "\0a", "password": "b"}).status_code < 500
