"""What a comparison offers first: its button, its curves and the order of its settings."""

import numpy as np
import pytest

import engine
from evoweb import charts
from evoweb.charts.best_point import best_values
from evoweb.experiments import actions
from tests.site.test_comparing import RATES, TINY, arms_with, batch, get
from tests.site.test_conclusions import FORMULA, page_of, rows_of

__all__ = ["batch"]


@pytest.mark.parametrize(("sweep", "needed"), [({}, 6), ({"elites": [0, 2]}, 7)])
def test_the_button_also_adds_what_the_baseline_s_tests_lack(
    batch, api, owner_client, work, sweep, needed
):
    experiment = batch(sweep=sweep, replicates=3, baseline=True)
    assert get(api, experiment)["replicates_needed"] == needed
    assert f"Add {needed - 3} replicates</button>" in page_of(owner_client, experiment)
    actions.add_replicates(experiment, needed - 3)
    work()
    assert "too few" not in get(api, experiment)["baseline"]


def test_the_curves_of_unlike_problems_begin_with_a_column_that_the_drawn_arms_have(batch, api):
    formula = batch(TINY | {"problem": FORMULA}, name="formula", replicates=2)
    lone, swept = batch(name="lone", replicates=2), batch(sweep={"elites": [0, 2]}, replicates=2)
    for others, on, drawn in [(lone, "", 2), (swept, "onemax", 2), (swept, "formula", 1)]:
        assert (
            len({row["arm"] for row in rows_of(api, [formula, others], "curves", on=on)}) == drawn
        )


def test_the_swept_key_comes_before_the_settings_that_only_a_baseline_lacks(batch, api):
    experiment = batch(sweep=RATES, replicates=1, baseline=True)
    assert list(rows_of(api, experiment, "settings")[0])[:2] == ["arm", "mutation.rate"]


def test_a_formula_s_baseline_is_drawn_in_the_formula_s_own_values(batch, api, owner_client):
    experiment = batch(TINY | {"problem": FORMULA}, replicates=1, baseline=True)
    own, climb = (experiment.runs.get(is_baseline=each) for each in (False, True))
    reply = owner_client.get(f"/runs/{own.pk}/figures", {"chart": "best_by_evaluations"})
    assert len(reply.json()["figures"]["best_by_evaluations"]["data"]) == 2
    last = rows_of(api, experiment, "curves")[-1]
    assert last["arm"] == "hill climbing"
    assert float(last["median"]) == pytest.approx(climb.summary["best_value"])


@pytest.mark.parametrize("goal", ["minimise", "maximise"])
def test_a_climb_has_no_value_while_its_formula_is_undefined(goal):
    problem = {"name": "formula", "expression": "sqrt(x)", "variables": "x real -9 to 1"}
    spec = {"method": "hill_climbing", "problem": problem | {"goal": goal}, "tries": 1}
    undefined = 0
    for seed in range(5):
        result = engine.run(spec | {"generations": 300, "seed": seed})
        values = best_values(result.history, result.spec)
        undefined += np.isnan(values).sum()
        assert not ((values < 0) | (values > 1)).any()
    assert undefined


@pytest.mark.parametrize(
    ("gap", "texts"), [(3e-5, ["3.00003", "3"]), (0.123456, ["3.123", "3"]), (1e-15, ["3", "3"])]
)
def test_the_best_two_medians_get_the_digits_that_tell_them_apart(gap, texts):
    comparison = arms_with(a=np.full(6, 3 + gap), b=np.full(6, 3.0), c=np.zeros(6))
    assert [comparison.measure.text(median) for median in (3 + gap, 3.0)] == texts


def test_runs_on_a_python_function_are_compared_by_its_values():
    results = [
        engine.minimise(lambda x: x @ x, bounds=[(-5, 5)] * 2, generations=3, population=n, seed=1)
        for n in (10, 20)
    ]
    assert charts.compare(results).data("curves")["median"][-1] == results[-1].best_value
