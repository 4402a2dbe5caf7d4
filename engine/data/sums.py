"""Leaving out the rows that sum up others, and those that the user names."""

from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.arithmetic import find_sums
from engine.data.averages import find_averages
from engine.data.cells import Cells, flags, has
from engine.data.numbers import NumberReader
from engine.data.options import Ambiguous, RowChoices, chosen_rows

SUM, CHOSEN = "a sum or an average of other rows", "by choice"
FAR = 4  # times the largest of all other rows
NEARLY = 0.8  # of their sum


def leave_out_sums(
    cells: Cells, numbers: NumberReader, choices: RowChoices, ask: bool = True
) -> None:
    """Chosen rows go last, since a total still counts them."""
    amounts = _amounts(cells, numbers)
    if amounts and len(cells.lines) > 2:
        rarity = partial(_rarity, cells, amounts)
        is_sum = find_sums(list(amounts.values()), rarity)
        is_sum |= _labelled_alike(cells, amounts, is_sum)
        is_sum[~is_sum] = find_averages([values[~is_sum] for values in amounts.values()])
        if ask:
            _ask_about_false_totals(cells, amounts, is_sum, choices)
        cells.leave_out(is_sum & ~chosen_rows(cells.lines, choices, "keep"), SUM)
    cells.leave_out(chosen_rows(cells.lines, choices, "skip"), CHOSEN)


def _amounts(cells: Cells, numbers: NumberReader) -> dict[str, np.ndarray]:
    amounts = {}
    for name, column in cells.columns.items():
        if name in cells.labelled or name in cells.set_aside:
            continue
        try:
            read = numbers.read(name)
        except Ambiguous:  # perhaps only because the total has a thousands separator
            read = NumberReader(cells, "point" if has(column, ",") else "comma").read(name)
        if len(read.values) - np.count_nonzero(np.isnan(read.values)) > np.count_nonzero(read.text):
            amounts[name] = read.values
    return amounts


def _rarity(cells: Cells, amounts: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    """A cell is blank, a number, or a label that comes once, twice or often. Rows are ranked by
    the cell whose kind is rarest in its column."""
    rarest = np.full(len(rows), len(rows))
    for name, column in cells.columns.items():
        if name in amounts:
            kinds = np.isnan(amounts[name][rows]).astype(int)
        else:
            labels = column.take(rows).cast(pa.string()).fill_null("").combine_chunks()
            codes = labels.dictionary_encode().indices.to_numpy()
            kinds = np.minimum(np.bincount(codes)[codes], 3) * (
                pc.binary_length(labels).to_numpy() > 0
            )
        rarest = np.minimum(rarest, np.bincount(kinds)[kinds])
    share = np.cumsum(np.bincount(rarest))[rarest] / len(rows)
    return np.where(rarest < len(rows) / 2, share, 1)


def _labelled_alike(cells: Cells, amounts: dict[str, np.ndarray], is_sum: np.ndarray) -> np.ndarray:
    """A subtotal that does not add up still shares its label with those that do."""
    alike = np.zeros_like(is_sum)
    for name in cells.columns.keys() - amounts.keys() if is_sum.sum() >= 3 else ():
        labels = cells.columns[name]
        label, count = Counter(labels.filter(is_sum).to_pylist()).most_common(1)[0]
        if label and (same := flags(pc.equal(labels, label))).sum() <= count * 4 / 3:
            alike |= same
    return alike


def _ask_about_false_totals(
    cells: Cells, amounts: dict[str, np.ndarray], is_sum: np.ndarray, choices: RowChoices
) -> None:
    """A total no longer adds up once rows have been edited or filtered, but it is still no data."""
    rows = np.flatnonzero(~is_sum & ~chosen_rows(cells.lines, choices, "skip"))
    if len(rows) < 8:
        return
    near_ends = np.unique(np.append(rows[:200], rows[-200:]))
    rare = _rarity(cells, amounts, near_ends) * len(near_ends) < 2.5
    for row, is_rare in zip(rows[[0, -1]], rare[[0, -1]], strict=True):
        if chosen_rows(cells.lines[[row]], choices, "keep").any():
            continue
        others = rows[1:] if row == rows[0] else rows[:-1]
        given = [values for values in amounts.values() if not np.isnan(values[row])]
        far = [v for v in given if abs(v[row]) / FAR > np.fmax.reduce(np.abs(v[others])) > 0]
        # Where every row has a name of its own, no label sets a total apart.
        as_large = sum(abs(v[row]) > NEARLY * abs(np.nansum(v[others])) for v in far) > 1
        beside_a_sum = is_sum[max(row - 1, 0) : row + 2].any()
        if far and len(far) >= len(given) / 2 and (is_rare or as_large or beside_a_sum):
            ways = {"skip": "it is no data", "keep": "it is a row like the others"}
            raise Ambiguous(
                f"{cells.place(row).capitalize()} looks like a total, but it is not the sum of "
                "the other rows.",
                "rows",
                ways,
                str(cells.lines[row]),
            )
