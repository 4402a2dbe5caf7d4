"""Each column as a few values, and each value as one bit of a rule."""

from typing import NamedTuple

import numpy as np

from engine.ensembles.sample import Sample


class Attributes(NamedTuple):
    """A column's values are its categories or intervals, then "blank" if training had any."""

    starts: np.ndarray  # the first bit of each column, and after them the number of bits
    known: np.ndarray  # each column's values, not counting the blank
    blank: np.ndarray  # the value that a blank takes: its own, or else the typical one
    ordered: np.ndarray  # whether the column is a number
    cuts: np.ndarray  # for each bit: the top of its interval, which belongs to it

    @property
    def bits(self) -> int:
        return int(self.starts[-1])

    def span(self, column: int) -> slice:
        return slice(int(self.starts[column]), int(self.starts[column + 1]))

    def cuts_of(self, column: int) -> np.ndarray:
        return self.cuts[self.span(column)][: self.known[column] - 1]

    def codes(self, values: np.ndarray) -> np.ndarray:
        """int32 (columns, rows): the bit that stands for each cell of an encoded table."""
        codes = np.empty(values.shape[::-1], np.int32)
        for column, cells in enumerate(values.T):
            found = np.searchsorted(self.cuts_of(column), cells) if self.ordered[column] else cells
            usable = ~np.isnan(cells) & (found < self.known[column])
            codes[column] = self.starts[column] + np.where(usable, found, self.blank[column])
        return codes


def learn_attributes(sample: Sample, intervals: int) -> Attributes:
    known, blank, cuts, levels = [], [], [], sample.levels
    for cells, categories in zip(sample.values.T, levels.tolist(), strict=True):
        filled, classes = cells[~np.isnan(cells)], sample.target[~np.isnan(cells)]
        own = (
            np.zeros(categories - 1)
            if categories
            else equal_frequency_cuts(filled, classes, intervals)
        )
        has_blanks = len(filled) < len(cells)
        known.append(len(own) + 1)
        cuts.append(np.pad(own, (0, 1 + has_blanks)))
        if has_blanks:
            blank.append(known[-1])
        elif categories:
            blank.append(int(np.bincount(filled.astype(np.int64)).argmax()))
        else:
            blank.append(int(np.searchsorted(own, np.quantile(filled, 0.5, method="lower"))))
    starts = np.cumsum([0, *map(len, cuts)])
    return Attributes(starts, np.array(known), np.array(blank), levels == 0, np.concatenate(cuts))


def equal_frequency_cuts(numbers: np.ndarray, classes: np.ndarray, intervals: int) -> np.ndarray:
    """Each interval takes an even share of the rows that are left, so a common value wastes none.

    No cut falls inside a stretch of one class, where no rule has a use for it.
    """
    distinct, place, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    sole = np.empty(len(distinct), np.int64)
    sole[place] = classes
    sole[place[sole[place] != classes]] = -1
    gaps = np.flatnonzero((sole[:-1] != sole[1:]) | (sole[1:] < 0))
    below, cuts, last = np.cumsum(counts)[gaps], [], -1
    for left in range(min(intervals, len(gaps) + 1), 1, -1):
        taken = below[last] if last >= 0 else 0
        even = int(np.searchsorted(below, taken + (len(numbers) - taken) / left))
        last = min(even, len(gaps) + 1 - left)
        cuts.append(_round_number_between(*distinct[gaps[last] :][:2].tolist()))
    return np.array(cuts, np.float64)


def _round_number_between(low: float, high: float) -> float:
    """With few digits, so that a sentence can state the very threshold that is used."""
    middle, margin = low / 2 + high / 2, high / 4 - low / 4
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((cut for cut in rounded if abs(cut - middle) <= margin and cut < high), low)
