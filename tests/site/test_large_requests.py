"""Requests that child processes answer. With a budget of one byte, small results count as large."""

import gzip
import io
import json
import os
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
import urllib3
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.handlers.wsgi import WSGIRequest
from django.db import connection
from django.http import HttpResponse
from django.test import Client, RequestFactory
from hypothesis import given
from hypothesis import strategies as st

from evoweb import memory_budget
from evoweb.accounts.models import ApiToken
from evoweb.charts import export
from evoweb.charts.lazy import lazy
from evoweb.datasets.models import Upload
from evoweb.experiments import actions, history, stored
from evoweb.experiments.models import Experiment
from evoweb.memory_budget import OverBudget, within_budget
from evoweb.offloading import pool, spool
from evoweb.offloading.handler import OffloadingHandler
from evoweb.offloading.spool import Abandoned, Spool
from evoweb.sharing.actions import share
from tests.histories import assert_same_history
from tests.site.conftest import signed_in
from tests.site.markers import body_of, marked_file, markers_in
from tests.site.processes import Server, wait_until
from tests.site.routes import READERS, ROUTES, WITH_TABLE
from tests.site.runs import SMALL, assert_as_undisturbed, only_run
from tests.site.test_access import Site

WITHOUT_A_BUDGET = [
    sys.executable,
    "-c",
    "from evoweb import cli, fields, memory_budget\n"
    "memory_budget.REQUEST_BYTES, fields.MEMORY_A_CHARACTER = 1, 0\n"
    "cli.main()",
]
CHILD = "evoweb.offloading.child"
VARYING = re.compile(rb"report of [^.]*")  # the time of day


class Twin:
    """A real server, on a copy of the test's database."""

    def __init__(self, owner, folder):
        self.client = signed_in(owner)
        self.as_owner = {
            "Authorization": f"Bearer {ApiToken.issue(owner)}",
            "Cookie": self.client.cookies.output(attrs=[], header="", sep=";").strip(),
        }
        (folder / "data").mkdir()
        (folder / "data/evoweb.sqlite3").write_bytes(connection.connection.serialize())
        environment = {"EVOWEB_SECRET_KEY": settings.SECRET_KEY, "PYTHONPATH": settings.ASSETS}
        self.server = Server(folder, workers=0, program=WITHOUT_A_BUDGET, **environment)

    def ask(self, path, method="GET", headers=None, **more):
        headers = self.as_owner if headers is None else headers
        url = self.server.url + path
        with urllib3.PoolManager(retries=False) as connections:
            return connections.request(method, url, headers=headers, **more)

    def kill_children(self):
        children = list(map(psutil.Process, self.server.pids(CHILD)))
        for child in children:
            child.kill()
        ended = (psutil.STATUS_ZOMBIE, 1)
        wait_until(lambda: all((c.status(), c.num_threads()) == ended for c in children), "them")


def test_children_answer_as_the_site_does_and_equal_requests_share_a_reply(owner, work, tmp_path):
    site = Site(owner, work)
    withheld, link = site.prefixes(), share(site.batch, with_table=True)
    twin = Twin(owner, tmp_path)
    with twin.server:
        every_route_gives_the_same(site, twin, withheld)
        equal_requests_share_a_reply(site, twin, link)
        files_are_read_by_a_child(site, twin)
        children = twin.server.pids(CHILD)
        assert 1 <= len(children) <= pool.CHILDREN
        twin.server.process.kill()
        wait_until(lambda: not twin.server.pids(CHILD), "the children to end with the site")


def every_route_gives_the_same(site, twin, withheld):
    host = {"Host": urlsplit(twin.server.url).netloc}
    for route in [route for route, rule in ROUTES.items() if rule.who in (READERS, WITH_TABLE)]:
        for prefix, client, headers in [("", twin.client, None), (withheld[route], Client(), {})]:
            path = prefix + site.path(route)
            expected, reply = client.get(path, headers=host), twin.ask(path, headers=headers)
            assert reply.status == expected.status_code, path
            for name in ["Content-Type", "Content-Disposition", "X-Frame-Options"]:
                assert reply.headers.get(name) == expected.get(name), (path, name)
            is_page = "html" in expected["Content-Type"] and "report" not in route
            if not is_page and "bundle" not in route:  # they hold tokens and times
                assert VARYING.sub(b"", reply.data) == VARYING.sub(b"", body_of(expected)), path
            assert not (prefix and markers_in(reply.data)), path


