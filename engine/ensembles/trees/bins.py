"""Each column cut once into at most 255 bins, so that a split is a pass over a histogram."""

from typing import NamedTuple

import numpy as np

from engine.ensembles.trees.layout import BINS, BLANK
from engine.kernels import kernel


class Bins(NamedTuple):
    codes: np.ndarray  # uint8 (rows, columns)
    lowest: np.ndarray  # (columns, BINS): the least value in each bin
    highest: np.ndarray
    counts: np.ndarray  # the bins in each column, not counting BLANK
    levels: np.ndarray


def bin_columns(values: np.ndarray, levels: np.ndarray) -> Bins:
    codes = np.empty(values.shape, np.uint8)
    lowest, highest = (np.full((len(levels), BINS), side) for side in (np.inf, -np.inf))
    counts = np.empty(len(levels), np.int64)
    for first in range(0, len(levels), 8):  # a cache line of each row at a time
        block = np.ascontiguousarray(values[:, first : first + 8].T)
        _bin_block(block, np.sort(block), first, Bins(codes, lowest, highest, counts, levels))
    return Bins(codes, lowest, highest, counts, levels)


@kernel
def _bin_block(block: np.ndarray, ordered: np.ndarray, first: int, bins: Bins) -> None:
    codes = bins.codes
    for place in range(len(block)):
        column = first + place
        lowest = bins.lowest[column]
        if bins.levels[column]:
            bins.counts[column] = bins.levels[column]
            for category in range(bins.levels[column]):
                lowest[category] = category
        else:
            bins.counts[column] = _fill_edges(ordered[place], lowest, bins.highest[column])
        for row in range(block.shape[1]):
            value, code = block[place, row], np.uint64(0)
            for step in (128, 64, 32, 16, 8, 4, 2, 1):
                code += np.uint64(step) * np.uint64(lowest[code + np.uint64(step)] <= value)
            codes[row, column] = BLANK if np.isnan(value) else code


@kernel
def _fill_edges(ordered: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> int:
    """Share the rows evenly among the bins that are left, so a common value wastes none."""
    rows, distinct = 0, 0
    while rows < len(ordered) and not np.isnan(ordered[rows]):
        distinct += rows == 0 or ordered[rows] != ordered[rows - 1]
        rows += 1
    used, start = 0, 0
    while start < rows:
        left = BLANK - used
        end = start + (1 if distinct <= left else max((rows - start) // left, 1))
        while end < rows and ordered[end] == ordered[end - 1]:
            end += 1
        for place in range(start, end):
            distinct -= place == start or ordered[place] != ordered[place - 1]
        lowest[used], highest[used] = ordered[start], ordered[end - 1]
        used, start = used + 1, end
    return used
