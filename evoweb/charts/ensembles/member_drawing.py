"""One member of an ensemble, drawn: a tree from left to right, any other learner as bars."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evoweb.charts import drawing as d
from evoweb.charts import tables
from evoweb.charts.chart import Data, Figure, Scene
from evoweb.charts.ensembles.errors import EnsembleChart

ROW_HEIGHT, LETTER_WIDTH = 34, 7  # pixels
MAX_LABEL = 22


class MemberDrawing(EnsembleChart):
    tab, title = "model", "One learner, drawn"
    reading = (
        "Read a tree from the left, following the branch that fits a row, where thicker branches "
        "carry more rows; other learners show their rules, their formula or what they weigh."
    )
    formula = (r"\hat{y} = h_t(x)",)
    follows, wide = ("step", "member"), True
    member_input = ("Member", "as the slider")
    per_row = True  # a leaf may hold a single row

    def figure(self, scene: Scene) -> Figure:
        figure = super().figure(scene)
        figure["layout"]["meta"]["most_members"] = len(scene.result.steps)
        return figure

    def data(self, scene: Scene) -> Data:
        drawing = self._drawing(scene)
        if drawing.lines:
            return {"line": np.array(drawing.lines, object)}
        if not drawing.nodes:
            return d.pairs_data("term", "value", drawing.bars or {})
        keys = ["parent", "edge", "label", "weight", "leaf"]
        nodes = {key: np.array([getattr(node, key) for node in drawing.nodes]) for key in keys}
        return {"node": np.arange(len(drawing.nodes))} | nodes

    def draw(self, data: Data, scene: Scene) -> Figure:
        drawing = self._drawing(scene)
        which = f"Member {self._number(scene)}: " if len(scene.result.steps) > 1 else ""
        note = f"{which}{drawing.title}. {drawing.note}".strip()
        if "line" in data:
            return tables.table(data, {"line": drawing.title}, note, wraps=True)
        if "node" in data:
            return _tree(data, note)
        return d.ranking(data, d.axis("Amount, as told below"), "Column or class", note)

    def _drawing(self, scene: Scene) -> Any:
        return scene.once("member", lambda: scene.result.at(-1).member(self._number(scene) - 1))

    def _number(self, scene: Scene) -> int:
        """By default the member that the slider's round added."""
        return min(max(scene.member or scene.step, 1), scene.result.steps[-1])


def _places(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's depth, and its height: a line for each tip, and a fork between its branches."""
    depth, height, tips = np.zeros(len(parents)), np.zeros(len(parents)), iter(range(len(parents)))

    def place(node: int) -> None:
        children = np.flatnonzero(parents == node)
        depth[children] = depth[node] + 1
        for child in children.tolist():
            place(child)
        height[node] = height[children].mean() if len(children) else next(tips)

    place(0)
    return depth, height


def _branches(
    parents: np.ndarray, x: np.ndarray, y: np.ndarray, shares: np.ndarray
) -> list[d.Trace]:
    """One trace for each thickness."""
    widths, traces = 1 + np.round(5 * shares), []
    for width in np.unique(widths[1:]):
        ends = np.flatnonzero((widths == width) & (parents >= 0))
        forks = parents[ends]
        across, down = d.paths(x[forks], x[forks], x[ends]), d.paths(y[forks], y[ends], y[ends])
        traces.append(d.line(across, down, "", d.translucent(d.GREY, 0.6), width=width))
    return [trace | {"hoverinfo": "skip"} for trace in traces]


def _tree(data: Data, note: str) -> Figure:
    x, y = _places(data["parent"])
    shares = data["weight"] / max(data["weight"][0], 1e-300)
    answers = [d.plain(edge) + "  " for edge in d.shortened_apart(data["edge"], MAX_LABEL)]
    sides = np.where(y > y[data["parent"]], "bottom left", "top left")  # clear of the question
    labels = [" " + d.plain(label) for label in d.shortened_apart(data["label"], MAX_LABEL)]
    hover = [
        f"{d.plain(edge)}<br>{d.plain(label)}<br>{share:.1%} of the rows"
        for edge, label, share in zip(data["edge"], data["label"], shares, strict=True)
    ]
    nodes = {"type": "scatter", "x": x, "y": y, "cliponaxis": False}
    marker = {"size": 8, "color": [d.GREEN if leaf else d.BLUE for leaf in data["leaf"]]}
    traces = [
        *_branches(data["parent"], x, y, shares),
        nodes
        | {"mode": "markers+text", "text": answers, "textposition": sides, "hoverinfo": "skip"}
        | {"marker": {"size": 4, "opacity": 0}},  # a marker keeps its text off the line
        nodes
        | {"mode": "markers+text", "text": labels, "textposition": "middle right"}
        | {"marker": marker, "hovertext": hover, "hoverinfo": "text", "textfont": {"weight": 600}},
    ]
    level = 40 + _widest([*data["label"][~data["leaf"]], *data["edge"]])
    levels = x.max() + (30 + _widest(data["label"][data["leaf"]])) / level
    bare = {"zeroline": False, "showgrid": False, "tickvals": np.arange(x.max() + 1)}
    across = d.axis("Depth (questions asked)", range=[-0.1, levels], **bare)
    down = d.axis("Branches", visible=False, range=[y.max() + 0.9, -0.9])
    meta = {"height": int(90 + ROW_HEIGHT * (y.max() + 1)), "width": int(70 + level * levels)}
    return d.figure(traces, across, down, note, showlegend=False, meta=meta)


def _widest(texts: Iterable[str]) -> int:
    return LETTER_WIDTH * max(len(d.shortened(text, MAX_LABEL)) for text in texts)
