"""Finding the rows that sum or average other rows, by their arithmetic alone.

Small tables and small numbers are full of coincidences, such as 1, 2, 3. So every match is weighed
in bits, by how unlikely it is by chance, and pays for the freedom with which its rows were picked.
Subtotals whose groups follow each other pool their bits.

A span is a row together with its parts, the rows from `start` up to `stop`. The weights were set on
random tables, with and without sums; docs/tables.md has the rates of error.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

ENOUGH_BITS = 12
UNLIKELY = 0.01  # however well they are placed, one of the sums must be so unlikely by itself
ODD = 0.4  # a row is odd if at most this share of rows is as unusual in its labels and blanks
MOST_COLUMNS = 8  # those whose largest value stands out most
MOST_LEADS = 3  # of those, the columns that suggest where the parts of a sum start
ENDS = 300  # of a long table only the rows at its ends, and the largest, are tried at first
FOOT = 6  # the last rows, where a total of the whole table is expected
MOST_LEVELS = 8

# For some rows, the share of them that are as unusual as each one in their labels and blanks.
Rarity: TypeAlias = Callable[[np.ndarray], np.ndarray]


def find_sums(columns: list[np.ndarray], rarity: Rarity) -> np.ndarray:
    """A mask of totals, subtotals and averages. Each round uncovers the next level of them."""
    is_sum = np.zeros(len(columns[0]), bool)
    with np.errstate(all="ignore"):
        columns = sorted(columns, key=_peak, reverse=True)[:MOST_COLUMNS]
        for _ in range(MOST_LEVELS):
            tried = _likely_rows(columns[:MOST_LEADS])
            found = _one_level(columns, tried, is_sum, rarity)
            if len(tried) < len(columns[0]) and (np.diff(found) < 3 * ENDS).any():
                found = _one_level(columns, np.arange(len(columns[0])), is_sum, rarity)
            if not len(found):
                found = _block_of_sums(columns[:MOST_LEADS], tried)
            if not 0 < len(found) < len(columns[0]) - 1:
                break
            is_sum[np.flatnonzero(~is_sum)[found]] = True
            columns = [np.delete(values, found) for values in columns]
    return is_sum


def _peak(values: np.ndarray) -> float:
    sample = np.abs(values[:: 1 + len(values) // ENDS])
    typical = sample[sample > 0].sum() / np.count_nonzero(sample > 0)
    return np.nan_to_num(max(np.fmax.reduce(values), -np.fmin.reduce(values)) / typical)


def _likely_rows(columns: list[np.ndarray]) -> np.ndarray:
    likely = np.zeros(len(columns[0]), bool)
    likely[:ENDS] = likely[-ENDS:] = True
    for values in columns if len(likely) > 2 * ENDS else ():
        sample = np.abs(np.nan_to_num(values[:: 1 + len(values) // 20_000]))
        likely |= np.abs(values) > np.quantile(sample, 0.995)
    return np.flatnonzero(likely)


def _one_level(
    columns: list[np.ndarray], tried: np.ndarray, is_sum: np.ndarray, rarity: Rarity
) -> np.ndarray:
    """Sums stand below their parts, or else above them: that is the same search upside down."""
    rows, last, padded = np.flatnonzero(~is_sum)[tried], len(columns[0]) - 1, np.pad(is_sum, 1)
    rare, by_sum = rarity(rows), padded[rows] | padded[rows + 2]
    below = _sums_below([Sums(c, tried) for c in columns], rare, by_sum)
    flipped = [Sums(c[::-1], last - tried[::-1]) for c in columns]
    above = _sums_below(flipped, rare[::-1], by_sum[::-1])
    return below[1] if below[0] >= above[0] else last - above[1][::-1]


def _block_of_sums(columns: list[np.ndarray], tried: np.ndarray) -> np.ndarray:
    """Subtotals may be listed together at one end, where they add up to all the other rows."""
    height, bits = len(columns[0]), defaultdict[int, list[float]](list)
    for values in columns:
        running = np.nancumsum(values)
        last = int(np.abs(running - running[-1] / 2).argmin())
        if 2 <= min(last + 1, height - last - 1) <= height / 4:
            block = values[: last + 1] if last < height / 2 else values[last + 1 :]
            off = abs(2 * running[last] - running[-1]) + Sums(values, tried).step
            bits[last].append(np.log2(np.abs(block).min() / (2 * off)))
    for last, own in bits.items():
        if max(own) + 2 * (sum(each > 4 for each in own) - 1) > ENOUGH_BITS:
            return np.arange(last + 1) if last < height / 2 else np.arange(last + 1, height)
    return np.zeros(0, int)


def last_digits(cells: np.ndarray) -> np.ndarray:
    """0.01 for 3.25, 1 for 300, and 0 for a number that was not rounded."""
    digits = np.zeros(cells.shape)
    for unit in 10.0 ** np.arange(-6, 1):
        digits[np.abs(cells - np.rint(cells / unit) * unit) <= 1e-13 * np.abs(cells)] = unit
    return digits


class Sums:
    """One column's running sum, and its cells in the rows that are tried."""

    def __init__(self, values: np.ndarray, tried: np.ndarray) -> None:
        self.values, self.tried, self.cells = values, tried, values[tried]
        self.blanks = np.flatnonzero(np.isnan(values))
        self.running = np.zeros(len(values) + 1)
        np.cumsum(np.nan_to_num(values) if len(self.blanks) else values, out=self.running[1:])
        size = np.abs(np.nan_to_num(self.cells))
        self.sizes = np.sort(size)
        noise = 1e-12 * (self.sizes[-1] + np.abs(self.running[tried]).max())
        self.last_digit = np.maximum(last_digits(self.cells), noise)
        digits = np.sort(self.last_digit[~np.isnan(self.cells)][:ENDS])
        self.unit = digits[len(digits) // 3] if len(digits) else 1.0
        multiples = np.rint(size[:ENDS] / self.unit).astype(int)
        self.step = self.unit * max(1, np.gcd.reduce(multiples))  # 5, if cells are 5, 10 and 25

    def starts(self) -> np.ndarray:
        """For each tried row, where the rows above it would start if it were their sum."""
        places = np.append(0, self.tried + 1)
        places = places[np.argsort(self.running[places], kind="stable")]
        reached, wanted = self.running[places], self.running[self.tried] - self.cells
        after = np.searchsorted(reached, wanted).clip(1, len(places) - 1)
        nearest = reached[after - (wanted - reached[after - 1] < reached[after] - wanted)]
        start = places[np.searchsorted(reached, nearest)]  # the earliest, if zeros follow it
        close = np.abs(nearest - wanted) <= self._rounding(slice(None), self.tried - start)
        return np.where(close, start, self.tried)

    def _rounding(self, which: np.ndarray | slice, count: np.ndarray) -> np.ndarray:
        of_parts = np.minimum(self.step * np.sqrt(count), 0.05 * np.abs(self.cells[which]))
        return np.maximum(of_parts, 0.501 * self.last_digit[which])

    def chances(self, which: np.ndarray, start: np.ndarray, stop: np.ndarray) -> list[np.ndarray]:
        """How likely cells are to be so near the sum of their parts, and so near their mean.

        A chance is infinite where the cell is not near, and 1 where that shows nothing.
        """
        cell, digit, inside = self.cells[which], self.last_digit[which], self.tried[which] < stop
        blanks = np.searchsorted(self.blanks, stop) - np.searchsorted(self.blanks, start)
        count = stop - start - inside - blanks
        total = self.running[stop] - self.running[start] - inside * cell
        off, slack = np.abs(cell - total), self._rounding(which, count)
        chances, near = np.full((2, len(which)), np.inf), off <= slack
        chances[0, near] = self._as_sum(which[near], start[near], stop[near], off[near])
        spread = np.abs(self.values[start] - cell) + np.abs(self.values[stop - 1] - cell)
        precision = np.where(digit < self.unit, digit, np.maximum(digit, self.step))
        near = np.abs(cell - total / count) <= 0.501 * digit + slack / count
        chances[1, near] = np.fmin(3 * precision / spread, 1)[near]
        return list(chances)

    def _as_sum(
        self, which: np.ndarray, start: np.ndarray, stop: np.ndarray, off: np.ndarray
    ) -> np.ndarray:
        """The chance of so large a value, times that of its digits being so close."""
        cell, last = self.cells[which], self.values[stop - 1]
        size, precision = np.abs(cell), np.maximum(self.last_digit[which], self.step)
        smaller = np.searchsorted(self.sizes, size)
        next_size = self.sizes[np.maximum(smaller - 1, 0)]  # beyond it, a tail as heavy as 1 / x
        as_large = (len(self.sizes) - smaller - 1 + next_size / size) / len(self.sizes)
        chance = np.fmin(as_large * (precision + 2 * off) / size, 1)
        chance[size <= 2 * precision] = 1
        for echo in self.values[start], last, 2 * next_size:  # a copy; the largest of 1, 2, 4, 8
            chance[np.abs(echo - cell) <= off + self.step / 2] = 1
        leads = size < 3 * np.where(np.isnan(last), self.values[stop - 2], last)
        for back in 1, 2, 3:  # in a steady growth, such as 3, 5, 8, 13, every row is such a sum
            later, earlier = self.values.take([stop - back, stop - back - 1], mode="clip")
            unsteady = np.abs(last * later / earlier - cell) > 0.03 * size
            chance[(stop > back) & ~unsteady & leads] = 1
        return chance

    def share_alike(self, which: np.ndarray) -> np.ndarray:
        """A common value is no surprise, however well it fits. But a total may be given twice."""
        size = np.abs(self.cells[which])
        equal = np.searchsorted(self.sizes, size, "right") - np.searchsorted(self.sizes, size)
        return np.maximum(equal - 1 - (size == self.sizes[-1]), 0) / len(self.sizes)


def _proposals(columns: list[Sums], odd: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Tried rows, by their index among those, each with the start and stop of its parts."""
    tried, height = columns[0].tried, len(columns[0].values)
    for column in columns[:MOST_LEADS]:
        start = column.starts()
        which = np.flatnonzero(start < tried)
        yield which, start[which], tried[which]
    which = np.arange(len(tried))[2:][-FOOT:]
    yield which, np.zeros_like(which), tried[which]
    which = np.array([np.nan_to_num(np.abs(column.cells)).argmax() for column in columns])
    yield which, np.zeros_like(which), np.full_like(which, height)  # sorted into the middle
    # Odd rows that follow each other, such as a count, a mean and a sum, share their parts.
    which, rows = np.flatnonzero(odd), tried[odd]
    opens = np.diff(rows, prepend=-2) > 1
    first = np.flatnonzero(opens)[np.cumsum(opens) - 1]
    yield which, np.append(0, rows + 1)[first], rows[first]
    yield which, np.zeros_like(which), rows[first]


def _sums_below(
    columns: list[Sums], rarity: np.ndarray, by_sum: np.ndarray
) -> tuple[float, np.ndarray]:
    """The best sums that stand below their parts, and their bits beyond what is needed.

    `by_sum` marks the tried rows that are next to a sum of an earlier round.
    """
    tried, height = columns[0].tried, len(columns[0].values)
    spans = np.concatenate(list(_proposals(columns, rarity <= ODD)), axis=1)
    spans = spans[:, np.lexsort(spans[::-1])]
    which, start, stop = spans[:, (spans[1] < spans[2]) & np.diff(spans, prepend=-1).any(axis=0)]
    row, odd = tried[which], rarity[which] <= ODD
    end = np.maximum(row, stop - 1)
    whole = (start <= (rarity[0] <= ODD)) & (end >= max(height - FOOT, height / 2))

    chance, telling, differing = np.full(len(row), np.inf), 0, 0
    for column in columns:
        as_sum, as_mean = column.chances(which, start, stop)
        own = np.minimum(as_sum, np.where(odd, as_mean, np.inf))
        own = np.where(own < 0.5, np.maximum(own * rarity[which], column.share_alike(which)), own)
        chance = np.minimum(chance, own)  # columns may be multiples of each other, so one counts
        telling += (own < 0.2) | (whole & (as_sum <= 1) & (column.cells[which] > 1))
        differing += np.isinf(as_sum) & np.isinf(as_mean) & ~np.isnan(column.cells[which])

    # The choice of where a span ends is paid for, less so if its row is odd or ends the table.
    freedom = np.where(whole, height - end, np.maximum(stop - start, 1.5))
    freedom **= np.where(odd | whole, 0.6, 1)
    bits = -np.log2(chance * (freedom * (1 + differing)) ** 2)
    bits += 4 * ((row >= height - 3) & (start > 0) & (chance <= 1))  # groups end with the table
    belongs = odd & (differing == 0) & (chance <= 1)  # no proof, but it goes with sums beside it
    bits[belongs] = np.maximum(bits[belongs], 1e-6)
    # So is the choice of where the first span starts. Further columns that agree make up a little.
    entry = ENOUGH_BITS + np.where(whole, 0, 6 + np.log2(height) * (start > 0))
    entry -= np.clip(3 * (telling - 1), 0, 4) + odd
    entry[odd & by_sum[which]] = ENOUGH_BITS / 3

    hopeful = np.flatnonzero(bits > -8)
    hopeful = hopeful[np.argsort(end[hopeful], kind="stable")]
    score, run = _best_run(start[hopeful], end[hopeful], bits[hopeful], entry[hopeful])
    best = hopeful[run]
    if not ((chance < UNLIKELY) | by_sum[which])[best].any():
        return 0.0, row[:0]
    found, totals = row[best], stop[best][(whole & (row >= stop))[best]]
    if len(totals):  # the odd rows around a total are its count, maximum and so on
        beside = (tried >= totals[0]) & (rarity <= min(ODD, FOOT / len(tried)))
        found = np.union1d(found, tried[beside])
    return score, found


def _best_run(
    start: np.ndarray, end: np.ndarray, bits: np.ndarray, entry: np.ndarray
) -> tuple[float, list[int]]:
    """Of spans sorted by their ends, those with most bits that do not overlap.

    A span that does not follow another pays its `entry`.
    """
    ends, best = [-1], [(0.0, -1)]  # wherever it rose: the best score so far, and its last span
    ending: dict[int, tuple[float, int]] = {}  # the same, of spans that end exactly at a row
    before = []
    spans = zip(start.tolist(), end.tolist(), bits.tolist(), entry.tolist(), strict=True)
    for span, (first, last, own, cost) in enumerate(spans):
        score, previous = best[bisect_left(ends, first) - 1]
        score -= cost
        for gap in range(3):  # sums of a higher level may stand between
            if (link := ending.get(first - 1 - gap)) and link[0] - 4 * gap > score:
                score, previous = link[0] - 4 * gap, link[1]
        score += own
        before.append(previous)
        if last not in ending or score > ending[last][0]:
            ending[last] = score, span
        if score > best[-1][0]:
            ends.append(last)
            best.append((score, span))
    (score, span), run = best[-1], []
    while span >= 0:
        run.append(span)
        span = before[span]
    return score, run[::-1]
