"""Sends rows down a tree."""

import numpy as np

from engine.ensembles.trees.layout import (
    BLANK_GOES_RIGHT,
    COLUMN,
    LEFT,
    SUBSET,
    THRESHOLD,
    Signed,
    U,
)
from engine.kernels import inner_kernel, kernel

_BATCH = 64


@kernel
def find_leaves(
    links: np.ndarray, numbers: np.ndarray, subsets: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """A batch of rows descends a level at a time, so no row waits on another's branch or load."""
    reached, moving = np.zeros(len(values), np.int64), np.empty(_BATCH, np.uint64)
    tree, width = (links.ravel(), numbers.ravel(), subsets.ravel()), values.shape[1]
    cells = values.ravel()
    for first in range(0, len(values) if links[0, COLUMN] >= 0 else 0, _BATCH):
        count = min(_BATCH, len(values) - first)
        for place in range(count):
            moving[place] = first + place
        while count:
            count = _descend(tree, cells, U(width), reached, moving, count)
    return reached


@inner_kernel
def _descend(
    tree: tuple, cells: np.ndarray, width: U, reached: np.ndarray, moving: np.ndarray, count: int
) -> int:
    """One level down; gives the rows still moving. Arrays are flat, so strides are constants."""
    (links, numbers, subsets), still = tree, U(0)
    for place in range(count):
        row = moving[U(place)]
        node = U(reached[row])
        link = node * U(4)
        value, subset = cells[row * width + U(links[link + U(COLUMN)])], links[link + U(SUBSET)]
        right = U(value > numbers[node * U(5) + U(THRESHOLD)])
        if np.isnan(value):
            right = U(links[link + U(BLANK_GOES_RIGHT)])
        elif subset >= 0:
            code = U(Signed(value) & 255)
            right = U(subsets[U(subset) * U(32) + (code >> U(3))]) >> (code & U(7)) & U(1)
        child = U(links[link + U(LEFT)]) + right
        reached[row], moving[still] = child, row
        still += U(links[child * U(4) + U(COLUMN)] >= 0)
    return Signed(still)
