import csv
import io
import json
import math
from urllib.parse import urlencode

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from scipy import stats

import engine
from evoweb.comparing.arms import Arm, Row
from evoweb.comparing.comparison import Comparison
from evoweb.comparing.conclusion import conclusion
from evoweb.comparing.contests import Judge
from evoweb.comparing.measures import values_by_measure
from evoweb.experiments import actions, stored
from evoweb.experiments.models import Experiment
from evoweb.jobs import leases
from tests.site.crowds import copy_experiment, copy_runs, lengthen

TINY = {"method": "ga", "population": 12, "generations": 8, "target_fitness": None, "seed": 1}
RATES = {"mutation.rate": [0.01, 0.5]}
TREES = {"method": "bagging", "members": 3, "problem": "iris", "seed": 1}


@pytest.fixture
def batch(owner, work):
    def make(spec=TINY, **more):
        experiment = actions.create(owner, spec, **more)
        work()
        return experiment

    return make


def get(api, experiments, name="", **query):
    chosen = [each.pk for each in np.atleast_1d(experiments)]
    reply = api.get(f"/api/comparison/{name}".rstrip("/"), {"experiment": chosen, **query})
    assert reply.status_code == 200, reply.text
    text = reply.getvalue().decode()
    return json.loads(text, parse_constant=int) if "json" in reply["Content-Type"] else text


def finals(experiment, key="best_fitness", **arm):
    runs = [run for run in experiment.runs.all() if arm.items() <= run.arm.items()]
    return np.array([run.summary[key] for run in runs])


def histories(experiment):
    return [stored.result(run).history for run in experiment.runs.all()]


def test_a_sweep_is_tested_in_pairs_and_its_page_leads_with_the_conclusion(
    batch, api, owner_client
):
    experiment = batch(TINY | {"generations": 30}, sweep=RATES, replicates=8)
    found = get(api, experiment)
    gentle, wild = (finals(experiment, **{"mutation.rate": rate}) for rate in (0.01, 0.5))
    exact = stats.permutation_test(
        (gentle - wild,), lambda d: stats.rankdata(abs(d)) @ np.sign(d), permutation_type="samples"
    )
    [test] = found["tests"]
    assert (test["test"], test["sample"]) == ("Wilcoxon signed-rank", "8 pairs")
    assert test["p"] == pytest.approx(exact.pvalue)
    assert found["conclusion"].startswith("“mutation.rate = 0.01” beats “mutation.rate = 0.5”")
    assert [arm["median"] for arm in found["arms"]] == [np.median(gentle), np.median(wild)]
    assert found["conclusion"] in owner_client.get(experiment.get_absolute_url()).text


def test_too_few_runs_are_called_so_with_the_number_needed(batch, api):
    found = get(api, batch(sweep={"elites": [0, 1, 2]}, replicates=3))
    assert (
        found["conclusion"] == "The runs are too few to tell: give each arm at least 7 replicates."
    )


def test_two_identical_arms_with_different_seeds_are_called_different_about_5_times_in_100():
    spec = TINY | {"problem": {"name": "nk", "length": 16}, "population": 6, "generations": 1}
    filled, size = engine.run(spec).spec, 8
    values = {
        s: engine.run(filled | {"seed": s}).summary["best_fitness"] for s in range(400 * size)
    }
    rows = [Row(s, None, {}, False, 0, s, "finished", "", 1, 0, 1, {}) for s in values]
    arms = [Arm(Experiment(), False, rows[i : i + size], filled) for i in range(0, len(rows), size)]
    judge = Judge("best_fitness", values)
    contests = [judge.within([judge.ranked(arms[i : i + 2])]).contests[0] for i in range(0, 400, 2)]
    assert {contest.difference.test for contest in contests} == {"Mann-Whitney U"}
    low, high = stats.binom.interval(0.99, 200, 0.05)
    assert low <= sum(contest.is_decided for contest in contests) <= high


def test_experiments_with_other_seeds_are_not_paired_and_their_settings_are_set_apart(batch, api):
    first = batch(name="A", replicates=4)
    second = batch(TINY | {"seed": 100, "population": 20}, name="B", replicates=5)
    [test] = get(api, [first, second])["tests"]
    assert test["test"] == "Mann-Whitney U"
    assert get(api, [first, second], "settings") == {"arm": ["A", "B"], "population": ["12", "20"]}


