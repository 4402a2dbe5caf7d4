"""Keeping text from being run as a formula when a CSV file is opened."""

from engine.data.values import readings


def as_text(cell: str) -> str:
    """An apostrophe goes before anything that a spreadsheet would evaluate. -1 stays a number."""
    if not (cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))):
        return cell
    is_number = cell[0] in "+-" and not cell[1:2].isalpha() and readings(cell) != (None, None)
    return cell if is_number or cell in ("+", "-") else "'" + cell
