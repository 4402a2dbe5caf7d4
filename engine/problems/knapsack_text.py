"""Knapsack items as people type them or paste them from a spreadsheet."""

import math
import re
from typing import NamedTuple

from engine.errors import InputError

_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_WEIGHT = re.compile("weight|size|mass|volume", re.IGNORECASE)
_VALUE = re.compile("value|profit|worth|price|benefit", re.IGNORECASE)


class Item(NamedTuple):
    name: str
    weight: float
    value: float


def read_items(text: str) -> list[Item]:
    """A line is an optional name, a weight and a value. A header may swap the last two."""
    items: list[Item] = []
    value_first = False
    for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
        cells = _cells(line)
        if not cells or cells[0].startswith("#"):
            continue
        weight, value = _WEIGHT.search(line), _VALUE.search(line)
        if not items and not _NUMBER.fullmatch(cells[-1]) and weight and value:
            value_first = value.start() < weight.start()
            continue
        try:
            name, first, second = _item(cells)
        except ValueError as error:
            raise InputError(f"line {number} ({line.strip()[:40]!r}): {error}", "table") from None
        name = name or f"item {len(items) + 1}"
        items.append(Item(name, second, first) if value_first else Item(name, first, second))
    if not items:
        raise InputError("no items found. Give a weight and a value on each line.", "table")
    return items


def _cells(line: str) -> list[str]:
    # Beside any other separator, a comma between digits is a decimal mark.
    separator = r"[\t;]" if re.search(r"[\t;]", line.strip()) else r",?\s+,?"
    cells = re.split(separator, line.strip())
    if len(cells) < 2 or not all(map(_NUMBER.fullmatch, cells[-2:])):
        cells = re.split(r"[\t;]" if re.search(r"[\t;]", line) else ",", line)
    return [cell for cell in (cell.strip(' ,"\t') for cell in cells) if cell]


def _item(cells: list[str]) -> tuple[str, float, float]:
    *name, first, second = ["", *cells]
    if not (_NUMBER.fullmatch(first) and _NUMBER.fullmatch(second)):
        raise ValueError("it should end in two numbers, a weight and a value.")
    if sum(bool(_NUMBER.fullmatch(cell)) for cell in name) > 1:
        raise ValueError("it has too many numbers. Give only a weight and a value.")
    return " ".join(name).strip(), _amount(first), _amount(second)


def _amount(cell: str) -> float:
    if _GROUPED.fullmatch(cell) or cell.count(",") + cell.count(".") > 1:
        raise ValueError(f"{cell} is ambiguous. Use a decimal point, and no thousands separator.")
    amount = float(cell.replace(",", "."))
    if not (math.isfinite(amount) and 0 <= amount <= 1e15):
        raise ValueError(f"{cell} should be between 0 and 1e15.")
    return amount
