"""The ways in which members' outputs become one prediction."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from engine.ensembles.learners.base import Fitted, require
from engine.kernels import kernel
from engine.models.bundle import bundle, unbundle
from engine.records import Record

Answer = tuple[np.ndarray, np.ndarray | None]  # predictions, and probabilities if there are any


class Rule(ABC):
    name: ClassVar[str]
    has_probabilities: ClassVar[bool] = True

    @abstractmethod
    def answer(self, members: Sequence[Fitted], values: np.ndarray) -> Answer: ...

    def check(self, members: Sequence[Fitted], classes: int) -> None:
        """Raise InputError unless a rule from a file fits these members."""
        require(all(member.classes == classes for member in members), "classes")

    def record(self) -> Record:
        return dict(vars(self))

    @classmethod
    def from_record(cls, record: Record) -> "Rule":
        return cls(**record)


@dataclass(frozen=True)
class Alone(Rule):
    name = "alone"

    def answer(self, members: Sequence[Fitted], values: np.ndarray) -> Answer:
        return _own_answer(members[0], values)


@dataclass(frozen=True)
class Vote(Rule):
    """The class with the most weight, the first on a tie; or the weighted mean."""

    name = "vote"
    weights: np.ndarray

    def answer(self, members: Sequence[Fitted], values: np.ndarray) -> Answer:
        scores = np.zeros((len(values), members[0].classes or 1))
        for member, weight in zip(members, self.weights, strict=True):
            if member.classes:
                add_votes(scores, member.predict(values), weight)
            else:
                scores[:, 0] += weight * member.predict(values)
        shares = scores / np.cumsum(self.weights)[-1]
        return (winners(scores), shares) if members[0].classes else (shares[:, 0], None)

    def check(self, members: Sequence[Fitted], classes: int) -> None:
        super().check(members, classes)
        weights = self.weights
        require(weights.dtype == np.float64 and weights.shape == (len(members),), "votes")
        require(np.isfinite(weights.sum()) and (weights > 0).all(), "votes")


@dataclass(frozen=True)
class NearestCode(Rule):
    """The class whose code word is nearest in Hamming distance, the first on a tie."""

    name = "nearest_code"
    has_probabilities = False
    code: np.ndarray  # (classes, members) of 0 and 1

    def answer(self, members: Sequence[Fitted], values: np.ndarray) -> Answer:
        bits = np.array([member.predict(values) for member in members], np.float64)
        return winners((2 * bits.T - 1) @ (2.0 * self.code.T - 1)), None

    def check(self, members: Sequence[Fitted], classes: int) -> None:
        super().check(members, 2)
        require(classes and self.code.shape == (classes, len(members)), "code")
        require(self.code.dtype == np.uint8 and self.code.max() <= 1, "code")


@dataclass(frozen=True)
class Combine(Rule):
    """A fitted learner reads the members' probabilities if `soft`, otherwise their predictions."""

    name = "combine"
    combiner: Fitted
    soft: bool

    def answer(self, members: Sequence[Fitted], values: np.ndarray) -> Answer:
        inputs = np.hstack([member_inputs(member, values, self.soft) for member in members])
        return _own_answer(self.combiner, inputs)

    def check(self, members: Sequence[Fitted], classes: int) -> None:
        require(
            all(member.classes in (0, classes, 2 * bool(classes)) for member in members), "classes"
        )
        require(self.combiner.classes == classes and isinstance(self.soft, bool), "combiner")
        self.combiner.check(input_levels(members, self.soft))

    def record(self) -> Record:
        return {"combiner": bundle([self.combiner]), "soft": self.soft}

    @classmethod
    def from_record(cls, record: Record) -> Rule:
        return cls(unbundle(record["combiner"])[0], record["soft"])


RULES: dict[str, Any] = {rule.name: rule for rule in (Alone, Vote, NearestCode, Combine)}


def member_inputs(member: Fitted, values: np.ndarray, soft: bool) -> np.ndarray:
    """The columns that one member gives a combiner."""
    if soft and member.classes:  # rounded, so that no split can hang on a last digit
        return np.floor(member.probabilities(values) * 1e6 + 0.5) / 1e6
    return member.predict(values).astype(np.float64)[:, None]


def input_levels(members: Sequence[Fitted], soft: bool) -> np.ndarray:
    if soft:
        return np.zeros(sum(member.classes or 1 for member in members), np.int64)
    return np.array([member.classes for member in members], np.int64)


def _own_answer(member: Fitted, values: np.ndarray) -> Answer:
    return member.predict(values), member.probabilities(values) if member.classes else None


@kernel
def add_votes(scores: np.ndarray, labels: np.ndarray, weight: float) -> None:
    for row in range(len(labels)):
        scores[row, labels[row]] += weight


@kernel
def winners(scores: np.ndarray) -> np.ndarray:
    labels = np.empty(len(scores), np.int32)
    for row in range(len(scores)):
        best, top = 0, scores[row, 0]
        for label in range(1, scores.shape[1]):
            best = label if scores[row, label] > top else best
            top = max(top, scores[row, label])
        labels[row] = best
    return labels
