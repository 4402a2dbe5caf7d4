"""The classics on the site, from the command, and in the manual."""

import os
import re
import subprocess
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

import engine
from engine.errors import InputError
from evoweb import charts
from evoweb.bundles.importing import import_bundle
from evoweb.commands import classics as command
from evoweb.comparing.panels import PANELS
from evoweb.experiments import actions
from evoweb.presets import CLASSICS, PRESETS, stored
from evoweb.presets.catalogue import CATALOGUE
from evoweb.presets.findings import judge
from evoweb.presets.links import address_of
from evoweb.presets.rerun import planned_runs
from evoweb.presets.trials import Trial, Trials, has_values
from evoweb.presets.views import queue
from evoweb.sharing.actions import share
from tests.site.processes import MANAGE

MANUAL = Path(__file__).parents[2] / "docs" / "classics.md"


@pytest.fixture
def deception(owner, monkeypatch):
    """Queued, in the fewest replicates that can show anything."""
    classic = replace(CLASSICS["deception"], replicates=6)
    monkeypatch.setitem(CLASSICS, "deception", classic)
    return actions.create(owner, classic.spec | {"seed": 0}, sweep=classic.sweep, replicates=6)


def finding(api, experiment):
    return api.get(f"/api/experiments/{experiment.pk}/finding").json()


def test_the_home_page_opens_with_the_classics(owner_client):
    page = unescape(owner_client.get("/").text)
    places = [page.index(preset.question) for preset in PRESETS.values()]
    assert places == sorted(places)
    assert places[len(CLASSICS) - 1] < page.index("more questions") < places[len(CLASSICS)]
    assert all(classic.literature in page for classic in CLASSICS.values())
    assert not CLASSICS.keys() & CATALOGUE.keys()
    assert "The classic results" not in owner_client.get("/?q=mine").text


def test_criteria_come_first_and_numbers_with_the_verdict(deception, api, owner_client, work):
    waiting = finding(api, deception)
    assert (waiting["verdict"], waiting["note"]) == ("still running", "0 of 12 runs have ended.")
    assert [claim["holds"] for claim in waiting["claims"]] == [None, None]
    assert waiting["claims"][0]["criterion"] in unescape(
        owner_client.get(deception.get_absolute_url()).text
    )
    work()
    done, link = finding(api, deception), share(deception)
    best = [run.summary["best_fitness"] for run in deception.runs.all()]
    assert f"averaged {sum(best[1::2]) / 6:.1f} of 30" in done["claims"][1]["found"]
    shared = f"/shared/{link.secret}"
    assert Client().get(f"{shared}/api/experiments/{deception.pk}/finding").json()["note"]
    address = deception.get_absolute_url()
    for page in [
        owner_client.get(address),
        owner_client.get(f"{address}report.html"),
        Client().get(shared + address),
    ]:
        for words in [done["question"], done["literature"], done["verdict"].capitalize()]:
            assert words in unescape(page.text)
        assert all(claim["found"] in unescape(page.text) for claim in done["claims"])
    links = re.findall(r'href="([^"]*)#chart-(\w+)"', page.text)
    assert [target.startswith(shared) for target, _ in links] == [True, True]
    for target, chart in links:
        assert f'id="chart-{chart}"' in Client().get(unescape(target)).text


def test_a_claim_about_solutions_leads_to_a_run_that_found_one(owner):
    classic = CLASSICS["block_stacking"]
    experiment, look = queue(owner, classic, ""), classic.claims[1].look
    first, lexicase, later = experiment.runs.all()[:3]
    assert f"run={first.pk}&" in address_of(look, experiment)
    experiment.runs.filter(pk__in=[lexicase.pk, later.pk]).update(summary={"solved": True})
    assert f"run={later.pk}&" in address_of(look, experiment)


def test_the_command_finds_what_the_site_finds(deception, api, work, tmp_path):
    work()
    out = tmp_path / "notes.md"
    out.write_text("# My notes\n\n## Results\n\nStale.\n")
    command.main(["deception"], seed=0, workers=1, out=out)
    written = out.read_text()
    assert written.startswith("# My notes\n\n## Results\n") and "Stale" not in written
    assert all(claim["found"] in written for claim in finding(api, deception)["claims"])


