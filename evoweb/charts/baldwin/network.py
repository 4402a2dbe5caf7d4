"""The best network, drawn, and its life."""

from typing import Any

import numpy as np

from evoweb.charts import drawing as d
from evoweb.charts.baldwin.learning import FITNESS
from evoweb.charts.chart import Chart, Data, Figure, Scene

MAX_DRAWN_UNITS = 24  # in a layer
WIDTHS = (0.6, 1.4, 2.6, 4.2)
ROW_HEIGHT, LETTER_WIDTH, LAYER_WIDTH = 24, 7.5, 200  # pixels
MAX_NAME = 28


class NetworkChart(Chart):
    tab, needs, follows = "model", ("mean_innate_accuracy",), ("step",)


class NetworkDrawing(NetworkChart):
    title, wide = "The best network so far", True
    per_row = True  # it is the whole model, and its inputs name every category, however rare
    reading = (
        "Blue weights are fixed by the genes and orange ones are trained in each life; thicker is "
        "stronger, and dashed is negative."
    )
    formula = (
        r"z_c = b_c + \sum_j v_{cj} \, s\left(b_j + \sum_i w_{ij} x_i\right)",
        r"s(u) = \frac{u}{1 + |u|}",
    )

    def data(self, scene: Scene) -> Data:
        network = scene.at.network
        ends = {
            name: np.array(
                [network.layers[at + on][u] for at, u in zip(network.layer, units, strict=True)]
            )
            for on, (name, units) in enumerate([("from", network.source), ("to", network.sink)])
        }
        return ends | {key: getattr(network, key) for key in ("trainable", "innate", "learned")}

    def draw(self, data: Data, scene: Scene) -> Figure:
        network = scene.at.network
        heights = [_heights(network, layer) for layer in range(3)]
        links = zip(network.layer, network.source, network.sink, strict=True)
        y = np.array([(heights[at][source], heights[at + 1][sink]) for at, source, sink in links])
        x, drawn = network.layer[:, None] + np.arange(2), np.isfinite(y).all(axis=1)
        traces = [*_links(data, x, y, drawn), _readings(data, x, y, drawn)]
        names = [d.shortened_apart(layer, MAX_NAME) for layer in network.layers]
        traces += [_units(at, names[at], heights[at]) for at in range(3)]
        note = f"{data['trainable'].sum():,} of {len(x):,} weights are trainable; "
        note += "each is drawn as it is at the end of the life."
        if not drawn.all():
            note += f" Only a layer's {MAX_DRAWN_UNITS} strongest units are shown; the CSV has all."
        left, right = (20 + LETTER_WIDTH * max(map(len, names[at])) for at in (0, 2))
        room = [-left / LAYER_WIDTH, 2 + right / LAYER_WIDTH]
        across = d.labelled_axis("Layer", ["Inputs", "Hidden", "Outputs"], range=room)
        down = d.axis("Units", visible=False, range=[1.02, -0.02])
        rows = min(max(map(len, network.layers)), MAX_DRAWN_UNITS)
        width = int(left + 2 * LAYER_WIDTH + right + 12)
        meta = {"height": max(420, 110 + ROW_HEIGHT * rows), "width": width}
        return d.figure(traces, across, down, note, showlegend=True, margin={"l": 0}, meta=meta)


def _heights(network: Any, layer: int) -> np.ndarray:
    """From 0 to 1; NaN for a unit that is not drawn."""
    count = len(network.layers[layer])
    own, units = network.layer == min(layer, 1), network.source if layer < 2 else network.sink
    strength = np.bincount(units[own], np.abs(network.learned[own]), count)
    shown = np.sort(np.argsort(-strength, kind="stable")[:MAX_DRAWN_UNITS])
    heights = np.full(count, np.nan)
    heights[shown] = (np.arange(len(shown)) + 0.5) / len(shown)
    return heights


def _links(data: Data, x: np.ndarray, y: np.ndarray, drawn: np.ndarray) -> list[d.Trace]:
    """One trace for each look, with gaps between its links."""
    size = np.abs(data["learned"])
    traces: list[d.Trace] = []
    grade = np.minimum(len(WIDTHS) * size / (size.max() or 1), len(WIDTHS) - 1).astype(int)
    for trainable, name, colour in [(False, "Fixed", d.BLUE), (True, "Trainable", d.ORANGE)]:
        group = {"type": "scatter", "mode": "lines", "name": name, "legendgroup": name}
        traces.append(group | {"x": [None], "y": [None], "line": {"color": colour, "width": 3}})
        for level, negative in np.ndindex(len(WIDTHS), 2):
            own = drawn & (data["trainable"] == trainable) & (grade == level)
            own &= (data["learned"] < 0) == negative
            dash = "6px,4px" if negative else "solid"
            line = {"color": d.translucent(colour, 0.75), "width": WIDTHS[level], "dash": dash}
            path = {"x": d.paths(*x[own].T), "y": d.paths(*y[own].T)}
            traces.append(group | path | {"line": line, "showlegend": False, "hoverinfo": "skip"})
    return traces


def _readings(data: Data, x: np.ndarray, y: np.ndarray, drawn: np.ndarray) -> d.Trace:
    """An unseen point on each link, to hover over; off centre, where fewer links cross."""
    texts = [
        f"{d.plain(data['from'][i])} → {d.plain(data['to'][i])}: {data['innate'][i]:.3g}"
        + (f" at birth, {data['learned'][i]:.3g} learned" if data["trainable"][i] else ", fixed")
        for i in np.flatnonzero(drawn)
    ]
    place = {"x": x[drawn] @ [0.63, 0.37], "y": y[drawn] @ [0.63, 0.37], "marker": {"opacity": 0}}
    hover = {"hovertext": texts, "hoverinfo": "text", "showlegend": False}
    return {"type": "scatter", "mode": "markers"} | place | hover


def _units(layer: int, names: list[str], heights: np.ndarray) -> d.Trace:
    shown = np.flatnonzero(np.isfinite(heights))
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": np.full(len(shown), layer),
        "y": heights[shown],
        "text": [d.plain(names[unit]) for unit in shown],
        "textposition": ["middle left", "top center", "middle right"][layer],
        "textfont": {"weight": 600},
        "marker": {"size": 13, "color": d.GREY, "opacity": 1},
        "hoverinfo": "skip",
        "showlegend": False,
    }


class BestLife(NetworkChart):
    title = "Its life"
    reading = "Fitness is the mean height of this line, so it pays to be right early."
    formula = FITNESS[:2]

    def data(self, scene: Scene) -> Data:
        life = scene.at.network.life
        return {"step": np.arange(len(life)), "accuracy": life}

    def draw(self, data: Data, scene: Scene) -> Figure:
        trace = d.line(data["step"], data["accuracy"], "", d.BLUE) | {"mode": "lines+markers"}
        x = d.axis("Steps of learning", **d.whole_ticks(data["step"][-1]))
        y = d.share_axis("Accuracy", range=[0, 1.04])
        if scene.result.summary["task"] == "regression":
            y = d.axis("1 / (1 + standardised MSE)", range=[0, 1.04])
        return d.figure([trace], x, y)
