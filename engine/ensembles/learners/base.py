"""What an ensemble asks of a learner, and of what it has learned."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from typing import Any, ClassVar

import numpy as np

from engine.data.encoding import Encoding
from engine.ensembles.sample import Sample
from engine.errors import InputError
from engine.randomness import Stream, generator
from engine.settings import Settings

Arrays = dict[str, np.ndarray]
Answer = tuple[np.ndarray, np.ndarray | None]  # predictions, and probabilities if there are any


@dataclass(frozen=True)
class Node:
    parent: int  # -1 for the root
    edge: str  # the answer to the parent's question that leads here
    label: str  # a column asked about, or a prediction
    weight: float  # training rows that came this way
    leaf: bool


@dataclass(frozen=True)
class Drawing:
    """A member in the table's own words: a tree of nodes, or labelled bars."""

    title: str
    nodes: list[Node] = field(default_factory=list)
    bars: dict[str, float] = field(default_factory=dict)
    note: str = ""
    lines: list[str] = field(default_factory=list)  # or sentences


class Fitted(ABC):
    """A learned predictor. It is nothing but named arrays, so it can be stored without pickle."""

    kind: ClassVar[str]  # a name in LEARNERS whose `fitted` is this class
    # For export: `plain(arrays as lists, one row as a list)` gives (prediction, probabilities).
    # Its source is copied out, so it may use only built-ins and `math`.
    plain: ClassVar[Callable[..., tuple[Any, Any]]]

    def __init__(self, arrays: Arrays, classes: int) -> None:
        self.arrays = arrays
        self.classes = classes  # 0 for regression

    @abstractmethod
    def predict(self, values: np.ndarray) -> np.ndarray:
        """int32 classes, or float64 numbers."""

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return np.eye(self.classes)[self.predict(values)]

    def answer(self, values: np.ndarray) -> Answer:
        """Both at once, which a learner that finds them by the same work does once."""
        return self.predict(values), self.probabilities(values) if self.classes else None

    @abstractmethod
    def check(self, levels: np.ndarray) -> None:
        """Raise InputError unless arrays from a file are safe to predict with."""

    def importance(self, columns: int) -> np.ndarray:
        """How much it relies on each column, in any unit; zeros if it cannot tell."""
        return np.zeros(columns)

    def sketch(self) -> Arrays:
        """The little that `draw` needs. It must hold no training row."""
        return self.arrays

    @abstractmethod
    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        """Called on an instance made from the sketch."""

    def expect(self, name: str, dtype: type, *shape: int | None) -> np.ndarray:
        """The named array, if it is finite and has this type and shape (None for any length)."""
        array = self.arrays[name]
        require(array.dtype == dtype and array.ndim == len(shape), name)
        fits = all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
        require(fits and np.isfinite(array).all(), name)
        return array


def require(holds: Any, part: str) -> None:
    if not holds:
        raise InputError(f"This model file is damaged: its {part} cannot be right.")


@dataclass(frozen=True)
class Cost:
    """Rough needs of one member, for the estimate and for refusing oversized jobs."""

    seconds: float  # to fit it and predict every row
    bytes: float
    memory: float = 0  # while it is fitted and predicts
    cached: float = 0  # bytes of what it derives from a sample, which all its members share
    soft_bytes: float = 0  # more, if it is asked for graded probabilities

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(operator.add, astuple(self), astuple(other)))


class Learner(Settings):
    fitted: ClassVar[type[Fitted]]
    takes_weights: ClassVar[bool] = True  # if not, `learn` gets whole numbers of copies

    name: str

    def fit(
        self, sample: Sample, weights: np.ndarray, random: Stream, *, soft: bool = False
    ) -> Fitted:
        """A weight of 1 is one row, and 0 leaves it out. `soft` asks for graded probabilities."""
        if not self.takes_weights and (weights != np.round(weights)).any():
            drawn = generator(random).multinomial(len(weights), weights / weights.sum())
            weights = drawn.astype(np.float64)
        return self.learn(sample, weights, random, soft)

    def fit_and_predict(
        self, sample: Sample, weights: np.ndarray, random: Stream, values: np.ndarray
    ) -> tuple[Fitted, np.ndarray]:
        """`values` begin with the sample's rows, whose answers a learner may know from fitting."""
        member = self.fit(sample, weights, random)
        return member, member.predict(values)

    @abstractmethod
    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted: ...

    @abstractmethod
    def cost(self, rows: int, columns: int, classes: int) -> Cost: ...

    def cost_of_categories(self, rows: int, categories: int, classes: int) -> Cost:
        """What so many categories, in all the columns together, add to `cost`."""
        return Cost(0, 0)