def test_arms_and_single_runs_can_be_picked_from_a_batch(batch, api):
    runs = list(batch(sweep={"elites": [0, 1, 2]}, replicates=2).runs.all())
    found = get(api, [], arm=runs[3].pk, run=runs[5].pk)
    labels = {arm["arm"]: arm["runs"] for arm in found["arms"]}
    assert labels == {"elites = 0": 2, "elites = 2, seed 2": 1}


@pytest.mark.parametrize("method", [TREES, {"method": "gabil", "generations": 2, "population": 20}])
def test_cross_validation_gets_the_corrected_t_test_on_its_folds(batch, api, method):
    key = "members" if "members" in method else "generations"
    spec = TREES | {"validation": {"name": "cv", "folds": 3}}
    spec = {k: v for k, v in spec.items() if k != "members"} | method
    experiment = batch(spec, sweep={key: [1, 9]}, replicates=2)
    a, b = (finals(experiment, "fold_errors", **{key: n}) for n in (1, 9))
    np.testing.assert_allclose(a.mean(axis=1), finals(experiment, "test_error", **{key: 1}))
    gaps = (a - b).ravel()
    t = gaps.mean() / math.sqrt((1 / 6 + 1 / 2) * gaps.var(ddof=1))
    [test] = get(api, experiment)["tests"]
    assert test["test"] == "corrected resampled t"
    assert test["p"] == pytest.approx(2 * stats.t.sf(abs(t), 5))


def test_arms_meet_only_on_their_own_problem(batch, api):
    sweep = {"problem": ["onemax", "leading_ones"]} | RATES
    found = get(api, batch(TINY | {"generations": 40}, sweep=sweep, replicates=7))
    assert found["choices"]["on"] == ["onemax", "leading_ones"]
    assert [t["first"].split(",")[0] == t["second"].split(",")[0] for t in found["tests"]] == [1, 1]
    assert found["conclusion"].startswith("Of 2 problems, by best fitness, “mutation.rate = 0.01”")


def test_one_arm_on_each_of_two_problems_is_not_a_contest(batch, api):
    found = get(api, batch(sweep={"problem": ["onemax", "leading_ones"]}, replicates=2))
    assert (found["tests"], found["conclusion"][:27]) == ([], "Each arm works on a problem")


def test_runs_that_stop_early_are_carried_forward_and_counted(batch, api):
    spec = {"method": "ga", "problem": {"length": 16}, "population": 12, "generations": 14}
    experiment = batch(spec | {"seed": 1}, replicates=9)
    curves = [history["mean_fitness"] for history in histories(experiment)]
    longest = max(map(len, curves))
    padded = [np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves]
    found = get(api, experiment, "curves", curve="mean_fitness")
    np.testing.assert_allclose(found["median"], np.median(padded, axis=0))
    assert set(found["runs"]) == {9}
    assert found["carried_forward"][-1] == sum(len(curve) < longest for curve in curves) > 0
    solved, spent = finals(experiment, "solved"), finals(experiment, "evaluations")
    [arm] = get(api, experiment)["arms"]
    assert arm["success_rate"] == solved.mean()
    assert arm["expected_running_time"] == spent.sum() / solved.sum()


def test_a_run_that_goes_on_past_the_optimum_is_timed_to_when_it_got_there(batch, api):
    spec = TINY | {"problem": {"length": 8}, "generations": 40}
    on, stopped = batch(spec, replicates=3), batch(spec | {"target_fitness": 8}, replicates=3)
    assert get(api, on)["measure"] == "evaluations_to_solve"
    assert get(api, on, "distributions")["value"] == finals(stopped, "evaluations").tolist()


def test_failed_and_waiting_runs_are_never_dropped_in_silence(
    owner, owner_client, api, work, step_by_step
):
    experiment = actions.create(owner, TINY, replicates=5)
    leases.fail(step_by_step(3).run, MemoryError())
    leases.fail(step_by_step(0).run, MemoryError())
    step_by_step(2)
    work()
    found = get(api, experiment)
    assert found["conclusion"].startswith("So far, over 3 runs")
    assert "1 of 5 runs" in found["caveats"][0]
    assert found["caveats"][1] == (
        "2 runs failed: 1 counted with the last value stored, 1 left out, with no value stored."
    )
    curves = get(api, experiment, "curves")
    assert (curves["runs"], curves["carried_forward"][-1]) == ([4, 4] + [3] * 7, 1)
    assert "ran out of memory" in owner_client.get(experiment.get_absolute_url()).text


