"""Tables that need no file: their names, and what the generated ones share."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field, model_validator

from engine.data.limits import MAX_CELLS, MAX_ROWS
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
    waveform="engine.data.generated:Waveform",
    monks="engine.data.generated:Monks",
    noisy_xor="engine.data.generated:NoisyXor",
    friedman1="engine.data.generated:Friedman1",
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


class Concept(Generated):
    """Distinct cases from all the combinations of some categories. Test cases have no noise."""

    sizes: ClassVar[tuple[int, ...]]  # the categories of each input, which count from 1

    noise: float = label_noise_field(0.0)

    @property
    def outline(self) -> Outline:
        return replace(super().outline, few_values=dict(zip(self.inputs, self.sizes, strict=True)))

    @abstractmethod
    def holds(self, cases: np.ndarray) -> np.ndarray: ...

    def draw(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        cases, labels = self._cases(random, rows)
        return cases, labels ^ (random.random(rows) < self.noise)

    def draw_test(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return self._cases(random, self.test_rows)

    def _cases(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        space = np.array(list(itertools.product(*map(range, self.sizes)))) + 1
        cases = random.permutation(space)[:rows]
        return cases, self.holds(cases).astype(int)


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]
