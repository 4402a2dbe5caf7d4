"""How the runs ended: distributions, success, and a map over two swept keys."""

from textwrap import wrap
from typing import Any

import numpy as np

from evoweb.charts import drawing as d
from evoweb.charts import matrices
from evoweb.charts.chart import Data, Figure
from evoweb.comparing.arms import Arm, as_text, is_subject_key
from evoweb.comparing.curves import joined, split_by, styles, with_legend
from evoweb.comparing.measures import NOT_SOLVED, TO_SOLVE, Measure, quantiles
from evoweb.comparing.view import Panel, View

MAX_DOTS = 100  # beside each box
MAX_SIDE = 40  # of a heat map


class Distributions(Panel):
    title = "Final results"
    reading = "Each dot is a run; a box spans the middle half, with a line at the median."
    measured = ("value",)

    def data(self, view: View) -> Data:
        judge = view.comparison.judge
        return joined(
            [
                {"arm": arm.label, "seed": [r.seed for r in runs], "value": judge.sample(arm)}
                | {"measure": view.measure.label}
                for arm in view.arms
                if (runs := judge.scored(arm))
            ]
        )

    def draw(self, data: Data, view: View) -> Figure:
        traces, labels, looks = [], [], styles(view)
        for place, (label, own) in enumerate(split_by(data, "arm").items()):
            values, colour = own["value"], looks[label]["color"]
            solved = np.sort(values[np.isfinite(values)])
            if np.isfinite(five := quantiles(values, [0, 0.25, 0.5, 0.75, 1]))[3]:
                names = ["lowerfence", "q1", "median", "q3", "upperfence"]
                box: d.Trace = dict(
                    zip(names, five.clip(max=max(solved[-1], five[3]))[:, None], strict=True)
                )
                box |= {"type": "box", "orientation": "h", "y": [place], "name": d.plain(label)}
                traces.append(box | {"width": 0.6, "line": {"color": colour, "width": 1.4}})
            dots = solved[d.spread(len(solved), MAX_DOTS)]
            heights = place + 0.4 * (np.arange(len(dots)) * 0.618 % 1 - 0.5)
            traces.append(d.points(dots, heights, label, colour) | {"hoverinfo": "x"})
            unsolved = len(values) - len(solved)
            name = view.name(label, len(values)) + f": {unsolved:,} {NOT_SOLVED}" * bool(unsolved)
            labels.append("<br>".join(map(d.plain, wrap(name, 34))))
        if not traces:
            return d.nothing("No run has ended with this measure yet.")
        ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
        heading = view.short_names[0] or "Arm"
        y = d.axis(
            heading, range=[len(labels) - 0.5, -0.5], showgrid=False, zeroline=False, **ticks
        )
        x, height = view.measure.axis, max(360, 60 + 36 * len(labels))
        return d.figure(traces, x, y, view.arms_note, showlegend=False, meta={"height": height})


class Success(Panel):
    title = "Share of runs solved"
    reading = (
        "How many runs had solved the problem within each budget; the table of arms gives the "
        "expected running time (ERT)."
    )
    formula = (
        r"\text{ERT} = \frac{\text{evaluations until solved or stopped}}{\text{runs solved}}",
    )

    def applies(self, view: View) -> bool:
        return view.comparison.some_solved

    def data(self, view: View) -> Data:
        spent, parts = view.comparison.values[TO_SOLVE], []
        for arm in view.arms:
            if runs := [run for run in arm.ended if run.pk in spent]:
                solved = sorted(spent[run.pk] for run in runs if run.summary["solved"])
                budget = max(run.summary["evaluations"] for run in runs)
                share = np.array([0, *range(1, len(solved) + 1), len(solved)]) / len(runs)
                columns = {"evaluations": [0, *solved, budget], "share_solved": share}
                parts.append({"arm": arm.label, **columns, "runs": len(runs)})
        return joined(parts)

    def draw(self, data: Data, view: View) -> Figure:
        looks = styles(view)
        traces = [
            d.line(
                own["evaluations"],
                own["share_solved"],
                view.name(label, own["runs"][0]),
                **looks[label],
                shape="hv",
            )
            for label, own in split_by(data, "arm").items()
        ]
        y = d.axis("Runs solved", tickformat=".0%", range=[-0.02, 1.02])
        x = "Fitness evaluations"
        return d.figure(traces, x, y, view.arms_note, **with_legend(view))


