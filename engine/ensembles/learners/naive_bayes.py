"""Naive Bayes: a normal curve for each number and class, and counts for each category."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.analysis.binning import rank_bins
from engine.data.encoding import Encoding
from engine.ensembles.learners.additive import IMPOSSIBLE, FittedAdditive, first_terms
from engine.ensembles.learners.base import Cost, Drawing, Fitted, Learner
from engine.ensembles.learners.scaling import learn_scaling
from engine.ensembles.sample import Sample
from engine.kernels import in_place
from engine.randomness import Stream

_RANGES = 10  # a numeric target is cut into this many classes
_LEAST_VARIANCE = 0.01  # of the column's own, so that one class's constant cannot veto the rest


class FittedNaiveBayes(FittedAdditive):
    kind = "naive_bayes"

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        note = "The share of each column's variation that lies between the classes."
        return Drawing("Naive Bayes", bars=self.bars(list(encoding.columns)), note=note)


class NaiveBayes(Learner):
    """Treats the columns as independent within a class. A numeric target is cut into ranges."""

    title: ClassVar[str] = "Naive Bayes"
    fitted = FittedNaiveBayes

    name: Literal["naive_bayes"] = "naive_bayes"
    smoothing: float = Field(
        0.5,
        ge=1e-6,
        le=1000,
        title="Smoothing",
        description="Imaginary rows added to each category in each class.",
    )

    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted:
        scaling, levels, labels = sample.derived(learn_scaling), sample.levels, sample.target
        if not sample.classes:
            labels, used = np.zeros(len(sample), np.int32), weights > 0
            labels[used] = rank_bins(sample.target[used], _RANGES)
        mass, firsts = np.bincount(labels, weights, sample.classes), first_terms(levels)
        totals = np.bincount(labels, weights * sample.target)
        terms, effects = np.zeros((firsts[-1], len(mass))), np.empty(len(levels))
        _add_up(sample.values, levels, *scaling, labels, weights, terms)
        curves = firsts[:-1][levels == 0] + np.arange(3)[:, None]
        terms[curves], effects[levels == 0] = _normal_curves(*terms[curves])
        for column in np.flatnonzero(levels):
            own = slice(firsts[column], firsts[column + 1] - 1)
            terms[own], effects[column] = _log_shares(terms[own] + self.smoothing)
        bias = np.log(mass / mass.sum(), out=np.full(len(mass), IMPOSSIBLE), where=mass > 0)
        arrays = {"terms": terms, "effects": effects, "levels": levels, "bias": bias}
        arrays["outcomes"] = np.empty(0) if sample.classes else totals / mass
        return FittedNaiveBayes(arrays | scaling._asdict(), sample.classes)

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        scores = classes or _RANGES
        seconds = 3e-4 + 2e-10 * columns * rows * (40 + scores) + 5e-9 * rows * scores
        return Cost(seconds, 24 * columns * scores, 24 * (rows + 4 * columns) * scores)

    def cost_of_categories(self, rows: int, categories: int, classes: int) -> Cost:
        terms = categories * (classes or _RANGES)
        return Cost(2e-8 * terms, 8 * terms, 16 * terms)


@in_place
def _add_up(
    values: np.ndarray,
    levels: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """In the rows of `terms`: a category's weight, and a number's weighted 1, z and z squared."""
    for row in range(len(values)):
        at, label, weight = 0, labels[row], weights[row]
        for column in range(len(levels) if weight else 0):
            z = (values[row, column] - centre[column]) / scale[column]
            if levels[column] and not np.isnan(z):
                sums[at + int(z), label] += weight
            elif not np.isnan(z):
                sums[at, label] += weight
                sums[at + 1, label] += weight * z
                sums[at + 2, label] += weight * z * z
            at += levels[column] + 1 if levels[column] else 3


def _log_shares(counts: np.ndarray) -> tuple[np.ndarray, float]:
    given_class, overall = counts / counts.sum(0), counts.sum(1) / counts.sum()
    between = ((given_class.T - overall) ** 2).sum(1) @ counts.sum(0) / counts.sum()
    return np.log(given_class), between / max(1 - overall @ overall, 1e-12)


def _normal_curves(
    mass: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Log densities as quadratics in z, from (columns, classes) sums; and the columns' effects.

    A class without values is standard normal, and a constant column adds nothing.
    """
    divisor, whole = np.where(mass > 0, mass, 1.0), np.maximum(mass.sum(1), 1e-300)
    mean = sums / divisor
    within = np.maximum(squares - sums * mean, 0)
    variance = np.where(mass > 0, within / divisor + _LEAST_VARIANCE, 1.0)
    between = (mass * (mean - (sums.sum(1) / whole)[:, None]) ** 2).sum(1)
    varies = between + within.sum(1) > 1e-10 * squares.sum(1)
    terms = np.array(
        [-(mean**2 / variance + np.log(variance)) / 2, mean / variance, -0.5 / variance]
    )
    return terms * varies[:, None], varies * between / np.maximum(between + within.sum(1), 1e-300)
