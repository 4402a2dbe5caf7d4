"""One network, at the end of its life, as a stand-alone predictor."""

import math
from typing import Any

import numpy as np

from engine.baldwin.network import Inputs, outputs_for, respond
from engine.data.encoding import Encoding
from engine.ensembles.learners.base import Drawing, Fitted, require

_ROWS_AT_ONCE = 8192  # with many categories, inputs take far more memory than the table


def plain_network(model: dict[str, Any], row: list[float]) -> tuple[Any, Any]:
    inputs = []
    for column, category in zip(model["column"], model["category"], strict=True):
        cell = (row[column] - model["centre"][column]) / model["scale"][column]
        number = 0.0 if math.isnan(cell) else min(max(cell, -10.0), 10.0)
        inputs.append(number if category < 0 else float(cell == category))

    def weigh(weights: Any, values: list[float]) -> float:
        return sum(w * value for w, value in zip(weights, [*values, 1.0], strict=True))

    sums = [weigh(weights, inputs) for weights in zip(*model["first"], strict=True)]
    answers = [weigh(weights, [s / (1 + abs(s)) for s in sums]) for weights in model["second"]]
    if model["units"]:
        return model["units"][0] + model["units"][1] * answers[0], None
    answers = [-answers[0], answers[0]] if len(answers) == 1 else answers
    votes = [1 + answer / (1 + abs(answer)) for answer in answers]
    return answers.index(max(answers)), [vote / sum(votes) for vote in votes]


class FittedNetwork(Fitted):
    """The arrays of `Inputs`; the layers `first` and `second`; and `units`, the mean and spread of
    a numeric target, or nothing."""

    kind = "baldwin"
    plain = staticmethod(plain_network)

    @property
    def inputs(self) -> Inputs:
        return Inputs(*(self.arrays[name] for name in Inputs._fields))

    def answers(self, values: np.ndarray) -> np.ndarray:
        """(rows, classes), or one column for a number."""
        first, second = self.arrays["first"], self.arrays["second"]
        parts = np.split(values, range(_ROWS_AT_ONCE, len(values), _ROWS_AT_ONCE))
        answers = np.vstack([respond(first, second, self.inputs.of(part)) for part in parts])
        return np.hstack([-answers, answers]) if self.classes == 2 else answers

    def predict(self, values: np.ndarray) -> np.ndarray:
        if self.classes:
            return self.answers(values).argmax(axis=1).astype(np.int32)
        mean, spread = self.arrays["units"]
        return mean + spread * self.answers(values)[:, 0]

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        answers = self.answers(values)
        votes = 1 + answers / (1 + np.abs(answers))
        return votes / votes.sum(axis=1, keepdims=True)

    def check(self, levels: np.ndarray) -> None:
        column = self.expect("column", np.int64, None)
        require(((column >= 0) & (column < len(levels))).all(), "inputs")
        self.expect("category", np.int64, len(column))
        self.expect("centre", np.float64, len(levels))
        require((self.expect("scale", np.float64, len(levels)) > 0).all(), "scales")
        hidden = self.expect("first", np.float64, len(column) + 1, None).shape[1]
        self.expect("second", np.float64, outputs_for(self.classes), hidden + 1)
        self.expect("units", np.float64, 0 if self.classes else 2)

    def importance(self, columns: int) -> np.ndarray:
        """The strength of all paths from a column to the outputs."""
        paths = np.abs(self.arrays["first"][:-1]) @ np.abs(self.arrays["second"][:, :-1]).sum(0)
        return np.bincount(self.arrays["column"], paths, columns)

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        strengths = self.importance(len(encoding.columns)).tolist()
        return Drawing(
            f"Network with {self.arrays['first'].shape[1]} hidden units",
            bars=dict(zip(encoding.columns, strengths, strict=True)),
            note="The strength of all paths from each column to the outputs.",
        )
