"""Nothing is called better, solved or significant unless the numbers beside it bear that out."""

import csv
import html
import io
import re

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import InputError
from evoweb.comparing.conclusion import conclusion
from evoweb.comparing.tables import arm_row
from evoweb.datasets import actions as tables
from evoweb.experiments import actions
from tests.site.test_comparing import RATES, TINY, TREES, arms_with, batch, finals, get

__all__ = ["batch"]

FORMULA = {
    "name": "formula",
    "expression": "(a-1.5)^2 + 2*(b+2)^2 + 3",
    "variables": "a real -5 to 5\nb real -5 to 5",
}


def rows_of(api, experiments, name, **query):
    return list(csv.DictReader(io.StringIO(get(api, experiments, name, format="csv", **query))))


def uploaded(owner, lines):
    return tables.upload(owner, SimpleUploadedFile("table.csv", "\n".join(lines).encode()), {})


def page_of(client, experiment, **query):
    return html.unescape(client.get(experiment.get_absolute_url(), query).text)


@pytest.mark.parametrize(
    ("one", "other", "measure"),
    [
        (TREES, TREES | {"problem": "diabetes"}, ""),
        (TINY | {"problem": {"length": 200}}, TINY | {"problem": {"length": 100}}, ""),
        (
            {"method": "gp", "problem": "iris", "population": 20, "generations": 1},
            {"method": "gabil", "problem": "iris", "population": 20, "generations": 1},
            "best_fitness",
        ),
        (
            TINY | {"problem": "nk", "target_fitness": 0.1},
            TINY | {"problem": "nk", "target_fitness": 0.6},
            "evaluations_to_solve",
        ),
    ],
    ids=["tasks", "sizes", "fitnesses", "goals"],
)
def test_unlike_problems_and_units_are_neither_tested_nor_ranked(
    batch, api, owner_client, one, other, measure
):
    both = [batch(one, name="A", replicates=2), batch(other, name="B", replicates=2)]
    found = get(api, both, measure=measure)
    assert found["tests"] == [] and found["conclusion"].endswith("none is tested against another.")
    assert [arm["arm"] for arm in found["arms"]] == ["A", "B"]
    query = {"experiment": [each.pk for each in both], "measure": measure}
    assert "best median first" not in owner_client.get("/compare", query).text


def test_two_deleted_tables_are_not_taken_for_one(batch, api, owner):
    both = []
    for scale in 1, 1000:
        lines = ["x,y", *(f"{np.sin(n):.3f},{scale * np.cos(n):.3f}" for n in range(40))]
        table = uploaded(owner, lines)
        both.append(batch({"method": "tree"}, dataset=table, replicates=2))
        tables.delete(table)
    assert get(api, both)["tests"] == []


@pytest.mark.parametrize("role", ["dataset", "test_dataset", "swept"])
def test_deleting_a_table_changes_no_conclusion(batch, api, owner, role):
    one, other = (
        uploaded(owner, ["x,y", *(f"{np.sin(n):.3f},{np.cos(n + shift):.3f}" for n in range(40))])
        for shift in (0, 1)
    )
    chosen = {
        "dataset": {"dataset": one},
        "test_dataset": {"dataset": other, "test_dataset": one},
        "swept": {"sweep": {"dataset": [str(one.pk), str(other.pk)]}},
    }[role]
    both = [batch({"method": name}, replicates=2, **chosen) for name in ("tree", "bagging")]
    before = get(api, both)
    assert before["tests"]
    for table in one, other:
        tables.delete(table)
        after = get(api, both)
        assert (after["tests"], after["conclusion"]) == (before["tests"], before["conclusion"])


@pytest.mark.parametrize("as_test", [False, True])
def test_a_table_is_known_by_its_contents(batch, api, owner, as_test):
    def table(shift):
        return uploaded(
            owner, ["x,y", *(f"{np.sin(n):.3f},{np.cos(n + shift):.3f}" for n in range(40))]
        )

    chosen = [{"dataset": table(shift)} for shift in (0, 0, 1)]
    if as_test:
        chosen = [{"dataset": table(2), "test_dataset": each["dataset"]} for each in chosen]
    first, same, other = (batch({"method": "tree"}, replicates=2, **each) for each in chosen)
    assert [len(get(api, [first, each])["tests"]) for each in (same, other)] == [1, 0]


