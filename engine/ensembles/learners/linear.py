"""Logistic and ridge regression."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.encoding import Encoding
from engine.elementary import exp, log
from engine.ensembles.learners.additive import IMPOSSIBLE, FittedAdditive, first_terms
from engine.ensembles.learners.base import Cost, Drawing, Fitted, Learner
from engine.ensembles.learners.blas import one_thread
from engine.ensembles.learners.descent import minimise
from engine.ensembles.learners.scaling import Scaling, learn_scaling, mean_and_spread
from engine.ensembles.sample import Sample
from engine.kernels import in_place, kernel
from engine.randomness import Stream

Loss = Callable[[np.ndarray], float]  # of (scores, rows), which it overwrites with its gradient
_DESCENT_BYTES = 240  # for each coefficient: L-BFGS remembers its recent steps


class FittedLinear(FittedAdditive):
    kind = "linear"

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        note = "The change in the prediction for one standard deviation of each column."
        if labels is not None and len(labels) == 2:
            note = f"The change in the log odds of {labels[1]} for one standard deviation."
        elif labels is not None:
            note = "How far one standard deviation of each column moves the classes' scores apart."
        note += " A categorical column shows the spread of its effects."
        return Drawing("Linear model", bars=self.bars(list(encoding.columns)), note=note)


class Linear(Learner):
    """A weighted sum of the columns: logistic regression for classes, ridge for numbers."""

    title: ClassVar[str] = "Linear"
    fitted = FittedLinear

    name: Literal["linear"] = "linear"
    penalty: float = Field(
        1.0,
        ge=1e-6,
        le=1e6,
        title="Penalty",
        description="Shrinks the coefficients of the standardised columns toward 0.",
    )

    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted:
        scaling, design, term_rows = sample.derived(_design)
        used = np.flatnonzero(weights)
        data = design[used], sample.target[used], weights[used]
        fitted = self._classes(*data, sample.classes) if sample.classes else self._line(*data)
        terms, bias = np.zeros((first_terms(sample.levels)[-1], fitted.shape[1])), fitted[-1].copy()
        terms[term_rows] = fitted[:-1]
        arrays = {"levels": sample.levels, "terms": terms, "bias": bias, "outcomes": np.empty(0)}
        effects = {"effects": _effects(terms, sample.levels)}
        return FittedLinear(arrays | effects | scaling._asdict(), sample.classes)

    def _line(self, design: Any, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
        mean, spread = mean_and_spread(target)
        loss = partial(_squared_loss, (target - mean) / spread, weights)
        fitted = spread * self._solve(design, 1, loss, weights.sum(), 1e-7)
        fitted[-1] += mean
        return fitted

    def _classes(
        self, design: Any, target: np.ndarray, weights: np.ndarray, classes: int
    ) -> np.ndarray:
        occurs = np.bincount(target, minlength=classes) > 0
        fitted, present = np.zeros((design.shape[1], classes)), np.flatnonzero(occurs)
        fitted[-1, ~occurs] = IMPOSSIBLE
        if len(present) > 1:
            scored = present[1:] if len(present) == 2 else present
            loss = partial(log_loss, (occurs.cumsum() - 1)[target], weights)
            fitted[:, scored] = self._solve(design, len(scored), loss, weights.sum(), 1e-4)
        return fitted

    def _solve(
        self, design: Any, scores: int, loss: Loss, weight: float, tolerance: float
    ) -> np.ndarray:
        """(design's columns, scores). The last row is the bias, which pays no penalty."""
        across = design.T

        def penalised(point: np.ndarray) -> tuple[float, np.ndarray]:
            misses = np.ascontiguousarray(point.reshape(-1, scores).T @ across)
            value, gradient = loss(misses), (across @ misses.T).ravel()
            return _penalise(value, gradient, point[:-scores], self.penalty, weight), gradient

        with one_thread():
            return minimise(penalised, design.shape[1] * scores, tolerance).reshape(-1, scores)

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        scores, cells = max(classes, 1), rows * columns
        seconds = 1e-3 + 1e-8 * rows * (columns + 20) * scores**0.7 + 5e-9 * cells * scores
        memory = 24 * (cells + rows * scores) + _DESCENT_BYTES * columns * scores
        return Cost(seconds, 24 * columns * scores, memory, cached=8 * cells)

    def cost_of_categories(self, rows: int, categories: int, classes: int) -> Cost:
        terms = categories * max(classes, 1)
        return Cost(1.5e-6 * terms, 8 * terms, _DESCENT_BYTES * terms)


def _squared_loss(target: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> float:
    misses = scores[0] - target
    return float(misses @ np.multiply(misses, weights, out=scores[0])) / 2


@kernel
def log_loss(labels: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> float:
    """Of two classes, only the second has a score: the first's is 0."""
    rows, unscored = len(labels), int(len(scores) == 1)
    top, odds, losses = np.full(rows, 0.0 if unscored else -np.inf), np.zeros(rows), np.zeros(rows)
    for k in range(len(scores)):
        for row in range(rows):
            top[row] = max(top[row], scores[k, row])
            losses[row] -= scores[k, row] * (labels[row] == k + unscored)
    for row in range(rows * unscored):
        odds[row] = exp(-top[row])
    for k in range(len(scores)):
        for row in range(rows):
            scores[k, row] = exp(scores[k, row] - top[row])
            odds[row] += scores[k, row]
    for row in range(rows):
        losses[row] = weights[row] * (losses[row] + top[row] + log(odds[row]))
        odds[row] = weights[row] / odds[row]
    for k in range(len(scores)):
        for row in range(rows):
            scores[k, row] = scores[k, row] * odds[row] - weights[row] * (
                labels[row] == k + unscored
            )
    return losses.sum()


@in_place
def _penalise(
    value: float, gradient: np.ndarray, slopes: np.ndarray, penalty: float, weight: float
) -> float:
    """Add the penalty to a loss and to its gradient, and make both means over the rows."""
    for place in range(len(slopes)):
        value += penalty * slopes[place] ** 2 / 2
        gradient[place] += penalty * slopes[place]
    for place in range(len(gradient)):
        gradient[place] /= weight
    return value / weight


def _design(values: np.ndarray, levels: np.ndarray) -> tuple[Scaling, Any, np.ndarray]:
    """Standard scores, one-hot categories and a 1; and the row of `terms` for each one's slope."""
    scaling, numeric, firsts = learn_scaling(values, levels), levels == 0, first_terms(levels)
    entries, blank = np.ones((len(values), len(levels) + 1)), np.isnan(values)
    np.copyto(entries[:, :-1], np.where(blank, 0.0, scaling.apply(values)), where=numeric)
    if numeric.all():
        return scaling, entries, firsts[:-1] + 1
    terms = np.tile(firsts, (len(values), 1))
    terms[:, :-1] += np.where(numeric, 1, np.where(blank, levels, values)).astype(np.int64)
    occurs = np.bincount(terms.ravel()) > 0
    return scaling, _matrix(entries, (occurs.cumsum() - 1)[terms]), np.flatnonzero(occurs)[:-1]


def _matrix(entries: np.ndarray, places: np.ndarray) -> Any:
    """Each row's entries in their places; sparse if most cells would be 0."""
    (rows, filled), width = entries.shape, places[0, -1] + 1
    if width > 6 * filled:
        from scipy.sparse import csr_array

        return csr_array((entries.ravel(), places.ravel(), np.arange(rows + 1) * filled))
    matrix = np.zeros((rows, width))
    np.put_along_axis(matrix, places, entries, axis=1)
    return matrix


def _effects(terms: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """A number's signed slope where there is one score to move; otherwise a spread."""
    scores = terms[:, -1:] if terms.shape[1] <= 2 else terms
    firsts = first_terms(levels)
    slopes = scores[firsts[:-1] + 1]
    effects = slopes[:, 0] if scores.shape[1] == 1 else np.ptp(slopes, axis=1)
    for column in np.flatnonzero(levels):
        effects[column] = np.ptp(scores[firsts[column] : firsts[column + 1]], axis=0).mean() / 2
    return effects
