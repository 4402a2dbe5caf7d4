"""Numbers as people type them into a form, with their own decimal mark and thousands separator."""

import math

from engine.data.values import PLAIN, number, readings
from engine.errors import InputError


def read_number(typed: str, is_whole: bool = False) -> int | float | None:
    """As a table's cell is read. None unless it is one number beyond doubt.

    `1,500` and `1.500` are 1500 where only whole numbers will do. Elsewhere the first could be
    either, and the second is 1.5, as the site itself writes it.
    """
    text = " ".join(typed.split())
    point, comma = readings(text)
    value = number((point, comma), PLAIN)
    if is_whole and point is not None and comma is not None:
        value = max(point, comma, key=abs)
    if value is None or not math.isfinite(value):
        return None
    if text.lstrip("-").isdecimal() and len(text) < 100:
        return int(text)  # a seed may have more digits than a float holds
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def read_count(typed: str, field: str) -> int:
    count = read_number(typed, is_whole=True)
    if count is None or count % 1 or abs(count) > 2**53:
        raise InputError("should be a whole number.", field)
    return int(count)
