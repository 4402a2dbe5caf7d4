"""Turns continuous outputs into codes by rank, so that any monotone map of them scores alike."""

import numpy as np
from numpy.typing import ArrayLike

from engine.kernels import kernel

_ROUNDING = 1e-12  # a relative spread below this is noise from arithmetic


def bins_for_pairs(rows: int) -> int:
    """As many bins as leave about five rows in each cell of a (Zi, Zj, Y) table."""
    return max(2, int((rows / 5) ** (1 / 3) + 1e-9))


def rank_bins(values: ArrayLike, bins: int) -> np.ndarray:
    """int32 codes along the last axis. Ties share a bin, and NaN has the code `bins`."""
    numbers = np.asarray(values, np.float64)
    rows = np.ascontiguousarray(numbers.reshape(-1, numbers.shape[-1]))
    return _bin_rows(rows, np.sort(rows), bins).reshape(numbers.shape)


@kernel
def _bin_rows(values: np.ndarray, ordered: np.ndarray, bins: int) -> np.ndarray:
    codes = np.zeros(values.shape, np.int32)
    for model in range(len(values)):
        for start in bin_starts(ordered[model], bins):
            edge = ordered[model, start]
            for row in range(values.shape[1]):
                codes[model, row] += values[model, row] >= edge
        for row in range(values.shape[1] if np.isnan(ordered[model, -1]) else 0):
            if np.isnan(values[model, row]):
                codes[model, row] = bins
    return codes


@kernel
def bin_starts(ordered: np.ndarray, bins: int) -> np.ndarray:
    """Where each bin but the first begins among sorted values (NaN last).

    With at most `bins` distinct values, each has a bin. Otherwise a value that occurs c times, with
    cum values at or below it, goes to bin floor((2 cum - c) bins / (2 N)).
    """
    n = len(ordered)
    while n and np.isnan(ordered[n - 1]):
        n -= 1
    if n == 0 or ordered[n - 1] - ordered[0] < _ROUNDING * abs(ordered[0] + ordered[n - 1]):
        n = 0
    starts, found = np.empty(bins, np.int64), 0
    for place in range(1, n):
        if ordered[place] != ordered[place - 1]:
            starts[found] = place
            found += 1
            if found == bins:
                break
    if found < bins:
        return starts[:found]
    found = 0
    for code in range(1, bins):  # the run of ties that holds this edge begins the bin, or ends one
        first = end = min(code * n // bins, n - 1)
        while first and ordered[first - 1] == ordered[end]:
            first -= 1
        while end < n and ordered[end] == ordered[first]:
            end += 1
        start = first if (first + end) * bins >= 2 * n * code else end
        if (starts[found - 1] if found else 0) < start < n:
            starts[found] = start
            found += 1
    return starts[:found]
