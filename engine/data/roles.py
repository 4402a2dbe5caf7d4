"""Columns that a model should not learn from by default, and why."""

import re

import numpy as np
import pandas as pd

from engine.data.columns import Values
from engine.data.dates import are_dates
from engine.data.numbers import looks_like_number

EMPTY, CONSTANT, DATE, IDENTIFIER = "empty", "constant", "dates", "an identifier"
ROW_NUMBER, FREE_TEXT, CHOSEN = "a row number", "free text", "set aside by choice"

WITH_UNITS = "numbers in several units: convert them to use them"

# Values decide. A name only tips the balance where they could be either.
ID_NAME = re.compile(r"(^| )((u|g|row|user)?u?id|identifier|unnamed)$|^(id|unnamed)( |$)")
SERIAL_NAME = re.compile(r"(^| )(n[or]|num|number|index|idx|row|serial|key|name|#)$")
QUANTITY = re.compile(r"\w\d*|time|step|day|week|month|year|age|size|value|dose|feature.*", re.I)
SAMPLE = 5000


def reason_to_set_aside(name: str, values: Values, row_names: bool, target: Values) -> str | None:
    """`row_names` is true of a first column that has no name."""
    words = " ".join(re.findall(r"[^\W\d_]+|#", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))
    if isinstance(values, pd.Categorical):
        present = values.codes[values.codes >= 0]
    else:
        present = values[~np.isnan(values)]
    if not len(present):
        return EMPTY
    # One value among many blanks is a tick box, and the blanks carry information.
    if present.min() == present.max() and len(present) >= min(0.95 * len(values), len(values) - 1):
        return CONSTANT
    is_id, is_serial = bool(ID_NAME.search(words)), row_names or bool(SERIAL_NAME.search(words))
    if isinstance(values, pd.Categorical):
        return _reason_for_labels(values, np.bincount(present), is_id or is_serial)
    if _are_days(words, present):
        return DATE
    if (
        not 0 <= present.min() < present.max() < 2**53
        or (present[:100] % 1).any()
        or (present % 1).any()
    ):
        return None
    if _counts_rows(name, present, is_id or is_serial):
        return IDENTIFIER if is_id else ROW_NUMBER
    distinct = np.unique(present)
    if len(distinct) < len(present) and len(distinct) <= max(10, 0.3 * len(present)):
        return None
    if is_id or (row_names and len(distinct) > 0.9 * len(present) and np.median(present) >= 1e5):
        return IDENTIFIER
    if len(distinct) < (10 if is_serial else 20) or _are_years(distinct[0], distinct[-1]):
        return None
    if _are_serial(present, distinct, is_serial):
        return IDENTIFIER
    # A measurement can look like a code too, so these stay if they say anything of the target.
    is_code = _look_like_codes(present, distinct, is_serial) and not _related(present, target)
    return IDENTIFIER if is_code else None


def _reason_for_labels(values: pd.Categorical, counts: np.ndarray, named: bool) -> str | None:
    if are_dates(values):
        return DATE
    distinct, rows = np.count_nonzero(counts), counts.sum()
    sample = values.categories[:: 1 + distinct // 200].tolist()
    length = np.mean([len(label.split()) for label in sample])
    once = np.count_nonzero(counts == 1)
    sentences = np.mean([label.endswith((".", "!", "。")) for label in sample]) > 0.5
    if rows < len(values) / 2 and (
        (length >= 2 and sentences) or (length >= 3 and once > distinct / 3)
    ):
        return FREE_TEXT
    if length >= 5 and once >= max(3, distinct / 3):
        return FREE_TEXT
    codes = all(label.isdecimal() for label in sample)  # 007, and integers too long to be held
    if not codes and np.mean(list(map(looks_like_number, sample))) > 0.5:
        return None
    all_differ = distinct == rows and (named or rows >= 10)
    share = 0.9 if codes else 0.3 if named else 0.5
    if not (all_differ or distinct > max(10 if named else 20, share * rows)):
        return None
    measured = all(re.fullmatch(r"-?[\d.,]+ ?[^\W\d]\D{0,6}", label) for label in sample)
    return WITH_UNITS if measured and not named else IDENTIFIER


def _are_days(words: str, values: np.ndarray) -> bool:
    """20240131, a spreadsheet's day numbers, or seconds since 1970."""
    low, high = values.min(), values.max()
    if 19e6 < low <= high < 21e6:
        return bool(pd.to_datetime(values[:SAMPLE], format="%Y%m%d", errors="coerce").notna().all())
    recent = 40_000 < low < high < min(49_000, low + 4000) and len(values) >= 10
    if recent and not (values % 1).any() and (np.diff(values) >= 0).all():
        return True
    is_day = "date" in words.split() and 20_000 < low <= high < 70_000
    return is_day or ("timestamp" in words and low > 1e8)


def _are_years(low: float, high: float) -> bool:
    return 1500 < low < high < 2200


def _counts_rows(name: str, values: np.ndarray, named: bool) -> bool:
    """1, 2, 3 or 5001, 5002, 5003, but not years, ages from 18, or the x of a curve."""
    low, high = values[0], values[-1]
    if high - low != len(values) - 1 or (np.diff(values) != 1).any():
        return False
    if named:
        return len(values) > 2
    from_start = (low <= 1 or low >= 1000 or low % 100 == 1) and not _are_years(low, high)
    return from_start and len(values) >= 10 and not QUANTITY.fullmatch(name)


def _are_serial(values: np.ndarray, distinct: np.ndarray, named: bool) -> bool:
    """Numbers that were handed out in turn, of which some rows have since been dropped."""
    next_in_turn, rising = np.mean(np.diff(distinct) == 1), (np.diff(values) > 0).all()
    if named:
        in_turn = next_in_turn > (0.3 if len(distinct) == len(values) else 0.9)
        return bool(rising or (in_turn and len(distinct) > 20))
    return bool(rising and distinct[0] >= 1000 and 0.3 < next_in_turn < 1)


def _look_like_codes(values: np.ndarray, distinct: np.ndarray, named: bool) -> bool:
    low, high, gaps = distinct[0], distinct[-1], np.diff(distinct)
    digits, unique = len(f"{high:.0f}"), len(distinct) == len(values)
    if len(f"{low:.0f}") == digits >= 4:
        fill_their_width = low < 0.15 * 10**digits and high > 0.93 * 10**digits
        if digits >= 8 or fill_their_width or (named and unique):
            return bool(np.gcd.reduce(gaps.astype(int)) == 1)  # round numbers are amounts
    rising = (np.diff(values) > 0).all()
    if not unique or (rising and gaps.min() == gaps.max()):  # a grid of settings
        return False
    crowded = np.count_nonzero(gaps == 1) >= 12  # measurements so close would have repeats
    narrow = (digits >= 5 and high < 1.1 * low) or (rising and digits >= 4 and high < 2 * low)
    return bool(crowded or narrow)


def _related(values: np.ndarray, target: Values) -> bool:
    """Whether the values differ between the target's classes or fifths, by Kruskal and Wallis."""
    step = 1 + len(values) // SAMPLE
    rows = pd.DataFrame({"x": values[::step], "y": target[::step]}).dropna()
    ranks, by = rows["x"].rank(), rows["y"]
    groups = ranks.groupby(by if by.dtype == "category" else np.ceil(5 * by.rank(pct=True)))
    statistic = (groups.size() * (groups.mean() - ranks.mean()) ** 2).sum() / (ranks.var() or 1)
    freedom = max(groups.ngroups - 1, 1)
    return bool(statistic > freedom + 4 * np.sqrt(2 * freedom))  # by chance, once in 100 or less
