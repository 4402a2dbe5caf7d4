"""The ways in which members' outputs become one prediction."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from engine.ensembles.codes import nearest_words
from engine.ensembles.learners.base import Answer, Fitted, require
from engine.kernels import in_place, inner_kernel
from engine.models.bundle import bundle, unbundle
from engine.records import Record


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
        return members[0].answer(values)


@dataclass(frozen=True)
class Vote(Rule):
    """The class with the most weight, the first on a tie; or the weighted mean."""

    name = "vote"
    weights: np.ndarray

    def answer(self, members: Sequence[Fitted], values: np.ndarray) -> Answer:
        classes, total = members[0].classes, np.cumsum(self.weights)[-1]
        pairs = zip(members, self.weights, strict=True)
        if not classes:
            return sum(weight * member.predict(values) for member, weight in pairs) / total, None
        scores, leaders = np.zeros((len(values), classes)), np.zeros(len(values), np.int32)
        for member, weight in pairs:
            add_votes(scores, leaders, member.predict(values), weight)
        return leaders, scores / total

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
        bits = np.array([member.predict(values).astype(np.uint8) for member in members])
        return nearest_words(bits.T, self.code), None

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
        return self.combiner.answer(inputs)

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
    return as_inputs(member.answer(values) if soft else (member.predict(values), None))


def as_inputs(answer: Answer) -> np.ndarray:
    """Probabilities are rounded, so that no split of a combiner can hang on a last digit."""
    predicted, shares = answer
    if shares is None:
        return predicted.astype(np.float64)[:, None]
    return np.floor(shares * 1e6 + 0.5) / 1e6


def input_levels(members: Sequence[Fitted], soft: bool) -> np.ndarray:
    if soft:
        return np.zeros(sum(member.classes or 1 for member in members), np.int64)
    return np.array([member.classes for member in members], np.int64)


@in_place
def add_votes(scores: np.ndarray, leaders: np.ndarray, labels: np.ndarray, weight: float) -> None:
    """`leaders` are each row's class with the most votes, the first on a tie."""
    for row in range(len(leaders)):
        add_vote(scores[row], leaders[row:], labels[row], weight)


@inner_kernel
def add_vote(scores: np.ndarray, leader: np.ndarray, label: int, weight: float) -> None:
    score, best = scores[np.uint32(label)] + weight, scores[np.uint32(leader[0])]
    leads = (score > best) | (score == best) & (label < leader[0])
    scores[np.uint32(label)], leader[0] = score, leader[0] + leads * (label - leader[0])