def test_an_arm_that_never_solves_is_not_solved_everywhere(batch, api, owner_client):
    spec = {"method": "ga", "problem": {"length": 24}, "population": 20, "generations": 60}
    experiment = batch(spec | {"seed": 1}, sweep=RATES | {"elites": [1, 2]}, replicates=3)
    assert not finals(experiment, "solved", **{"mutation.rate": 0.5}).any()
    asked = {"measure": "evaluations_to_solve"}
    never = get(api, experiment, **asked)["arms"][-1]
    assert (never["median"], never["mean"], never["success_rate"]) == (None, None, 0)
    for name, column in [("arms", "mean"), ("heat_map", "median"), ("distributions", "value")]:
        last = rows_of(api, experiment, name, **asked)[-1]
        assert (last[column], last["measure"]) == ("not solved", "Evaluations to solve")
    assert rows_of(api, experiment, "runs")[-1]["evaluations_to_solve"] == "not solved"
    latex = get(api, experiment, "arms", format="tex", **asked)
    assert "Median evaluations to solve" in latex and latex.count("not solved") >= 10
    [cells] = get(api, experiment, "heat_map", format="figure", **asked)["data"]
    assert [row[1] for row in cells["text"]] == ["not solved"] * 2
    assert "<strong>not solved</strong>" in page_of(owner_client, experiment, **asked)


def test_a_longer_budget_does_not_make_the_same_search_a_faster_one(batch, api):
    spec = {"method": "ga", "problem": {"length": 24}, "population": 20, "seed": 1}
    experiment = batch(spec, sweep={"generations": [2, 300]}, replicates=8)
    assert list(finals(experiment, "solved")) == [False, True] * 8
    [test] = get(api, experiment, measure="evaluations_to_solve")["tests"]
    assert (test["p"], test["difference"]) == (1, None) and "that both had" in test["sample"]


def test_a_win_among_ties_is_told_in_pairs_of_runs():
    found = conclusion(arms_with(a=[1] * 20, b=[0] * 8 + [1] * 12))
    assert found == (
        "“a” beats “b”, with best fitness higher in 40% of the pairs of runs and lower in 0% "
        "(p = 0.0078, Wilcoxon signed-rank test, 20 pairs)."
    )


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(5, 20), st.integers(0, 2))
def test_the_order_the_intervals_and_the_sentence_agree_with_the_table(seed, arms, runs, decimals):
    random = np.random.default_rng(seed)
    shared = random.normal(0, 3, runs)
    samples = (shared + random.normal(random.normal(size=(arms, 1)), 1, (arms, runs))).round(
        decimals
    )
    comparison = arms_with(**dict(zip("abcde", samples, strict=False)))
    medians = [round(arm_row(comparison, arm)["median"], 9) for arm in comparison.in_order]
    assert medians == sorted(medians, reverse=True)
    sentence, contests = conclusion(comparison), comparison.tests.contests
    for contest in contests:
        low, high = contest.difference.low, contest.difference.high
        assert np.isnan(low) or (low <= 0 <= high) != contest.is_decided
        if contest.winner:
            loser = contest.second if contest.winner is contest.first else contest.first
            assert not sentence.startswith(f"“{loser.label}”")
    assert any(contest.winner for contest in contests) or not sentence.startswith("“")


def test_errors_are_written_as_on_a_run_s_page_and_the_test_rows_are_said_to_be_the_same(
    batch, api, owner_client
):
    both = [batch({"method": method, "problem": "wine"}) for method in ("tree", "stacking")]
    query = {"experiment": [each.pk for each in both]}
    page, latex = owner_client.get("/compare", query).text, get(api, both, "arms", format="tex")
    for experiment in both:
        error = f"{100 * finals(experiment, 'test_error')[0]:.1f}"
        assert f"<strong>{error}%" in page and f"${error}\\%$" in latex
    assert "The arms were scored on the same test rows." in page
    assert "on these same test rows" in page_of(owner_client, both[1])
    other_rows = batch({"method": "tree", "problem": "wine", "seed": 5})
    assert get(api, [*both, other_rows])["caveats"] == []


@pytest.mark.parametrize(
    ("inputs", "needed"),
    [
        ({"replicates": 10}, 11),
        ({"replicates": 11}, None),
        ({"replicates": 3, "sweep.1.key": "problem.length"}, 9),  # three pairs on each problem
        ({"replicates": 3, "method": "gp", "problem.name": "multiplexer"}, 11),
        ({"replicates": 3, "method": "gp", "problem.name": "iris"}, None),  # a t-test
    ],
)
def test_the_form_says_when_a_sweep_could_never_name_a_winner(owner_client, inputs, needed):
    sweep = {"sweep.0.key": "elites", "sweep.0.values": "0, 1, 2"}
    sweep |= {"sweep.1.key": "population", "sweep.1.values": "10, 20, 30"}
    page = owner_client.get("/new", sweep | inputs).text
    assert "9 arms" in page
    assert re.findall(r"That takes at least (\d+)", page) == [str(needed)] * bool(needed)


def test_the_conclusion_has_a_button_for_the_replicates_that_it_lacks(
    batch, api, owner_client, work
):
    experiment = batch(sweep={"elites": [0, 1, 2]}, replicates=3)
    assert get(api, experiment)["replicates_needed"] == 7
    assert "Add 4 replicates</button>" in page_of(owner_client, experiment)
    actions.add_replicates(experiment, 4)
    assert "replicates</button>" not in page_of(owner_client, experiment)
    work()
    assert get(api, experiment)["replicates_needed"] == 0


