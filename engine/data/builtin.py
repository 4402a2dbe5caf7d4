"""Tables that need no file: those that scikit-learn ships, and generated ones."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, model_validator

from engine.data.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from engine.data.table import Outline, Table
from engine.errors import InputError
from engine.randomness import INSTANCE, generator, stream
from engine.settings import BASIC, Registry, Settings

if TYPE_CHECKING:
    import pandas as pd

TABLES = Registry(
    "tables",
    iris="engine.data.shipped:Iris",
    wine="engine.data.shipped:Wine",
    breast_cancer="engine.data.shipped:BreastCancer",
    digits="engine.data.shipped:Digits",
    diabetes="engine.data.shipped:Diabetes",
    waveform="engine.data.builtin:Waveform",
    monks="engine.data.builtin:Monks",
    noisy_xor="engine.data.builtin:NoisyXor",
    friedman1="engine.data.builtin:Friedman1",
    sum_of_products="engine.problems.products:SumOfProducts",
)


class BuiltinTable(Settings):
    name: str

    @property
    @abstractmethod
    def outline(self) -> Outline: ...

    @abstractmethod
    def table(self, seed: int = 0) -> Table: ...


def rows_field(default: int) -> Any:
    return Field(default, ge=10, le=MAX_ROWS, description="Rows to draw.", json_schema_extra=BASIC)


def separate_rows_field(default: int) -> Any:
    description = "Further rows, drawn as a separate test table. With 0 the table is split instead."
    return Field(default, ge=0, le=MAX_ROWS, description=description)


def label_noise_field(default: float) -> Any:
    description = "The chance that a row's label is flipped."
    return Field(default, ge=0, le=0.5, description=description, json_schema_extra=BASIC)


class Generated(BuiltinTable):
    """Drawn from the run's seed, so each replicate sees a fresh sample."""

    target: ClassVar[str] = "class"
    labels: ClassVar[tuple[int, ...]] = (0, 1)  # empty for regression

    rows: int
    test_rows: int

    @property
    @abstractmethod
    def inputs(self) -> list[str]: ...

    @abstractmethod
    def draw(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The inputs, (rows, columns), and the target."""

    def draw_test(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return self.draw(random, self.test_rows)

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Generated:
        if (self.rows + self.test_rows) * len(self.inputs) > MAX_CELLS:
            raise InputError(f"a table holds at most {MAX_CELLS:,} cells. Draw fewer rows.", "rows")
        return self

    @property
    def outline(self) -> Outline:
        return Outline(
            rows=self.rows,
            target=self.target,
            task="classification" if self.labels else "regression",
            classes=len(self.labels),
            inputs=self.inputs,
            columns=[*self.inputs, self.target],
            test_rows=self.test_rows,
        )

    def table(self, seed: int = 0) -> Table:
        training, testing = (generator(stream(seed, INSTANCE, part)) for part in range(2))
        test = Table(self._frame(*self.draw_test(testing)), self.target) if self.test_rows else None
        return Table(self._frame(*self.draw(training, self.rows)), self.target, test=test)

    def _frame(self, inputs: np.ndarray, target: np.ndarray) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(inputs, columns=self.inputs)
        if inputs.dtype.kind != "f":
            frame = frame.astype("str").astype("category")
        frame[self.target] = pd.Categorical(target, self.labels) if self.labels else target
        return frame


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


class Waveform(Generated):
    """Breiman's three classes of noisy mixtures of triangular waves. The least error is 14%."""

    title: ClassVar[str] = "Waveform"
    labels: ClassVar[tuple[int, ...]] = (1, 2, 3)

    name: Literal["waveform"] = "waveform"
    rows: int = rows_field(300)
    test_rows: int = separate_rows_field(1500)
    noise: float = Field(1.0, ge=0, le=100, description="Standard deviation of each input's noise.")

    @property
    def inputs(self) -> list[str]:
        return numbered("x", 21)

    def draw(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        peaks = np.array([[6, 14], [6, 10], [14, 10]])
        waves = np.maximum(6 - np.abs(np.arange(21) - peaks[..., None]), 0)
        classes, share = random.integers(3, size=rows), random.random((rows, 1))
        inputs = random.normal(0, self.noise, (rows, 21))
        inputs += share * waves[classes, 0]
        inputs += (1 - share) * waves[classes, 1]
        return inputs, classes + 1


class Monks(Generated):
    """The MONK's concepts over six categorical attributes, tested on all 432 cases."""

    title: ClassVar[str] = "MONK's problems"

    name: Literal["monks"] = "monks"
    concept: int = Field(
        1,
        ge=1,
        le=3,
        description="1: a1 = a2 or a5 = 1. 2: exactly two attributes are 1. "
        "3: (a5 = 3 and a4 = 1) or (a5 ≠ 4 and a2 ≠ 3).",
        json_schema_extra=BASIC,
    )
    rows: int = Field(124, ge=10, le=432, description="Distinct cases to train on.")
    test_rows: int = Field(
        432,
        ge=0,
        le=432,
        description="Cases to test on, without noise. As in the original study, they include "
        "the training cases. With 0 the table is split instead.",
    )
    noise: float = label_noise_field(0.0)

    @property
    def inputs(self) -> list[str]:
        return numbered("a", 6)

    def draw(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        cases, labels = self._cases(random, rows)
        return cases, labels ^ (random.random(rows) < self.noise)

    def draw_test(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return self._cases(random, self.test_rows)

    def _cases(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        space = np.array(list(itertools.product(*map(range, (3, 3, 2, 3, 4, 2))))) + 1
        cases = random.permutation(space)[:rows]
        a1, a2, _, a4, a5, _ = cases.T
        concepts = {
            1: (a1 == a2) | (a5 == 1),
            2: (cases == 1).sum(axis=1) == 2,
            3: ((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3)),
        }
        return cases, concepts[self.concept].astype(int)


class NoisyXor(Generated):
    """The class is x1 XOR x2, hidden among decoy bits. No single column says anything about it."""

    title: ClassVar[str] = "Noisy XOR"

    name: Literal["noisy_xor"] = "noisy_xor"
    rows: int = rows_field(1000)
    test_rows: int = separate_rows_field(0)
    decoys: int = Field(
        8, ge=0, le=MAX_COLUMNS - 3, description="Random bits beside them.", json_schema_extra=BASIC
    )
    decoy_accuracy: float = Field(
        0.5,
        ge=0.5,
        le=1,
        description="Above 0.5, the decoys are near-copies of one bit that agrees with the class "
        "this often, so each looks better alone than x1 and x2 do.",
    )
    noise: float = label_noise_field(0.1)

    @property
    def inputs(self) -> list[str]:
        return numbered("x", 2) + numbered("decoy", self.decoys)

    def draw(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        bits = random.integers(2, size=(rows, 2 + self.decoys), dtype=np.int8)
        labels = bits[:, 0] ^ bits[:, 1] ^ (random.random(rows) < self.noise)
        if self.decoy_accuracy > 0.5:
            decoy = labels ^ (random.random(rows) > self.decoy_accuracy)
            bits[:, 2:] = decoy[:, None] ^ (random.random((rows, self.decoys)) < 0.03)
        return bits.astype(float), labels.astype(int)


class Friedman1(Generated):
    """Regression on 10 sin(π x1 x2) + 20 (x3 − ½)² + 10 x4 + 5 x5, among unused columns."""

    title: ClassVar[str] = "Friedman 1"
    target: ClassVar[str] = "y"
    labels: ClassVar[tuple[int, ...]] = ()

    name: Literal["friedman1"] = "friedman1"
    rows: int = rows_field(1000)
    test_rows: int = separate_rows_field(0)
    decoys: int = Field(5, ge=0, le=MAX_COLUMNS - 6, description="Columns that y ignores.")
    noise: float = Field(
        1.0, ge=0, le=100, description="Standard deviation of y's noise.", json_schema_extra=BASIC
    )

    @property
    def inputs(self) -> list[str]:
        return numbered("x", 5 + self.decoys)

    def draw(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        inputs = random.random((rows, 5 + self.decoys))
        x1, x2, x3, x4, x5 = inputs[:, :5].T
        signal = 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5
        return inputs, signal + random.normal(0, self.noise, rows)
