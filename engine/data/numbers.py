"""Columns of numbers, and which decimal mark each is read with."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.cells import Cells, Column, has, matches
from engine.data.options import Ambiguous, quoted
from engine.data.values import (
    MISSING_NUMBERS,
    PLAIN,
    UNKNOWN,
    Reading,
    marks_shown,
    number,
    readings,
    seconds,
    without_unit,
)

EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # about one, or about a thousand
FEW = 12  # so few distinct numbers beside a word are levels, as in 2, 4, more
MOST_BLANK_WORDS = 100  # that are remembered for one column
_AMOUNT, _LETTER = r"[-+−(\d.,'’\s]{0,20}\d[)\s]?", r"(?:[^\W\d_]|°)"
_WITH_UNIT = re.compile(
    rf"{_AMOUNT}{_LETTER}\D{{0,6}}|{_LETTER}{{1,3}}\.?\s{_AMOUNT}[.,']{_AMOUNT}"
)
_BLANKS, _MISSING = frozenset(MISSING_NUMBERS), pa.array(MISSING_NUMBERS)
# Whether text is a number, and with which mark, depends on its shape: 1,101.11 for 4,205.75.
_SHAPE = bytes.maketrans(b"23456789", b"1" * 8)
_readings_of_shape = lru_cache(10_000)(readings)


def looks_like_number(cell: str) -> bool:
    return _readings_of_shape(cell[:100].translate(_SHAPE)) != (None, None)


@dataclass
class Numbers:
    values: np.ndarray  # NaN where a cell is missing or is no number
    text: np.ndarray  # the cells that are no numbers
    mark: str


class NumberReader:
    """Settles the decimal mark by the column, the rest of the file and `training`, or else asks."""

    def __init__(self, cells: Cells, chosen: str | None, training: Reading | None = None) -> None:
        self.cells, self.chosen, self.training = cells, chosen, training or Reading()
        self.units, self._finds_units = dict(self.training.units), training is None
        self._read: dict[str, tuple[Column, Numbers]] = {}

    @cached_property
    def shown(self) -> set[str]:
        """The marks that the first rows show, in columns of numbers."""
        columns = (c for name, c in self.cells.columns.items() if name not in self.cells.labelled)
        texts = [column for column in columns if pa.types.is_string(column.type)]
        marks: set[str] = set()
        for column in texts:
            sample = column[: 20 + 20_000 // len(texts)].drop_null().to_pylist()
            present = "\x1e".join(cell[:100] for cell in sample if cell not in _BLANKS)
            shapes = Counter(present.translate(_SHAPE).split("\x1e"))
            words = sum(count for shape, count in shapes.items() if not looks_like_number(shape))
            if words <= 0.1 * shapes.total():
                marks |= marks_shown(map(_readings_of_shape, shapes))
        return marks

    def read(self, name: str) -> Numbers:
        column = self.cells.columns[name]
        if name not in self._read or self._read[name][0] is not column:
            if self._finds_units and (unit := _unit(column)):
                self.units[name] = unit
            self._read[name] = column, self._numbers(name, self._bare(name))
        return self._read[name][1]

    def _bare(self, name: str) -> Column:
        """The column without its unit."""
        column, unit = self.cells.columns[name], self.units.get(name)
        if not unit or not pa.types.is_string(column.type):
            return column
        bare = pc.utf8_trim_whitespace(pc.replace_substring(column, unit, "", max_replacements=1))
        return pc.if_else(pc.is_in(column, _MISSING), column, bare)

    @property
    def has_decimal_comma(self) -> bool:
        """Whether this text file writes decimal commas, by the columns read so far."""
        separator, marks = self.cells.separator, {read.mark for _, read in self._read.values()}
        if not separator or self.chosen or self.shown:
            return bool(separator) and ({self.chosen} if self.chosen else self.shown) == {"comma"}
        dotted = (c for c, _ in self._read.values() if has(c, ".") or has(c, ","))
        return "comma" in marks and (separator == ";" or next(dotted, None) is not None)

    def record(self, names: list[str], layout: dict[str, object]) -> Reading:
        """How these columns of numbers have been read."""
        marks, any_text = {}, []
        blanks: set[str] = set()
        for name in names:
            column, read = self._bare(name), self._read[name][1]
            marks[name] = self._convention(column, read.mark)
            words = column.filter(read.text).unique() if read.text.any() else []
            if len(words) > MOST_BLANK_WORDS:
                any_text.append(name)
            else:
                blanks.update(word.as_py() for word in words)
        return Reading(
            {name: mark for name, mark in marks.items() if mark != PLAIN},
            sorted(self.shown),
            sorted(blanks),
            any_text,
            [name for name in names if name in self.cells.durations],
            layout,
            {name: self.units[name] for name in names if name in self.units},
        )

    def _convention(self, column: Column, mark: str) -> str:
        """Numbers that a sheet or a frame stores as such say nothing of how people write them."""
        if self.chosen:
            return self.chosen
        if not pa.types.is_string(column.type):
            return PLAIN if pa.types.is_floating(column.type) else UNKNOWN
        if mark == PLAIN or (mark == "point" and not (self.cells.separator or has(column, ","))):
            return PLAIN if has(column, ".") else UNKNOWN
        return mark

    def _mark_of_file(self, name: str) -> str:
        mark, separator = self.chosen or self.training.mark(name, self.shown), self.cells.separator
        commas_likely = separator == ";" or ("comma" in self.shown and separator not in (",", ""))
        return UNKNOWN if mark == PLAIN and commas_likely else mark

    def _numbers(self, name: str, column: Column) -> Numbers:
        no_text = np.zeros(len(column), bool)
        if not pa.types.is_string(column.type):
            return Numbers(column.cast(pa.float64(), safe=False).to_numpy(), no_text, PLAIN)
        missing = pc.is_in(column, _MISSING)
        if pc.any(missing).as_py():
            column = pc.if_else(missing, None, column)
        mark = self._mark_of_file(name)
        if (values := _cast(column, mark)) is not None:
            return Numbers(values, no_text, mark)
        coded = column.combine_chunks().dictionary_encode()
        codes = coded.indices.fill_null(-1).to_numpy()
        distinct, mark = self._distinct(name, coded.dictionary, codes, mark)
        text = np.isnan(distinct)
        if self.training.blanks or name in self.training.any_text:
            words = coded.dictionary.filter(text).to_pylist()
            text[text] = [not self.training.is_blank(name, word) for word in words]
        return Numbers(np.append(distinct, np.nan)[codes], np.append(text, False)[codes], mark)

    def _distinct(
        self, name: str, written: pa.Array, codes: np.ndarray, mark: str
    ) -> tuple[np.ndarray, str]:
        spans = name in self.training.durations
        if spans or re.search(r"\d days?,? \+?\d+:", " ".join(written[:20].to_pylist())):
            self.cells.durations.add(name)
            return np.array(list(map(seconds, written.to_pylist()))), PLAIN
        shapes = _shapes(written)
        shape_of, texts = shapes.indices.to_numpy(), shapes.dictionary.to_pylist()
        cells, only = list(map(readings, texts)), bool(self.chosen)
        if not only and (own := marks_shown(cells)):
            mark = min(own) if len(own) == 1 else UNKNOWN
        elif mark == PLAIN and _may_be_thousands(shapes.dictionary):
            mark = UNKNOWN
        meant = [number(cell, mark, only) for cell in cells]
        in_doubt = np.array([value is None for value in meant], bool)[shape_of]
        is_number = ~np.isnan(np.array(meant, np.float64))[shape_of]
        if in_doubt.any() and (in_doubt | is_number).mean() > 0.5:
            raise self._doubt(name, int(np.argmax(codes == np.argmax(in_doubt))))
        # Most cells are their digits, negated or divided by 100 as their shape is.
        divisors = np.array(list(map(_divisor, texts, meant, repeat(mark))), np.float64)[shape_of]
        values, simple = np.full(len(written), np.nan), divisors != 0
        digits = pc.replace_substring_regex(written.filter(simple), _not_digits(mark), "")
        digits = pc.replace_substring(digits, ",", ".").cast(pa.float64())
        values[simple] = digits.to_numpy() / divisors[simple]
        others = written.filter(is_number & ~simple).to_pylist()
        values[is_number & ~simple] = [number(readings(text), mark, only) for text in others]
        return values, mark

    def _doubt(self, name: str, row: int) -> Ambiguous:
        cell = self.cells.columns[name][row].as_py()
        point, comma = readings(self._bare(name)[row].as_py())
        return Ambiguous(
            f"{quoted(cell)} in {self.cells.place(row)}, column {quoted(name)}, can be read "
            "with a decimal mark or with a thousands separator.",
            "decimal",
            {"point": _meant(point or 0), "comma": _meant(comma or 0)},
        )


def _unit(column: Column) -> str:
    """The word beside most of a column's many numbers: 12 kg or CHF 4.50, but not Room 12."""
    if not pa.types.is_string(column.type):
        return ""
    sample = column[:500].unique().drop_null()
    if not any(map(_WITH_UNIT.fullmatch, sample[:10].to_pylist())):
        return ""
    numbered = [cell for cell in sample.to_pylist() if re.search(r"\d", cell)]
    dressed = [cell for cell in numbered if _WITH_UNIT.fullmatch(cell)]
    # Beside 850, the K of 1.2K is no unit.
    if len(dressed) <= max(FEW, len(sample) / 2) or matches(column, r"-?[\d.,]*[1-9][\d.,]*").any():
        return ""
    unit = re.findall(rf"{_LETTER}[^\d\s)]*", dressed[0])[0]
    return unit if all(looks_like_number(without_unit(cell, unit)) for cell in numbered) else ""


