"""The traces, axes and layouts that figures are made of. Every label passes through `plain`."""

import html
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any

import numpy as np

from engine.records import json_safe
from evoweb.charts.chart import Data, Figure

Trace = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart, on light and on dark.
BLUE, ORANGE, GREEN, PINK = "#1a80c4", "#e69f00", "#009e73", "#cc79a7"
RED, SKY, OLIVE, GREY = "#d55e00", "#56b4e9", "#a89f1c", "#8a939f"
PALETTE = [BLUE, ORANGE, GREEN, PINK, RED, SKY, OLIVE, GREY]
DASHES = ["solid", "dash", "dot", "dashdot"]

MAX_POINTS = 1200
FEW_POINTS = 30
MAX_BARS, BAR_HEIGHT = 15, 40
MAX_LABEL = 40
FEW_LABELS, LABEL_LINE = 6, 18  # so few on an axis have room for lines of so many letters


def plain(text: object) -> str:
    """Plotly reads tags and %{templates} in labels, and users' text must stay text."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def shortened(text: object, limit: int = MAX_LABEL) -> str:
    whole = str(text)
    return whole if len(whole) <= limit else f"{whole[: limit - 1]}…"


def shortened_apart(texts: Iterable[object], limit: int = MAX_LABEL) -> list[str]:
    """Texts that differ still do: those that begin alike lose their middle, not their end."""
    wholes = list(map(str, texts))
    short = _without_shared_starts(list(dict.fromkeys(wholes)), limit)
    counts = Counter(short.values())
    for number, whole in enumerate(short, 1):
        if counts[short[whole]] > 1:  # they differ in more places than there is room for
            short[whole] = shortened(short[whole], limit - len(f" #{number}")) + f" #{number}"
    return [short[whole] for whole in wholes]


def _without_shared_starts(texts: list[str], limit: int) -> dict[str, str]:
    short, alike = {text: shortened(text, limit) for text in texts}, defaultdict(list)
    for text in texts:
        if len(text) > limit >= 8:
            alike[text[: limit * 2 // 3]].append(text)
    for group in (group for group in alike.values() if len(group) > 1):
        alike_letters = takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False))
        shared = "".join(letters[0] for letters in alike_letters)
        shared = re.sub(rf"[^\W_]{{1,{limit // 3}}}\Z", "", shared)  # whole words stay whole
        rests = [text[len(shared) :] for text in group]
        start = shared[: max(limit // 4, limit - 1 - max(map(len, rests)))].rstrip()
        start = shared if start == shared.rstrip() else f"{start}…"
        ends = _without_shared_starts(rests, limit - len(start))
        short |= {text: start + ends[rest] for text, rest in zip(group, rests, strict=True)}
    return short


def thinned(values: np.ndarray, limit: int = MAX_POINTS) -> np.ndarray:
    """Which points to draw: both ends, and the lowest and highest of each stretch."""
    count = len(values)
    if count <= limit:
        return np.arange(count)
    width = -(-count // (limit // 2 - 1))
    padded = np.pad(values.astype(float), (0, -count % width), "edge").reshape(-1, width)
    defined, starts = np.isfinite(padded), np.arange(0, count, width)
    lowest = starts + np.where(defined, padded, np.inf).argmin(axis=1)
    highest = starts + np.where(defined, padded, -np.inf).argmax(axis=1)
    return np.unique(np.concatenate([[0, count - 1], lowest, highest]))


def spread(count: int, limit: int) -> np.ndarray:
    """At most `limit` evenly spread indices, the first and last among them."""
    return np.linspace(0, count - 1, min(count, limit)).round().astype(int)


def style(index: int) -> dict[str, Any]:
    """A colour and dash for the nth of many series."""
    turn, place = divmod(index, len(PALETTE))
    return {"color": PALETTE[place], "dash": DASHES[turn % len(DASHES)]}


def line(x: np.ndarray, y: np.ndarray, name: str, color: str, **look: Any) -> Trace:
    drawn = thinned(y)
    x, y = x[drawn], y[drawn]
    defined = np.pad(np.isfinite(y), 1)
    alone = defined[1:-1] & ~defined[:-2] & ~defined[2:]  # a line would not show these at all
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": plain(name)}
    if alone.any():
        trace |= {"mode": "lines+markers", "marker": {"size": alone * 5, "line": {"width": 0}}}
    return trace | {"line": {"color": color, "width": 1.8} | look}


def lines(data: Data, names: dict[str, str], kind: Callable[..., Trace] = line) -> list[Trace]:
    """Those of the named columns that the data has, against its first column."""
    x = next(iter(data.values()))
    return [
        kind(x, data[column], name, **style(index))
        for index, (column, name) in enumerate(names.items())
        if column in data
    ]


def level(x: np.ndarray, value: float, name: str) -> Trace:
    """A horizontal line to compare with."""
    return line(x[[0, -1]], np.full(2, value, float), name, GREY, dash="dash", width=1.4)


def band(x: np.ndarray, low: np.ndarray, high: np.ndarray, color: str) -> Trace:
    drawn = np.union1d(thinned(low, MAX_POINTS // 2), thinned(high, MAX_POINTS // 2))
    drawn = drawn[np.isfinite(low[drawn] + high[drawn])]
    return {
        "type": "scatter",
        "mode": "none",
        "x": np.concatenate([x[drawn], x[drawn][::-1]]),
        "y": np.concatenate([low[drawn], high[drawn][::-1]]),
        "fill": "toself",
        "fillcolor": translucent(color, 0.18),
        "hoverinfo": "skip",
        "showlegend": False,
    }


def measured(x: np.ndarray, y: np.ndarray, name: str, color: str, **look: Any) -> Trace:
    """A line that joins the steps with a value, for what is measured only now and then."""
    known = np.isfinite(y)
    dots = {"mode": "lines+markers", "marker": {"size": 5}} if known.sum() <= FEW_POINTS else {}
    return line(x[known], y[known], name, color, **look) | dots


def estimate(x: np.ndarray, y: np.ndarray, error: np.ndarray, name: str, color: str) -> list[Trace]:
    """What was measured, within a band of two standard errors."""
    known = np.isfinite(y)
    x, y, margin = x[known], y[known], 2 * error[known]
    return [band(x, y - margin, y + margin, color), measured(x, y, name, color)]


def paths(*corners: np.ndarray) -> np.ndarray:
    """One coordinate of many short paths as a single trace, which draws far quicker than many."""
    return np.column_stack([*corners, np.full(len(corners[0]), np.nan)]).ravel()


def translucent(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def points(x: np.ndarray, y: np.ndarray, name: str, color: str, **look: Any) -> Trace:
    drawn = thinned(y)
    marker = {"color": color, "size": 5, "opacity": 0.75} | look
    trace = {"type": "scatter", "mode": "markers", "name": plain(name), "marker": marker}
    return trace | {"x": x[drawn], "y": y[drawn]}


def bars(x: Any, y: Any, name: str, color: str | list[str], **more: Any) -> Trace:
    return {"type": "bar", "x": x, "y": y, "name": plain(name), "marker": {"color": color}} | more


def histogram(values: np.ndarray, name: str, color: str = BLUE, bins: int = 40) -> Trace:
    values = values[np.isfinite(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > bins:
        gaps = np.diff(distinct)
        if gaps.min() >= 1 and (distinct % 1 == 0).all() and np.ptp(distinct) < 3 * bins:
            return bars(distinct, counts, name, color)
        edges = np.linspace(distinct[0], distinct[-1], bins + 1)
        distinct, counts = edges[:-1] / 2 + edges[1:] / 2, np.histogram(values, edges)[0]
    elif len(distinct) > 1 and np.diff(distinct).min() < np.ptp(distinct) / 100:
        return bars(distinct, counts, name, color, width=np.ptp(distinct) / 100)
    return bars(distinct, counts, name, color)


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": plain(title)}} | more


def share_axis(title: str, **more: Any) -> dict[str, Any]:
    return axis(title, tickformat=".1~%", hoverformat=".1%", **more)


def labelled_axis(
    title: str, labels: Iterable[object], limit: int = 24, **more: Any
) -> dict[str, Any]:
    """For things drawn at 0, 1, 2..., so that equal or numeric labels keep their places."""
    wholes = list(map(str, labels))
    if len(wholes) <= FEW_LABELS and any(len(label) > limit for label in wholes):
        in_lines = (textwrap.wrap(text, LABEL_LINE) for text in shortened_apart(wholes))
        texts = ["<br>".join(map(plain, parts)) for parts in in_lines]
    else:
        texts = list(map(plain, shortened_apart(wholes, limit)))
    shown = np.arange(0, len(texts), -(-len(texts) // 26) or 1)
    ticks = {"tickvals": shown, "ticktext": [texts[index] for index in shown]}
    ticks["ticklabeloverflow"] = "allow"  # or a long last label is dropped
    return axis(title, showgrid=False, zeroline=False, **ticks, **more)


def figure(traces: list[Trace], x: Any, y: Any, note: str = "", **layout: Any) -> Figure:
    """`x` and `y` are axes or just their titles. `note` is shown as text under the figure."""
    x, y = (axis(given) if isinstance(given, str) else given for given in (x, y))
    meta = {"note": note} | layout.pop("meta", {})
    return json_safe({"data": traces, "layout": {"xaxis": x, "yaxis": y, "meta": meta} | layout})


def over_steps(
    traces: list[Trace], step_name: str, y: Any, note: str = "", **layout: Any
) -> Figure:
    """A history, on which the page moves a cursor with the slider."""
    last = max((trace["x"].max(initial=0) for trace in traces), default=0)
    x = axis(step_name.capitalize(), hoverformat=",d", **whole_ticks(last))
    look = {"hovermode": "x unified", "showlegend": True, "meta": {"cursor": True}}
    return figure(traces, x, y, note, **look | layout)


def number(value: Any, digits: int = 4) -> str:
    if value is None or not np.isfinite(float(value)):
        return "–"
    whole = abs(value) < 1e15 and (value == round(value) or abs(value) >= 10 ** (digits - 1))
    return f"{value:,.0f}" if whole else f"{value:,.{digits}g}"


def nothing(reason: str) -> Figure:
    """In place of a chart that has nothing to show at this step."""
    return {"data": [], "layout": {"meta": {"note": reason}}}


def whole_ticks(largest: float) -> dict[str, Any]:
    """Keeps a short axis of counts from showing fractions."""
    return {"dtick": 1} if largest < 8 else {}


def shading(start: float, stop: float, label: str) -> dict[str, Any]:
    place = {"type": "rect", "x0": start, "x1": stop, "yref": "paper", "y0": 0, "y1": 1}
    look = {"fillcolor": translucent(GREY, 0.13), "line": {"width": 0}, "layer": "below"}
    return place | look | {"label": {"text": label, "textposition": "middle right", "padding": 6}}


def mark(x: float, label: str, color: str = GREY, dash: str = "dot") -> dict[str, Any]:
    """An upright line across the chart. The legend names it, clear of curves and edges."""
    place = {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    look = {"color": color, "width": 1.2, "dash": dash}
    return place | {"line": look, "name": label[:1].upper() + label[1:], "showlegend": True}


def pairs_data(label: str, value: str, pairs: dict[Any, float]) -> Data:
    return {label: np.array(list(pairs), object), value: np.array(list(pairs.values()), float)}


def ranking(data: Data, x: dict[str, Any], y: str, note: str = "") -> Figure:
    """Horizontal bars for the largest values of what `pairs_data` made."""
    labels, values = data.values()
    if not len(labels):
        return nothing(note or "There is nothing to rank at this step.")
    top = np.argsort(-np.abs(values), kind="stable")[:MAX_BARS]
    if len(top) < len(labels):
        note += f" The largest {len(top)} of {len(labels):,}; the CSV has all."
    hover = {"hovertext": [plain(label) for label in labels[top]], "hoverinfo": "text+x"}
    trace = bars(values[top], np.arange(len(top)), "", BLUE, orientation="h", **hover)
    down = labelled_axis(y, labels[top], autorange="reversed")
    bar_height = BAR_HEIGHT + 14 * any("<br>" in label for label in down["ticktext"])
    few = {"height": 70 + bar_height * len(top)} if len(top) <= FEW_LABELS else {}
    return figure([trace], x, down, note.strip(), meta=few)
