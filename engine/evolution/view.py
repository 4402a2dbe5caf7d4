"""One generation as users see it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from engine.evolution.lineage import ORIGINS
from engine.records import Record


class GenerationView(ABC):
    """Made from stored records alone. Arrays have one row for each individual."""

    ensemble: Any = None  # for runs on a table

    def __init__(self, kept: Record, report: Record) -> None:
        self.kept, self.report = kept, report
        self.generation: int = kept["index"]
        self.traits: dict[str, np.ndarray] = dict(
            zip(report["traits"], kept["scores"], strict=True)
        )
        self.fitness: np.ndarray = self.traits["fitness"]
        self.parents: np.ndarray = kept["parents"]
        self.parent_fitness: np.ndarray = kept["parent_fitness"]
        self.crossed_fitness: np.ndarray = kept["crossed_fitness"]
        self.mutated: np.ndarray = kept["mutations"] > 0
        self.islands: np.ndarray | None = kept.get("islands")  # each one's, counted from 0
        # Where islands are spread over workers, only their fittest are kept.
        self.places: np.ndarray = kept.get("places", np.arange(len(self.fitness)))

    @cached_property
    def origins(self) -> list[str]:
        return [ORIGINS[origin] for origin in self.kept["origins"]]

    @cached_property
    def genomes(self) -> list[str]:
        return self.texts(range(len(self.fitness)))

    @abstractmethod
    def texts(self, individuals: Sequence[int]) -> list[str]:
        """The text of a few genomes, without the cost of writing out them all."""
