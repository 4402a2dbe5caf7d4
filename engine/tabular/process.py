"""The generational loop on a table: it splits the rows, scores the result and keeps a model."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.data.splits import Split
from engine.ensembles.learners.base import Fitted
from engine.ensembles.sample import error_of
from engine.evolution.lineage import Generation
from engine.evolution.loop import Evolution
from engine.evolution.selection import Odds
from engine.instruments.base import Cadence, Instrument, Transition
from engine.instruments.probes import ProbeMatings
from engine.islands.archipelago import Archipelago
from engine.models import Model
from engine.models.ranges import ranges_of
from engine.models.rules import Alone
from engine.process import Epilogue, Process
from engine.randomness import SPLITTING, stream
from engine.records import Record
from engine.tabular.cross_validation import FoldRuns
from engine.tabular.final_ensemble import FinalEnsemble, final_ensemble
from engine.tabular.fold import Fold, encode_fold
from engine.tabular.information_gauge import InformationGauge
from engine.tabular.instruments.best_ensemble import BestEnsemble
from engine.tabular.instruments.matings import TableMatings
from engine.tabular.instruments.population_information import PopulationInformation
from engine.tabular.instruments.schedule import Schedule
from engine.tabular.instruments.trait_price import InformationPrice, SizePrice
from engine.tabular.pair_selection import MateOdds
from engine.tabular.predictors import Predictors
from engine.tabular.rare_categories import Aliases, masked_texts, rare_categories
from engine.tabular.scoring import Answers, charted, scores_of
from engine.tabular.spec import TableSpec

if TYPE_CHECKING:
    from engine.data.table import Table

_TERMINALS_STEP = 1_000_004  # of the splitting stream
_NOT_VALIDATED = "The run was stopped before its cross-validation was done: there is no test error."


@dataclass
class Finished(Generation):
    predictor: Fitted  # the champion
    ending: FinalEnsemble
    scored: dict[str, Any]
    answers: Answers


class TableEvolution(Evolution):
    """A method implements `make_species`, and its spec's `process` calls `on_table`."""

    spec: TableSpec
    species: Predictors

    def __init__(self, spec: TableSpec, fold: Fold, *, measured: bool = True) -> None:
        self.spec, self.fold, self.measured = spec, fold, measured
        self.error_rows = "No rows were held out: there is no test error."
        self.masked: dict[str, str] = {}
        self.other_folds: list[Callable[[], Fold]] = []  # encoded one at a time
        self.species = species = self.make_species()
        species.gauge = InformationGauge(species, spec.seed, spec.population)
        self.species = self.judged(species)
        super().__init__(spec, self.species, (), self.best_possible())
        self.schedule = Schedule(spec.children, len(fold.train), spec.study_interval)
        self.best_ensemble = BestEnsemble(species.gauge, self.species, spec.ensemble.max_members)
        self.matings = TableMatings(spec, self.species, self.schedule)
        self.equip(self._instruments() if measured else [])

    @classmethod
    def on_table(cls, spec: TableSpec, given: Table | None) -> Self:
        table = spec.table(given)
        plan = spec.validation.plan(table, spec.seed)
        inputs = [name for name in table.inputs if name != spec.validation.withheld]

        def fold(split: Split) -> Fold:
            whole = encode_fold(table, inputs, plan, split)
            random = stream(spec.seed, SPLITTING, _TERMINALS_STEP)
            return whole.informative(random) if spec.terminals == "information" else whole

        process = cls(spec, fold(plan.splits[0]))
        process.error_rows, process.masked = plan.error_rows, plan.masked
        process.other_folds = [partial(fold, split) for split in plan.splits[1:]]
        return process

    @abstractmethod
    def make_species(self) -> Predictors:
        """From `self.spec`, `self.fold.train` and `self.fold.encoding`; never the test rows."""

    def judged(self, species: Predictors) -> Predictors:
        """The species as the loop sees it, for a method that offers another fitness."""
        return species

    def best_possible(self) -> float | None:
        """The fitness that counts as solved."""
        return None

    def own_instruments(self) -> Sequence[Instrument]:
        return ()

    def champion(self, state: Generation) -> Fitted:
        """The one predictor that a run ending here gives, chosen on training rows alone."""
        return self.species.fitted(state.best_genome)

    def _instruments(self) -> list[Instrument]:
        return [
            *(
                self.matings if isinstance(each, ProbeMatings) else each
                for each in self.instruments
            ),
            self.best_ensemble,
            SizePrice(self.species, Cadence(0)),
            InformationPrice(self.species, self.schedule),
            PopulationInformation(self.best_ensemble, self.fold.test, self.schedule),
            *self.own_instruments(),
        ]

    def measure(self, generation: Generation, step: Transition | None) -> np.ndarray:
        if step and isinstance(step.odds, MateOdds) and not self.schedule.due(generation.index):
            step = step._replace(odds=Odds(np.full(len(step.before.genomes), np.nan)))
        return super().measure(generation, step)

    def repeated_on(self, fold: Fold) -> Self:
        return type(self)(self.spec, fold, measured=False)

    def with_islands(self) -> Process[Any]:
        """This run without instruments, as a fold or an ensemble's member needs it."""
        if not self.spec.islands:
            return self
        return Archipelago(self.spec, lambda spec: type(self)(spec, self.fold, measured=False))

    @staticmethod
    def assembly(loop: Process[Any], state: Any) -> Generation:
        return loop.assembly(state) if isinstance(loop, Archipelago) else state

    def evolve(self, generations: float = np.inf) -> Generation:
        """A whole run at once."""
        loop = self.with_islands()
        return self.assembly(loop, loop.last_state(generations))

    def epilogue(self, saved: Record | None) -> Epilogue:
        return FoldRuns(self, saved) if self.other_folds else Epilogue()

    @property
    def model_is(self) -> str:
        return "ensemble" if self.spec.ensemble_predicts else "individual"

    def predictors(self, state: Generation) -> tuple[Fitted, FinalEnsemble]:
        return self.champion(state), final_ensemble(self.spec, self.species, state)

    def answers(self, champion: Fitted, ending: FinalEnsemble) -> Answers:
        values, actual = self.fold.test.values, self.fold.test.target
        if not len(actual):
            return Answers(actual, actual, actual)
        return Answers(champion.predict(values), ending.best.predict(values), actual)

    def finish(self, state: Generation) -> Finished:
        champion, ending = self.predictors(state)
        train, answers = self.fold.train, self.answers(champion, ending)
        predicted = (ending.best if self.spec.ensemble_predicts else champion).predict(train.values)
        scored: dict[str, Any] = {"train_error": error_of(predicted, train.target)}
        scored |= scores_of(answers, self.model_is)
        scored |= {"error_rows": _NOT_VALIDATED} if self.other_folds else {}  # until FoldRuns says
        return Finished(
            **vars(state), predictor=champion, ending=ending, scored=scored, answers=answers
        )

    def keep(self, state: Generation) -> Record:
        studied = self.schedule.due(state.index + 1)
        study = {"study": self.matings.record(state)} if studied else {}
        return self.save(state) | self.best_ensemble.record(state) | study

    def summary(self, state: Generation) -> dict[str, Any]:
        classifies, terminals = bool(self.fold.train.classes), self.fold.terminals
        summary = super().summary(state) | {
            "task": "classification" if classifies else "regression",
            "error_measure": "Share of rows wrong" if classifies else "RMSE (the target's units)",
            "error_rows": self.error_rows,
            **({"terminals": list(self.fold.encoding.columns)} if terminals else {}),
        }
        if not isinstance(state, Finished):
            return self.with_masked(summary)
        ending = state.ending.summary(self.spec, self.species)
        return self.with_masked(summary | state.scored | ending)

    def with_masked(self, summary: dict[str, Any]) -> dict[str, Any]:
        """Adds the wording for a reader who may not see the table, where that differs."""
        masked = self.masked | masked_texts(summary, self.rare)
        return summary | {"masked": masked} if masked else summary

    @cached_property
    def rare(self) -> Aliases:
        return rare_categories(self.fold.train, self.fold.encoding)

    def report(self, state: Generation) -> Record:
        report = super().report(state) | {
            "gauge": self.species.gauge.record(self.fold.encoding.classes, state.best_genome),
            "terminals": self.fold.terminals,
            "rare": self.rare,
            "mutation_names": list(getattr(self.species, "mutation_names", ())),
        }
        if not isinstance(state, Finished):
            return report
        ending = state.ending.record(self.species, self.fold.test)
        return report | {
            "ending": ending,
            "study": self.matings.record(state),
            "ended": state.index,
            **charted(state.answers, self.model_is, self.fold.encoding),
        }

    def model(self, state: Generation) -> Record | None:
        if not isinstance(state, Finished):
            return None
        best, rows = state.ending.best, len(self.fold.train)
        parts = (
            (best.members, best.rule)
            if self.spec.ensemble_predicts
            else ((state.predictor,), Alone())
        )
        fitted_on = f"The saved model was fitted on {rows:,} training rows."
        ranges = ranges_of(self.fold.train.values)
        return Model(self.spec.method, self.fold.encoding, *parts, fitted_on, ranges).record()
