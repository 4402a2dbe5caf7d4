"""The built-in tasks for networks."""

import itertools
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from engine.data.builtin import BuiltinTable, numbered
from engine.data.table import Outline, Table
from engine.errors import InputError
from engine.settings import BASIC, Registry

TASKS = Registry(
    "learning_tasks",
    network="engine.baldwin.tasks:BooleanTask",
    hinton_nowlan="engine.baldwin.needle:Needle",
)


class BooleanTask(BuiltinTable):
    """Every combination of a few inputs of ±1, with a class that depends on the first ones."""

    title: ClassVar[str] = "Boolean task for a network"
    name: Literal["network"] = "network"
    concept: Literal["product", "majority", "symmetry"] = Field(
        "product",
        description="The class is 1 if the relevant inputs' product is, if most of them are, or "
        "if they read the same backwards. Otherwise it is −1.",
        json_schema_extra=BASIC,
    )
    inputs: int = Field(6, ge=2, le=12, description="There are 2 to this power rows.")
    relevant: int = Field(4, ge=2, le=12, description="The inputs that the class depends on.")

    @model_validator(mode="after")
    def _has_enough_inputs(self) -> Self:
        if self.relevant > self.inputs:
            raise InputError(f"there are only {self.inputs} inputs.", "relevant")
        return self

    @property
    def outline(self) -> Outline:
        names = numbered("x", self.inputs)
        return Outline(2**self.inputs, "class", "classification", 2, names, [*names, "class"])

    def table(self, seed: int = 0) -> Table:
        import pandas as pd

        rows = np.array(list(itertools.product([-1.0, 1.0], repeat=self.inputs)))
        relevant = rows[:, : self.relevant]
        holds = {
            "product": relevant.prod(axis=1) > 0,
            "majority": relevant.sum(axis=1) > 0,
            "symmetry": (relevant == relevant[:, ::-1]).all(axis=1),
        }
        frame = pd.DataFrame(rows, columns=numbered("x", self.inputs))
        frame["class"] = pd.Categorical(np.where(holds[self.concept], 1, -1), [-1, 1])
        return Table(frame, "class")
