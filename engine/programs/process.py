"""Genetic programming on a table, ending in a front of accuracy against size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from engine.ensembles.sample import error_of
from engine.evolution.lineage import Generation
from engine.instruments.base import Instrument
from engine.models.bundle import bundle
from engine.models.formula.digits import with_enough_digits
from engine.models.formula.fitted import Formula
from engine.problems.program_problem import EXACT
from engine.problems.truth_tables import TruthTable
from engine.programs.boolean import BooleanPrograms
from engine.programs.formula_choice import choose
from engine.programs.front import final_front
from engine.programs.function_choice import PILOT, Reached, eliminate, ni_reached
from engine.programs.functions import ARITIES, NAMES
from engine.programs.information_fitness import NODE_COST, ByInformation
from engine.programs.numeric.species import NumericPrograms
from engine.programs.patterns import SubtreePatterns
from engine.programs.table_species import TablePrograms
from engine.records import Record
from engine.tabular.predictors import Predictors
from engine.tabular.process import Finished, TableEvolution
from engine.tabular.scoring import r_squared

if TYPE_CHECKING:
    from engine.programs.spec import GeneticProgramming


@dataclass(frozen=True)
class Front:
    """From the smallest program to the most accurate."""

    genomes: np.ndarray
    choice_errors: np.ndarray  # before the formulas were fitted on those rows too; NaN if none
    chosen: int


class ProgramsOnTable(TableEvolution):
    spec: GeneticProgramming
    programs: TablePrograms  # as fitness by error sees them
    front: Front  # of the latest `champion`
    function_trials: Sequence[Record] = ()

    def make_species(self) -> TablePrograms:
        spec, train, encoding = self.spec, self.fold.train, self.fold.encoding
        if spec.function_choice == "information":
            functions, self.function_trials = eliminate(spec.functions, self._pilot)
            spec = spec.model_copy(update={"functions": functions})
        if isinstance(spec.problem, TruthTable):
            self.programs = BooleanPrograms(spec, train, encoding)
        else:
            self.programs = NumericPrograms(spec, train, encoding, spec.seed)
        return self.programs

    def _pilot(self, functions: list[str], attempt: int) -> Reached | None:
        spec = self.spec
        breaks_sums = spec.scaling == "terms" and "add" in set(spec.functions) - set(functions)
        if breaks_sums or all(ARITIES[NAMES.index(name)] != 2 for name in functions):
            return None
        plain = {"fitness": "error", "function_choice": "all", "islands": None, "elites": 1}
        limits = {"max_search_rows": 512, "max_evaluations": None, "functions": functions}
        short = spec.model_copy(update=PILOT | plain | limits | {"seed": spec.seed + attempt})
        run = ProgramsOnTable(short, self.fold, measured=False)
        return ni_reached(run.species, run.evolve())

    def judged(self, species: Predictors) -> Predictors:
        if not self.spec.by_information:
            return species
        size_cost = NODE_COST * self.spec.parsimony
        return cast(Predictors, ByInformation(species, size_cost, self.spec.target_fitness))

    def best_possible(self) -> float:
        return len(self.fold.train) if isinstance(self.spec.problem, TruthTable) else EXACT

    def own_instruments(self) -> Sequence[Instrument]:
        return [SubtreePatterns(self.programs, self.spec.schemata)] if self.spec.schemata else []

    def champion(self, state: Generation) -> Formula:
        genomes, scores = final_front(self.programs, state, self.spec.seed)
        self.front = Front(genomes, *choose(self.programs, genomes, scores))
        return self._formulas(genomes[[self.front.chosen]])[0]

    def _formulas(self, genomes: np.ndarray) -> list[Formula]:
        formulas, train = self.programs.finalists(genomes), self.fold.train
        return [with_enough_digits(formula, train.values, train.target) for formula in formulas]

    def summary(self, state: Generation) -> dict[str, Any]:
        summary = super().summary(state)
        if kept := {each["function"] for each in self.function_trials if each["kept"]}:
            summary["functions"] = [name for name in self.spec.functions if name in kept]
        if isinstance(state, Finished) and isinstance(state.predictor, Formula):
            summary["formula"] = "; ".join(state.predictor.lines(self.fold.encoding))
            summary["formula_size"] = self.front.genomes[self.front.chosen, 0]
        return self.with_masked(summary)

    def report(self, state: Generation) -> Record:
        report = super().report(state) | {"function_trials": list(self.function_trials)}
        return report | {"front": self._front_record()} if isinstance(state, Finished) else report

    def _front_record(self) -> Record:
        """The choice is made by now, so scoring the test rows can sway nothing."""
        front, fold = self.front, self.fold
        formulas = self._formulas(front.genomes)
        errors = {
            f"{name}_error": np.array(
                [error_of(f.predict(rows.values), rows.target) for f in formulas]
            )
            for name, rows in (("train", fold.train), ("test", fold.test))
        }
        if not fold.train.classes:
            answers = (formula.predict(fold.test.values) for formula in formulas)
            errors["test_r2"] = np.array([r_squared(each, fold.test.target) for each in answers])
        return errors | {
            "genomes": front.genomes,
            "choice_error": front.choice_errors,
            "choice_rows": len(self.programs.choice_rows),
            "chosen": front.chosen,
            "formulas": bundle(formulas),
            "encoding": fold.encoding.record(),
        }