def test_adding_replicates_on_the_compare_page_comes_back_to_it(batch, owner_client):
    both = [batch(TREES, name=name) for name in "AB"]
    view = f"experiment={both[0].pk}&experiment={both[1].pk}"
    page = owner_client.get(f"/compare?{view}").text
    url, form = re.search(r'action="([^"]+/replicate)"(.*?)</form>', page, re.S).groups()
    fields = dict(re.findall(r'name="(\w+)" value="(.*?)"', form))
    assert owner_client.post(url, fields | {"view": view})["Location"] == f"/compare?{view}"
    assert sorted(each.runs.count() for each in both) == [1, 2]


def test_price_s_terms_open_on_an_arm_that_has_them(batch, api):
    evolved = {"method": "gp", "problem": TREES["problem"], "population": 20, "generations": 2}
    both = [batch(TREES), batch(evolved)]
    assert rows_of(api, both, "price")[-1]["price_selection"]


def test_a_baseline_stays_out_of_the_sweep_s_conclusion_ranking_and_heat_map(batch, api, work):
    experiment = batch(TINY | {"generations": 30}, sweep=RATES | {"elites": [1, 2]}, replicates=9)
    before, cells = get(api, experiment), get(api, experiment, "heat_map")
    actions.add_baseline(experiment)
    assert get(api, experiment)["conclusion"] == before["conclusion"]
    work()
    after = get(api, experiment)
    assert (after["conclusion"], after["tests"][:6]) == (before["conclusion"], before["tests"])
    assert [arm["id"] for arm in after["arms"][:4]] == [arm["id"] for arm in before["arms"]]
    assert after["arms"][4]["is_baseline"] and get(api, experiment, "heat_map") == cells
    assert [test["second"] for test in after["tests"][6:]] == ["hill climbing"] * 4
    assert {test["sample"] for test in after["tests"]} == {"9 pairs"}
    worse = sum(test["better"] == "second" for test in after["tests"][6:])
    assert worse > 1 and f"{worse} arms are worse" in after["baseline"]


@pytest.mark.parametrize(("goal", "sign"), [("minimise", ""), ("maximise", "-")])
def test_formulas_are_compared_by_their_own_value(batch, api, goal, sign):
    problem = FORMULA | {"goal": goal, "expression": f"{sign}({FORMULA['expression']})"}
    spec = {"method": "ga", "problem": problem, "seed": 1}
    experiment = batch(spec, sweep={"generations": [1, 200]}, replicates=6)
    found, way = get(api, experiment), "higher" if sign else "lower"
    assert found["conclusion"].startswith(
        f"“generations = 200” beats “generations = 1”, with {way[:-1]}st value {way} by"
    )
    assert found["arms"][0]["median"] == pytest.approx(float(f"{sign}3"))
    assert found["caveats"] == [f"The best of all runs: a = 1.5, b = -2 gives {sign}3."]
    assert get(api, experiment, "curves")["median"][-1] == found["arms"][0]["median"]


def test_a_minimised_formula_is_answered_in_its_own_terms(batch, owner_client):
    experiment = batch({"method": "ga", "problem": FORMULA, "seed": 1})
    page = experiment.get_absolute_url()
    for path in "/", page, f"{page}report.html":
        text = owner_client.get(path).getvalue().decode()
        assert "a = 1.5, b = -2 gives 3<" in text and "Best fitness<" not in text


def test_a_report_concludes_by_the_measure_that_was_chosen(batch, api, owner_client):
    experiment = batch(sweep={"population": [6, 40]}, replicates=6)
    wanted = get(api, experiment, measure="evaluations")["conclusion"]
    assert wanted != get(api, experiment)["conclusion"]
    page, view = f"/experiments/{experiment.pk}/report", {"view": "measure=evaluations"}
    by_api = api.get(f"/api{page}", {"measure": "evaluations"})
    for reply in owner_client.get(f"{page}.html", view), by_api:
        assert wanted in html.unescape(reply.getvalue().decode())


@pytest.mark.parametrize(
    ("validation", "reason"),
    [
        ({"name": "cv", "group": "site"}, "needs 10 values of 'site', which has 3"),
        ({"name": "cv", "order": "year", "folds": 4}, "needs 5 values of 'year', which has 4"),
        ({"name": "holdout", "order": "site"}, "no certain order"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused_before_it_is_queued(owner, validation, reason):
    lines = [f"{np.sin(n):.3f},{'abc'[n % 3]},{2000 + n % 4},{np.cos(n):.3f}" for n in range(40)]
    table = uploaded(owner, ["x,site,year,y", *lines])
    for method in "bagging", "gp":
        with pytest.raises(InputError, match=reason):
            actions.create(owner, {"method": method, "validation": validation}, dataset=table)
    three = {"method": "tree", "validation": {"name": "cv", "group": "site", "folds": 3}}
    assert actions.create(owner, three, dataset=table).runs.count() == 1
