"""The tables of a comparison. A page shows their first rows, and a file has them all."""

from itertools import chain, repeat
from typing import Any, ClassVar

import numpy as np

from engine.analysis.replicates import expected_running_time
from evoweb.charts import tables
from evoweb.charts.chart import Data, Figure
from evoweb.comparing.arms import Arm, as_text
from evoweb.comparing.comparison import Comparison
from evoweb.comparing.contests import Contest, Family
from evoweb.comparing.measures import MEASURES, TO_SOLVE, Measure, measure_for, quantiles
from evoweb.comparing.view import Panel, View, measures_in, written

MAX_SHOWN = 200


def columns_of(rows: list[dict[str, Any]]) -> Data:
    """A cell that a row lacks is None among text, and NaN among numbers."""
    data = {}
    for name in {name: None for row in rows for name in row}:
        cells = [row.get(name) for row in rows]
        is_text = any(isinstance(cell, str | bool) for cell in cells)
        is_whole = all(isinstance(cell, int) for cell in cells)
        data[name] = np.array(cells, object if is_text else np.int64 if is_whole else float)
    return data or {"arm": np.array([], object)}


class Table(Panel):
    wide = True
    headings: ClassVar[dict[str, str]] = {}

    def heading(self, name: str) -> str:
        return self.headings.get(name, name.replace("_", " ").capitalize())

    def note(self, view: View) -> str:
        return ""

    def as_shown(self, data: Data, view: View) -> tuple[Data, dict[str, str]]:
        """The cells and the headings. A measure that all rows share moves into a heading."""
        shown, headings = self.for_reading(data, view), {name: self.heading(name) for name in data}
        if len(measures := set(measures_in(data, view))) == 1:
            del shown["measure"], headings["measure"]
            headings |= self.naming(measures.pop())
        return shown, headings

    def naming(self, measure: Measure) -> dict[str, str]:
        return {}

    def draw(self, data: Data, view: View) -> Figure:
        count = len(next(iter(data.values())))
        first = {name: column[:MAX_SHOWN] for name, column in data.items()}
        cut = f" The first {MAX_SHOWN} of {count:,} rows; the files have all." * (count > MAX_SHOWN)
        return tables.table(*self.as_shown(first, view), self.note(view) + cut)


def arm_row(comparison: Comparison, arm: Arm) -> dict[str, Any]:
    sample = comparison.judge.sample(arm)
    row: dict[str, Any] = {"arm": arm.label, "runs": len(arm.runs), "counted": len(sample)}
    row |= {"failed": arm.counts["failed"], "cancelled": arm.counts["cancelled"]}
    names = ["lower_quartile", "median", "upper_quartile", "mean"]
    middle = [*quantiles(sample, [0.25, 0.5, 0.75]), sample.mean()] if len(sample) else []
    row |= dict.fromkeys(names) | dict(zip(names, map(float, middle), strict=False))
    spent = comparison.values[TO_SOLVE] if comparison.some_solved else {}
    if runs := [run for run in arm.ended if run.pk in spent]:
        solved = np.array([run.summary["solved"] for run in runs])
        effort = np.array([min(spent[run.pk], run.summary["evaluations"]) for run in runs])
        row["success_rate"] = float(solved.mean())
        row["expected_running_time"] = expected_running_time(effort, solved)
    return row | {"measure": comparison.measure_of([arm]).label}


class Arms(Table):
    title = "Arms"
    reading = (
        "Each arm's results by the chosen measure, in the order of their medians on each problem."
    )
    headings = {"expected_running_time": "ERT"}
    measured = ("lower_quartile", "median", "upper_quartile", "mean", "expected_running_time")

    def naming(self, measure: Measure) -> dict[str, str]:
        return {"median": f"Median {measure.in_sentence}"}

    def for_reading(self, data: Data, view: View) -> Data:
        own = {"success_rate": tables.percent, "expected_running_time": MEASURES[TO_SOLVE].text}
        present = {name: written(map(own[name], data[name])) for name in own if name in data}
        return super().for_reading(data, view) | present

    def applies(self, view: View) -> bool:
        return True

    def data(self, view: View) -> Data:
        return columns_of([arm_row(view.comparison, arm) for arm in view.comparison.in_order])


