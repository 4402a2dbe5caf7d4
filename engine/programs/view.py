"""One generation of programs, and the run's front, as users see them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from engine.data.encoding import Encoding
from engine.errors import InputError
from engine.models import Model
from engine.models.bundle import unbundle
from engine.models.formula.expression import Expression
from engine.models.formula.fitted import Formula
from engine.models.rules import Alone
from engine.programs.common_subtrees import Subtree, common_subtrees
from engine.programs.trees.notation import Notation
from engine.records import Record
from engine.tabular.view import TableView


@dataclass(frozen=True)
class Finalist:
    """A member of the front. An error is NaN where there were no such rows."""

    genome: np.ndarray
    notation: Notation
    train_error: float
    choice_error: float
    test_error: float
    chosen: bool
    model: Model | None  # for a run on a table

    @property
    def size(self) -> int:
        return int(self.genome[0])

    @property
    def formula(self) -> Formula:
        if self.model is None:
            raise InputError("Only a run on a table has formulas.")
        return cast(Formula, self.model.members[0])

    @property
    def equations(self) -> list[tuple[str, Expression]]:
        return self.formula.equations(self.model.encoding) if self.model else []

    @property
    def lines(self) -> list[str]:
        """The simplified formula or, without a table, the program."""
        if self.model is None:
            return [self.notation.text(self.genome)]
        return self.formula.lines(self.model.encoding)


class ProgramView(TableView):
    @cached_property
    def notation(self) -> Notation:
        return Notation(**self.report["notation"])

    def texts(self, individuals: Sequence[int]) -> list[str]:
        return [self.notation.text(self.kept["genomes"][i]) for i in individuals]

    @property
    def sizes(self) -> np.ndarray:
        return self.kept["genomes"][:, 0]

    def common_subtrees(self, most: int = 20) -> list[Subtree]:
        return common_subtrees(self.kept["genomes"], self.fitness, self.notation, most)

    @cached_property
    def front(self) -> list[Finalist]:
        """Of the whole run, once it has ended."""
        return front_of(self.report)


def front_of(report: Record) -> list[Finalist]:
    if "front" not in report:
        return []
    front, notation = report["front"], Notation(**report["notation"])
    count = len(front["genomes"])
    models: list[Model | None] = [None] * count
    if "formulas" in front:
        encoding = Encoding.from_record(front["encoding"])
        note = "Formula {} of {} on the front, fitted on the training rows."
        models = [
            Model("gp", encoding, (formula,), Alone(), note.format(number, count))
            for number, formula in enumerate(unbundle(front["formulas"]), 1)
        ]
    parts = ("train", "choice", "test")
    train, choice, test = (front.get(f"{p}_error", np.full(count, np.nan)).tolist() for p in parts)
    return [
        Finalist(genome, notation, train[i], choice[i], test[i], i == front["chosen"], models[i])
        for i, genome in enumerate(front["genomes"])
    ]
