"""A network with one softsign hidden layer: its inputs, its weights and its answers."""

from typing import NamedTuple

import numpy as np

from engine.ensembles.learners.scaling import Scaling, learn_scaling

MAX_CATEGORY_INPUTS = 512  # the commonest categories of the whole table
FARTHEST = 10.0  # standard deviations


class Inputs(NamedTuple):
    """A number enters as its standard score and a category as a 0 or 1. A blank is 0."""

    column: np.ndarray  # that each input reads
    category: np.ndarray  # that it looks for; -1 for a number
    centre: np.ndarray  # by column
    scale: np.ndarray

    def of(self, values: np.ndarray) -> np.ndarray:
        """(rows, inputs + 1), the last a constant 1 for the bias."""
        cells = Scaling(self.centre, self.scale).apply(values)[:, self.column]
        numbers = np.clip(np.nan_to_num(cells), -FARTHEST, FARTHEST)
        inputs = np.where(self.category < 0, numbers, cells == self.category)
        return np.column_stack([inputs, np.ones(len(values))])


def learn_inputs(values: np.ndarray, levels: np.ndarray) -> Inputs:
    column = np.repeat(np.arange(len(levels)), np.maximum(levels, 1))
    category = np.concatenate([np.arange(count) if count else [-1] for count in levels])
    rows = np.concatenate(
        [
            np.bincount(cells[~np.isnan(cells)].astype(np.int64), minlength=count)
            if count
            else [np.inf]
            for cells, count in zip(values.T, levels, strict=True)
        ]
    )
    room = np.count_nonzero(levels == 0) + MAX_CATEGORY_INPUTS
    kept = np.sort(np.argsort(-rows, kind="stable")[:room])
    return Inputs(column[kept], category[kept], *learn_scaling(values, levels))


class Shape(NamedTuple):
    """Weights lie as (inputs + 1, hidden) and then (outputs, hidden + 1), biases last in each.

    A genome is float32: the weights, and then a 1 for each that is trainable or a 0 if it is fixed.
    """

    inputs: int
    hidden: int
    outputs: int  # 1 for two classes or for a number

    @property
    def weights(self) -> int:
        return (self.inputs + 1) * self.hidden + self.outputs * (self.hidden + 1)

    @property
    def units(self) -> np.ndarray:
        """The hidden unit that each weight enters or leaves. Output biases count as one more."""
        into = np.tile(np.arange(self.hidden), self.inputs + 1)
        return np.concatenate([into, np.tile(np.arange(self.hidden + 1), self.outputs)])

    def layers(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of one network, or of many."""
        many, border = weights.shape[:-1], (self.inputs + 1) * self.hidden
        first = weights[..., :border].reshape(*many, self.inputs + 1, self.hidden)
        return first, weights[..., border:].reshape(*many, self.outputs, self.hidden + 1)


def respond(first: np.ndarray, second: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """(..., rows, outputs), for the layers of one network or of many."""
    hidden = inputs @ first
    hidden /= 1 + np.abs(hidden)
    return hidden @ second[..., :-1].swapaxes(-1, -2) + second[..., None, :, -1]


def outputs_for(classes: int) -> int:
    return classes if classes > 2 else 1
