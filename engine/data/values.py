"""What one cell means: a number as people write it, a blank, or a label.

Every interface reads its cells here. A Python export holds a copy of this file's source, so it may
import only the standard library.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

MISSING_LABELS = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "NaT"]
MISSING_LABELS += ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
MISSING_NUMBERS = [*MISSING_LABELS, "na", "Na", "N/a", "n.a.", "NAN", "Null", "None", "."]
MISSING_NUMBERS += ["-", "--", "–", "—", "missing"]

# A column's mark is "point", "comma", PLAIN or UNKNOWN. It settles cells such as 1.234 and 1,234.
PLAIN = "plain"  # nothing showed a convention: 1.234 is as programs write it, and 1,234 is in doubt
UNKNOWN = ""

Readings = tuple[float | None, float | None]  # with a decimal point, and with a decimal comma


@dataclass(frozen=True)
class Reading:
    """How a training table was read, so that later rows are read alike. Plain JSON."""

    marks: dict[str, str] = field(default_factory=dict)  # by column, unless it is PLAIN
    shown: list[str] = field(default_factory=list)  # the decimal marks that the file showed
    blanks: list[str] = field(default_factory=list)  # words that counted as missing among numbers
    any_text: list[str] = field(default_factory=list)  # columns with too many such words to list
    durations: list[str] = field(default_factory=list)  # columns of time spans, in seconds
    layout: dict[str, Any] = field(default_factory=dict)  # the file's sheet, header and so on
    units: dict[str, str] = field(default_factory=dict)  # the kg or CHF beside a column's numbers
    recorded: bool = True  # 0.1.0 kept no record

    @classmethod
    def stored_in(cls, record: dict[str, Any]) -> "Reading":
        return cls(**record.get("reading", {"recorded": False}))

    def renamed(self, names: dict[str, str]) -> "Reading":
        """For these columns alone, under their new names."""
        return replace(
            self,
            marks={names[old]: mark for old, mark in self.marks.items() if old in names},
            any_text=[names[old] for old in self.any_text if old in names],
            durations=[names[old] for old in self.durations if old in names],
            units={names[old]: unit for old, unit in self.units.items() if old in names},
        )

    def mark(self, column: str, shown: set[str]) -> str:
        """For a column that shows no mark itself, in rows whose other columns show these."""
        trained = self.marks.get(column, PLAIN if self.recorded else UNKNOWN)
        if trained == PLAIN and not shown and "comma" in self.shown:
            return UNKNOWN  # stored as numbers, in a file whose text had decimal commas
        as_in_training = trained in ("point", "comma") and shown <= set(self.shown)
        return min(shown) if len(shown) == 1 and not as_in_training else trained

    def is_blank(self, column: str, text: str) -> bool:
        """For text that is no number."""
        return text in MISSING_NUMBERS or text in self.blanks or column in self.any_text


def _digits_with(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    ungrouped = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"{ungrouped}|(?:{grouped})(?:[{mark}]\d*)?")


_POINT, _COMMA = _digits_with(".", ","), _digits_with(",", ".")
_NUMBER = re.compile(r"(\D*?)([.,]?\d(?:[\d.,' ]*\d)?[.,]?(?:[eE][+-]?\d+)?)(\D*)")
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_IN_ASCII = str.maketrans("−–—‐‑‒△▲’ʼ٫٬٪\xa0\u2009\u202f\u3000", "--------''.,%    ")
_IN_ASCII |= {code + 0xFEE0: code for code in range(33, 127)}  # full-width characters
_IN_ASCII |= dict.fromkeys([0x200E, 0x200F, 0x61C], ord(" "))  # unseen marks of writing direction
_SIGNS = {"n": 1, "+n": 1, "-n": -1, "n-": -1, "(n)": -1}
_DURATION = re.compile(r"(?:(-?\d+) days?,? ?\+?)?(?:(\d+):(\d\d):(\d\d(?:\.\d+)?))?")


def readings(text: str) -> Readings:
    """The number that each decimal mark would make of the text, or None where it makes none."""
    parts = _NUMBER.fullmatch(text if text.isascii() else text.translate(_IN_ASCII))
    if parts is None:
        rest = text.replace("-", "", 1).strip()
        if "-" in text and len(rest) == 1 and unicodedata.category(rest) == "Sc":
            return 0.0, 0.0  # $ - is an accountant's zero
        return (float(text), float(text)) if _INFINITY.fullmatch(text) else (None, None)
    before, digits, after = parts.groups()
    if digits[-1] in ".,":
        after = after.lstrip("-")  # 5,- is five and no cents
    if len(before + after) > 20 or not (divisor := _divisor(before, after)):
        return None, None
    bare = digits.replace(" ", "").replace("'", "")
    point = float(bare.replace(",", "")) / divisor if _POINT.fullmatch(digits) else None
    if _COMMA.fullmatch(digits):
        return point, float(bare.replace(".", "").replace(",", ".")) / divisor
    return point, None


@lru_cache(1000)
def _divisor(before: str, after: str) -> int:
    """What stands around the digits: -100 for (n%), 1 for a currency, and 0 for anything else."""
    around = re.sub(r"[A-Z]{1,2}\$|[\s\0]", "", f"{before}n{after}")
    around = "".join(sign for sign in around if unicodedata.category(sign) != "Sc")
    for sign, parts in ("%", 100), ("‰", 1000):
        if sign in around:
            return parts * _SIGNS.get(around.replace(sign, "", 1), 0)
    return _SIGNS.get(around, 0)


def without_unit(text: str, unit: str) -> str:
    return text if text in MISSING_NUMBERS else text.replace(unit, "", 1).strip()


def marks_shown(cells: Iterable[Readings]) -> set[str]:
    """A cell that is a number with only one of the marks shows that mark."""
    return {"comma" if p is None else "point" for p, c in cells if (p is None) != (c is None)}


def number(cell: Readings, mark: str, only: bool = False) -> float | None:
    """NaN if it is no number, and None if it is in doubt. With `only`, no other mark is read."""
    point, comma = cell
    if only or point is None or comma is None or point == comma:
        value = comma if (mark == "comma" if only else point is None) else point
        return math.nan if value is None else value
    if mark == PLAIN:
        return point if abs(point) < abs(comma) else None
    return {"point": point, "comma": comma}.get(mark)


def seconds(text: str) -> float:
    """A time span such as `2 days 01:30:00` or `1:30:00`, or a number of seconds."""
    parts = _DURATION.fullmatch(text)
    if not (parts and text):
        plain = number(readings(text), PLAIN)
        return math.nan if plain is None else plain
    days, hours, minutes, rest = map(float, parts.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + rest


def text_of(cell: Any) -> str:
    """Any value as a tidy cell of text. It is empty for None and NaN."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).lower()
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return text.replace("\xa0", " ").replace("\0", "").strip()


