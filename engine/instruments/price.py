"""The observed terms of Price's equation."""

import numpy as np

from engine.analysis.price import TERMS, price_terms
from engine.evolution.lineage import Generation
from engine.evolution.species import Species
from engine.instruments.base import Instrument, Transition


def observed_terms(
    step: Transition,
    before: np.ndarray,
    crossed: np.ndarray,
    mutated: np.ndarray,
    learned: np.ndarray,
) -> np.ndarray:
    """(traits, TERMS), for any traits measured on the parents and at each stage of the brood."""
    brood = step.brood
    chances = step.odds.chances
    return price_terms(
        before, brood.parents, crossed, mutated, learned, step.survivors, brood.kept, chances
    )


class FitnessPrice(Instrument):
    def __init__(self, species: Species) -> None:
        self.terms = len(TERMS) if species.learns else TERMS.index("learning")
        self.environment_changes = bool(species.changes_at)
        self.columns = [f"price_{term}" for term in TERMS[: self.terms]]
        self.columns += ["price_environment"] * self.environment_changes

    def measure(self, generation: Generation, step: Transition | None, out: np.ndarray) -> None:
        if step is None:
            return
        brood = step.brood
        out[: self.terms] = observed_terms(
            step, step.before.scores, brood.crossed_scores, brood.mutated_scores, brood.scores
        )[0, : self.terms]
        if self.environment_changes:
            out[-1] = np.mean(step.before.fitness - step.previous.fitness)