def _shapes(texts: pa.Array) -> pa.DictionaryArray:
    nulls, offsets, data = texts.buffers()
    shapes = pa.py_buffer(data.to_pybytes().translate(_SHAPE))
    whole = pa.Array.from_buffers(texts.type, len(texts), [nulls, offsets, shapes], 0, texts.offset)
    return whole.dictionary_encode()


def _not_digits(mark: str) -> str:
    return "[^0-9,]+" if mark == "comma" else "[^0-9.]+"


def _divisor(shape: str, value: float | None, mark: str) -> int:
    """What turns a shape's bare digits into its value, or 0 if nothing so simple does."""
    if not value or np.isnan(value) or re.search(r"[eE]|(?![0-9])\d", shape):
        return 0
    with suppress(ValueError):
        digits = float(re.sub(_not_digits(mark), "", shape).replace(",", "."))
        return next((by for by in (1, -1, 100, -100) if digits / by == value), 0)
    return 0


def _cast(column: Column, mark: str) -> np.ndarray | None:
    """Most columns hold numbers as programs write them, which Arrow reads many times faster."""
    if mark != "point" and has(column, "."):
        if mark != PLAIN or _may_be_thousands(column[:1000]):
            return None
    elif mark == "comma":
        column = pc.replace_substring(column, ",", ".")
    try:
        column[:50].cast(pa.float64())  # a failing cast is slow, so fail on little
        return column.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _may_be_thousands(texts: Column | pa.Array) -> bool:
    """A program that writes 3.500 for three and a half would write 940 as 940.000."""
    return bool(matches(texts, r".*\.\d\d0").any() and matches(texts, r"-?[1-9]\d{0,2}").any())


def _meant(value: float) -> str:
    """In words that mean the same with either mark."""
    if value.is_integer():
        return f"it is {value:.0f}"
    return f"it is between {np.floor(value):.0f} and {np.ceil(value):.0f}"
