"""Whatever is deleted is whole or gone, for every request and at every moment."""

from itertools import count

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import F

import engine
from evoweb.datasets import actions as tables
from evoweb.datasets.models import Contents, Dataset, Upload
from evoweb.experiments import actions, deleting, stored
from evoweb.experiments.models import Experiment, Population, Run
from evoweb.sharing.actions import share
from tests.site.markers import marked_table
from tests.site.runs import SMALL, only_run

BAGS = {"method": "bagging", "members": 6, "seed": 1}
TINY = SMALL | {"generations": 2, "population": 4}


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def a_run_at_a_time(monkeypatch):
    monkeypatch.setattr(deleting, "BYTES_AT_ONCE", 1)
    monkeypatch.setattr(deleting, "PAUSE_SECONDS", 0)


def before_query(number, happening):
    """Within this, `happening` is called just before the query with this number."""
    queries = count()

    def wrapper(execute, sql, *rest):
        if "SAVEPOINT" not in sql and next(queries) == number:
            happening()
        return execute(sql, *rest)

    return connection.execute_wrapper(wrapper)


def kill():
    raise Killed


@pytest.mark.parametrize("victim", ["experiment", "table", "account"])
def test_a_deletion_that_is_killed_leaves_it_whole_or_gone_and_is_finished_later(
    owner, outsider, api, work, victim
):
    table = marked_table(owner)
    experiment = actions.create(owner, BAGS | {"members": 1}, dataset=table, replicates=3)
    other = actions.create(outsider, TINY)
    work()
    run, link = experiment.runs.first(), share(experiment)
    delete, paths = {
        "experiment": (
            lambda: actions.delete(experiment),
            [f"/api/experiments/{experiment.pk}", f"/api/runs/{run.pk}", link.get_absolute_url()],
        ),
        "table": (lambda: tables.delete(table), [f"/api/datasets/{table.pk}"]),
        "account": (
            lambda: deleting.delete_account(User.objects.get(pk=owner.pk)),
            [f"/api/datasets/{table.pk}", f"/api/runs/{run.pk}", link.get_absolute_url()],
        ),
    }[victim]
    left = {"experiment": (1, 1), "table": (4, 0), "account": (1, 0)}[victim]  # runs and uploads
    seen = set()
    for number in count():
        with transaction.atomic():
            try:
                with before_query(number, kill):
                    delete()
                    deleting.finish_deletions()
                break
            except Killed:
                pass
            [is_whole] = {api.get(path).status_code == 200 for path in paths}
            seen.add(is_whole)
            deleting.finish_deletions()
            assert (Run.objects.count(), Upload.objects.count()) == ((4, 1) if is_whole else left)
            transaction.set_rollback(True)
    assert seen == {True, False}
    assert set(Population.objects.values_list("run__experiment", flat=True)) == {other.pk}


REQUESTS = [
    "POST /experiments/{id}/baseline",
    "POST /experiments/{id}/replicate",
    "POST /experiments/{id}/extend",
    "POST /experiments/{id}/describe",
    "POST /experiments/{id}/share",
    "POST /runs/{run}/schemas",
    "GET /experiments/{id}/",
    "GET /experiments/{id}/?run={run}",
    "GET /experiments/{id}/share",
    "GET /experiments/{id}/bundle.zip",
    "GET /experiments/{id}/report.html",
    "GET /runs/{run}/figures?chart=fitness",
    "GET /compare?experiment={id}",
    "GET /shared/{secret}/experiments/{id}/",
    "GET /api/experiments/{id}",
    "GET /api/runs/{run}/history",
]


@pytest.mark.parametrize("asked", REQUESTS)
def test_a_request_that_overlaps_a_deletion_gets_404(owner, owner_client, work, asked):
    experiment = actions.create(owner, TINY, replicates=2)
    work()
    names = {"id": experiment.pk, "run": experiment.runs.first().pk}
    method, path = asked.format(**names, secret=share(experiment).secret).split()
    posted = {"more": 1, "schema": "1 at 1", "tags": "a"} if method == "POST" else None
    depth, overlaps = len(connection.savepoint_ids) + 1, 0
    for number in count():
        moments = []
        experiment.runs.update(revision=F("revision") + 1)  # nothing is answered from a cache

        def delete(moments=moments):
            """Another connection could not write while the request is in a transaction."""
            moments.append(len(connection.savepoint_ids) == depth)
            if moments[0]:
                actions.delete(experiment)

        with transaction.atomic():
            with before_query(number, delete):
                reply = getattr(owner_client, method.lower())(path, posted)
            if hasattr(reply, "url"):  # it acted just in time, or says why not on the next page
                reply = owner_client.get(reply.url)
            transaction.set_rollback(True)
        if not moments:
            break
        overlaps += moments[0]
        assert not moments[0] or reply.status_code == 404, number
    assert overlaps >= 3 and reply.status_code == 200


@pytest.mark.parametrize("then", ["cancel", "pause", "nothing"])
def test_a_run_whose_table_is_deleted_on_the_way_gets_its_model(
    owner, api, work, step_by_step, then
):
    table = marked_table(owner)
    experiment, rows = actions.create(owner, BAGS, dataset=table), table.table()
    turn = step_by_step(3)
    tables.delete(table)
    assert api.get(f"/api/datasets/{table.pk}").status_code == 404
    assert api.get(f"/api/experiments/{experiment.pk}/bundle?table=true").status_code == 422
    if then == "nothing":
        turn.take()
    else:
        getattr(actions, then)(experiment)
    deleting.finish_deletions()
    work()
    deleting.finish_deletions()
    expected = engine.run(BAGS | {"members": 6 if then == "nothing" else 3}, rows)
    assert stored.model_file(only_run(experiment)) == expected.model.to_bytes()
    assert not (Upload.objects.exists() or Contents.objects.exists())


def test_a_reader_can_copy_a_table_again_while_the_deleted_copy_is_in_use(owner, outsider):
    table = marked_table(owner)
    first = tables.copy_for(outsider, table)
    experiment = actions.create(outsider, BAGS, dataset=first)
    tables.delete(first)
    second = tables.copy_for(outsider, table)
    assert first != second == tables.copy_for(outsider, table)
    actions.delete(experiment)
    assert set(Dataset._base_manager.all()) == {table, second}
    assert not Experiment._base_manager.exists()
