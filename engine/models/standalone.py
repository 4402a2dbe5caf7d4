"""The body of every Python export, which adds MODEL, the learners' functions and LEARNERS."""

import math
from functools import lru_cache
from typing import Any, SupportsFloat

from engine.data.values import (
    Labels,
    Reading,
    marks_shown,
    number,
    readings,
    seconds,
    text_of,
    without_unit,
)

MODEL: dict[str, Any] = {}
LEARNERS: dict[str, Any] = {}


def predict(row: dict[str, Any], decimal: str | None = None) -> Any:
    """The label or number for one row, given as {column name: value}. None is a blank.

    Text is read as the training table was. `decimal` is "point" or "comma", to overrule that.
    """
    answer = _answer(_values(row, decimal))[0]
    return MODEL["classes"][int(answer)] if MODEL["classes"] else answer


def probabilities(row: dict[str, Any], decimal: str | None = None) -> dict[Any, float] | None:
    """{label: probability}, or None if this method has none."""
    shares = _answer(_values(row, decimal))[1]
    return shares and dict(zip(MODEL["classes"], shares, strict=True))


def _answer(values: list[float]) -> tuple[Any, Any]:
    rule, answers = MODEL["rule"], [_ask(member, values) for member in MODEL["members"]]
    if rule["name"] == "alone":
        return answers[0]
    if rule["name"] == "vote":
        return _vote([answer for answer, _ in answers], rule["weights"])
    if rule["name"] == "nearest_code":
        misses = [
            sum(a[0] != b for a, b in zip(answers, word, strict=True)) for word in rule["code"]
        ]
        return misses.index(min(misses)), None
    inputs = []
    for answer, shares in answers:
        soft = rule["soft"] and shares
        inputs += [math.floor(share * 1e6 + 0.5) / 1e6 for share in shares] if soft else [answer]
    return _ask(rule["combiner"], inputs)


def _ask(member: dict[str, Any], values: list[float]) -> tuple[Any, Any]:
    answer, shares = LEARNERS[member["kind"]](member["arrays"], values)
    if member["classes"] and shares is None:
        shares = [float(label == answer) for label in range(member["classes"])]
    return answer, shares


def _vote(answers: list[float], weights: list[float]) -> tuple[Any, Any]:
    scores, total = [0.0] * len(MODEL["classes"] or [0]), 0.0
    for answer, weight in zip(answers, weights, strict=True):
        total += weight
        if MODEL["classes"]:
            scores[int(answer)] += weight
        else:
            scores[0] += weight * answer
    shares = [score / total for score in scores]
    return (scores.index(max(scores)), shares) if MODEL["classes"] else (shares[0], None)


def _values(row: dict[str, Any], decimal: str | None) -> list[float]:
    """Numbers, and the places of categories. A blank or an unknown category is NaN."""
    numeric = (row.get(name) for name, labels in _columns() if labels is None)
    shown = marks_shown(readings(text_of(cell)) for cell in numeric if isinstance(cell, str))
    values = []
    for name, labels in _columns():
        if name not in row:
            raise ValueError(f"The row lacks the column {name!r}. It may be None, but not absent.")
        if labels is None:
            value = _number(name, row[name], decimal, shown)
            values.append(value if math.isfinite(value) else math.nan)
        else:
            code = labels.code(row[name])
            values.append(math.nan if code is None or code < 0 else code)
    return values


@lru_cache(1)
def _columns() -> list[tuple[str, Labels | None]]:
    return [(name, None if known is None else Labels(known)) for name, known in MODEL["columns"]]


def _number(name: str, cell: Any, decimal: str | None, shown: set[str]) -> float:
    if isinstance(cell, SupportsFloat) and not isinstance(cell, str):
        return float(cell)
    value: float | None
    reading = Reading.stored_in(MODEL)
    text = without_unit(text_of(cell), reading.units.get(name, ""))
    if name in reading.durations:
        value = seconds(text)
    else:
        value = number(readings(text), decimal or reading.mark(name, shown), only=bool(decimal))
    if value is None:
        raise ValueError(f"{text!r} in column {name!r} needs decimal='point' or decimal='comma'.")
    if math.isnan(value) and not reading.is_blank(name, text):
        raise ValueError(f"Column {name!r} needs a number, not {cell!r}.")
    return value