def equal_requests_share_a_reply(site, twin, link):
    report = f"/api/experiments/{site.batch.pk}/report?table=true"
    shared = f"/shared/{link.secret}{report}"
    twin.kill_children()
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda _: twin.ask(shared, headers={}), range(6)))
    assert len({(reply.status, reply.data) for reply in replies}) == 1
    assert markers_in(replies[0].data)
    assert len(twin.server.pids(CHILD)) == 1

    assert twin.ask(report).status == 200
    twin.kill_children()
    assert twin.ask(shared, headers={}).data == replies[0].data
    assert twin.ask(report).status == 200
    assert twin.ask(report, headers={}).status == 401
    assert not twin.server.pids(CHILD)

    twin.ask(f"/api/experiments/{site.batch.pk}", "PATCH", json={"notes": "Said since"})
    assert b"Said since" in twin.ask(shared, headers={}).data
    twin.ask(f"/api/links/{link.pk}", "DELETE")
    assert twin.ask(shared, headers={}).status == 404


def files_are_read_by_a_child(site, twin):
    def upload(content):
        return twin.ask("/api/datasets", "POST", fields={"file": ("t", content)})

    table, before = marked_file().read(), twin.ask("/api/datasets").json()["count"]
    assert upload(gzip.compress(table)).json()["rows"] == 90
    assert upload(b"").status == 422
    scored = twin.ask(
        f"/api/runs/{site.ids['run']}/predict-file", "POST", fields={"file": ("t", table)}
    )
    assert scored.json()["rows"] == 90

    twin.kill_children()
    with ThreadPoolExecutor(1) as threads:
        reply = threads.submit(upload, table)
        os.kill(wait_until(lambda: twin.server.pids(CHILD), "a child")[0], signal.SIGKILL)
    assert (reply.result().status, "more memory" in reply.result().json()["detail"]) == (422, True)
    assert upload(table).status == 201
    assert twin.ask("/api/datasets").json()["count"] == before + 2


def test_a_long_value_is_not_loaded_past_the_budget(db, monkeypatch):
    Upload.objects.create(content=bytes(1000))  # in its row, as 0.1.0 stored every value
    monkeypatch.setattr(memory_budget, "REQUEST_BYTES", 1500)
    with within_budget():
        assert len(Upload.objects.get().content) == 1000
        memory_budget.reserve(501)
        with pytest.raises(OverBudget):
            Upload.objects.get()


def test_no_party_takes_every_place():
    places = pool.Places(3, 2)
    with ExitStack() as held:
        for party, gets_one in ["a+", "a+", "a-", "b+", "c-"]:
            with ExitStack() if gets_one == "+" else pytest.raises(pool.Busy):
                held.enter_context(places.taken(party))
    with places.taken("c"):
        pass


@given(st.lists(st.binary(min_size=1, max_size=20), max_size=8), st.integers(0, 100))
def test_every_reader_gets_the_whole_reply_however_little_disk_there_is(pieces, room):
    written, whole = Spool(), b"".join(pieces)
    readers = [written.open() for _ in range(3)]
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(3) as threads:
        patch.setattr(spool, "MAX_FILE_BYTES", room)
        read = threads.map(lambda each: b"".join(iter(lambda: each.read(7), b"")), readers)
        for piece in pieces:
            written.append(piece)
        written.end()
        assert list(read) == [whole] * 3
    late = written.open()
    assert late is None if len(whole) > room else late.read() == whole


def test_a_reply_ends_when_its_readers_leave_and_a_failure_is_no_short_reply():
    written = Spool()
    reader = written.open()
    written.append(b"half")
    threading.Timer(0.01, written.end, [OSError("the child died")]).start()
    with pytest.raises(OSError, match="died"):
        reader.read()
    reader.close()
    with pytest.raises(Abandoned):
        written.append(b"more")


@given(st.lists(st.floats(), max_size=120), st.integers(1, 300))
def test_pieces_of_any_size_make_the_same_file(numbers, piece_bytes):
    rows = np.arange(len(numbers))
    data = {"x": np.array(numbers), "=t": lazy(lambda n: np.char.mod('="%d', n), rows)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "PIECE_BYTES", piece_bytes)
        as_json, as_csv = b"".join(export.json_pieces(data)), "".join(export.csv_pieces(data))
    finite = [x if np.isfinite(x) else None for x in numbers]
    assert json.loads(as_json) == {"x": finite, "=t": [f'="{n}' for n in rows]}
    lines = [f'{"" if x is None else x},"\'=""{n}"' for n, x in enumerate(finite)]
    assert as_csv.splitlines() == ["x,'=t", *lines]


