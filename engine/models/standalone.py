"""The body of every Python export, which adds MODEL, the learners' functions and LEARNERS."""

import math
import re
import unicodedata
from typing import Any

MODEL: dict[str, Any] = {}
LEARNERS: dict[str, Any] = {}


def predict(row: dict[str, Any]) -> Any:
    """The label or number for one row, given as {column name: value}. None is a blank."""
    answer = _answer(row)[0]
    return MODEL["classes"][int(answer)] if MODEL["classes"] else answer


def probabilities(row: dict[str, Any]) -> dict[Any, float] | None:
    """{label: probability}, or None if this method has none."""
    shares = _answer(row)[1]
    return shares and dict(zip(MODEL["classes"], shares, strict=True))


def _answer(row: dict[str, Any]) -> tuple[Any, Any]:
    if absent := [name for name, _ in MODEL["columns"] if name not in row]:
        raise ValueError(f"The row lacks the column {absent[0]!r}. It may be None, but not absent.")
    values = [
        _number(name, row[name]) if known is None else _category(known, row[name])
        for name, known in MODEL["columns"]
    ]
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


def _number(name: str, value: Any) -> float:
    if value is None or str(value).strip() in MODEL["blank_numbers"]:
        return math.nan
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(f"Column {name!r} needs a plain number, not {value!r}.") from None
    return number if math.isfinite(number) else math.nan


def _category(known: list[str], value: Any) -> float:
    """As written, or else by meaning (1, 1.0 and 01; TRUE and true). An unknown one is a blank."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return math.nan
    text = repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)
    text = text.lower() if isinstance(value, bool) else text
    if text not in known:
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", "").strip()
    if text in known:
        return known.index(text)
    alike = [code for code, label in enumerate(known) if _meaning(label) == _meaning(text)]
    return alike[0] if len(alike) == 1 and text not in MODEL["blank_labels"] else math.nan


def _meaning(text: str) -> str | float:
    if re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", text) and len(text) < 16:
        return float(text.replace(",", "."))
    return unicodedata.normalize("NFKC", text).casefold()