def test_averaged_price_terms_add_up_and_the_schema_theorem_holds_on_average(batch, api):
    spec = TINY | {"problem": {"length": 8}, "schemata": ["11******"], "generations": 4}
    experiment = batch(spec | {"selection": "proportionate"}, replicates=40)
    mean = np.mean([history["mean_fitness"] for history in histories(experiment)], axis=0)
    price = get(api, experiment, "price")
    terms = [v for k, v in price.items() if k.startswith("price_") and not k.endswith("_error")]
    np.testing.assert_allclose(np.sum(terms, axis=0), mean - mean[0], atol=1e-9)
    found = {k: np.array(v[1:]) for k, v in get(api, experiment, "schema").items()}
    assert (abs(found["count"] - found["expected"]) < 3 * found["count_error"]).all()
    assert (found["bound"] <= found["expected"]).all()


CASES = {
    "grid": (TINY, {"sweep": RATES | {"selection": ["rank", {"name": "tournament", "size": 3}]}}),
    "sample": (
        TINY,
        {"sweep": {"mutation.rate": {"from": 0, "to": 1}, "elites": [0, 1]}, "sample": 14},
    ),
    "methods": ({"problem": "iris"}, {"sweep": {"method": ["tree", "adaboost"]}}),
    "no test rows": (TREES | {"validation": "none"}, {"replicates": 2}),
    "no generations": (TINY | {"generations": 0}, {"replicates": 2}),
}


@pytest.mark.parametrize("case", CASES)
def test_every_chart_is_a_valid_figure_and_a_file_before_and_after_the_runs(
    owner, owner_client, api, work, case
):
    import plotly.graph_objects as go

    experiment = actions.create(owner, CASES[case][0], **CASES[case][1])
    for _ in range(2):
        assert owner_client.get(experiment.get_absolute_url()).status_code == 200
        found = get(api, experiment)
        for name in found["charts"]:
            go.Figure(get(api, experiment, name, format="figure"))
            columns = get(api, experiment, name)
            header, *rows = csv.reader(io.StringIO(get(api, experiment, name, format="csv")))
            assert (header, len(rows)) == (list(columns), len(columns[header[0]]))
        work()
    for against in found["choices"]["against"]:
        assert get(api, experiment, "curves", against=against)["median"]
    for measure in ["test_r2", *found["measures"]]:
        assert get(api, experiment, measure=measure)["measure"] == measure


def test_the_heat_map_holds_each_cell_s_median(batch, api):
    experiment = batch(sweep={"elites": [0, 1], "population": [6, 12]}, replicates=3)
    found = get(api, experiment, "heat_map")
    for elites, population, median, runs, _ in zip(*found.values(), strict=True):
        own = finals(experiment, elites=elites, population=population)
        assert (median, runs) == (np.median(own), 3)
    by_size = get(api, experiment, "response", across="population")
    assert by_size["median"] == [np.median(finals(experiment, population=n)) for n in (6, 12)]


def test_a_name_stays_text_in_the_page_figures_csv_and_latex(batch, api, owner_client):
    name = r"=1+1 <img src=x> \input{a}_%"
    both = [batch(name=name), batch(name="<a href=x>")]
    page = owner_client.get("/compare", {"experiment": [each.pk for each in both]}).text
    assert "&lt;img src=x&gt;" in page
    for chart in get(api, both)["charts"]:
        figure = get(api, both, chart, format="figure")
        del figure["layout"]["meta"]["note"]  # the page sets it as text, outside Plotly
        drawn = json.dumps(figure) + page
        assert "<img src=x" not in drawn and "<a href=x" not in drawn
    assert f"'{name}" in get(api, both, "arms", format="csv")
    latex = get(api, both, "arms", format="tex")
    assert r"=1+1 \textless{}img src=x\textgreater{} \textbackslash{}input\{a\}\_\%" in latex


