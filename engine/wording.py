"""Phrases for messages and captions."""


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}" + ("" if count == 1 else "s")


def readable(value: float, digits: int = 6) -> str:
    """To so many significant digits, but a price is 1,509,900 and never 1.5099e+06."""
    text = f"{value:.{digits}g}"
    if "e+" in text and abs(value) < 1e15:
        return f"{value:,.0f}"
    return text
