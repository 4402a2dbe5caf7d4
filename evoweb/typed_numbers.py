"""Numbers as people type them into a form, with their own decimal mark and thousands separator."""

import math
import re

from engine.errors import InputError

_GROUPED = re.compile(
    r"(?P<whole>[-+]?[1-9]\d{0,2}(?P<separator>[,. '’])\d{3}(?:(?P=separator)\d{3})*)"
    r"(?:(?!(?P=separator))[.,](?P<fraction>\d+))?"
)


def read_number(typed: str, is_whole: bool = False) -> int | float | None:
    """None unless it is one number beyond doubt.

    `1,500` and `1.500` are 1500 where only whole numbers will do. Elsewhere the first could be
    either, and the second is 1.5, as the site itself writes it.
    """
    text = " ".join(typed.split()).replace("−", "-")  # spaces of any width
    if grouped := _GROUPED.fullmatch(text):
        separator, fraction = grouped["separator"], grouped["fraction"]
        if is_whole or fraction or separator not in ",." or text.count(separator) > 1:
            text = grouped["whole"].replace(separator, "") + (f".{fraction}" if fraction else "")
        elif separator == ",":
            return None
    try:
        number = int(text) if text.lstrip("+-").isdecimal() else float(text.replace(",", "."))
        return number if math.isfinite(number) else None
    except (ValueError, OverflowError):
        return None


def read_count(typed: str, field: str) -> int:
    number = read_number(typed, is_whole=True)
    if number is None or number % 1 or abs(number) > 2**53:
        raise InputError("should be a whole number.", field)
    return int(number)
