"""A program drawn as a tree: from the top down, or from the left if it would be too wide."""

import numpy as np

from evoweb.charts import drawing as d
from evoweb.charts.chart import Data, Figure

SIGNS = set("+−×÷^<>")  # they need a larger size to be seen
NARROWEST, WIDEST = 250, 1050  # pixels
LETTER, LEVEL, LINE = 7.6, 46, 17  # pixels: a letter's width, and the heights of the two layouts


def tree_data(labels: list[str], arities: list[int]) -> Data:
    """From nodes in prefix order."""
    parents, waiting = [], [-1]
    for node, arity in enumerate(arities):
        parents.append(waiting.pop())
        waiting += [node] * arity
    return {
        "node": np.arange(len(labels)),
        "parent": np.array(parents),
        "label": np.array(labels, object),
    }


def tree_figure(data: Data, note: str) -> Figure:
    parents = data["parent"]
    weights, dots, names = zip(*(label.rpartition("·") for label in data["label"]), strict=True)
    parts = zip(weights, dots, d.shortened_apart(names, 24), strict=True)
    labels = [d.shortened(weight, 12) + dot + name for weight, dot, name in parts]
    leaves = ~np.isin(data["node"], parents)
    widths = np.array([LETTER * len(label) + 14 for label in labels]) * leaves
    upright = widths.sum() <= WIDEST
    along, depth = _places(parents, widths if upright else LINE * leaves)
    x, y = (along, depth) if upright else (depth, along)

    children = np.flatnonzero(parents >= 0)
    ends = [d.paths(place[parents[children]], place[children]) for place in (x, y)]
    branches = {"type": "scatter", "mode": "lines", "x": ends[0], "y": ends[1], "hoverinfo": "skip"}
    sides = ("bottom center", "top right") if upright else ("middle right", "top left")
    nodes = {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": y,
        "text": [d.plain(label) for label in labels],
        "textposition": [sides[0] if leaf else sides[1] for leaf in leaves],
        "textfont": {"size": [17 if label in SIGNS else 12 for label in labels], "weight": 600},
        "marker": {"size": 8, "color": [d.GREEN if leaf else d.BLUE for leaf in leaves]},
        "hovertext": [d.plain(label) for label in data["label"]],
        "hoverinfo": "text",
        "cliponaxis": False,
    }
    branches["line"] = {"color": d.translucent(d.GREY, 0.6), "width": 1.2}

    deepest, breadth = depth.max(), widths.sum() if upright else LINE * leaves.sum()
    levels = d.axis("Depth", showgrid=False, zeroline=False, dtick=1)
    if upright:
        spare = max(NARROWEST - breadth, 0) / 2
        across = d.axis("Branches", visible=False, range=[-spare, breadth + spare])
        axes = across, levels | {"range": [deepest + 0.6, -0.5]}
        meta = {"height": int(90 + LEVEL * deepest), "width": int(breadth + 2 * spare + 70)}
    else:
        down = d.axis("Branches", visible=False, range=[breadth + 5, -LINE])
        axes = levels | {"range": [-0.5, deepest * 1.15 + 0.5]}, down
        meta = {"height": int(90 + breadth), "width": int(300 + 40 * deepest)}
    return d.figure([branches, nodes], *axes, note, showlegend=False, meta=meta)


def _places(parents: np.ndarray, room: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Leaves stand side by side in their `room`, and a function midway over its arguments."""
    along, depth = np.cumsum(room) - room / 2, np.zeros(len(parents))
    low, high = np.where(room, along, np.inf), np.where(room, along, -np.inf)
    for node in range(len(parents) - 1, -1, -1):
        along[node], parent = (low[node] + high[node]) / 2, parents[node]
        if parent >= 0:
            low[parent], high[parent] = (
                min(low[parent], along[node]),
                max(high[parent], along[node]),
            )
    for node, parent in enumerate(parents):
        depth[node] = depth[parent] + 1 if parent >= 0 else 0
    return along, depth
