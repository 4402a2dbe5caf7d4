"""The generational loop on a table: it splits the rows, scores the result and keeps a model."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.ensembles.learners.base import Fitted
from engine.ensembles.sample import error_of
from engine.evolution.lineage import Generation
from engine.evolution.loop import Evolution
from engine.instruments.base import Instrument
from engine.randomness import SPLITTING, generator, stream
from engine.records import Record
from engine.tabular.census import ROWS, Census
from engine.tabular.fold import Fold, encode_fold, r_squared
from engine.tabular.gauge import Gauge
from engine.tabular.predictors import Predictors
from engine.tabular.spec import TableSpec

if TYPE_CHECKING:
    from engine.data.table import Table


@dataclass
class Finished(Generation):
    predictor: Fitted
    scored: dict[str, Any]


class TableEvolution(Evolution):
    """A method implements `make_species`, and its spec's `process` calls `on_table`."""

    spec: TableSpec
    species: Predictors

    def __init__(self, spec: TableSpec, fold: Fold, *, measured: bool = True) -> None:
        self.spec, self.fold, self.measured = spec, fold, measured
        self.error_rows = "No rows were held out: there is no test error."
        self.other_folds: Any = tuple
        self.species = species = self.make_species()
        super().__init__(spec, species, (), self.best_possible())
        self.census = Census(Gauge(species, ROWS, spec.seed))
        self.equip([*self.instruments, self.census, *self.own_instruments()] if measured else [])

    @classmethod
    def on_table(cls, spec: TableSpec, given: Table | None) -> Self:
        table = spec.table(given)
        plan = spec.validation.plan(table, generator(stream(spec.seed, SPLITTING, 0)))
        inputs = [name for name in table.inputs if name != spec.validation.withheld]
        process = cls(spec, encode_fold(table, inputs, plan, plan.splits[0]))
        process.error_rows = plan.error_rows
        process.other_folds = lambda: (encode_fold(table, inputs, plan, s) for s in plan.splits[1:])
        return process

    @abstractmethod
    def make_species(self) -> Predictors:
        """From `self.spec`, `self.fold.train` and `self.fold.encoding`; never the test rows."""

    def best_possible(self) -> float | None:
        """The fitness that counts as solved."""
        return None

    def own_instruments(self) -> Sequence[Instrument]:
        return ()

    def champion(self, state: Generation) -> Fitted:
        """The one predictor that a run ending here gives, chosen on training rows alone."""
        return self.species.fitted(state.best_genome)

    def evolve(self, generations: float = np.inf) -> Generation:
        """A whole run at once, as a fold or an ensemble's member needs it."""
        state = self.start()[0]
        while not self.stop_reason(state) and state.index < generations:
            state = self.step(state)[0]
        return state

    def finish(self, state: Generation) -> Finished:
        predictor, train = self.champion(state), self.fold.train
        scored = [(predictor.predict(self.fold.test.values), self.fold.test.target)]
        allowed = np.inf if self.stop_reason(state) else state.index  # the clock ended the run
        for fold in self.other_folds():
            run = type(self)(self.spec, fold, measured=False)
            predicted = run.champion(run.evolve(allowed)).predict(fold.test.values)
            scored.append((predicted, fold.test.target))
        predicted, actual = map(np.concatenate, zip(*scored, strict=True))
        summary = {
            "train_error": error_of(predictor.predict(train.values), train.target),
            "test_error": error_of(predicted, actual),
        } | ({} if train.classes else {"test_r2": r_squared(predicted, actual)})
        return Finished(**vars(state), predictor=predictor, scored=summary)

    def keep(self, state: Generation) -> Record:
        pool, gauge = self.census.pool(state), self.census.gauge
        return self.save(state) | {
            "pool": {"members": list(pool.chosen.members), "available": gauge.available},
            "rows": {"codes": pool.codes, "target": gauge.target},
        }

    def summary(self, state: Generation) -> dict[str, Any]:
        classifies = bool(self.fold.train.classes)
        return super().summary(state) | {
            "task": "classification" if classifies else "regression",
            "error_measure": "Share of rows wrong" if classifies else "RMSE (the target's units)",
            "error_rows": self.error_rows,
            **(state.scored if isinstance(state, Finished) else {}),
        }
