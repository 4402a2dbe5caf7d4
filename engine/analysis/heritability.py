"""How well parents foretell their children. Siblings are alike, so errors go by family."""

from typing import NamedTuple

import numpy as np

_TIE = 1e-9
_MIN_FAMILIES = 5


class Heritability(NamedTuple):
    """Each estimate has its standard error. NaN where there is too little to go by."""

    slope: float = np.nan
    slope_error: float = np.nan
    correlation: float = np.nan
    correlation_error: float = np.nan


def heritability(parents: np.ndarray, children: np.ndarray, families: np.ndarray) -> Heritability:
    if np.count_nonzero(np.bincount(families)) < _MIN_FAMILIES or np.ptp(parents) < _TIE:
        return Heritability()
    x, y = parents - parents.mean(), children - children.mean()
    variance = np.mean(x * x)
    slope = np.mean(x * y) / variance
    slope_error = _error_of_mean(x * (y - slope * x) / variance, families)
    if np.ptp(children) < _TIE:
        return Heritability(0.0, 0.0)
    x, y = x / np.sqrt(variance), y / np.sqrt(np.mean(y * y))
    r = np.mean(x * y)
    r_error = _error_of_mean(x * y - r * (x * x + y * y) / 2, families)
    return Heritability(float(slope), slope_error, float(r), r_error)


def upper_tail(
    better_parent: np.ndarray, children: np.ndarray, families: np.ndarray
) -> tuple[float, float]:
    """The share of children that beat both parents, and its standard error."""
    if np.count_nonzero(np.bincount(families)) < _MIN_FAMILIES:
        return np.nan, np.nan
    beats = children > better_parent + _TIE
    return float(beats.mean()), _error_of_mean(beats - beats.mean(), families)


def _error_of_mean(deviations: np.ndarray, families: np.ndarray) -> float:
    count = np.count_nonzero(np.bincount(families))
    totals = np.bincount(families, deviations)
    return float(np.sqrt(totals @ totals * count / (count - 1))) / len(deviations)
