import csv
import io

import pytest

import engine
from evoweb.experiments import actions, stored
from evoweb.experiments.models import Experiment, Run
from evoweb.experiments.wording import rough_duration

SPEC = {
    "method": "ga",
    "problem": {"length": 16},
    "population": 20,
    "generations": 10,
    "target_fitness": None,
    "seed": 1,
}


@pytest.fixture
def queued(owner):
    return actions.create(owner, SPEC)


@pytest.fixture
def run(queued, work):
    work()
    return queued.runs.get()


def page_of(client, experiment, **query):
    response = client.get(experiment.get_absolute_url(), query)
    assert response.status_code == 200
    return response


def press(client, experiment, action, **posted):
    return client.post(f"{experiment.get_absolute_url()}{action}", posted, follow=True)


def figure(client, run, chart, **query):
    return client.get(f"/runs/{run.pk}/figures", {"chart": chart} | query).json()["figures"][chart]


def test_a_waiting_experiment_says_what_it_waits_for(owner_client, queued):
    page = page_of(owner_client, queued).text
    assert "Waiting for a worker" in page
    assert "No worker is alive" in page
    assert "data-busy" in page


def test_a_run_in_its_first_step_says_how_long_it_may_take(owner_client, queued):
    Experiment.objects.update(estimate=50_000)
    queued.runs.update(status="running")
    page = page_of(owner_client, queued).text
    assert "Working on the first generation" in page
    assert "estimated to take about 14 h." in page


@pytest.mark.parametrize(
    ("seconds", "text"), [(1.2, "1 s"), (47, "50 s"), (200, "3 min"), (400_000, "5 days")]
)
def test_an_estimate_is_rounded_in_the_unit_that_it_is_shown_in(seconds, text):
    assert rough_duration(seconds) == f"about {text}"


def test_only_a_run_with_a_saved_step_is_said_to_go_on_from_it(owner_client, run):
    for step in 3, None:
        run.experiment.runs.update(status="failed", error="It stopped.", step=step)
        assert ("last saved step" in page_of(owner_client, run.experiment).text) == bool(step)


def test_a_typed_formula_is_shown_beside_its_answer(owner_client, owner, work):
    problem = {"name": "formula", "expression": "x^2 + 3*y"}
    experiment = actions.create(owner, SPEC | {"problem": problem})
    work()
    assert "Minimise <code>x^2 + 3*y</code>" in page_of(owner_client, experiment).text


def test_a_failed_run_gives_its_reason_and_can_be_retried(owner_client, queued):
    queued.runs.update(status="failed", error="It ran out of <memory>.")
    assert "It ran out of &lt;memory&gt;." in page_of(owner_client, queued).text
    assert press(owner_client, queued, "retry").context["status"] == "queued"


def test_a_finished_run_has_its_tabs_and_stops_asking(owner_client, run):
    page = page_of(owner_client, run.experiment)
    assert list(page.context["tabs"]) == [
        "overview",
        "schemas",
        "price",
        "information",
        "population",
    ]
    assert page.context["state"]["stops"] == list(range(11))
    assert "<math" in page.text
    assert "data-busy" not in page.text


def test_pause_resume_and_cancel_come_back_to_the_same_view(owner_client, queued):
    for action, status in [("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled")]:
        page = press(owner_client, queued, action, view="tab=price&generation=3")
        assert page.context["status"] == status
        assert page.redirect_chain[0][0] == f"{queued.get_absolute_url()}?tab=price&generation=3"


def test_extend_runs_on_and_refuses_what_is_no_count(owner_client, run, work):
    assert (
        "should be a whole number" in press(owner_client, run.experiment, "extend", more="x").text
    )
    press(owner_client, run.experiment, "extend", more="5")
    work()
    assert page_of(owner_client, run.experiment).context["state"]["last"] == 15


def test_rename_and_delete(owner_client, queued):
    assert "<h1>=1+1 &lt;a&gt;</h1>" in press(owner_client, queued, "rename", name="=1+1 <a>").text
    assert "Could not rename" in press(owner_client, queued, "rename", name=" ").text
    assert "Deleted" in press(owner_client, queued, "delete").text
    assert not Experiment.objects.exists()


def test_the_baseline_is_drawn_against_the_run(owner_client, run, work):
    press(owner_client, run.experiment, "baseline")
    work()
    traces = figure(owner_client, run, "best_by_evaluations")["data"]
    assert [trace["name"] for trace in traces] == ["Genetic algorithm", "Hill climbing"]


def test_the_reader_chooses_among_several_runs(owner, owner_client, run, work):
    batch = actions.create(owner, SPEC, replicates=3)
    work()
    last = batch.runs.last()
    page = page_of(owner_client, batch, run=last.pk)
    assert (page.context["run"], len(page.context["runs"])) == (last, 3)
    assert owner_client.get(batch.get_absolute_url(), {"run": run.pk}).status_code == 404


