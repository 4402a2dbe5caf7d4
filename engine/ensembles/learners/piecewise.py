"""A sum of one broken line for each numeric column. It follows bends that a line cannot."""

import math
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.encoding import Encoding
from engine.ensembles.learners.base import Arrays, Cost, Drawing, Fitted, Learner, require
from engine.ensembles.sample import Sample
from engine.randomness import Stream

_ROWS_A_KNOT = 8
_MAX_TERMS = 1024
_BATCH = 4096
_SMOOTHING = 0.01  # rows' worth of pull between neighbouring knots, so that none floats free


def plain_piecewise(model: dict[str, Any], row: list[float]) -> tuple[Any, Any]:
    scores = list(model["bias"])
    for column, knots in enumerate(model["knots"]):
        if math.isnan(row[column]):
            continue
        value = min(max(row[column], knots[0]), knots[-1])
        left = min(sum(knot <= value for knot in knots), len(knots) - 1) - 1
        width = knots[left + 1] - knots[left]
        along = (value - knots[left]) / width if width > 0 else 1.0
        for k in range(len(scores)):
            low, high = model["heights"][column][left][k], model["heights"][column][left + 1][k]
            scores[k] += low * (1 - along) + high * along
    if len(scores) == 1:
        return scores[0], None
    best = scores.index(max(scores))
    return best, [float(k == best) for k in range(len(scores))]


def _hats(knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(rows, columns x knots): each value's weight on the knots either side of it."""
    hats, rows = np.zeros((len(values), *knots.shape)), np.arange(len(values))
    for column, at in enumerate(knots):
        known = ~np.isnan(values[:, column])
        value = values[known, column].clip(at[0], at[-1])
        left = np.minimum(np.searchsorted(at, value, "right"), len(at) - 1) - 1
        width = at[left + 1] - at[left]
        along = np.divide(value - at[left], width, out=np.ones(len(value)), where=width > 0)
        hats[rows[known], column, left], hats[rows[known], column, left + 1] = 1 - along, along
    return hats.reshape(len(values), knots.size)


def _batches(values: np.ndarray) -> list[slice]:
    """The hats of all the rows at once would take many times the table's memory."""
    return [slice(start, start + _BATCH) for start in range(0, max(len(values), 1), _BATCH)]


class FittedPiecewise(Fitted):
    """Each line is level beyond its outer knots, and a blank adds nothing."""

    kind = "piecewise"
    plain = staticmethod(plain_piecewise)

    def predict(self, values: np.ndarray) -> np.ndarray:
        knots, heights, bias = (self.arrays[name] for name in ("knots", "heights", "bias"))
        flat = heights.reshape(knots.size, -1)
        scores = np.vstack([_hats(knots, values[part]) @ flat for part in _batches(values)]) + bias
        return scores.argmax(axis=1).astype(np.int32) if self.classes else scores[:, 0]

    def check(self, levels: np.ndarray) -> None:
        knots, scores = self.expect("knots", np.float64, len(levels), None), self.classes or 1
        require(knots.shape[1] > 1 and (np.diff(knots) >= 0).all(), "knots")
        self.expect("heights", np.float64, *knots.shape, scores)
        self.expect("bias", np.float64, scores)

    def importance(self, columns: int) -> np.ndarray:
        return np.ptp(self.arrays["heights"], axis=1).mean(axis=1)

    def sketch(self) -> Arrays:
        return {"ranges": self.importance(0)}

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        ranges = sorted(zip(encoding.columns, self.arrays["ranges"].tolist(), strict=True))
        bars = dict(sorted(ranges, key=lambda item: -item[1])[:20])
        return Drawing("Broken lines", bars=bars, note="How far each column moves the score.")


class Piecewise(Learner):
    """Adds up a broken line for each column, fitted by least squares."""

    title: ClassVar[str] = "Piecewise linear"
    fitted = FittedPiecewise

    name: Literal["piecewise"] = "piecewise"
    knots: int = Field(
        24, ge=2, le=64, description="Bends in each line, at quantiles. Few rows allow fewer."
    )

    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted:
        used, columns = weights > 0, len(sample.levels)
        values, target, weights = sample.values[used], sample.target[used], weights[used]
        count = max(min(self.knots, min(len(values) // _ROWS_A_KNOT, _MAX_TERMS) // columns), 2)
        knots = np.array([_knots(column, count) for column in values.T])
        wanted = np.eye(sample.classes)[target] if sample.classes else target[:, None]
        bias, moments = weights @ wanted / weights.sum(), np.zeros((knots.size, wanted.shape[1]))
        steps = np.diff(np.eye(count), axis=0)
        gram = np.kron(np.eye(columns), _SMOOTHING * steps.T @ steps + 1e-6 * np.eye(count))
        for part in _batches(values):
            hats = _hats(knots, values[part])
            weighted = hats.T * weights[part]
            gram += weighted @ hats
            moments += weighted @ (wanted[part] - bias)
        heights = np.linalg.solve(gram, moments)
        arrays = {"knots": knots, "heights": heights.reshape(columns, count, -1), "bias": bias}
        return FittedPiecewise(arrays, sample.classes)

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        terms = min(columns * self.knots, max(_MAX_TERMS, 2 * columns))
        seconds = 1e-3 + 5e-11 * rows * terms * (terms + 200 + 2 * classes) + 2e-11 * terms**3
        memory = 24 * (terms * (terms + min(rows, _BATCH)) + rows * (columns + classes))
        return Cost(seconds, 8 * terms * (2 + classes), memory)


def _knots(values: np.ndarray, count: int) -> np.ndarray:
    known = values[np.isfinite(values)]
    quantiles = np.linspace(0, 1, count)
    return np.quantile(known, quantiles, method="nearest") if len(known) else np.zeros(count)
