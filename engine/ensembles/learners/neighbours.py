"""Nearest neighbours, over standard scores and matching categories."""

import math
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.encoding import Encoding
from engine.ensembles.learners.base import Answer, Arrays, Cost, Drawing, Fitted, Learner, require
from engine.ensembles.learners.nearest import Points
from engine.ensembles.learners.scaling import FARTHEST, Scaling, learn_scaling
from engine.ensembles.sample import Sample
from engine.randomness import Stream, generator
from engine.settings import BASIC


def plain_neighbours(model: dict[str, Any], row: list[float]) -> tuple[Any, Any]:
    answers, (count, classes) = model["answers"], model["sizes"]
    distances = [0.0] * len(answers)
    for column, levels in enumerate(model["levels"]):
        z = (row[column] - model["centre"][column]) / model["scale"][column]
        z = levels if math.isnan(z) else min(max(z, -1e6), 1e6)
        for at, point in enumerate(model["points"][column]):
            distances[at] += 2.0 * (point != z) if levels else (point - z) * (point - z)
    nearest = [answers[at] for at in sorted(range(len(answers)), key=distances.__getitem__)[:count]]
    if not classes:
        return math.fsum(nearest) / count, None
    shares = [nearest.count(label) / count for label in range(classes)]
    return shares.index(max(shares)), shares


class FittedNeighbours(Fitted):
    """`points` is (columns, remembered rows); `sizes` holds the neighbours and the classes."""

    kind = "knn"
    plain = staticmethod(plain_neighbours)

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.answer(values)[0]

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.answer(values)[1])

    def answer(self, values: np.ndarray) -> Answer:
        arrays, count = self.arrays, int(self.arrays["sizes"][0])
        rows = _positions(values, arrays["levels"], Scaling(arrays["centre"], arrays["scale"]))
        answers = arrays["answers"][self._points.nearest(rows, count)]
        if not self.classes:
            return answers.mean(1), None
        cells = answers.astype(np.int64) + self.classes * np.arange(len(values))[:, None]
        votes = np.bincount(cells.ravel(), minlength=len(values) * self.classes)
        shares = votes.reshape(-1, self.classes) / count
        return shares.argmax(1).astype(np.int32), shares

    @cached_property
    def _points(self) -> Points:
        return Points(self.arrays["points"].T.copy(), self.arrays["levels"])

    def check(self, levels: np.ndarray) -> None:
        require(np.array_equal(self.expect("levels", np.int64, None), levels), "columns")
        answers = self.expect("answers", np.float64, None)
        points = self.expect("points", np.float64, len(levels), len(answers))
        codes, most = points[levels > 0], levels[levels > 0, None]
        require(np.abs(points).max() <= FARTHEST and ((codes >= 0) & (codes <= most)).all(), "rows")
        self.expect("centre", np.float64, len(levels))
        require((self.expect("scale", np.float64, len(levels)) > 0).all(), "scale")
        count, classes = self.expect("sizes", np.int64, 2)
        require(1 <= count <= len(answers) and classes == self.classes, "sizes")
        require(not classes or np.isin(answers, np.arange(classes)).all(), "labels")

    def sketch(self) -> Arrays:
        labels = self.arrays["answers"].astype(np.int64) if self.classes else np.empty(0, np.int64)
        return {
            "sizes": np.array([self.arrays["sizes"][0], len(self.arrays["answers"])]),
            "rows": np.bincount(labels, minlength=self.classes),
        }

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        count, rows = self.arrays["sizes"]
        bars = dict(zip(labels or [], self.arrays["rows"].tolist(), strict=True))
        note = f"It remembers {rows:,} rows and asks the nearest {count}; all columns count alike."
        return Drawing("Nearest neighbours", bars=bars or {"rows": int(rows)}, note=note)


class NearestNeighbours(Learner):
    """Asks the most similar training rows. Its model file contains those rows."""

    title: ClassVar[str] = "Nearest neighbours"
    fitted = FittedNeighbours
    takes_weights = False

    name: Literal["knn"] = "knn"
    neighbours: int = Field(
        5,
        ge=1,
        le=1000,
        title="Neighbours",
        description="How many rows vote, or are averaged.",
        json_schema_extra=BASIC,
    )
    max_rows: int = Field(
        20_000,
        ge=1,
        le=2_000_000,
        title="Most rows remembered",
        description="A larger table is sampled, since every prediction reads them all.",
    )

    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted:
        scaling, copies = sample.derived(learn_scaling), weights.astype(np.int64)
        # Shuffled, so that ties in distance do not favour the top of the file.
        rows = generator(random).permutation(np.repeat(np.arange(len(sample)), copies))
        rows = rows[: self.max_rows]
        arrays = {
            "points": _positions(sample.values[rows], sample.levels, scaling).T.copy(),
            "answers": sample.target[rows].astype(np.float64),
            "sizes": np.array([min(self.neighbours, len(rows)), sample.classes]),
            "levels": sample.levels,
        }
        return FittedNeighbours(arrays | scaling._asdict(), sample.classes)

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        kept = min(rows, self.max_rows)
        seconds = 3e-4 + 3e-11 * rows * (kept + 3000) * (columns + 10)
        seconds += 1e-8 * rows * (classes + 5 * self.neighbours)
        memory = 24 * rows * (columns + classes + self.neighbours)
        return Cost(seconds, 8 * kept * (columns + 1), memory)


def _positions(values: np.ndarray, levels: np.ndarray, scaling: Scaling) -> np.ndarray:
    """A blank number is the mean, and a blank category is one of its own."""
    return np.where(np.isnan(values), levels, scaling.apply(values))
