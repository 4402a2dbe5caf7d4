"""One generation of a run on a table, as users see it."""

from functools import cached_property
from typing import Any

from engine.analysis.information import pairwise_information
from engine.evolution.view import GenerationView


class EvolvedEnsemble:
    def __init__(self, kept: dict[str, Any]) -> None:
        members = kept["pool"]["members"]
        self.outputs, self.target = kept["rows"]["codes"][members], kept["rows"]["target"]
        pairs = pairwise_information(self.outputs, self.target, kept["pool"]["available"])
        self.mutual_information, self.joint_ni = pairs.mutual_information, pairs.joint_ni


class TableView(GenerationView):
    """A method adds `texts`, and whatever else its genomes can show."""

    @cached_property
    def ensemble(self) -> EvolvedEnsemble | None:
        return EvolvedEnsemble(self.kept) if "pool" in self.kept else None
