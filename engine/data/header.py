"""Which of a file's first rows are a title, the header, units, and the start of the data."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from engine.data.cells import default_name
from engine.data.numbers import looks_like_number
from engine.data.options import Ambiguous, name_key, quoted
from engine.data.values import MISSING_NUMBERS
from engine.errors import InputError

MISSING = frozenset(MISSING_NUMBERS)
UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,6}[/%°$€£²³].{0,6}|:?-*:?|[kcmµn]?([gmslLWVAJN]|Pa|Hz|Wh|mol)[23]?"
    r"|(?i:min|h|days?|years?|ppm|usd|eur|lbs?|ft|in|hp|mpg|count|units?)"
)


@dataclass
class Evidence:
    """What one row's cells say, against the columns below them."""

    words: int = 0  # text above a column of numbers
    strangers: int = 0  # a label that its column never has again, though its others recur
    numbers: int = 0
    familiar: int = 0

    @property
    def is_data(self) -> bool:
        return not self.words and self.numbers + self.familiar > self.strangers


class Head:
    """The first rows that are not empty. Positions in `rows` are called indices."""

    def __init__(self, rows: list[list[str]], lines: np.ndarray, widths: np.ndarray) -> None:
        self.rows, self.lines, self.widths = rows, lines, widths
        half = len(rows) // 2
        lower = list(zip(*rows[half:], strict=True))
        self.width = Counter(widths[half:].tolist()).most_common(1)[0][0]
        self.used = [index for index, cells in enumerate(lower) if any(cells)]
        self.numeric = {index for index in self.used if _mostly_numbers(lower[index][-20:])}
        self.labels = {
            index: Counter(row[index] for row in rows)
            for index in self.used
            if index not in self.numeric
        }
        self.recurring = {
            index for index in self.labels if _recurs(lower[index], self.labels[index])
        }

    def header(self, chosen: int | None, expected: Collection[str]) -> int | None:
        if chosen == 0:
            return None
        if chosen is not None:
            if chosen not in self.lines:
                raise InputError(f"line {chosen} is empty, so it holds no column names.", "header")
            return self.lines.tolist().index(chosen)
        if expected:
            keys = set(map(name_key, expected))
            named = [len(keys.intersection(map(name_key, row))) for row in self.rows[:30]]
            if max(named) > len(keys) / 2:
                return named.index(max(named))
            if set(expected) <= set(map(default_name, range(len(self.rows[0])))):
                return None
        return self._likeliest_header()

    def first_row(self, header: int | None) -> int:
        """Where the data start: below the header and its units, or below any title."""
        if header is None:
            return next((i for i in range(len(self.rows)) if not self._is_title(i)), 0)
        return header + (2 if self._holds_units(header + 1) else 1)

    def evidence(self, index: int) -> Evidence:
        found, row = Evidence(), self.rows[index]
        for column in self.used:
            cell = row[column]
            if cell in MISSING:
                continue
            if column in self.numeric:
                is_number = looks_like_number(cell)
                found.numbers += is_number
                # "3+" among 0, 1 and 2 is a label like any other
                found.words += not is_number and not self._comes_again(index, column)
            elif self.labels[column][cell] > 1:
                found.familiar += 1
            else:
                found.strangers += column in self.recurring
        return found

    def _comes_again(self, index: int, column: int) -> bool:
        """The next row does not count: it may be the lower half of a header's merged cell."""
        row, later = self.rows[index], self.rows[index + 2 :]
        return any(other[column] == row[column] and other != row for other in later)

    def _likeliest_header(self) -> int | None:
        tall = [i for i in range(min(len(self.rows), 60)) if not self._is_title(i)]
        if not tall:
            return 0
        data = next((i for i in tall if self._is_full(i) and self.evidence(i).is_data), None)
        above = [i for i in tall if data is None or i < data]
        above = [i for i in above if not self.evidence(i).is_data]
        if not above:
            return tall[0] if self._data_row_is_header(tall[0]) else None
        if not self.numeric:  # without numbers, any later row might pass for names
            whole = (i for i in above if self._is_full(i) and self._reaches_the_end(i))
            return next(whole, above[0])
        best = max(above, key=self._fitness_as_header)
        self._ask_if_in_doubt(best, above)
        return best

    def _fitness_as_header(self, index: int) -> tuple[float, ...]:
        row = self.rows[index]
        is_comment = row[0].startswith("#")
        overflows = any(row[self.width :])
        names_groups = len({row[column] for column in self.used}) <= len(self.used) / 2
        stands_apart = (
            index + 1 < len(self.rows)
            and self.lines[index + 1] > self.lines[index] + 1
            and self.evidence(index + 1).words > 0
        )
        faults = is_comment + overflows + names_groups + stands_apart
        return self.evidence(index).words > 0, self._coverage(index), -faults, -index

    def _ask_if_in_doubt(self, best: int, candidates: list[int]) -> None:
        found, below = self.evidence(best), best + 1
        if found.words == 1 and found.numbers > 2 and not self._counts_up(best):
            raise self._doubt(best)  # names such as 0.5 and 0.7, or a typo in the first row
        if below not in candidates or self._looks_like_units(below):
            return
        as_fit = self._fitness_as_header(below)[:-1] == self._fitness_as_header(best)[:-1]
        second = self.evidence(below)
        if as_fit and second.words == len(self.numeric) and not second.familiar:
            starts = {
                str(self.lines[i]): quoted(", ".join(self.rows[i][:8])) for i in (best, below)
            }
            raise Ambiguous("Either of two lines could hold the column names.", "header", starts)

    def _reaches_the_end(self, index: int) -> bool:
        last = self.used[-1]
        one_short = self.widths[index] == last and self.widths[index + 1 :][:1].sum() == last + 1
        return bool(self.rows[index][last]) or one_short

    def _coverage(self, index: int) -> float:
        row = self.rows[index]
        filled = sum(bool(row[column]) for column in self.used)
        unnamed_first = not row[self.used[0]] or self.widths[index] == self.width - 1
        return filled + 0.5 * (unnamed_first and filled == len(self.used) - 1)

    def _is_full(self, index: int) -> bool:
        return self._coverage(index) > len(self.used) / 2

    def _is_title(self, index: int) -> bool:
        row = self.rows[index]
        if row[0].startswith(("#", "```", "//")) and self.widths[index] != self.width:
            return True
        filled = [column for column, cell in enumerate(row) if cell]
        if len(self.used) < 2 or len(filled) > 1 or self.evidence(index).is_data:
            return False
        return len(self.used) > 2 or filled[0] <= self.used[0]

    def _data_row_is_header(self, index: int) -> bool:
        """Names can be numbers: years, wavelengths, or the 0, 1, 2 of a nameless DataFrame."""
        found = self.evidence(index)
        odd_label = found.strangers > 0
        counts_up = self._counts_up(index)
        if counts_up and (odd_label or self._stands_out(index)):
            return True
        if odd_label and (len(self.rows) > 10 or not found.numbers):
            raise self._doubt(index)
        return False

    def _doubt(self, index: int) -> Ambiguous:
        line, start = self.lines[index], quoted(", ".join(self.rows[index][:8]))
        cause = f"Line {line} ({start}) could be column names or a row of data."
        choices = {str(line): "this line holds the names", "0": "there is no header"}
        return Ambiguous(cause, "header", choices)

    def _counts_up(self, index: int) -> bool:
        steps = np.diff(self._whole_numbers(index))
        return len(steps) >= 1 and steps[0] > 0 and bool((steps == steps[0]).all())

    def _whole_numbers(self, index: int) -> list[float]:
        cells = [self.rows[index][column] for column in sorted(self.numeric)]
        return [float(cell) if cell.isdecimal() else np.nan for cell in cells if cell]

    def _stands_out(self, index: int) -> bool:
        """No other row counts up, and in two columns no other row has such a value."""
        others = range(index + 1, len(self.rows))
        if len(self.numeric) < 3 or len(others) < 5 or self._counts_up(index + 1):
            return False
        unlike = 0
        for column in self.numeric:
            below = [int(c) for i in others if (c := self.rows[i][column][:18]).isdecimal()]
            own = self.rows[index][column][:18]
            unlike += own.isdecimal() and (
                len(below) < len(others) / 5
                or not min(below) - np.ptp(below) / 2 <= int(own) <= max(below) + np.ptp(below) / 2
            )
        return unlike >= 2

    def _holds_units(self, index: int) -> bool:
        if index + 1 >= len(self.rows):
            return False
        found, row = self.evidence(index), self.rows[index]
        if len(row) > 1 and set(row) == {"-"}:  # none of the columns has a unit
            return True
        if found.numbers or found.familiar or not found.words:
            return False
        unlabelled = not any(row[column] for column in self.labels)
        return found.words > 1 or found.strangers > 0 or unlabelled or self._looks_like_units(index)

    def _looks_like_units(self, index: int) -> bool:
        cells = [self.rows[index][column] for column in self.numeric]
        return sum(bool(UNIT.fullmatch(cell)) for cell in cells) >= len(cells) / 2


def is_word(cell: str) -> bool:
    return cell not in MISSING and not looks_like_number(cell)


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return sum(map(looks_like_number, present)) > len(present) / 2


def _recurs(cells: tuple[str, ...], counts: Counter[str]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return len(present) > len(cells) / 2 and all(counts[cell] > 1 for cell in present)
