"""Rule sets as a species for the loop."""

from typing import Any, NamedTuple

import numpy as np

from engine.data.encoding import Encoding
from engine.ensembles.sample import Sample
from engine.evolution.species import Genomes, Scores
from engine.kernels import kernel
from engine.randomness import Stream
from engine.rules import crossover, matching, mutation
from engine.rules.attributes import learn_attributes
from engine.rules.fitted import FittedRules
from engine.rules.genome import AA, COUNT, DC, GENES, HEADER, layout_of, unpack_rules
from engine.tabular.predictors import Predictors

_TIE = 1e-14  # a rule's weight in a tie: above rounding, and far below one row of a large table


class Breeding(NamedTuple):
    intervals: int
    max_rules: int
    condition_cost: float
    seeded: bool
    evolves_strategy: bool
    rates: mutation.Rates


class RuleSets(Predictors):
    mutation_names = mutation.KINDS

    def __init__(self, breeding: Breeding, sample: Sample, encoding: Encoding) -> None:
        self.breeding, self.sample, self.encoding = breeding, sample, encoding
        self.attributes = learn_attributes(sample, breeding.intervals)
        self.layout = layout_of(self.attributes, breeding.max_rules, sample.classes)
        codes = self.attributes.codes(sample.values)
        self.examples = matching.examples_of(codes, sample.target, self.layout)
        self.traits = matching.TRAITS[: None if breeding.evolves_strategy else -2]
        self.signature_bits = sample.classes * self.layout.bits

    def create(self, count: int, random: Stream) -> Genomes:
        genomes = np.zeros((count, self.layout.width), np.uint64)
        mutation.create(genomes, self.layout, self.examples, self.breeding.seeded, random)
        if not self.breeding.evolves_strategy:
            genomes[:, GENES] = AA | DC
        return genomes

    def cross(self, children: Genomes, random: Stream) -> None:
        crossover.cross(children, self.layout, random)

    def mutate(self, children: Genomes, random: Stream) -> np.ndarray:
        return mutation.mutate(children, self.layout, self.examples, self.breeding.rates, random)

    def evaluate(self, genomes: Genomes, generation: int, random: Stream) -> Scores:
        scores = matching.score(genomes, self.layout, self.examples, self.breeding.condition_cost)
        return scores[: len(self.traits)]

    def standing(self, scores: Scores) -> np.ndarray:
        return standing(scores)

    def signature(self, genomes: Genomes) -> np.ndarray:
        return _exclusions_by_class(genomes, self.layout.words, self.layout.classes)

    def sizes(self, genomes: Genomes) -> np.ndarray:
        return genomes[:, COUNT].astype(np.float64)

    def prepare(self, values: np.ndarray) -> matching.RowSets:
        return matching.row_sets(self.attributes.codes(values), self.layout.bits)

    def outputs(self, genomes: Genomes, prepared: matching.RowSets) -> np.ndarray:
        return matching.classify(genomes, self.layout, prepared, self.examples.default)

    def fitted(self, genome: np.ndarray) -> FittedRules:
        rules, examples = unpack_rules(genome, self.layout.bits), self.examples
        claims = matching.room_for_claims(self.layout, examples.sets)[: len(rules.allowed) + 1]
        matching.claim(genome, self.layout, examples.sets, claims)
        counts = np.array([np.bitwise_count(rows & examples.of_class).sum(1) for rows in claims])
        return FittedRules.of(self.attributes, rules, examples.default, counts)

    def describe(self, genome: np.ndarray) -> dict[str, Any]:
        best = self.fitted(genome)
        return {"best": "\n".join(best.draw(self.encoding, None).lines)}


def standing(scores: Scores) -> np.ndarray:
    """Fitness, with ties going to fewer rules."""
    return scores[0] * (1 - _TIE * scores[2])


@kernel
def _exclusions_by_class(genomes: np.ndarray, words: int, classes: int) -> np.ndarray:
    """The values that some rule for each class excludes. The rules' order does not matter."""
    excluded = np.zeros((len(genomes), classes * words), np.uint64)
    for i in range(len(genomes)):
        for rule in range(np.int64(genomes[i, COUNT])):
            at = HEADER + rule * (words + 1)
            for word in range(words):
                excluded[i, np.int64(genomes[i, at + words]) * words + word] |= genomes[
                    i, at + word
                ]
    return excluded
