"""The formula chosen on the front is the model everywhere."""

import io

import numpy as np
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

import engine
from evoweb.audience import Audience, showing_to
from evoweb.bundles.importing import import_bundle
from evoweb.bundles.writing import bundle_file
from evoweb.datasets.actions import upload
from evoweb.experiments import actions
from evoweb.experiments.formula_choice import report_of
from evoweb.sharing.actions import share
from tests.site.markers import body_of, marked_table

A, B, NOISE = np.random.default_rng(0).uniform(1, 3, (3, 150))
TABLE = pd.DataFrame({"a": A, "b": B, "price": 5e5 * (A * B + A**2 + NOISE / 9)}).to_csv(
    index=False
)
SPEC = {"method": "gp", "seed": 1, "population": 60, "generations": 5}
ROW = {"a": 2.5, "b": 1.5}


@pytest.fixture(scope="module")
def computed():
    return engine.run(SPEC, engine.read_table(TABLE.encode()))


@pytest.fixture
def run(owner, work):
    table = upload(owner, SimpleUploadedFile("prices.csv", TABLE.encode()), {})
    experiment = actions.create(owner, SPEC, dataset=table)
    work()
    return experiment.runs.get()


def choose(api, run, number):
    url = f"/api/runs/{run.pk}/formula"
    return api.post(url, {"number": number}, content_type="application/json")


def predicted(api, run, query=""):
    url = f"/api/runs/{run.pk}/predict{query}"
    reply = api.post(url, {"rows": [ROW]}, content_type="application/json").json()
    return reply["formula"], reply["predictions"][0]


def test_a_result_with_another_formula_predicts_and_reports_by_it(computed):
    other, finalist = computed.with_formula(2), computed.at(-1).front[1]
    assert other.predict(ROW) == finalist.model.predict(ROW) != computed.predict(ROW)
    assert other.summary["formula"] == finalist.lines[0]
    ratio = other.summary["test_error"] / computed.summary["test_error"]
    assert 1 - other.summary["test_r2"] == pytest.approx(
        (1 - computed.summary["test_r2"]) * ratio**2
    )
    assert "far outside" in other.model.notices(ROW | {"a": 99})[0]
    assert "tree" not in other.model.notices(ROW | {"a": None})[0].lower()


def test_the_choice_holds_in_every_interface_until_it_is_undone(api, owner_client, run, computed):
    default, expected = predicted(api, run), computed.with_formula(2)
    value = expected.predict(ROW)[0]
    assert default[1] == computed.predict(ROW)[0]
    assert predicted(api, run, "?formula=2") == (2, value)
    assert choose(api, run, 2).json() == {"number": 2}

    assert predicted(api, run) == (2, value)
    file = {"file": SimpleUploadedFile("new.csv", b"a,b\n2.5,1.5\n")}
    reply = api.post(f"/api/runs/{run.pk}/predict-file", file).json()
    assert (reply["formula"], reply["predictions"]) == (2, [value])
    download = api.get(f"/api/runs/{run.pk}/model")
    assert "formula-2" in download["Content-Disposition"]
    assert engine.load_model(download.content).predict(ROW)[0] == value
    assert api.get(f"/api/runs/{run.pk}/model?format=python").text == expected.export("python")
    assert api.get(f"/api/runs/{run.pk}").json()["summary"] == expected.summary
    typed = owner_client.post(f"/predictions/runs/{run.pk}/row", {"cell_0": "2,5", "cell_1": "1,5"})
    assert f"formula 2</dt><dd>{value:,.0f}</dd>" in typed.text
    page = run.experiment.get_absolute_url()
    assert "<dd>Formula 2</dd>" in owner_client.get(page).text
    assert "Number 2 of" in body_of(owner_client.get(f"{page}report.html")).decode()

    assert choose(api, run, None).json() == {"number": default[0]}
    assert predicted(api, run) == default


def test_a_number_that_the_front_lacks_is_refused(api, run):
    reply = choose(api, run, 99)
    assert reply.status_code == 422 and "formulas 1 to" in reply.json()["detail"]


def test_a_choice_lapses_when_the_run_is_extended(api, run, work):
    choose(api, run, 2)
    api.post(f"/api/experiments/{run.experiment_id}/extend", {"more": 2}, "application/json")
    work()
    assert "formula_number" not in api.get(f"/api/runs/{run.pk}").json()["summary"]


def test_a_bundle_carries_the_choice(api, owner, run, work):
    choose(api, run, 2)
    bundle = io.BytesIO(b"".join(bundle_file(run.experiment, with_table=True)))
    imported = import_bundle(owner, SimpleUploadedFile("bundle.zip", bundle.getvalue()))
    work()
    assert predicted(api, imported.runs.get()) == predicted(api, run)


def test_a_link_follows_the_choice_and_hides_rare_categories(api, owner, client, work):
    experiment = actions.create(owner, SPEC, dataset=marked_table(owner, "cost"))
    work()
    run, link = experiment.runs.get(), f"/shared/{share(experiment).secret}"
    count = len(report_of(run)["front"]["genomes"])
    for number in {1, count - 1, count} - {report_of(run)["front"]["chosen"] + 1}:
        choose(api, run, number)
        seen = client.get(f"{link}/api/runs/{run.pk}")
        assert seen.json()["summary"]["formula_number"] == number
        assert "zqrare" not in seen.text
    with showing_to(Audience(is_owner=False, sees_rows=False)):
        assert "reading" not in report_of(run)["front"]["encoding"]
