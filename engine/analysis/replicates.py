"""Many runs' curves as one."""

import numpy as np
import scipy


def sampled(x: np.ndarray, y: np.ndarray, grid: np.ndarray, carried: bool) -> np.ndarray:
    """The latest y at each point of the grid. Past the end it is `carried` forward, or NaN."""
    latest = np.searchsorted(x, grid, "right") - 1
    known = (latest >= 0) & (carried | (grid <= x[-1]))
    return np.where(known, y[latest], np.nan)


def without_gaps(y: np.ndarray) -> np.ndarray:
    """A measure that is taken at intervals holds until it is taken again."""
    defined = np.isfinite(y)
    if defined.all():
        return y
    latest = np.maximum.accumulate(np.where(defined, np.arange(len(y)), 0))
    return np.where(defined[latest], y[latest], np.nan)


def quartiles(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column of (runs, points): the three quartiles of its numbers, and their count.

    numpy's nanquantile takes the columns one by one in Python.
    """
    ordered, counts = np.sort(curves, axis=0), np.isfinite(curves).sum(axis=0)
    places = np.outer([0.25, 0.5, 0.75], np.maximum(counts - 1, 0))
    below, above = (
        np.take_along_axis(ordered, rounded(places).astype(int), 0)
        for rounded in (np.floor, np.ceil)
    )
    return below + (above - below) * (places % 1), counts


def mean_and_error(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column: the mean of its numbers, the mean's standard error, and their count."""
    counts = np.isfinite(curves).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(curves, axis=0) / counts
        variance = np.nansum((curves - mean) ** 2, axis=0) / (counts - 1)
        return mean, np.sqrt(variance / counts), counts


def margin(error: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Half the width of each mean's 95% interval."""
    return error * scipy.special.stdtrit(np.arange(-1, counts.max()), 0.975)[counts]


def expected_running_time(spent: np.ndarray, solved: np.ndarray) -> float:
    """Effort for each success, if a run that fails is started again."""
    return float(spent.sum() / solved.sum()) if solved.any() else np.inf
