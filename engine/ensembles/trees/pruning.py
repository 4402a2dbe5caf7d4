"""Cuts back a grown tree by estimates from its own training rows."""

import numpy as np

from engine.ensembles.trees.layout import COLUMN, ERROR, GAIN, LEFT, SUBSET, WEIGHT
from engine.kernels import kernel

_CONFIDENCE, _Z = 0.25, 0.6744897501960817  # C4.5's default, and its normal deviate


def prune_tree(arrays: dict[str, np.ndarray], classes: int) -> dict[str, np.ndarray]:
    """Make a leaf of each node whose subtree is not expected to do better.

    For classes a leaf costs the upper confidence limit of its errors, as in C4.5. For numbers it
    costs its squared error, and a split of n rows is charged (2 + ln n) times their variance.
    """
    links, numbers = arrays["links"].copy(), arrays["numbers"].copy()
    weight, error = numbers[:, WEIGHT], numbers[:, ERROR]
    if classes:
        leaf_cost, split_cost = weight * _upper_error_rate(error, weight), np.zeros(len(links))
    else:
        rows = np.maximum(weight, 2)
        leaf_cost, split_cost = error.copy(), (2 + np.log(rows)) * error / (rows - 1)
    kept = _cut_back(links, leaf_cost, split_cost)
    links[:, LEFT] = np.cumsum(kept)[links[:, LEFT]] - 1
    leaves = links[:, COLUMN] < 0
    links[leaves, LEFT], links[leaves, SUBSET], numbers[leaves, GAIN] = 0, -1, 0.0
    return arrays | {"links": links[kept], "numbers": numbers[kept]}


def _upper_error_rate(errors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Wilson's limit with a continuity correction; the exact binomial one for no errors."""
    rate = np.minimum((errors + 0.5) / rows, 1.0)
    width = _Z * np.sqrt(rate * (1 - rate) / rows + (_Z / (2 * rows)) ** 2)
    wilson = (rate + _Z**2 / (2 * rows) + width) / (1 + _Z**2 / rows)
    return np.where(errors > 0, wilson, 1 - _CONFIDENCE ** (1 / rows))


@kernel
def _cut_back(links: np.ndarray, cost: np.ndarray, split_cost: np.ndarray) -> np.ndarray:
    for node in range(len(links) - 1, -1, -1):
        if links[node, COLUMN] >= 0:
            left = links[node, LEFT]
            subtree = cost[left] + cost[left + 1] + split_cost[node]
            if cost[node] <= subtree:
                links[node, COLUMN] = -1
            cost[node] = min(cost[node], subtree)
    kept = np.zeros(len(links), np.bool_)
    kept[0] = True
    for node in range(len(links)):
        if kept[node] and links[node, COLUMN] >= 0:
            kept[links[node, LEFT]] = kept[links[node, LEFT] + 1] = True
    return kept
