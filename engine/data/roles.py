"""Columns that a model should not learn from by default, and why."""

import re

import numpy as np
import pandas as pd

from engine.data.columns import Values
from engine.data.dates import are_dates

EMPTY, CONSTANT, DATE, IDENTIFIER = "empty", "constant", "dates", "an identifier"
ROW_NUMBER, FREE_TEXT, CHOSEN = "a row number", "free text", "set aside by choice"

WITH_UNITS = "numbers with units: remove the units to use them"

ID_WORDS = {"id", "uuid", "guid", "key", "identifier", "rowid", "userid", "unnamed"}
SERIAL_WORDS = {"no", "nr", "num", "number", "index", "idx", "row", "serial", "#"}
NOTE_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description"}
# A column that counts 1, 2, 3 under such a name is a quantity, not a row's number.
QUANTITY = re.compile(r"\w\d*|time|step|day|week|month|year|age|size|value|dose|feature.*", re.I)


def reason_to_set_aside(name: str, values: Values, unnamed: bool, first: bool) -> str | None:
    words = re.findall(r"[^\W\d_]+|#", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())
    if isinstance(values, pd.Categorical):
        present = values.codes[values.codes >= 0]
    else:
        present = values[~np.isnan(values)]
    if not len(present):
        return EMPTY
    # One value among many blanks is a tick box, and the blanks carry information.
    if present.min() == present.max() and len(present) >= min(0.95 * len(values), len(values) - 1):
        return CONSTANT
    if isinstance(values, pd.Categorical):
        return _reason_for_labels(words, values, np.bincount(present), unnamed and first)
    return _reason_for_numbers(name, words, present, unnamed, first)


def _reason_for_labels(
    words: list[str], values: pd.Categorical, counts: np.ndarray, row_names: bool
) -> str | None:
    if are_dates(values):
        return DATE
    distinct, rows = np.count_nonzero(counts), counts.sum()
    sample = values.categories[:: 1 + distinct // 200]
    length = np.mean([len(label.split()) for label in sample])
    once = np.count_nonzero(counts == 1)
    if NOTE_WORDS & set(words) and (rows < len(values) / 2 or (length >= 3 and once)):
        return FREE_TEXT
    if length >= 5 and once >= max(3, distinct / 3):
        return FREE_TEXT
    named = bool(ID_WORDS & set(words)) or words[-1:] == ["name"] or row_names
    all_differ = distinct == rows and (named or rows >= 10)
    if not (all_differ or distinct > (max(10, 0.3 * rows) if named else max(20, 0.5 * rows))):
        return None
    measured = all(re.fullmatch(r"-?[\d.,]+ ?[^\W\d]\D{0,6}", label) for label in sample)
    return WITH_UNITS if measured and not named else IDENTIFIER


def _reason_for_numbers(
    name: str, words: list[str], values: np.ndarray, unnamed: bool, first: bool
) -> str | None:
    low, high = values.min(), values.max()
    if "date" in words and (20_000 < low <= high < 70_000 or 19e6 < low <= high < 21e6):
        return DATE  # a spreadsheet's day numbers, or 20240131
    if "timestamp" in words and low > 1e8:
        return DATE
    if low < 0 or (values[:100] % 1).any() or (values % 1).any():
        return None
    is_id = bool(words) and bool(ID_WORDS & {words[0], words[-1]})
    is_serial = bool(words) and words[-1] in SERIAL_WORDS
    if high - low == len(values) - 1 and (np.diff(values) == 1).all():
        plain_count = low <= 1 and len(values) >= 10 and not QUANTITY.fullmatch(name)
        if is_id or is_serial or (unnamed and first and len(values) > 2) or plain_count:
            return IDENTIFIER if is_id else ROW_NUMBER
    if not (is_id or is_serial or (unnamed and first)):
        return None
    distinct = len(pd.unique(values))
    share, dense = distinct / len(values), distinct >= 0.9 * (high - low + 1)
    if is_id:
        return IDENTIFIER if share == 1 or (share > 0.3 and distinct > 10) else None
    if is_serial:
        return IDENTIFIER if dense and share > 0.3 and distinct > 20 else None
    shuffled = share == 1 and distinct > 20 and high < 3 * distinct
    return IDENTIFIER if shuffled or (share > 0.9 and np.median(values) >= 1e5) else None