@pytest.mark.parametrize("path", ["/compare", "/compare/figures", "/compare/runs.csv"])
def test_only_one_s_own_runs_can_be_compared(batch, outsider, outsider_client, path):
    mine, theirs = batch(), actions.create(outsider, TINY)
    run = mine.runs.get().pk
    for kind, pk in [("experiment", mine.pk), ("arm", run), ("run", run), ("run", "9" * 30)]:
        query = urlencode([("experiment", theirs.pk), (kind, pk)])
        assert outsider_client.get(path, {kind: pk}).status_code == 404
        reply = outsider_client.get(f"{path}?{query}")  # a page leaves it out, as if deleted
        assert reply.status_code == 404 or (path == "/compare" and str(mine.pk) not in reply.text)


def test_a_link_holder_sees_the_comparison_of_that_experiment_alone(batch, client):
    from evoweb.sharing.actions import share

    shared, private = batch(sweep=RATES, replicates=2), batch(name="Secret plans")
    page = client.get(share(shared).get_absolute_url(), follow=True)
    assert "too few to tell" in page.text
    compare = page.text.split('data-figures="')[1].split("/figures")[0]
    assert client.get(f"{compare}/figures?experiment={shared.pk}&chart=curves").status_code == 200
    assert "Secret plans" not in client.get(compare, {"experiment": shared.pk}).text
    assert client.get(compare, {"experiment": private.pk}).status_code == 404


def queries(client, path):
    with CaptureQueriesContext(connection) as made:
        assert client.get(path).status_code == 200
    return len(made)


def test_a_comparison_of_1000_runs_takes_as_few_queries_as_one_of_4(batch, owner_client):
    few, many = (batch(sweep=RATES, replicates=2) for _ in range(2))
    copy_runs(many, 500)

    def cold_and_warm(experiment):
        charts = f"/compare/figures?experiment={experiment.pk}&chart=curves&chart=price"
        return [queries(owner_client, path) for path in [experiment.get_absolute_url(), charts] * 2]

    assert cold_and_warm(many) == cold_and_warm(few)
    assert max(cold_and_warm(many)) <= 25
    assert owner_client.get(many.get_absolute_url()).text.count('name="run"') == 20


def test_a_list_of_10000_experiments_is_paged_in_a_few_queries(batch, owner_client):
    copy_experiment(batch(), 10_000)
    for path in ["/", "/?page=500", "/compare", "/api/experiments", "/queue"]:
        assert queries(owner_client, path) <= 12
    assert owner_client.get("/").text.count('href="/experiments/') < 50


def test_200000_generations_are_drawn_with_their_extremes_and_exported_whole(batch, owner_client):
    run = batch().runs.get()
    best = lengthen(run, 200_000)["best_fitness"]
    path = f"/runs/{run.pk}/figures?chart=fitness"
    drawn = owner_client.get(path).json()["figures"]["fitness"]["data"][-1]
    assert len(drawn["x"]) <= 1200 and (drawn["x"][0], drawn["x"][-1]) == (0, 200_000)
    assert (min(drawn["y"]), max(drawn["y"])) == (best.min(), best.max())
    assert max(queries(owner_client, p) for p in [path, run.experiment.get_absolute_url()]) <= 20
    exported = owner_client.get(f"/runs/{run.pk}/charts/fitness.csv").getvalue()
    assert exported.count(b"\n") == 200_002


def test_30_runs_overlaid_are_bounded_keep_their_extremes_and_export_whole(batch, api):
    experiment = batch(replicates=30)
    means = [lengthen(run, 3000)["mean_fitness"] for run in experiment.runs.all()]
    drawn = get(api, experiment, "single_runs", curve="mean_fitness", format="figure")["data"]
    for trace, mean in zip(drawn, means, strict=True):
        assert len(trace["y"]) <= 1200
        assert (trace["y"][-1], max(trace["y"])) == (mean[-1], mean.max())
    assert len(get(api, experiment, "single_runs")["value"]) == 30 * 3001


def test_a_run_s_table_is_offered_as_latex(batch, owner_client):
    run = batch().runs.get()
    reply = owner_client.get(f"/runs/{run.pk}/charts/individuals.csv?format=tex")
    assert reply["Content-Disposition"].endswith('.tex"')
    assert reply.getvalue().count(b"\\\\\n") == 1 + 12


