"""The one number for each run by which arms are compared."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoweb.charts.drawing import axis, number, share_axis
from evoweb.charts.tables import percent
from evoweb.comparing.arms import Arm, ColumnReader, Row

TO_SOLVE = "evaluations_to_solve"  # infinite for a run that never solved the problem
NOT_SOLVED = "not solved"


@dataclass(frozen=True)
class Measure:
    label: str
    lower_is_better: bool = True
    is_share: bool = False
    digits: int = 4

    @property
    def in_sentence(self) -> str:
        return self.label[0].lower() + self.label[1:]

    @property
    def axis(self) -> dict[str, Any]:
        return share_axis(self.label) if self.is_share else axis(self.label, hoverformat=".4g")

    def text(self, value: float | None) -> str:
        """As a run's own page writes it."""
        if value == math.inf:
            return NOT_SOLVED
        return percent(value) if self.is_share else number(value, self.digits)

    def gap_text(self, gap: float) -> str:
        """Shares differ by percentage points."""
        return number((100 if self.is_share else 1) * gap + 0.0)  # never -0


MEASURES = {  # the first that every arm has is the default
    "test_error": Measure("Test error", is_share=True),
    "best_value": Measure("Best value"),
    "best_fitness": Measure("Best fitness", lower_is_better=False),
    TO_SOLVE: Measure("Evaluations to solve"),
    "test_r2": Measure("Test R²", lower_is_better=False),
    "oob_error": Measure("Out-of-bag error", is_share=True),
    "train_error": Measure("Training error", is_share=True),
    "evaluations": Measure("Evaluations"),
    "seconds": Measure("Computing seconds"),
}


def measure_for(name: str, arms: list[Arm]) -> Measure:
    """In these arms' own terms: a regression errs by its RMSE, and a formula has a goal."""
    measure = MEASURES[name]
    if measure.is_share and "regression" in (tasks := {arm.stated("task") for arm in arms}):
        words = "error or RMSE" if "classification" in tasks else "RMSE"
        return Measure(measure.label.replace("error", words))
    if name == "best_value":
        goals = {arm.settings.get("problem.goal") for arm in arms}
        if goals == {"maximise"}:
            return Measure("Highest value", lower_is_better=False)
        if goals == {"minimise"}:
            return replace(measure, label="Lowest value")
    return measure


def digits_to_tell_apart(groups: list[set[float]]) -> int:
    """The fewest with which each group's numbers read differently, short of rounding error."""

    def readings(digits: int) -> int:
        return sum(len({number(value, digits) for value in group}) for group in groups)

    return max(range(Measure.digits, 11), key=readings)


def meaning_for(name: str, arm: Arm) -> str:
    """What sets this measure's units, apart from the problem. Empty if nothing else does."""
    if name == TO_SOLVE and (goal := arm.stated("goal")):
        return f"{goal[0].replace('_', ' ')} of {goal[1]:.15g}"
    if name == "best_fitness" and "validation" in arm.spec:  # each method on a table has its own
        return " by ".join(filter(None, [arm.spec["method"], arm.spec.get("fitness")]))
    return ""


def values_by_measure(runs: list[Row], read_columns: ColumnReader) -> dict[str, dict[int, float]]:
    """For each measure that some of these runs have: run -> value."""
    found = {
        name: {run.pk: value for run in runs if (value := run.summary.get(name)) is not None}
        for name in MEASURES
    }
    found["seconds"] = {run.pk: run.seconds for run in runs}
    unsolved = {run.pk: math.inf for run in runs if run.summary.get("goal")}
    found[TO_SOLVE] = unsolved | _evaluations_to_solve(runs, read_columns)
    return {name: values for name, values in found.items() if values}


def default_measure(arms: list[Arm], values: dict[str, dict[int, float]]) -> str:
    """Chosen from all the runs pooled, so that the choice favours no arm."""
    with_results = [arm for arm in arms if arm.ended]
    shared = [
        name
        for name, known in values.items()
        if all(any(run.pk in known for run in arm.ended) for arm in with_results)
    ]
    name = next(iter(shared), "seconds")
    if name in ("best_value", "best_fitness") and TO_SOLVE in shared and with_results:
        spent = values[TO_SOLVE]
        least = min(budget_of(arm.ended, spent) for arm in with_results)
        every = np.array([spent.get(run.pk, np.inf) for arm in arms for run in arm.ended])
        if np.mean(np.isfinite(every) & (every <= least)) > 0.5:
            return TO_SOLVE
    return name


def budget_of(runs: list[Row], to_solve: dict[int, float]) -> float:
    """The evaluations after which nothing is known of an arm. Infinite if all its runs solved."""
    if all(math.isfinite(to_solve.get(run.pk, 0)) for run in runs):
        return math.inf
    return max(run.summary.get("evaluations", 0) for run in runs)


def quantiles(values: np.ndarray | list[float], shares: list[float]) -> np.ndarray:
    """One that rests on a run that never solved the problem is infinite."""
    above = np.sort(values)[np.ceil(np.multiply(shares, len(values) - 1)).astype(int)]
    capped = np.minimum(values, np.max(values, where=np.isfinite(values), initial=0))
    return np.where(np.isinf(above), above, np.quantile(capped, shares))


def _evaluations_to_solve(runs: list[Row], read_columns: ColumnReader) -> dict[int, float]:
    solved = [run for run in runs if run.summary.get("solved")]
    spent = {run.pk: run.summary["evaluations"] for run in solved}
    ran_on = [
        run
        for run in solved  # islands stop only at the next migration
        if run.summary["stop_reason"] != "target_fitness" or "islands" in run.summary
    ]
    goals = {run.pk: run.summary.get("goal") or ["best_fitness", np.inf] for run in ran_on}
    names = ["evaluations", *{name for name, _ in goals.values()}]
    for run, columns in read_columns(ran_on, names):
        name, level = goals[run.pk]
        first = np.nanargmax(np.minimum(columns[name], level))  # what is beyond the goal ties
        spent[run.pk] = int(columns["evaluations"][first])
    return spent