class Response(Panel):
    title = "Result by swept value"
    reading = "The median and the middle half of the runs at each value, over any other swept keys."
    choices, measured = ("across",), ("median", "lower_quartile", "upper_quartile")

    def applies(self, view: View) -> bool:
        arms, keys = view.comparison.contenders, view.comparison.swept_keys
        return super().applies(view) and bool(keys) and len(arms) > 2

    def data(self, view: View) -> Data:
        key = view.choice("across")
        cells = {value: own for (value,), own in _cells(view, [key]).items() if own}
        values = list(_levels(np.array(list(cells), object)))
        middles = [quantiles(cells[value], [0.25, 0.5, 0.75]) for value in values]
        low, median, high = np.reshape(middles, (-1, 3)).T
        columns = {"median": median, "lower_quartile": low, "upper_quartile": high}
        runs = np.array([len(cells[value]) for value in values], int)
        named = np.full(len(runs), _measure(view, [key]).label, object)
        return {key: np.array(values, object), **columns, "runs": runs, "measure": named}

    def draw(self, data: Data, view: View) -> Figure:
        (key, values), median = next(iter(data.items())), data["median"]
        if not len(values):
            return d.nothing("No run has ended with this measure yet.")
        x, axis = _placed(key, values)
        measure, upper = _measure(view, [key]), data["upper_quartile"]
        notes = [
            f"{words} at {key} = {', '.join(map(str, values[where][:20]))}."
            for words, where in [
                ("The median run is not solved", np.isinf(median)),
                ("No upper bar, for runs not solved,", np.isinf(upper) & np.isfinite(median)),
            ]
            if where.any()
        ]
        median = np.where(np.isinf(median), np.nan, median)
        drawn = d.thinned(median)
        reach = {
            "array": np.where(np.isinf(upper), 0, upper - median)[drawn],
            "arrayminus": (median - data["lower_quartile"])[drawn],
        }
        dots = d.points(x, median, measure.label, d.BLUE, size=8) | {
            "error_y": reach | {"color": d.BLUE, "thickness": 1.2},
            "customdata": data["runs"][drawn],
            "hovertemplate": "%{x}: %{y} (n = %{customdata})",
        }
        return d.figure([dots], axis, measure.axis, " ".join(notes))


class HeatMap(Panel):
    title = "Two swept keys"
    reading = "The median result at each pair of values, over any other swept keys; bright is good."
    choices, measured = ("across", "up"), ("median",)

    def applies(self, view: View) -> bool:
        return super().applies(view) and len(view.comparison.swept_keys) > 1

    def data(self, view: View) -> Data:
        keys = [view.choice("across"), view.choice("up")]
        cells = _cells(view, keys)
        return {
            **{key: np.array([at[i] for at in cells], object) for i, key in enumerate(keys)},
            "median": np.array(
                [quantiles(own, [0.5])[0] if own else np.nan for own in cells.values()]
            ),
            "runs": np.array([len(own) for own in cells.values()], int),
            "measure": np.full(len(cells), _measure(view, keys).label, object),
        }

    def draw(self, data: Data, view: View) -> Figure:
        (x_key, x), (y_key, y), *_ = data.items()
        measure, xs, ys = _measure(view, [x_key, y_key]), _levels(x), _levels(y)
        medians, unsolved = data["median"], np.isinf(data["median"])
        colours = np.where(unsolved, np.nan, medians)
        bar = {"title": {"text": measure.label, "side": "right"}, "thickness": 10}
        bar |= {"tickformat": ".1~%"} if measure.is_share else {}
        look: dict[str, Any] = {"reversescale": measure.lower_is_better, "colorbar": bar}
        texts = [
            d.plain(f"{x_key} = {a}, {y_key} = {b}: {measure.text(median)} (n = {n:,})")
            for a, b, median, n in zip(x, y, medians, data["runs"], strict=True)
        ]
        note = "Where there is no colour, the median run is not solved." * bool(unsolved.any())
        if max(len(xs), len(ys)) > MAX_SIDE or 3 * len(x) < len(xs) * len(ys):  # a random sample
            marker = {"color": colours, "colorscale": "Viridis", "size": 9} | look
            (x, x_axis), (y, y_axis) = _placed(x_key, x), _placed(y_key, y)
            dots = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
            return d.figure([dots | {"text": texts, "hoverinfo": "text"}], x_axis, y_axis, note)
        at = [ys[value] for value in y], [xs[value] for value in x]
        matrix = np.full((len(ys), len(xs)), np.nan)
        hover, shown = np.full((2, *matrix.shape), "", object)
        matrix[at], hover[at], shown[at] = colours, texts, list(map(measure.text, medians))
        look |= {"hovertext": hover, "hoverinfo": "text", "hoverongaps": True, "xgap": 1, "ygap": 1}
        look |= {"text": shown, "texttemplate": "%{text}"} if matrix.size <= 100 else {}
        trace = matrices.heatmap(matrix, measure.label) | look
        return d.figure([trace], d.labelled_axis(x_key, xs), d.labelled_axis(y_key, ys), note)


def _pooled(view: View, keys: list[str]) -> list[Arm]:
    arms = view.comparison.arms if any(map(is_subject_key, keys)) else view.group
    return [arm for arm in arms if not arm.is_baseline]


def _measure(view: View, keys: list[str]) -> Measure:
    return view.comparison.measure_of(_pooled(view, keys))


def _cells(view: View, keys: list[str]) -> dict[tuple[Any, ...], list[float]]:
    """The runs' results for each combination of these keys' values."""
    cells: dict[tuple[Any, ...], list[float]] = {}
    for arm in _pooled(view, keys):
        place = tuple(_coordinate(arm, key) for key in keys)
        cells.setdefault(place, []).extend(view.comparison.judge.sample(arm))
    return cells


def _coordinate(arm: Arm, key: str) -> float | str:
    value = arm.values[key]
    return value if type(value) in (int, float) else as_text(value)


def _levels(values: np.ndarray) -> dict[Any, int]:
    distinct = list(dict.fromkeys(values))
    ordered = distinct if any(isinstance(value, str) for value in distinct) else sorted(distinct)
    return {value: place for place, value in enumerate(ordered)}


def _placed(key: str, values: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    if any(isinstance(value, str) for value in values):
        levels = _levels(values)
        return np.array([levels[value] for value in values]), d.labelled_axis(key, levels)
    numbers = values.astype(float)
    is_wide = 0 < 30 * numbers.min() < numbers.max()
    return numbers, d.axis(key, type="log" if is_wide else "linear")
