"""Finding the rows at a table's end that give each column's mean, deviation and the like."""

import numpy as np

from engine.data.arithmetic import ENOUGH_BITS, FOOT, MOST_COLUMNS, last_digits

FEWEST_ROWS = 5
MOST_ROWS = 20_000  # among more, a few averages do no harm


def find_averages(columns: list[np.ndarray]) -> np.ndarray:
    """A mask. All of a row's numbers must fit: a mean in some alone has filled in blanks."""
    found = np.zeros(len(columns[0]), bool)
    if len(columns) > 1 and len(found) <= MOST_ROWS:
        table = np.column_stack(columns[:MOST_COLUMNS])
        with np.errstate(all="ignore"):
            found = _at_the_foot(table) | _at_the_foot(table[::-1])[::-1]
    return found


def _at_the_foot(table: np.ndarray) -> np.ndarray:
    found = np.zeros(len(table), bool)
    for start in range(max(len(table) - FOOT, FEWEST_ROWS), len(table)):
        above = table[:start]
        statistics = _statistics(above)
        if _bits(table[start], above, statistics):
            bits = np.array([_bits(row, above, statistics) for row in table[start:]])
            distinct = np.unique(table[start:], axis=0, return_index=True)[1]
            if bits[distinct].sum() > ENOUGH_BITS:
                found[start:] = bits > 0
                break
    return found


def _statistics(rows: np.ndarray) -> np.ndarray:
    """Of each column. The first is the standard deviation, and the last two the mean and sum."""
    count, ordered = (~np.isnan(rows)).sum(axis=0), np.sort(rows, axis=0)
    mean = np.nansum(rows, axis=0) / count
    variance = np.nansum((rows - mean) ** 2, axis=0) / (count - 1)
    deviations = np.sqrt([variance, variance * (count - 1) / count, variance / count])
    places = np.array([0 * count, (count - 1) // 2, count // 2, count - 1])
    low, lower_middle, upper_middle, high = np.take_along_axis(ordered, places, axis=0)
    median = (lower_middle + upper_middle) / 2
    return np.array([*deviations, variance, median, low, high, count, mean, mean * count])


def _bits(row: np.ndarray, above: np.ndarray, statistics: np.ndarray) -> float:
    """How unlikely it is by chance that the row holds one of these statistics; 0 if it does not."""
    given, digit = ~np.isnan(row), np.maximum(last_digits(row), 1e-9 * np.abs(row))
    near = (np.abs(statistics - row) <= 0.501 * digit)[:, given]
    fits = near.all(axis=1).any() or near[-2:].any(axis=0).all()  # a total may average some
    equal = above == row
    if given.sum() < 2 or not fits or equal[:, given].all(axis=1).any():  # a copy of another row
        return 0.0
    bits = -np.log2(np.maximum(digit / statistics[0], equal.mean(axis=0)))
    telling = bits[given & (bits > 2)]
    # Columns may be multiples of each other, so one counts, and the others add a little.
    return float(telling.max() + 2 * (len(telling) - 1)) if len(telling) else 0.0
