"""The followed schemas: counts, the theorem's bound, the exact expectation, Price's terms."""

import numpy as np

from engine.analysis.price import TERMS
from engine.analysis.schema import Schema, census, gene_table, match_chance, membership, mismatches
from engine.evolution.lineage import Generation
from engine.evolution.spec import EvolutionSpec
from engine.genomes.bit_crossover import Uniform
from engine.genomes.bit_strings import BitStrings
from engine.instruments.base import Cadence, Instrument, Transition
from engine.instruments.price import observed_terms
from engine.kernels import kernel

MEASURES = (
    "schema_count",
    "schema_fitness",
    "schema_bound",
    "schema_expected",
    "schema_selection_factor",
    "schema_crossover_factor",
    "schema_mutation_factor",
    *(f"price_{term}" for term in TERMS[:4]),
)
_ALWAYS_AFFORDABLE = 200_000  # inner-loop steps for one exact expectation


class Schemata(Instrument):
    def __init__(self, spec: EvolutionSpec, species: BitStrings, texts: list[str]) -> None:
        self.columns = [f"{measure}[{text}]" for text in texts for measure in MEASURES]
        self.crossed_share = spec.crossed_share
        self.count, self.children_all_survive = len(texts), not spec.survival.parents_compete
        schemata = [Schema.parse(text) for text in texts]
        self.genes = gene_table(schemata)
        self.orders = np.array([len(schema.loci) for schema in schemata])
        self.repair = np.zeros((len(texts), self.orders.max() + 1))
        self.crossover_factors = np.empty(len(texts))
        patterns, self.cadences = [], []
        crossover, length = species.crossover, species.length
        for index, schema in enumerate(schemata):
            loci, order = schema.loci.tolist(), len(schema.loci)
            self.repair[index, : order + 1] = species.mutation.repair_chances(order, length)
            self.crossover_factors[index] = 1 - spec.crossed_share * crossover.disruption(
                loci, length
            )
            patterns.append(
                {} if isinstance(crossover, Uniform) else crossover.patterns(loci, length)
            )
            self.cadences.append(_cadence(spec.population, order, len(patterns[-1])))
        self.masks = np.array([mask for each in patterns for mask in each], np.uint64)
        self.mask_chances = np.array(
            [chance for each in patterns for chance in each.values()], float
        )
        self.mask_starts = np.cumsum([0, *map(len, patterns)])

    def measure(self, generation: Generation, step: Transition | None, out: np.ndarray) -> None:
        values = out.reshape(self.count, -1)
        member = membership(generation.genomes, self.genes, self.count)
        census(member, generation.fitness, values)
        if step is not None:
            self._explain(step, member, values)

    def _explain(self, step: Transition, member: np.ndarray, values: np.ndarray) -> None:
        brood, genes, count = step.brood, self.genes, self.count
        before = membership(step.before.genomes, genes, count)
        crossed = membership(brood.crossed, genes, count)
        mutated = member if self.children_all_survive else membership(brood.mutated, genes, count)
        values[:, 7:] = observed_terms(step, before, crossed, mutated, mutated)[:, :4]
        # The theorem speaks of the children; it has nothing to say once they must also compete.
        if self.children_all_survive:
            wrong = mismatches(step.before.genomes, genes, count)
            due = np.array([cadence.due(step.before.index + 1) for cadence in self.cadences])
            _predict(
                wrong, step.odds.chances, brood.parents, brood.kept, self.crossed_share,
                self.crossover_factors, self.orders, self.repair,
                self.masks, self.mask_chances, self.mask_starts,
                due, values,
            )  # fmt: skip


def _cadence(population: int, order: int, masks: int) -> Cadence:
    """Only a high order, under uniform or two-point crossover, makes the expectation costly."""
    kinds = min(population, 2**order)
    work = masks * (kinds + order**2 / 4) if masks else kinds**2 / 2
    if work <= _ALWAYS_AFFORDABLE:
        return Cadence(0)
    return Cadence(work / (100 * population), opening=int(100 * _ALWAYS_AFFORDABLE / work))


@kernel
def _predict(
    wrong: np.ndarray,
    chances: np.ndarray,
    parents: np.ndarray,
    elites: int,
    crossed_share: float,
    crossover_factors: np.ndarray,
    orders: np.ndarray,
    repair: np.ndarray,
    masks: np.ndarray,
    mask_chances: np.ndarray,
    mask_starts: np.ndarray,
    due: np.ndarray,
    values: np.ndarray,
) -> None:
    """E[m'] ≥ elite instances + (n - e) α (1 - r δ) S, with α the chance to draw an instance."""
    size = len(chances)
    for s in range(len(wrong)):
        count, alpha, elite_instances = 0, 0.0, 0
        for i in range(size):
            count += wrong[s, i] == 0
            alpha += chances[i] * (wrong[s, i] == 0)
        for elite in range(elites):
            elite_instances += wrong[s, parents[elite, 0]] == 0
        values[s, 2] = (
            elite_instances + (size - elites) * alpha * crossover_factors[s] * repair[s, 0]
        )
        values[s, 4], values[s, 5], values[s, 6] = (
            size * alpha / count,
            crossover_factors[s],
            repair[s, 0],
        )
        if due[s]:
            start, stop = mask_starts[s], mask_starts[s + 1]
            values[s, 3] = elite_instances + (size - elites) * match_chance(
                wrong[s], chances, crossed_share,
                masks[start:stop], mask_chances[start:stop], repair[s, : orders[s] + 1],
            )  # fmt: skip
