"""Sends rows down a tree."""

import numpy as np

from engine.ensembles.trees.layout import BLANK_GOES_RIGHT, COLUMN, LEFT, SUBSET, THRESHOLD
from engine.kernels import kernel

U = np.uint64
_BATCH = 128


@kernel
def find_leaves(
    links: np.ndarray, numbers: np.ndarray, subsets: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """A batch of rows descends a level at a time, so no row waits on another's branch or load."""
    reached = np.zeros(len(values), np.int64)
    moving = np.empty(_BATCH, np.uint64)
    for first in range(0, len(values) if links[0, COLUMN] >= 0 else 0, _BATCH):
        count = min(_BATCH, len(values) - first)
        for place in range(count):
            moving[place] = first + place
        while count:
            still = 0
            for place in range(count):
                row = moving[U(place)]
                node = U(reached[row])
                value, subset = values[row, U(links[node, COLUMN])], links[node, SUBSET]
                right = np.int64(value > numbers[node, THRESHOLD])
                if np.isnan(value):
                    right = np.int64(links[node, BLANK_GOES_RIGHT])
                elif subset >= 0:
                    code = np.int64(value) & 255
                    right = np.int64(subsets[U(subset), U(code >> 3)]) >> (code & 7) & 1
                child = links[node, LEFT] + right
                reached[row], moving[U(still)] = child, row
                still += links[U(child), COLUMN] >= 0
            count = still
    return reached