class Tests(Table):
    title = "Tests"
    reading = (
        "The difference is the first arm less the second; an adjusted p under 0.05 counts as a "
        "real difference, and a larger one does not show that the arms are equal."
    )
    formula = (
        r"\text{effect} = \frac{W_+ - W_-}{W_+ + W_-} \;\text{ or }\; \frac{2U}{nm} - 1"
        r" \;\text{ or }\; \bar{d} / s_d",
        r"t = \bar{d} \, / \sqrt{(1/n + n_{\text{test}} / n_{\text{train}}) \, s_d^2}",
        r"\text{Holm: } \tilde{p}_{(i)} = \max_{j \le i} \min(1, (k - j + 1) \, p_{(j)})",
    )
    headings = {"low": "Interval from", "high": "to", "p": "p", "adjusted_p": "Adjusted p"}

    def applies(self, view: View) -> bool:
        return bool(view.comparison.tests.contests or view.comparison.baseline_tests.contests)

    def data(self, view: View) -> Data:
        contests = view.comparison.tests.contests + view.comparison.baseline_tests.contests
        return columns_of(list(map(_test_row, contests)))

    def naming(self, measure: Measure) -> dict[str, str]:
        return {"difference": f"Difference in {measure.in_sentence}{', points' * measure.is_share}"}

    def for_reading(self, data: Data, view: View) -> Data:
        measures, gaps = measures_in(data, view), data.keys() & {"difference", "low", "high"}
        return data | {name: written(map(Measure.gap_text, measures, data[name])) for name in gaps}

    def note(self, view: View) -> str:
        among, against = view.comparison.tests, view.comparison.baseline_tests
        notes = [_level_note(among, "Among the arms"), _level_note(against, "Against the baseline")]
        if len(among.contests) < among.size:
            notes.append("Only the leader was tested against others.")
        contests = among.contests + against.contests
        if any(contest.measure.is_share for contest in contests):
            notes.append("Shares of rows differ by percentage points.")
        if any(np.isnan(contest.difference.low) for contest in contests):
            notes.append("Ties, unsolved runs or too few runs leave some without an interval.")
        return " ".join(filter(None, notes))


def _test_row(contest: Contest) -> dict[str, Any]:
    found, verdicts = contest.difference, {contest.first: "first", contest.second: "second"}
    return {
        "first": contest.first.label,
        "second": contest.second.label,
        "better": verdicts[contest.winner] if contest.winner else "not shown",
        "adjusted_p": contest.adjusted_p,
        "p": found.p,
        "difference": found.estimate,
        "low": found.low,
        "high": found.high,
        "effect": found.effect,
        "test": found.test,
        "sample": contest.sample,
        "measure": contest.measure.label,
    }


def _level_note(family: Family, among: str) -> str:
    if not family.contests:
        return ""
    level = f"{100 - float(f'{100 * family.contests[0].difference.alpha:.2g}'):.12g}%"
    if family.size == 1:
        return f"{among}, the interval is at {level}."
    return (
        f"{among}, Holm's correction is for {family.size:,} comparisons, and the intervals are at "
        f"{level} to agree with it."
    )


class Settings(Table):
    title = "Settings that differ"
    reading = "Everything else in these arms' specs is the same, defaults included."

    def applies(self, view: View) -> bool:
        return bool(view.comparison.differing_keys)

    def heading(self, name: str) -> str:
        return "Arm" if name == "arm" else name

    def data(self, view: View) -> Data:
        keys = view.comparison.differing_keys
        return columns_of(
            [
                {"arm": arm.label}
                | {key: as_text(arm.settings[key]) if key in arm.settings else "" for key in keys}
                for arm in view.comparison.arms
            ]
        )


class Runs(Table):
    title = "Runs"
    reading = "One row for each run, with its swept values and every measure."
    measured = (TO_SOLVE,)

    def for_reading(self, data: Data, view: View) -> Data:
        shown = dict(data)
        for name in data.keys() & MEASURES.keys():
            each = (repeat(measure_for(name, [arm]), len(arm.runs)) for arm in view.comparison.arms)
            shown[name] = written(map(Measure.text, chain.from_iterable(each), data[name]))
        return shown

    def applies(self, view: View) -> bool:
        return True

    def data(self, view: View) -> Data:
        values = view.comparison.values
        return columns_of(
            [
                {"run": run.pk, "arm": arm.label}
                | {f"sweep.{key}": as_text(value) for key, value in arm.values.items()}
                | {"replicate": run.replicate + 1, "seed": run.seed, "status": run.status}
                | {"stop_reason": run.summary.get("stop_reason") or ""}
                | {"solved": {True: "yes", False: "no", None: ""}[run.summary.get("solved")]}
                | {name: values[name].get(run.pk) for name in MEASURES if name in values}
                | ({"solution": run.summary.get("solution", "")} if "best_value" in values else {})
                for arm in view.comparison.arms
                for run in arm.runs
            ]
        )
