"""A regression whose parts say little alone, which is where choosing mates by information pays."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from engine.data.builtin import Generated, numbered, rows_field, separate_rows_field
from engine.errors import InputError
from engine.settings import BASIC


class SumOfProducts(Generated):
    """Regression on x1 x2 + x3 x4 + ..., among unused columns."""

    title: ClassVar[str] = "Sum of products"
    target: ClassVar[str] = "y"
    labels: ClassVar[tuple[int, ...]] = ()

    name: Literal["sum_of_products"] = "sum_of_products"
    rows: int = rows_field(512)
    test_rows: int = separate_rows_field(512)
    products: int = Field(3, ge=1, le=50, description="Terms of the sum.", json_schema_extra=BASIC)
    factors: int = Field(2, ge=1, le=5, description="Columns in each product.")
    columns: int = Field(20, ge=1, le=1000, description="In all.", json_schema_extra=BASIC)
    centred: bool = Field(
        True,
        description="Columns lie in −1 to 1, so none is correlated with y. Otherwise in 0 to 1.",
    )
    noise: float = Field(0.0, ge=0, le=100, description="Standard deviation of y's noise.")

    @model_validator(mode="after")
    def _has_the_columns(self) -> Self:
        if (needed := self.products * self.factors) > self.columns:
            raise InputError(f"these products need at least {needed}.", "columns")
        return self

    @property
    def inputs(self) -> list[str]:
        return numbered("x", self.columns)

    def draw(self, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        inputs = random.uniform(-1 if self.centred else 0, 1, (rows, self.columns))
        used = inputs[:, : self.products * self.factors].reshape(rows, self.products, self.factors)
        return inputs, used.prod(axis=2).sum(axis=1) + random.normal(0, self.noise, rows)
