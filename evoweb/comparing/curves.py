"""Histories over replicates: median curves, single runs, Price's terms and schema counts."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from engine.analysis.replicates import margin, mean_and_error, quartiles, sampled, without_gaps
from evoweb.charts import drawing as d
from evoweb.charts.best_point import best_values
from evoweb.charts.chart import Data, Figure
from evoweb.charts.evolution.price import EQUATION, TERMS
from evoweb.charts.evolution.schemas import BOUND
from evoweb.comparing.arms import Arm, Row
from evoweb.comparing.measures import MEASURES, measure_for
from evoweb.comparing.view import BEST_SO_FAR, BEST_VALUE_SO_FAR, Panel, View
from evoweb.experiments.keys import SECONDS

MAX_CELLS = 8_000_000  # runs x points, of one arm's curves
UNEVEN_POINTS = 400  # evaluations and seconds differ from run to run
MAX_OVERLAID = 30
CUT = "Drawn at {:,} evenly spread points; each run's own history has them all."


def joined(parts: list[dict[str, Any]]) -> Data:
    """The parts one under the other. A single number or text fills its column."""
    if not parts:
        return {"arm": np.array([], object)}
    lengths = [max(np.size(column) for column in part.values()) for part in parts]

    def filled(value: object, length: int) -> np.ndarray:
        return np.broadcast_to(
            np.asarray(value, object if isinstance(value, str) else None), length
        )

    return {
        name: np.concatenate([filled(p[name], n) for p, n in zip(parts, lengths, strict=True)])
        for name in parts[0]
    }


def split_by(data: Data, name: str) -> dict[str, Data]:
    """The parts that `joined` was given."""
    labels = data[name]
    starts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1)] if len(labels) else []
    rows = map(slice, starts, [*starts[1:], len(labels)])
    return {labels[r.start]: {key: column[r] for key, column in data.items()} for r in rows}


def styles(view: View) -> dict[str, dict[str, str]]:
    return {arm.label: d.style(index) for index, arm in enumerate(view.arms)}


def step_grid(arms: list[Arm], series: int = 1) -> np.ndarray:
    last = max((run.step or 0 for arm in arms for run in arm.started), default=0)
    runs = max(len(arm.runs) for arm in arms)
    return d.spread(last + 1, max(UNEVEN_POINTS, MAX_CELLS // (runs * series)))


def _grid(view: View) -> np.ndarray:
    against, runs = view.choice("against"), [run for arm in view.arms for run in arm.started]
    if against == "step":
        return step_grid(view.arms)
    if against == "seconds":
        return np.linspace(0, max((run.seconds for run in runs), default=0), UNEVEN_POINTS)
    ends = np.array([run.summary.get("evaluations", 0) for run in runs] or [0])
    even, early = (f(1, max(1, ends.max()), UNEVEN_POINTS) for f in (np.linspace, np.geomspace))
    return np.unique(np.concatenate([even, early]).round().astype(int))


def _lines(view: View, arm: Arm, runs: list[Row]) -> Iterator[tuple[Row, np.ndarray, np.ndarray]]:
    curve = view.choice("curve")
    x = {"step": arm.step_name, "seconds": SECONDS}.get(view.choice("against"), "evaluations")
    y = {BEST_SO_FAR: "best_fitness", BEST_VALUE_SO_FAR: "best_value"}.get(curve, curve)
    better = np.fmin if y != curve and measure_for(y, [arm]).lower_is_better else np.fmax
    names = [x, y, "best_fitness"] if curve == BEST_VALUE_SO_FAR else [x, y]
    for run, found in view.comparison.read_columns(runs, names):
        if curve == BEST_VALUE_SO_FAR and (values := best_values(found, arm.spec)) is not None:
            found = {**found, y: values}
        if x in found and y in found:
            yield run, found[x], found[y] if y == curve else better.accumulate(found[y])


def _axes(view: View) -> tuple[str, dict[str, Any]]:
    x, y = (view.options(name)[view.choice(name)] for name in ("against", "curve"))
    if (curve := view.choice("curve")) in MEASURES and MEASURES[curve].is_share:
        return x, measure_for(curve, view.group).axis
    return x, d.axis(y, hoverformat=".4g")


class HistoryPanel(Panel):
    def applies(self, view: View) -> bool:
        return bool(view.options("curve"))


class MedianCurves(HistoryPanel):
    title = "Median over replicates"
    reading = (
        "The band holds the middle half of the runs; a run that has ended keeps its last value, "
        "and hovering shows how many runs count."
    )
    formula = (r"\tilde{y}(t) = \operatorname{median}_r \, y_r(\min(t, T_r))",)
    choices = ("curve", "against")

    def data(self, view: View) -> Data:
        grid, parts = _grid(view), []
        for arm in view.arms:
            ends, curves = [], []
            for run, x, y in _lines(view, arm, arm.started):
                curves.append(sampled(x, without_gaps(y), grid, run.has_ended))
                ends.append(x[-1] if run.has_ended else np.inf)
            if curves:
                (low, median, high), count = quartiles(np.array(curves))
                # Until most runs have a first value, the median would be of the quickest only.
                shown = np.maximum.accumulate(2 * count >= count.max())
                columns = {"x": grid, "median": median, "lower_quartile": low}
                columns |= {"upper_quartile": high, "runs": count}
                columns["carried_forward"] = np.searchsorted(np.sort(ends), grid)
                if (shown := shown & (count > 0)).any():
                    parts.append({"arm": arm.label} | {k: v[shown] for k, v in columns.items()})
        return joined(parts)

    def draw(self, data: Data, view: View) -> Figure:
        traces: list[d.Trace] = []
        looks, parts = styles(view), split_by(data, "arm")
        for label, own in parts.items():
            band = own["lower_quartile"], own["upper_quartile"]
            name = view.name(label, own["runs"].max())
            line, drawn = (
                d.line(own["x"], own["median"], name, **looks[label]),
                d.thinned(own["median"]),
            )
            line["customdata"] = np.column_stack([own["runs"], own["carried_forward"]])[drawn]
            line["hovertemplate"] = "%{y} (%{customdata[0]} runs, %{customdata[1]} ended)"
            group = {"legendgroup": str(len(traces))}
            traces += [d.band(own["x"], *band, looks[label]["color"]) | group, line | group]
        if not traces:
            return d.nothing("No run has this measure yet.")
        note = view.arms_note
        if absent := [arm.label for arm in view.arms if arm.label not in parts]:
            note += f"Nothing to draw for: {'; '.join(absent)}. "
        if view.choice("against") == "step" and (grid := _grid(view))[-1] >= len(grid):
            note += CUT.format(len(grid))
        return d.figure(traces, *_axes(view), note, **with_legend(view))


def with_legend(view: View) -> dict[str, Any]:
    """Long names take a line each, so the figure grows to leave the plot its room."""
    heading, names = view.short_names
    lines = min(len(names), sum(len(name) + 22 for name in names.values()) // 60 + 1)
    legend = {"title": {"text": d.plain(heading), "side": "top"}, "tracegroupgap": 0}
    return {"showlegend": True, "legend": legend, "meta": {"height": 310 + 20 * lines}}


class SingleRuns(HistoryPanel):
    title = "Single runs"
    reading = "Each line is one run, in its arm's colour, and ends where the run did."
    choices = ("curve", "against")

    def data(self, view: View) -> Data:
        each = max(1, MAX_OVERLAID // len(view.arms))
        return joined(
            [
                {"arm": arm.label, "run": run.pk, "x": x, "value": y}
                for arm in view.arms
                for run, x, y in _lines(view, arm, arm.started[:each])
            ]
        )

    def draw(self, data: Data, view: View) -> Figure:
        traces, looks = [], styles(view)
        for index, (label, own) in enumerate(split_by(data, "arm").items()):
            for number, run in enumerate(split_by(own, "run").values()):
                line = d.line(run["x"], run["value"], view.name(label), **looks[label], width=1)
                group = {"legendgroup": str(index), "showlegend": not number, "opacity": 0.8}
                traces.append(line | group)
        if not traces:
            return d.nothing("No run has this measure yet.")
        total = sum(len(arm.runs) for arm in view.group)
        note = f"{len(traces)} of {total:,} runs: each arm's first." if len(traces) < total else ""
        return d.figure(traces, *_axes(view), note, **with_legend(view))


def _averaged(
    view: View, names: list[str], prepare: Callable[[np.ndarray], np.ndarray], carried: bool
) -> Data:
    """For each column that the arm in focus has: its mean and standard error, by step."""
    arm = view.focus
    grid = step_grid([arm], len(names))
    curves: dict[str, list[np.ndarray]] = {}
    for run, found in view.comparison.read_columns(arm.started, [arm.step_name, *names]):
        steps = found.pop(arm.step_name)
        for name, column in found.items():
            curve = sampled(steps, prepare(column), grid, carried and run.has_ended)
            curves.setdefault(name, []).append(curve)
    data: Data = {arm.step_name: grid}
    for name, own in curves.items():
        data[name], data[f"{name}_error"], runs = mean_and_error(np.array(own))
        data.setdefault("runs", runs)
    return data


def _with_bands(data: Data, names: dict[str, str], banded: list[str]) -> list[d.Trace]:
    x, traces = next(iter(data.values())), []
    for index, (name, label) in enumerate(names.items()):
        if name in data:
            mean, look = data[name], d.style(index)
            if name in banded:
                reach = margin(data[f"{name}_error"], data["runs"])
                low = np.maximum(mean - reach, 0 if name == "count" else -np.inf)
                traces.append(d.band(x, low, mean + reach, look["color"]))
            line = d.line(x, mean, label, **look)
            runs = data["runs"][d.thinned(mean)]
            traces.append(
                line | {"customdata": runs, "hovertemplate": "%{y:.4g} (n = %{customdata})"}
            )
    return traces


class MeanPrice(Panel):
    title = "Price's terms, averaged over replicates"
    reading = (
        "Each line is what one force has added to mean fitness so far, with the 95% interval of "
        "its mean; a run that has ended adds no more."
    )
    formula, choices = EQUATION, ("focus",)

    def applies(self, view: View) -> bool:
        return "price_selection" in view.columns

    def data(self, view: View) -> Data:
        return _averaged(view, list(TERMS), np.nancumsum, carried=True)

    def draw(self, data: Data, view: View) -> Figure:
        if "runs" not in data:
            return d.nothing("This arm has no Price terms.")
        traces, x = _with_bands(data, TERMS, list(TERMS)), view.focus.step_name.capitalize()
        note = f"{view.focus.label} (n = {data['runs'].max():,})."
        return d.figure(traces, x, "Fitness added so far", note, showlegend=True)


class MeanSchema(Panel):
    title = "The schema theorem, averaged over replicates"
    reading = (
        "One run scatters, but the mean count (with its 95% interval) should follow the exact "
        "expectation and stay above the bound."
    )
    formula, choices = (BOUND,), ("focus", "schema")
    names = {"count": "Mean count", "expected": "Exact expectation", "bound": "The theorem's bound"}

    def applies(self, view: View) -> bool:
        return bool(view.options("schema"))

    def data(self, view: View) -> Data:
        """A prediction is for the next generation, so an ended run has nothing to carry forward."""
        suffix = f"[{view.choice('schema')}]"
        columns = [f"schema_{name}{suffix}" for name in self.names]
        data = _averaged(view, columns, np.asarray, carried=False)
        return {name.replace(suffix, "").removeprefix("schema_"): v for name, v in data.items()}

    def draw(self, data: Data, view: View) -> Figure:
        if "runs" not in data:
            return d.nothing("This arm does not follow this schema.")
        first, last = data["runs"].max(), data["runs"][-1]
        note = f"{view.focus.label} (n = {first:,})."
        if last < first:
            note += f" Each counts while it lasts, which is to the end for {last:,}."
        traces = _with_bands(data, self.names, ["count"])
        return d.figure(traces, "Generation", "Instances", note, showlegend=True)
