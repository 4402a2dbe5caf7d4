"""Walks every route, with every method, as everyone who might ask."""

import copy
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver

from evoweb.accounts.models import ApiToken, Invitation
from evoweb.bundles.importing import import_bundle
from evoweb.bundles.writing import bundle_file
from evoweb.experiments import actions, labels
from evoweb.experiments.models import Experiment
from evoweb.predictions.actions import predict_for_download
from evoweb.presets import PRESETS
from evoweb.sharing import routes as allowed
from evoweb.sharing.actions import share
from evoweb.sharing.models import Link
from tests.site.markers import body_of, marked_file, marked_table, markers_in
from tests.site.routes import OWNER, PERSONAL, PUBLIC, READERS, ROUTES, STAFF, WITH_TABLE
from tests.site.runs import THINNED

PRIVATE_WORDS = "unannounced"  # in the name, notes and tags
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


def every_route(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(each, "url_patterns"):
            yield from every_route(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern)


def test_every_route_is_known_to_the_walk():
    found = {"admin/" if route.startswith("admin/") else route for route in every_route()}
    assert found == set(ROUTES), "say in tests/site/routes.py who may use each route"


def test_links_open_exactly_the_routes_that_the_walk_expects():
    def meant_for(who):
        return {route for route, rule in ROUTES.items() if rule.who == who}

    assert meant_for(READERS) == allowed.READABLE
    assert meant_for(WITH_TABLE) == allowed.READABLE_WITH_TABLE | allowed.POSTED_WITH_TABLE


class Site:
    """The owner's things, and requests for them. Each request is undone afterwards."""

    def __init__(self, owner, work):
        owner.is_staff = owner.is_superuser = True
        owner.save()
        table = marked_table(owner)
        spec = {"method": "adaboost", "members": 3, "seed": 1}
        sweep = {"learner": ["stump", "knn"]}
        batch = actions.create(owner, spec, name=PRIVATE_WORDS, dataset=table, sweep=sweep)
        labels.describe(batch, PRIVATE_WORDS, [PRIVATE_WORDS])
        ga = actions.create(owner, THINNED)
        circuit = {"method": "gp", "problem": "lowpass_filter", "population": 20, "generations": 1}
        self.batch, self.circuit = batch, actions.create(owner, circuit | {"seed": 1})
        work()
        self.bundle = body_of(bundle_file(batch, with_table=False))
        run, link = batch.runs.all()[0], share(batch)
        ApiToken.issue(owner), Invitation.issue(owner)
        comparison_link = owner.comparison_links.create(label=PRIVATE_WORDS)
        comparison_link.experiments.add(batch)
        self.ids = {
            "experiment": batch.pk,
            "run": run.pk,
            "dataset": table.pk,
            "ga": ga.pk,
            "ga_run": ga.runs.get().pk,
            "circuit": self.circuit.runs.get().pk,
            "imported": import_bundle(owner, self.file("@bundle"), table).pk,
            "prediction": predict_for_download(run, marked_file(), {})[0].pk,
            "token": ApiToken.objects.get().pk,
            "invitation": Invitation.objects.get().pk,
            "link": link.pk,
            "comparison_link": comparison_link.pk,
            "secret": link.secret,
            "preset": next(iter(PRESETS)),
        }

    def file(self, name):
        return marked_file() if name == "@table" else SimpleUploadedFile("b.zip", self.bundle)

    def path(self, route):
        rule = ROUTES[route]
        kind = next((k for k in ("run", "dataset", "experiment") if f"{k}s/" in route), None)
        path = PARAMETER.sub(lambda m: rule.fill.get(m[1], f"{{{kind}}}" if kind else "x"), route)
        return f"/{path}?{rule.query}".format(**self.ids)

    def ask(self, client, route, prefix=""):
        """For each method: the reply, its body, and the statements that wrote to the database."""
        for method in ["get", "post", *(["patch", "delete"] if route.startswith("api/") else [])]:
            writes, cookies = [], copy.deepcopy(client.cookies)

            def watch(execute, sql, *rest, writes=writes):
                writes.extend(re.findall(r"^(?:INSERT|UPDATE|DELETE).{0,60}", sql))
                return execute(sql, *rest)

            with transaction.atomic(), connection.execute_wrapper(watch):
                reply = getattr(client, method)(
                    prefix + self.path(route), **self.sent(route, method)
                )
                body = body_of(reply)
                transaction.set_rollback(True)
            client.cookies = cookies
            yield method, reply, body, writes

    def sent(self, route, method):
        body = {
            key: value.format(**self.ids) if isinstance(value, str) else value
            for key, value in ROUTES[route].body.items()
        }
        if method == "post" and "file" in body:
            return {"data": body | {"file": self.file(body["file"])}}
        if method == "get" or not route.startswith("api/"):
            return {} if method == "get" else {"data": body}
        return {"data": json.dumps(body), "content_type": "application/json"}

    def prefixes(self, **choices):
        """A link for each route: to the experiment that the route names."""
        imported = Experiment.objects.get(pk=self.ids["imported"])
        named = {
            "netlist": self.circuit,
            "api/experiments/<id>/reproduction": imported,
            "": self.batch,
        }
        secrets = {word: share(each, **choices).secret for word, each in named.items()}
        return {r: f"/shared/{next(secrets[word] for word in named if word in r)}" for r in ROUTES}


@pytest.fixture
def site(owner, work):
    return Site(owner, work)


def is_refused(reply):
    to_sign_in = reply.status_code == 302 and re.match(
        r"/(accounts/sign-in|admin/login)", reply.url
    )
    # A GET of a form's address is sent to the page above it, whoever asks.
    method, path = reply.request["REQUEST_METHOD"], reply.request["PATH_INFO"]
    to_the_form = (method, reply.status_code) == ("GET", 302) and path.startswith(reply.url)
    to_the_form &= "sign-in" not in path
    return bool(to_sign_in) or to_the_form or 400 <= reply.status_code < 500


def test_every_route_serves_those_it_is_for_and_nobody_else(site, owner_client, outsider_client):
    """One test, so that the site is built once."""
    the_owner_can_use_every_route(site, owner_client)
    strangers_get_public_pages_only(site, Client())
    other_users_get_their_own_things_only(site, outsider_client)
    for client in (Client(), outsider_client, owner_client):
        links_lead_only_to(site, client, site.prefixes(), {READERS})
    links_lead_only_to(site, Client(), site.prefixes(with_table=True), {READERS, WITH_TABLE})
    elsewhere = share(actions.create(site.batch.owner, THINNED), with_table=True).secret
    links_lead_only_to(site, Client(), dict.fromkeys(ROUTES, f"/shared/{elsewhere}"), set())
    compared = f"/shared/{site.batch.comparison_links.get().secret}"
    for route in ROUTES.keys() - {""}:
        for method, reply, body, writes in site.ask(Client(), route, compared):
            is_open = method == "get" and route in allowed.COMPARING
            assert (reply.status_code, writes) == (200 if is_open else 404, []), (method, route)
            assert markers_in(body) == set(), route
    revoked = site.prefixes(with_table=True)
    Link.objects.all().delete()
    links_lead_only_to(site, outsider_client, revoked, set())


def the_owner_can_use_every_route(site, client):
    """So the refusals below are about who asks, and not about a malformed request."""
    for route in ROUTES.keys() - {"api/"}:
        replies = {method: (reply, writes) for method, reply, _, writes in site.ask(client, route)}
        assert not all(is_refused(r) for r, _ in replies.values()) or "sign-out" in route, route
        assert replies["get"][1] == [], route


def strangers_get_public_pages_only(site, client):
    for route, rule in ROUTES.items():
        for method, reply, body, writes in site.ask(client, route):
            assert rule.who == PUBLIC or is_refused(reply), (method, route)
            assert (writes, markers_in(body)) == ([], set()), (method, route)
            assert PRIVATE_WORDS.encode() not in body, (method, route)


def other_users_get_their_own_things_only(site, client):
    for route, rule in ROUTES.items():
        for method, reply, body, writes in site.ask(client, route):
            if rule.who in (STAFF, OWNER, READERS, WITH_TABLE):
                assert is_refused(reply), (method, route)
            assert not writes or (rule.who == PERSONAL and rule.makes), (method, route)
            assert markers_in(body) == set(), (method, route)
            assert PRIVATE_WORDS.encode() not in body or "clone/" in route, (method, route)


def links_lead_only_to(site, client, prefixes, kinds):
    for route, rule in ROUTES.items():
        for method, reply, body, writes in site.ask(client, route, prefixes[route]):
            reads = method == ("post" if route in allowed.POSTED_WITH_TABLE else "get")
            if route:  # the bare link redirects to its experiment
                expected = [200] if reads and rule.who in kinds else [404]
                assert reply.status_code in expected, (method, route)
            assert writes == [], (method, route)
            assert WITH_TABLE in kinds or markers_in(body) == set(), (method, route)
            assert kinds or PRIVATE_WORDS.encode() not in body, (method, route)


def test_no_admin_page_opens_for_an_ordinary_account(owner, outsider_client, client):
    pages = [PARAMETER.sub(str(owner.pk), r) for r in every_route() if r.startswith("admin/")]
    for page in [page for page in pages if "(?P" not in page]:
        for method in ("get", "post"):
            assert getattr(outsider_client, method)(f"/{page}", follow=True).status_code == 404
            landed = getattr(client, method)(f"/{page}", follow=True).request["PATH_INFO"]
            assert landed == "/accounts/sign-in/", page
