"""Naive Bayes: a normal curve for each number and class, and counts for each category."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.analysis.binning import rank_bins
from engine.data.encoding import Encoding
from engine.ensembles.learners.additive import IMPOSSIBLE, FittedAdditive
from engine.ensembles.learners.base import Cost, Drawing, Fitted, Learner
from engine.ensembles.learners.scaling import learn_scaling
from engine.ensembles.sample import Sample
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
        scaling, used = sample.derived(learn_scaling), np.flatnonzero(weights)
        target, weights = sample.target[used], weights[used]
        labels = target if sample.classes else rank_bins(target, _RANGES)
        mass = np.bincount(labels, weights, sample.classes)
        outcomes = np.empty(0) if sample.classes else np.bincount(labels, weights * target) / mass
        terms, effects = [], []
        for column, levels in zip(scaling.apply(sample.values[used]).T, sample.levels, strict=True):
            known = ~np.isnan(column)
            data = column[known], labels[known], weights[known], len(mass)
            own, effect = self._categories(*data, levels) if levels else _normal_curves(*data)
            terms.append(own)
            effects.append(effect)
        bias = np.log(mass / mass.sum(), out=np.full(len(mass), IMPOSSIBLE), where=mass > 0)
        arrays = {"terms": np.vstack(terms), "effects": np.array(effects), "levels": sample.levels}
        arrays |= {"bias": bias, "outcomes": outcomes} | scaling._asdict()
        return FittedNaiveBayes(arrays, sample.classes)

    def _categories(
        self, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int, levels: int
    ) -> tuple[np.ndarray, float]:
        cells = codes.astype(np.int64) * classes + labels
        counts = np.bincount(cells, weights, levels * classes).reshape(levels, -1) + self.smoothing
        given_class, overall = counts / counts.sum(0), counts.sum(1) / counts.sum()
        between = ((given_class.T - overall) ** 2).sum(1) @ counts.sum(0) / counts.sum()
        effect = between / max(1 - overall @ overall, 1e-12)
        return np.vstack([np.log(given_class), np.zeros(classes)]), effect

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        scores = classes or _RANGES
        return Cost(columns * (5e-5 + 1e-9 * rows * (30 + scores)), 40 * columns * scores)


def _normal_curves(
    z: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int
) -> tuple[np.ndarray, float]:
    """Each class's log density as a quadratic in z. A class without values is standard normal."""
    if not len(z) or not np.ptp(z):
        return np.zeros((3, classes)), 0.0
    mass = np.bincount(labels, weights, classes)
    divisor = np.where(mass > 0, mass, 1.0)
    mean = np.bincount(labels, weights * z, classes) / divisor
    squares = np.bincount(labels, weights * (z - mean[labels]) ** 2, classes)
    variance = np.where(mass > 0, squares / divisor + _LEAST_VARIANCE, 1.0)
    between = mass @ (mean - mass @ mean / mass.sum()) ** 2
    terms = [-(mean**2 / variance + np.log(variance)) / 2, mean / variance, -0.5 / variance]
    return np.array(terms), between / max(between + squares.sum(), 1e-300)