@pytest.mark.parametrize("long_bytes", [0, 12_000])  # from the start, and from midway
def test_a_long_history_is_kept_in_a_file(owner, api, work, step_by_step, monkeypatch, long_bytes):
    from evoweb.jobs import commits

    monkeypatch.setattr(history, "LONG_BYTES", long_bytes)
    monkeypatch.setattr(history, "STEPS_A_QUERY", 5)
    monkeypatch.setattr(commits, "COMMITS_TO_A_CHUNK", 4)
    experiment = actions.create(owner, SMALL)
    step_by_step(6)
    early = dict(stored.result(only_run(experiment)).history)
    actions.pause(experiment), actions.resume(experiment)
    work()
    run = only_run(experiment)
    expected = assert_as_undisturbed(run, SMALL).history
    assert not isinstance(stored.result(run).history, dict)
    assert_same_history(early, {name: expected[name][: len(early[name])] for name in expected})
    assert_same_history(api.get(f"/api/runs/{run.pk}/history").json(), expected)


def test_only_small_neighbouring_chunks_are_merged(owner, monkeypatch):
    monkeypatch.setattr(history, "SMALL_CHUNK_BYTES", 1000)
    run = only_run(actions.create(owner, SMALL))
    for first, end in [(0, 2), (2, 5), (5, 500), (500, 501), (501, 503)]:
        steps = np.arange(first, end)
        run.chunks.create(data=history.pack_chunk(first, {"n": steps, history.SECONDS: steps / 2}))
    history.merge_chunks(run)
    run.step = 502
    assert run.chunks.count() == run.chunks.filter(settled=True).count() == 3
    assert history.read_history(run)[0]["n"].tolist() == list(range(503))


def test_a_population_s_tables_hold_every_genome_in_each_format(owner, api, work):
    spec = SMALL | {
        "population": 150,
        "generations": 1,
        "problem": {"name": "onemax", "length": 70},
    }
    experiment = actions.create(owner, spec)
    work()
    run = only_run(experiment)
    genomes, url = stored.result(run).at(1).genomes, f"/api/runs/{run.pk}/charts"
    numbers, *loci = api.get(f"{url}/gene_pool").json().values()
    ranked = [genomes[number] for number in numbers]
    assert ["".join(map(str, bits)) for bits in zip(*loci, strict=True)] == ranked
    for form in ["csv", "tex"]:
        text = body_of(api.get(f"{url}/individuals?format={form}")).decode()
        assert re.findall("[01]{70}", text) == ranked


def test_the_copies_of_a_long_spec_count_before_they_are_loaded(owner, monkeypatch):
    spec = SMALL | {"problem": {"name": "onemax", "length": 5000}, "schemata": ["1" + "*" * 4999]}
    few, many = (actions.create(owner, spec, replicates=count) for count in (2, 40))
    monkeypatch.setattr(memory_budget, "REQUEST_BYTES", 150_000)
    with within_budget():
        assert len(Experiment.objects.get(pk=few.pk).runs.all()) == 2
        with pytest.raises(OverBudget):
            Experiment.objects.get(pk=many.pk)


def through_the_handler(request):
    environ = request.environ | {"wsgi.input": io.BytesIO(request.body)}
    return OffloadingHandler().get_response(WSGIRequest(environ))


def test_past_the_limit_large_requests_are_told_to_come_back(owner, work, monkeypatch):
    monkeypatch.setattr(pool, "admitted", pool.Places(0, 0))
    experiment = actions.create(owner, SMALL)
    work()
    api = RequestFactory(headers={"Authorization": f"Bearer {ApiToken.issue(owner)}"})
    plain = marked_file().read()
    for content, status in [(gzip.compress(plain), 429), (plain, 201)]:
        upload = api.post("/api/datasets", {"file": SimpleUploadedFile("t", content)})
        assert through_the_handler(upload).status_code == status
    monkeypatch.setattr(memory_budget, "REQUEST_BYTES", 20_000)
    run = f"/api/runs/{only_run(experiment).pk}"
    reply = through_the_handler(api.get(f"{run}/history"))
    assert (reply.status_code, reply["Retry-After"]) == (429, "20")
    assert through_the_handler(api.get(run)).status_code == 200


def test_a_request_that_has_made_its_change_is_not_started_again(transactional_db, monkeypatch):
    def view(request):
        Upload.objects.create(content=b"once")
        memory_budget.reserve(2**40)
        return HttpResponse(status=201)

    handler = OffloadingHandler()
    monkeypatch.setattr(handler, "_middleware_chain", view)
    assert handler.get_response(RequestFactory().post("/")).status_code == 201
    assert Upload.objects.count() == 1
