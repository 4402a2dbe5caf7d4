"""Numbers as people write them: either decimal mark, thousands, currencies, percentages."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.cells import Cells, Column, flags, matches
from engine.data.options import Ambiguous, quoted

SHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
MISSING_LABELS = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N"]
MISSING_LABELS += SHEET_ERRORS
MISSING_NUMBERS = [*MISSING_LABELS, "na", "Na", "N/a", "n.a.", "NAN", "Null", "None", "."]
MISSING_NUMBERS += ["-", "--", "–", "—", "missing"]
_MISSING = pa.array(MISSING_NUMBERS)


def _spelling(mark: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    digits = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    return rf"[+-]?(?:{digits}|(?i:inf|infinity))"


POINT, COMMA = _spelling(".", ","), _spelling(",", ".")
EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # about one, or about a thousand
ORNAMENTS = r" ?[$€£¥₹] ?| ?%$"
_NUMBER, _ORNAMENTS = re.compile(f"{POINT}|{COMMA}"), re.compile(ORNAMENTS)


def looks_like_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_ORNAMENTS.sub("", cell).replace("−", "-")) is not None


@dataclass
class Numbers:
    values: np.ndarray  # NaN where a cell is missing or is no number
    text: np.ndarray  # the cells that are no numbers


class NumberReader:
    """Settles the decimal mark by the column, then by the rest of the file, or else asks."""

    def __init__(self, cells: Cells, chosen: str | None) -> None:
        self.cells, self.chosen = cells, chosen

    @cached_property
    def marks(self) -> set[str]:
        return {self.chosen} if self.chosen else _marks_in_use(self.cells)

    def read(self, name: str) -> Numbers:
        column = self.cells.columns[name]
        if not pa.types.is_string(column.type):
            values = column.cast(pa.float64(), safe=False).to_numpy()
            return Numbers(values, np.zeros(len(values), bool))
        missing = pc.is_in(column, _MISSING)
        if pc.any(missing).as_py():
            column = pc.if_else(missing, None, column)
        if (values := self._plain(column)) is not None:
            return Numbers(values, np.zeros(len(values), bool))
        coded = column.combine_chunks().dictionary_encode()
        codes = coded.indices.fill_null(-1).to_numpy()
        distinct = self._spelled(name, coded.dictionary, codes)
        return Numbers(
            np.append(distinct, np.nan)[codes], np.append(np.isnan(distinct), False)[codes]
        )

    def _plain(self, column: Column) -> np.ndarray | None:
        """Most columns need no more than a cast."""
        if not self._point_is_decimal:
            if self.marks != {"comma"} or pc.any(pc.match_substring(column, ".")).as_py():
                return None
            column = pc.replace_substring(column, ",", ".")
        try:
            column[:50].cast(pa.float64())  # a failing cast is slow, so fail on little
            return column.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None

    @property
    def _point_is_decimal(self) -> bool:
        return self.marks == {"point"} or (not self.marks and self.cells.separator != ";")

    def _spelled(self, name: str, written: pa.Array, codes: np.ndarray) -> np.ndarray:
        if len(written) < 100 and not re.search(r"\d", "".join(written.to_pylist())):
            return np.full(len(written), np.nan)  # spares a wide table of labels the patterns
        bare = _bare(written)
        point, comma = matches(bare, POINT), matches(bare, COMMA)
        open_ = matches(bare, EITHER_WAY)
        if self.chosen:
            as_comma = comma & (self.chosen == "comma")
            point &= self.chosen == "point"
        else:
            as_comma = comma & ~point
            if open_.any() and (point | comma).mean() > 0.5:
                row = np.argmax(codes == np.argmax(open_))
                own = _marks(point, comma)
                as_comma |= open_ & (self._settle(name, own, row) == "comma")
        digits = pc.if_else(
            as_comma,
            pc.replace_substring(pc.replace_substring_regex(bare, "[. '’]", ""), ",", "."),
            pc.replace_substring_regex(bare, "[, '’]", ""),
        )
        values = pc.if_else(point | as_comma, digits, "nan").cast(pa.float64()).to_numpy()
        return np.where(flags(pc.ends_with(written, "%")), values / 100, values)

    def _settle(self, name: str, own: set[str], row: np.integer) -> str:
        marks = own or self.marks
        cell = self.cells.columns[name][int(row)].as_py()
        if len(marks) == 1:
            return next(iter(marks))
        if "." in cell and "comma" not in own and self.cells.separator in (",", ""):
            return "point"
        raise Ambiguous(
            f"{quoted(cell)} in {self.cells.place(int(row))}, column {quoted(name)}, can be read "
            "with a decimal mark or with a thousands separator.",
            "decimal",
            {"point": f"it is {_meant(cell, ',')}", "comma": f"it is {_meant(cell, '.')}"},
        )


def _meant(cell: str, thousands: str) -> str:
    whole = re.sub(r"\D", "", cell)
    return whole if thousands in cell else f"between {int(whole[:-3])} and {int(whole[:-3]) + 1}"


def _bare(written: pa.Array) -> pa.Array:
    text = pc.replace_substring(pc.utf8_normalize(written, "NFKC"), "−", "-")
    text = pc.replace_substring_regex(
        text, r"^\((.*[.,$€£¥₹].*)\)$", r"-\1"
    )  # an accountant's loss
    return pc.utf8_trim(pc.replace_substring_regex(text, ORNAMENTS, ""), " \0")


def _marks(point: np.ndarray, comma: np.ndarray) -> set[str]:
    proofs = {"point": point & ~comma, "comma": comma & ~point}
    return {mark for mark, proof in proofs.items() if proof.any()}


def _marks_in_use(cells: Cells) -> set[str]:
    texts = [c for c in cells.columns.values() if pa.types.is_string(c.type)]
    if not texts:
        return set()
    rows = min(len(cells.lines), 20 + 20_000 // len(texts))
    sample = _bare(pa.concat_arrays([column[:rows].combine_chunks() for column in texts]))
    point, comma = (matches(sample, way).reshape(len(texts), rows) for way in (POINT, COMMA))
    blank = flags(pc.is_in(sample.fill_null(""), _MISSING)).reshape(len(texts), rows)
    numeric = (point | comma).sum(axis=1) >= 0.9 * (~blank).sum(axis=1)
    return _marks(point[numeric], comma[numeric])
