"""Programs for regression and classification, as a species for the loop."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from engine.data.encoding import Encoding
from engine.data.splits import held_out
from engine.ensembles.sample import Sample
from engine.evolution.lexicase import near_the_least
from engine.evolution.species import Genomes, Scores
from engine.models.formula.fitted import Formula
from engine.programs.functions import ARITIES
from engine.programs.numeric import fitting
from engine.programs.numeric.fitting import Fitter, fit_programs, predict_programs
from engine.programs.numeric.read_out import Targets, formula_of, with_log_odds
from engine.programs.numeric.rows import BLOCK, Layout, Rows, box, choose_inputs
from engine.programs.numeric.tape import Tape, new_tape, slots_needed
from engine.programs.numeric.tuning import tune_programs
from engine.programs.settings import ProgramSettings
from engine.programs.table_species import TablePrograms
from engine.programs.trees.nodes import ROOT
from engine.randomness import SPLITTING, Stream, below, generator, stream

TUNING_STEPS, POLISHING_STEPS = 4, 30
TUNING_ROWS, AUDITION_ROWS = 128, 256
FEWEST_TO_SPLIT = 30  # with fewer training rows, the search needs them all
MAX_CHOICE_ROWS = 5000
MAX_CELLS = 2**26  # rows × inputs laid out at once
_CHOICE_STEP = 2_000_003  # a step of the splitting stream that no split uses


class NumericPrograms(TablePrograms):
    """Classes are learned as indicators, by squared error."""

    develops = True

    def __init__(
        self,
        settings: ProgramSettings,
        sample: Sample,
        encoding: Encoding,
        seed: int,
    ) -> None:
        inputs = choose_inputs(sample, scaled=settings.constants)
        summed = settings.scaling == "terms" and "add" in settings.functions
        self.targets = Targets.of(sample, settings)
        self.max_terms = min(settings.max_terms, settings.max_size // 2 + 1) if summed else 1
        tail = fitting.READ_OUT + (1 + self.max_terms) * self.targets.count
        super().__init__(settings, sample, encoding, inputs, tail=tail, summed=summed)
        self.learns, self.summed = settings.tune_constants, summed

        self.layout = Layout(inputs, slots_needed(self.grammar.capacity), self.max_terms)
        self.affordable_rows = max(MAX_CELLS // (1 + len(inputs) + self.targets.count), BLOCK)
        self.shuffled, held = _split(sample, settings.choice_fraction, seed)
        self.choice_rows = held[:MAX_CHOICE_ROWS]
        self.search_rows = self.shuffled[: min(settings.max_search_rows, self.affordable_rows)]
        self.rows, self.few, self.stage = (
            self._lay_out(self.search_rows[:most]) for most in (None, TUNING_ROWS, AUDITION_ROWS)
        )
        self.tape, self.fitter = self._tape(), self._fitter(self.rows)
        self.final_node_cost = self.fitter.node_cost * max(np.log(self.rows.length) / 2, 1)

    def _lay_out(self, rows: np.ndarray) -> Rows:
        targets = self.targets.encode(self.sample.target[rows])
        return self.layout.rows(self.sample.values[rows], targets)

    def _tape(self) -> Tape:
        """The box is that of all training inputs, so no finalist fails on the rows kept back."""
        values = self.sample.values
        ranges = [(1.0, 1.0), *(box(source, values) for source in self.inputs)]
        arity = np.array(ARITIES + (0,) * len(ranges))
        return new_tape(self.grammar.capacity, self.grammar.max_depth, arity, np.array(ranges))

    def _fitter(self, rows: Rows) -> Fitter:
        settings, (sums, squares) = self.settings, rows.sums.T / rows.length
        variance = float((squares - sums**2).sum())
        return Fitter(
            settings.scaling != "none",
            self.summed,
            self.targets.count,
            ROOT + self.grammar.capacity,
            settings.max_size,
            self.max_terms,
            2 * settings.parsimony / (rows.length * max(self.targets.count - 1, 1)),
            variance if variance > 1e-12 * squares.sum() else float(squares.sum()) or 1.0,
            *fitting.working_space(self.grammar.capacity, self.targets.count, rows),
        )

    def evaluate(self, genomes: Genomes, generation: int, random: Stream) -> Scores:
        return fit_programs(genomes, self.rows, self.tape, self.fitter)

    def audition(self, trials: Genomes, random: Stream) -> np.ndarray:
        return fit_programs(trials.copy(), self.stage, self.tape, self.fitter)[0]

    def learn(self, children: Genomes, scores: Scores, generation: int, random: Stream) -> None:
        tuned = tune_programs(children, self.few, self.tape, self.fitter, TUNING_STEPS, True)
        self._keep_the_fitter(children, scores, *tuned, self.rows, self.fitter)

    def polish(self, genomes: Genomes, scores: Scores) -> None:
        self._polish(genomes, scores, self.rows, self.fitter)

    def _polish(self, genomes: Genomes, scores: Scores, rows: Rows, fitter: Fitter) -> None:
        if self.learns:
            tuned = tune_programs(genomes, rows, self.tape, fitter, POLISHING_STEPS, False)
            self._keep_the_fitter(genomes, scores, *tuned, rows, fitter)

    def _keep_the_fitter(
        self,
        genomes: Genomes,
        scores: Scores,
        places: np.ndarray,
        trials: Genomes,
        rows: Rows,
        fitter: Fitter,
    ) -> None:
        tried = fit_programs(trials, rows, self.tape, fitter)
        better = tried[0] > scores[0, places]
        genomes[places[better]], scores[:, places[better]] = trials[better], tried[:, better]

    def prepare(self, values: np.ndarray) -> Rows:
        return self.layout.rows(values)

    def outputs(self, genomes: Genomes, prepared: Rows) -> np.ndarray:
        """Labels for three classes or more; otherwise the one score, in the search's own units."""
        outputs = predict_programs(genomes, prepared, self.tape, self.fitter)
        return outputs.astype(np.int32) if self.targets.count > 1 else outputs

    @cached_property
    def _cases(self) -> list[tuple[Rows, np.ndarray]]:
        """The search rows, a block at a time, each with its targets."""
        starts = range(0, min(max(len(self.search_rows) - BLOCK // 2, 1), 16 * BLOCK), BLOCK)
        blocks = [self.search_rows[start : start + BLOCK] for start in starts]
        return [(self.prepare(self.sample.values[b]), self.sample.target[b]) for b in blocks]

    def passes(self, genomes: Genomes, random: Stream) -> np.ndarray:
        rows, target = self._cases[below(random, len(self._cases))]
        outputs = self.outputs(genomes, rows)
        valid = genomes[:, self.fitter.tail + fitting.ERROR].view(np.float64) > 0
        if self.sample.classes:
            labels = outputs if self.targets.count > 1 else outputs > self.targets.threshold
            return (labels == target) & valid[:, None]
        misses = np.abs(outputs - self.targets.encode(target)[0], out=outputs)
        misses[~valid] = 1e300
        return near_the_least(misses) & valid[:, None]

    def fitted(self, genome: np.ndarray) -> Formula:
        tail = genome[self.fitter.tail :].view(np.float64)
        terms = self.terms(genome, weighted=False) if tail[fitting.ERROR] > 0 else []
        count = self.targets.count
        weights = tail[fitting.READ_OUT :][: (1 + len(terms)) * count].reshape(-1, count)
        return formula_of(terms, weights, self.targets, self.sample.values[self.search_rows[:64]])

    def member(self, genome: np.ndarray) -> Formula:
        formula = self.fitted(genome)
        if formula.classes != 2:
            return formula
        return Formula.whole(formula.expressions[0], formula.arrays["fallback"][0], classes=0)

    def finalists(self, genomes: Genomes) -> list[Formula]:
        every = np.concatenate([self.choice_rows, self.search_rows])[: self.affordable_rows]
        rows, genomes = self._lay_out(every), genomes.copy()
        fitter = self._fitter(rows)._replace(node_cost=0.0)
        self._polish(genomes, fit_programs(genomes, rows, self.tape, fitter), rows, fitter)
        return self.graded(genomes, every)

    def graded(self, genomes: Genomes, rows: np.ndarray) -> list[Formula]:
        """A classifier's coefficients are fitted again on these rows, by logistic regression."""
        if self.sample.classes < 2 or not self.fitter.scaled:
            return [self.fitted(genome) for genome in genomes]
        values, labels = self.sample.values[rows], self.sample.target[rows]
        return [
            with_log_odds(self.terms(genome, weighted=False), values, labels, self.sample.classes)
            or self.fitted(genome)
            for genome in genomes
        ]

    def as_searched(self, genomes: Genomes) -> list[Formula]:
        return self.graded(genomes, self.search_rows)


def _split(sample: Sample, fraction: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows for the search, shuffled so that any block is a fair sample, and the others."""
    random = generator(stream(seed, SPLITTING, _CHOICE_STEP))
    held = np.zeros(len(sample), bool)
    if fraction and len(sample) >= FEWEST_TO_SPLIT:
        strata = sample.target if sample.classes else np.zeros(len(sample), np.int8)
        held = held_out(strata, sample.groups, fraction, random, sample.copies)
    return random.permutation(np.flatnonzero(~held)), random.permutation(np.flatnonzero(held))
