"""A whole evolutionary run as one member of an ensemble."""

from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import create_model, model_validator

from engine.data.builtin import numbered
from engine.data.encoding import Encoding
from engine.data.table import Outline
from engine.ensembles.learners.base import Cost, Fitted, Learner
from engine.ensembles.sample import Sample
from engine.errors import InputError
from engine.randomness import Stream, below
from engine.settings import over_defaults
from engine.spec import MAX_SEED, naming_the_field, parse_spec
from engine.tabular.fold import Fold
from engine.tabular.process import TableEvolution

# The ensemble brings the rows and the seed, takes one individual, and does its own measuring.
NOT_FOR_MEMBERS = {
    "method", "seed", "problem", "validation", "max_seconds", "schemata", "study_interval",
    "terminals", "ensemble", "change_at",
}  # fmt: skip


class Evolved(Learner):
    """Its keys are those of its method. Rows are weighted by drawing copies of them."""

    takes_weights = False
    process: ClassVar[type[TableEvolution]]
    usual: ClassVar[dict[str, Any]]  # a choice keeps these settings unless it names another option
    derived: ClassVar[tuple[str, ...]]  # keys that, left out, follow from the table or other keys

    @model_validator(mode="before")
    @classmethod
    def _over_the_usual(cls, raw: Any) -> Any:
        return over_defaults(raw, cls.usual) if isinstance(raw, dict) else raw

    @model_validator(mode="after")
    def _is_a_sound_spec(self) -> Self:
        self.spec(_outline(100, 2, 2))
        return self

    def spec(self, table: Outline, seed: int = 0) -> Any:
        unset = {key for key in self.derived if getattr(self, key) is None}
        given = self.model_dump(mode="json", exclude={"name", *unset})
        return parse_spec(given | {"method": self.name, "seed": seed, "validation": "none"}, table)

    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted:
        rows = np.repeat(np.arange(len(sample)), weights.astype(np.int64))
        # Copies of a row must stay together when a method splits its training rows.
        drawn = sample.take(rows)
        groups = next(each for each in (drawn.groups, drawn.copies, rows) if each is not None)
        train, no_rows = replace(drawn, groups=groups), sample.take(rows[:0])
        outline = _outline(len(rows), len(sample.levels), sample.classes)
        spec = self.spec(outline, below(random, MAX_SEED))
        run = self.process(spec, Fold(_nameless(train, outline), train, no_rows), measured=False)
        return run.champion(run.evolve())

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        """Raises InputError if the method cannot take such a table."""
        table = _outline(rows, columns, classes)
        with naming_the_field("learner"):
            try:
                spec = self.spec(table)
            except InputError as error:
                raise InputError(error.reason, error.field.replace("method", "name")) from None
        memory = spec.estimate_size(table).memory
        return Cost(spec.search_seconds(table), 4000 + 800 * (columns + classes), memory)


def evolved_learner(
    method: str,
    process: type[TableEvolution],
    fitted: type[Fitted],
    budget: dict[str, Any],
    derived: tuple[str, ...] = (),
) -> type[Evolved]:
    """The learner class for a method. `budget` holds the defaults that differ for a member."""
    spec = parse_spec({"method": method} | budget, _outline(1000, 10, 2))
    usual = spec.model_dump(mode="json", exclude={*NOT_FOR_MEMBERS, *derived})
    fields: dict[str, Any] = {"name": (Literal[method], method)}
    for key, field in type(spec).model_fields.items():
        if key not in NOT_FOR_MEMBERS:
            own: Any = copy(field)
            own.default, own.default_factory = getattr(spec, key), None
            if key in derived:
                own.default, own.annotation = None, own.annotation | None
                own.description = f"{own.description} Left out, it is the method's default."
            fields[key] = own.annotation, own
    learner = create_model(
        f"{type(spec).__name__}Learner", __base__=Evolved, __doc__=type(spec).__doc__, **fields
    )
    learner.title, learner.process, learner.fitted = spec.title, process, fitted
    learner.usual, learner.derived = usual, derived
    return learner


def _outline(rows: int, columns: int, classes: int) -> Outline:
    inputs = numbered("x", columns)
    task: Any = "classification" if classes else "regression"
    return Outline(rows, "the target", task, classes, inputs, [*inputs, "the target"])


def _nameless(sample: Sample, table: Outline) -> Encoding:
    """A member holds no names: the ensemble's own are used when it is drawn."""
    categories = [numbered("c", count) or None for count in sample.levels]
    blank = np.isnan(sample.values).any(axis=0)
    return Encoding(
        dict(zip(table.inputs, categories, strict=True)),
        table.target,
        list(range(sample.classes)) or None,
        [name for name, has_blanks in zip(table.inputs, blank, strict=True) if has_blanks],
    )
