"""How differently two sets of rows fill the same cells."""

import math

import numpy as np

from engine.analysis.cells import entropy


def jensen_shannon(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """In bits, between two samples of cells; and about what sampling alone would give."""
    cells = max(first.max(), second.max()) + 1
    a, b = (np.bincount(sample, minlength=cells) for sample in (first, second))
    mixed = a * len(second) + b * len(first)
    divergence = _entropy(mixed) - (_entropy(a) + _entropy(b)) / 2
    chance = (np.count_nonzero(mixed) - 1) * (1 / len(first) + 1 / len(second)) / (8 * math.log(2))
    return max(divergence, 0.0), min(float(chance), 1.0)


def _entropy(counts: np.ndarray) -> float:
    return entropy(counts.astype(np.int32))
