"""Keeping text from being run as a formula when a CSV file is opened."""

import re

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]")


def as_text(cell: str) -> str:
    """An apostrophe goes before anything that a spreadsheet would evaluate. -1 stays a number."""
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return "'" + cell if risky and not _NUMBER.fullmatch(cell) else cell
