"""Rules as sentences in the table's own words, and as bit strings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.data.encoding import Encoding
from engine.rules.attributes import Attributes
from engine.rules.genome import RuleList


@dataclass(frozen=True, eq=False)
class Wording:
    attributes: Attributes
    columns: dict[str, list[str] | None]
    target: str
    labels: list[str]

    @classmethod
    def of(
        cls, attributes: Attributes, encoding: Encoding, labels: list[str] | None = None
    ) -> Self:
        labels = labels or [str(label) for label in encoding.classes or ()]
        return cls(attributes, encoding.columns, encoding.target, labels)

    def condition(self, column: int, allowed: np.ndarray) -> str:
        """`allowed` has one truth value for each value of the column."""
        name, categories = list(self.columns.items())[column]
        known = self.attributes.known[column]
        values, blank = allowed[:known], bool(allowed[known:].any())
        if not values.any():
            return f"{name} is blank" if blank else f"{name} in {{}}"
        if values.all():
            return f"{name} is not blank"
        if categories is None:
            parts = _ranges(name, values, self.attributes.cuts_of(column).tolist())
        elif allowed[known:].all() and (~values).sum() < values.sum():
            return _among(name, categories, ~values, "≠", "not in")
        else:
            parts = [_among(name, categories, values, "=", "in")]
        parts += [f"{name} is blank"] * blank
        return parts[0] if len(parts) == 1 else f"({' OR '.join(parts)})"

    def premise(self, allowed: np.ndarray) -> str:
        tested = np.flatnonzero(np.logical_or.reduceat(~allowed, self.attributes.starts[:-1]))
        conditions = [self.condition(c, allowed[self.attributes.span(c)]) for c in tested.tolist()]
        return " AND ".join(conditions) or "anything"

    def sentences(self, rules: RuleList, default: int) -> list[str]:
        """One for each rule, and a last one for the rows that none matches."""
        said = [
            f"IF {self.premise(allowed)} THEN {self.target} = {self.labels[label]}"
            for allowed, label in zip(rules.allowed, rules.conclusions, strict=True)
        ]
        return [*said, f"{'ELSE' if said else 'ALWAYS'} {self.target} = {self.labels[default]}"]

    def bit_strings(self, rules: RuleList) -> list[str]:
        """A group of bits for each column, and a last one for the class."""
        classes = np.eye(len(self.labels), dtype=bool)
        return [
            " ".join(map(bit_text, [*np.split(allowed, self.attributes.starts[1:-1]), classes[c]]))
            for allowed, c in zip(rules.allowed, rules.conclusions, strict=True)
        ]


def bit_text(bits: np.ndarray) -> str:
    return (bits.astype(np.uint8) + ord("0")).tobytes().decode()


def _among(name: str, categories: list[str], chosen: np.ndarray, one: str, several: str) -> str:
    texts = [str(categories[value]) for value in np.flatnonzero(chosen)]
    if len(texts) == 1:
        return f"{name} {one} {texts[0]}"
    return f"{name} {several} {{{', '.join(texts)}}}"


def _ranges(name: str, allowed: np.ndarray, cuts: list[float]) -> list[str]:
    edges = np.flatnonzero(np.diff(allowed, prepend=False, append=False)).reshape(-1, 2)
    texts, ranges = [repr(cut).removesuffix(".0") for cut in cuts], []
    for start, stop in edges:
        if stop > len(cuts):
            ranges.append(f"{name} > {texts[start - 1]}")
        else:
            ranges.append(
                (f"{texts[start - 1]} < " if start else "") + f"{name} ≤ {texts[stop - 1]}"
            )
    return ranges