def folded(label: str) -> str:
    """A label whatever its letter case, character width, spacing, quotes and final full stop."""
    words = unicodedata.normalize("NFKC", label).casefold().split()
    return " ".join(words).strip("'\"").rstrip(".") or label


def _meanings(label: str) -> set[Any]:
    numbers = {value for value in readings(label) if value is not None and abs(value) < 1e15}
    if numbers:
        return numbers
    try:
        return {datetime.fromisoformat(label)} if label[4:5] == "-" else _as_word(label)
    except ValueError:
        return _as_word(label)


def _as_word(label: str) -> set[Any]:
    word = folded(label)
    return {{"true": 1, "false": 0}.get(word, word)}


class Labels:
    """A column's known labels."""

    def __init__(self, known: Sequence[Any]) -> None:
        self.codes = {
            label if isinstance(label, str) else text_of(label): code
            for code, label in enumerate(known)
        }

    @cached_property
    def _by_meaning(self) -> dict[Any, list[int]]:
        found: dict[Any, list[int]] = {}
        for label, code in self.codes.items():
            for meaning in _meanings(label):
                found.setdefault(meaning, []).append(code)
        return found

    def code(self, cell: Any) -> int | None:
        """The place of the label, -1 for a blank, or None if it is new.

        A label matches as written, or else by what it means (1, 1.0 and 01; Yes, yes and "yes."),
        where only one known label means that.
        """
        text = cell if isinstance(cell, str) and cell in self.codes else text_of(cell)
        if text in self.codes or text in MISSING_LABELS:
            return self.codes.get(text, -1)
        alike = {code for one in _meanings(text) for code in self._by_meaning.get(one, ())}
        return alike.pop() if len(alike) == 1 else None
