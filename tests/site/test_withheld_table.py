"""A link without the table gives away none of its cells, whichever method learned from it."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from engine.spec import METHODS
from evoweb import charts
from evoweb.audience import Audience, showing_to
from evoweb.datasets.actions import upload
from evoweb.experiments import actions, stored
from evoweb.sharing.actions import share
from tests.site.markers import body_of, marked_file, marked_table, markers_in

RARE = re.compile(r"zqrare\d+|rare#\d+")
EVOLVED = {"population": 24, "generations": 3, "target_fitness": None}
CASES = {
    "tree": ("outcome", {"method": "tree"}),
    "regression tree": (
        "cost",
        {"method": "tree", "validation": {"name": "holdout", "order": "dose"}},
    ),
    "neighbours": ("cost", {"method": "bagging", "members": 3, "learner": "knn"}),
    "pruned bags": ("outcome", {"method": "bagging", "members": 4, "prune": True}),
    "boosting": ("outcome", {"method": "adaboost", "members": 3, "learner": "stump"}),
    "codes": ("outcome", {"method": "ecoc", "validation": {"name": "cv", "group": "name"}}),
    "stacking": ("cost", {"method": "stacking"}),
    "formulas": ("cost", {"method": "gp"} | EVOLVED),
    "classifying formulas": ("outcome", {"method": "gp", "terminals": "information"} | EVOLVED),
    "rules": ("outcome", {"method": "gabil"} | EVOLVED),
    "networks": ("outcome", {"method": "baldwin"} | EVOLVED),
}


def test_every_method_that_takes_a_table_has_a_case():
    tried = {spec["method"] for _, spec in CASES.values()}
    assert tried == {name for name in METHODS.paths if METHODS[name].takes_table}


def finished_run(owner, work, case):
    target, spec = CASES[case]
    experiment = actions.create(owner, spec | {"seed": 1}, dataset=marked_table(owner, target))
    work()
    run = experiment.runs.get()
    assert (run.status, run.error) == ("finished", "")
    return run


def addresses(run):
    """All that can be read of a run, with every chart that its owner has, first and last."""
    result, experiment = stored.result(run), run.experiment_id
    yield from (f"/api/runs/{run.pk}{part}" for part in ("", "/history", "/charts", "/model"))
    yield from (f"/experiments/{experiment}/{part}" for part in ("", "bundle.zip"))
    yield from (f"/api/experiments/{experiment}/{part}?table=1" for part in ("report", "bundle"))
    yield f"/predictions/runs/{run.pk}/"
    for name, chart in charts.available(result).items():
        ends = {result.steps[0], result.steps[-1]} if chart.follows else [result.steps[-1]]
        for step in ends:
            yield f"/runs/{run.pk}/figures?chart={name}&step={step}&member={step}"
            yield f"/runs/{run.pk}/charts/{name}.csv?step={step}&member={step}"


@pytest.mark.parametrize("case", CASES)
def test_no_marker_reaches_a_reader(case, owner, owner_client, work):
    run = finished_run(owner, work, case)
    prefix, leaks = f"/shared/{share(run.experiment).secret}", {}
    for address in addresses(run):
        if "figures" in address:
            owner_client.get(address)  # so that the owner's own version is in any cache
        reply = Client().get(prefix + address)
        assert reply.status_code in (200, 404, 422), address
        if found := markers_in(body_of(reply)):
            leaks[address] = sorted(map(str, found))[:3]
    assert leaks == {}


@pytest.mark.parametrize(
    ("case", "address"),
    [
        ("neighbours", "/api/runs/{run}/model"),
        ("neighbours", "/runs/{run}/charts/residuals.csv"),
        ("boosting", "/runs/{run}/figures?chart=hardest_rows"),
        ("boosting", "/experiments/{experiment}/report.html?table=on"),
        ("rules", "/runs/{run}/charts/individuals.csv?step=0"),
        ("formulas", "/runs/{run}/charts/individuals.csv?step=0"),
        ("tree", "/experiments/{experiment}/bundle.zip?table=on"),
    ],
)
def test_the_markers_are_found_once_the_table_is_included(case, address, owner, work):
    run = finished_run(owner, work, case)
    address = address.format(run=run.pk, experiment=run.experiment_id)
    secret = share(run.experiment, with_table=True).secret
    assert markers_in(body_of(Client().get(f"/shared/{secret}{address}")))


@pytest.mark.parametrize("case", ["neighbours", "boosting", "formulas"])
def test_readers_get_the_same_aggregates_as_the_owner(case, owner, owner_client, work):
    run = finished_run(owner, work, case)
    prefix, base = f"/shared/{share(run.experiment).secret}", f"/api/runs/{run.pk}/charts"
    own = {chart["name"] for chart in owner_client.get(base).json()}
    shown = {chart["name"] for chart in Client().get(prefix + base).json()}
    assert shown == {name for name in own if not charts.CHARTS[name].per_row} != own
    for name in shown:
        address = f"{base}/{name}?step=2"
        read, own = Client().get(prefix + address).text, owner_client.get(address).text
        assert RARE.sub("", read) == RARE.sub("", own), name


@pytest.mark.parametrize("case", ["neighbours", "boosting", "formulas", "rules", "networks"])
def test_a_chart_that_was_not_marked_would_find_no_cell_to_show(case, owner, work):
    run = finished_run(owner, work, case)
    with showing_to(Audience(is_owner=False, sees_rows=False)):
        result = stored.result(run)
    assert result.model_record is None
    held = [result.summary, result.report, dict(result.kept)]
    assert markers_in(json.dumps(held, default=lambda a: a.tolist()).encode()) == set()


def test_the_reason_for_a_failure_stays_with_the_owner(owner, owner_client, work):
    spec = {"method": "tree", "validation": {"name": "holdout", "order": "name"}}
    table = marked_table(owner)
    del table.outline_json["unordered"]  # as 0.1.0 stored it: only the run finds the fault
    table.save()
    experiment = actions.create(owner, spec, dataset=table)
    work()
    prefix, page = f"/shared/{share(experiment).secret}", experiment.get_absolute_url()
    assert markers_in(owner_client.get(page).content)
    for address in (page, f"/api/experiments/{experiment.pk}", page + "bundle.zip"):
        assert markers_in(body_of(Client().get(prefix + address))) == set()
    assert markers_in(owner_client.get(page + "report.html").content) == set()


@pytest.mark.parametrize("case", ["tree", "rules"])
def test_a_stray_label_of_the_test_table_stays_with_the_owner(case, owner, owner_client, work):
    rows = marked_file().read() + b"\nx,1,30,north,1,zqrare remark"
    test = upload(owner, SimpleUploadedFile("test.csv", rows), {"target": "outcome"})
    experiment = actions.create(
        owner, CASES[case][1], dataset=marked_table(owner), test_dataset=test
    )
    work()
    assert "zqrare remark" in owner_client.get(experiment.get_absolute_url()).text
    prefix = f"/shared/{share(experiment).secret}"
    for address in addresses(experiment.runs.get()):
        assert not markers_in(body_of(Client().get(prefix + address))), address