def test_a_swept_choice_is_named_in_words(owner, api):
    sweep = {"selection": ["rank", {"name": "tournament", "size": 4, "win_probability": 0.5}]}
    batch = actions.create(owner, TINY, sweep=sweep)
    arms = api.get("/api/comparison", {"experiment": batch.pk}).json()["arms"]
    expected = ["selection = rank", "selection = tournament (size 4, win_probability 0.5)"]
    assert [arm["arm"] for arm in arms] == expected


def arms_with(**samples):
    """A comparison of paired runs that ended with these fitnesses."""
    experiment, arms = Experiment(name="Batch"), []
    for label, values in samples.items():
        summaries = [{"best_fitness": value} for value in values]
        runs = [
            Row(100 * len(arms) + seed, None, {}, False, seed, seed, "finished", "", 1, 0, 1, each)
            for seed, each in enumerate(summaries)
        ]
        arms.append(Arm(experiment, False, runs, {"method": "ga"}, label=label))
    return Comparison(arms, "best_fitness", lambda runs, names=None: iter(()))


RISING = np.arange(12.0) ** 1.1
WOBBLE = np.arange(1, 13) * (-1) ** np.arange(12) / 100


@pytest.mark.parametrize(
    ("gains", "sentence"),
    [
        ((9, 5, 0), "“a” beats each of the other 2 arms in best fitness (p ≤ 0.0015 after"),
        ((5.001, 5, 0), "“a” leads in best fitness and beats 1 of the other 2 arms"),
        ((5.001, 5, 0), ", but cannot be told apart from “b”."),
        ((0, 0, 0), "These runs show no difference in best fitness between the 3 arms."),
    ],
)
def test_the_conclusion_among_many_arms_claims_only_what_was_shown(gains, sentence):
    samples = [RISING + gain + n * WOBBLE for n, gain in zip((1, 0, -1), gains, strict=True)]
    assert sentence in conclusion(arms_with(**dict(zip("abc", samples, strict=True))))


def test_arms_that_tie_share_the_lead():
    ceiling = np.full(12, 64.0)
    sentence = conclusion(arms_with(a=ceiling, b=ceiling, c=RISING))
    assert sentence.startswith("“a” shares the lead in best fitness and beats 1 of the other 2")


def test_a_bound_on_p_is_rounded_up():
    comparison = arms_with(a=RISING[:8] * 3 + 2, b=RISING[:8] * 2 + 1, c=RISING[:8])
    assert comparison.tests.contests[0].adjusted_p == pytest.approx(3 * 2 / 2**8)  # 0.0234
    assert "(p ≤ 0.024 after" in conclusion(comparison)


def test_a_run_that_improves_after_it_is_solved_is_timed_to_when_it_was_solved():
    summary = {"solved": True, "stop_reason": "generations", "evaluations": 50}
    summary["goal"] = ["best_hits", 7]
    run = Row(1, None, {}, False, 0, 1, "finished", "", 4, 0, 1, summary)
    history = {
        "evaluations": np.array([10, 20, 30, 40, 50]),
        "best_hits": np.array([np.nan, 6, 7, 9, 9]),
        "best_fitness": np.arange(5.0),
    }
    values = values_by_measure([run], lambda runs, names: [(run, history)])
    assert values["evaluations_to_solve"] == {1: 30}


def test_a_random_sample_over_two_keys_is_drawn_as_dots_on_a_logarithmic_axis(batch, api):
    sweep = {
        "mutation.rate": {"from": 1e-6, "to": 0.5, "log": True},
        "crossover.rate": {"from": 0.5, "to": 1},
    }
    experiment = batch(sweep=sweep, sample=8)
    figure, runs = get(api, experiment, "heat_map", format="figure"), experiment.runs.all()
    [dots] = figure["data"]
    drawn = zip(dots["x"], dots["y"], dots["marker"]["color"], strict=True)
    assert set(drawn) == {(*run.arm.values(), run.summary["best_fitness"]) for run in runs}
    assert [figure["layout"][axis]["type"] for axis in ("xaxis", "yaxis")] == ["log", "linear"]