def test_the_command_needs_no_data_folder(tmp_path):
    done = subprocess.run(
        [*MANAGE, "classics", "bloat", "decepton"],
        env=os.environ | {"EVOWEB_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "Did you mean 'deception'?" in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_command_refuses_a_file_that_it_cannot_write_before_it_runs(tmp_path):
    with pytest.raises(InputError, match="cannot write"):
        command.main([], seed=0, workers=1, out=tmp_path / "absent" / "notes.md")


@pytest.mark.parametrize("status", ["failed", "cancelled", "paused"])
def test_a_missing_run_withholds_the_verdict(deception, api, status):
    deception.runs.update(status="finished")
    deception.runs.filter(pk=deception.runs.last().pk).update(status=status)
    found = finding(api, deception)
    assert found["verdict"] == "no verdict"
    assert f"{status.capitalize()}: 1 of 12" in found["note"]


def test_more_replicates_count_but_more_generations_end_the_verdict(deception, api, work):
    work()
    assert "in 12 runs" in finding(api, deception)["note"]
    actions.add_baseline(deception)
    actions.add_schema(deception.runs.first(), "1" + "*" * 29)
    actions.add_replicates(deception, 1)
    assert finding(api, deception)["note"] == "12 of 14 runs have ended."
    work()
    assert "in 14 runs" in finding(api, deception)["note"]
    actions.extend(deception, 1)
    assert finding(api, deception)["verdict"] == "no verdict"
    work()
    assert finding(api, deception)["note"].endswith("in: generations.")
    assert finding(api, actions.clone(deception))["verdict"] == "no verdict"


@pytest.mark.parametrize(
    "change", [{"population": 301}, {"schemata": []}, {"problem": {"name": "onemax", "length": 30}}]
)
def test_a_copy_with_other_settings_has_no_finding(deception, api, owner_client, change):
    copy = actions.clone(deception, change)
    assert finding(api, copy) is None
    assert "What the literature reports" not in owner_client.get(copy.get_absolute_url()).text


def test_an_imported_bundle_is_still_the_classic(deception, api, outsider, outsider_api):
    bundle = b"".join(api.get(f"/api/experiments/{deception.pk}/bundle"))
    copy = import_bundle(outsider, SimpleUploadedFile("b.zip", bundle))
    assert finding(outsider_api, copy)["verdict"] == "still running"


def test_fewer_replicates_or_other_arms_have_no_finding(deception, owner):
    spec, sweep = deception.spec, deception.sweep
    assert not stored.finding_of(actions.create(owner, spec, sweep=sweep, replicates=5))
    other = {"crossover": ["uniform", "single_point"]}
    assert not stored.finding_of(actions.create(owner, spec, sweep=other, replicates=6))


def test_a_change_in_a_later_run_is_noticed_too(deception, api):
    last = deception.runs.last()
    deception.runs.filter(pk=last.pk).update(spec=last.spec | {"elites": 5})
    deception.runs.update(status="finished")
    assert finding(api, deception)["note"].endswith("in: elites.")


@pytest.mark.parametrize("name", CLASSICS)
def test_each_classic_reads_columns_and_names_charts_that_its_runs_have(name):
    """On four steps of one replicate, so the verdict means nothing."""
    classic, trials, results = CLASSICS[name], Trials(), []
    for run in planned_runs(replace(classic, replicates=1), seed=0):
        if run.arm.get("problem.disjuncts", 2) == run.arm.get("problem.conjuncts", 2) == 2:
            short = {key: 4 for key in ("generations", "members") if key in run.spec}
            result = engine.run(run.spec | short)
            history = {column: result.history[column] for column in classic.columns}
            trials.append(Trial(run.arm, run.spec, result.summary, history))
            results.append((run.arm, result))
    assert not any("nan" in each.found.split() for each in judge(classic, trials).evidence)
    for look in (claim.look for claim in classic.claims):
        if look.arm is None:
            assert look.chart in PANELS
            assert look.choices.get("curve") in [None, *results[0][1].history]
        else:
            arm, result = next(each for each in results if has_values(each[0], look.arm))
            assert look.chart in charts.by_tab(result, arm)[charts.CHARTS[look.chart].tab]


def test_the_manual_has_a_row_for_each_classic_and_its_claims():
    manual = MANUAL.read_text(encoding="utf-8")
    for name, classic in CLASSICS.items():
        assert re.search(rf"\| `{name}` \| (partly |not )?reproduced \|", manual), name
        assert classic.literature in manual and classic.description in manual, name
        assert all(f"| {c.says} | {c.criterion} |" in manual for c in classic.claims), name