def test_a_schema_can_be_added_to_a_finished_run_by_its_short_name(owner_client, run, work):
    schema = "****1*0*********"
    response = owner_client.post(f"/runs/{run.pk}/schemas", {"schema": "1*0 at 5"})
    assert response["HX-Redirect"].endswith(f"schema={schema}")
    assert "Replaying the run" in page_of(owner_client, run.experiment).text
    work()
    counts = figure(owner_client, run, "schema_theorem", schema=schema)["data"][-1]["y"]
    result = engine.run(SPEC)
    assert counts == [sum(g[4] + g[6] == "10" for g in result.at(i).genomes) for i in range(11)]


@pytest.mark.parametrize(
    ("typed", "reason"), [("1*", "16 bits"), ("111 at 15", "1 to 16"), ("<b>", "&lt;b&gt;")]
)
def test_a_bad_schema_is_refused_with_its_reason(owner_client, run, typed, reason):
    assert reason in owner_client.post(f"/runs/{run.pk}/schemas", {"schema": typed}).text


def test_a_generation_that_was_not_kept_is_replayed_by_a_job(owner, owner_client, work):
    spec = SPEC | {"generations": 450}
    run = actions.create(owner, spec).runs.get()
    work()
    run.refresh_from_db()
    assert 301 not in stored.kept_steps(run)
    assert figure(owner_client, run, "individuals", step=301) is None
    assert owner_client.get(f"/runs/{run.pk}/charts/individuals.csv?step=301").status_code == 409
    assert owner_client.post(f"/runs/{run.pk}/replay", {"step": 301}).json()["possible"]
    work()
    genomes = figure(owner_client, run, "individuals", step=301)["data"][0]["cells"]["values"][-1]
    assert sorted(genomes) == sorted(engine.run(spec).at(301).genomes)

    Run.objects.update(replay_error="The code has changed.")
    assert not owner_client.post(f"/runs/{run.pk}/replay", {"step": 303}).json()["possible"]
    assert not page_of(owner_client, run.experiment).context["state"]["canReplay"]


def test_figure_csv_and_api_give_the_same_numbers(owner_client, api, run):
    drawn = figure(owner_client, run, "price_terms")["data"][0]["y"]
    sent = api.get(f"/api/runs/{run.pk}/charts/price_terms").json()["price_selection"]
    text = owner_client.get(f"/runs/{run.pk}/charts/price_terms.csv").getvalue().decode()
    cells = [row["price_selection"] for row in csv.DictReader(io.StringIO(text))]
    assert drawn == sent == [float(cell) if cell else None for cell in cells]
    assert drawn[0] is None


def test_the_api_lists_charts_and_refuses_a_schema_that_is_not_followed(api, run):
    listed = {chart["name"]: chart for chart in api.get(f"/api/runs/{run.pk}/charts").json()}
    assert listed["schema_theorem"]["follows"] == ["schema"]
    address = f"/api/runs/{run.pk}/charts/schema_theorem"
    assert api.get(address, {"schema": run.spec["schemata"][1]}).status_code == 200
    assert api.get(address, {"schema": "0" * 16}).status_code == 404


@pytest.mark.parametrize(
    ("query", "status"),
    [("chart=votes", 404), ("chart=x", 404), ("step=11", 404), ("step=-1", 404), ("step=x", 400)],
)
def test_a_chart_or_step_that_the_run_lacks_is_refused(owner_client, run, query, status):
    assert owner_client.get(f"/runs/{run.pk}/figures?{query}").status_code == status


def test_an_outsider_finds_nothing(outsider_client, outsider_api, run):
    page, own = run.experiment.get_absolute_url(), f"/runs/{run.pk}"
    for address in [page, f"{own}/figures?chart=fitness", f"{own}/charts/fitness.csv"]:
        assert outsider_client.get(address).status_code == 404
    for address in [f"{page}pause", f"{page}delete", f"{own}/replay", f"{own}/schemas"]:
        assert outsider_client.post(address).status_code == 404
    for address in [f"/api{own}/charts", f"/api{own}/charts/fitness"]:
        assert outsider_api.get(address).status_code == 404


def test_a_page_that_is_made_as_a_schema_is_filled_in_goes_on_updating(
    owner, owner_client, work, monkeypatch
):
    experiment = actions.create(owner, SPEC | {"problem": {"length": 64}})
    work()
    actions.add_schema(experiment, "**101".ljust(64, "*"))
    read = stored.result
    monkeypatch.setattr(stored, "result", lambda run: (read(run), work())[0])
    page = owner_client.get(experiment.get_absolute_url()).text
    assert "101 at locus 3" not in page
    assert "data-busy" in page
