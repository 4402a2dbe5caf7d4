"""An ensemble run between two rounds, and its checkpoint."""

from dataclasses import dataclass

import numpy as np

from engine.ensembles.grower import Growth
from engine.ensembles.learners.base import Arrays
from engine.ensembles.selection import Subset
from engine.models.bundle import bundle, unbundle
from engine.records import Record


@dataclass(frozen=True)
class Pruned:
    kept: Subset
    predicted: tuple[np.ndarray, ...]  # by each fit's own choice, for all its rows
    by_size: Record


@dataclass(frozen=True)
class State:
    index: int
    growths: tuple[Growth, ...]  # one for each fit
    notes: tuple[Arrays, ...]  # one for each round
    row: np.ndarray  # the latest of the history
    baseline: np.ndarray  # the single tree's training and test error
    pruned: Pruned | None = None  # only in a finished state, which is never saved

    def notes_by_name(self) -> Arrays:
        return {name: np.array([note[name] for note in self.notes]) for name in self.notes[0]}


def save_state(state: State) -> Record:
    growths = [
        growth._asdict() | {"members": bundle(growth.members), "aides": bundle(growth.aides)}
        for growth in state.growths
    ]
    notes = state.notes_by_name()
    return {"growths": growths, "notes": notes, "row": state.row, "baseline": state.baseline}


def load_state(record: Record) -> State:
    growths = tuple(
        Growth(**saved | {name: unbundle(saved[name]) for name in ("members", "aides")})
        for saved in record["growths"]
    )
    named, index = record["notes"], int(record["row"][0])  # a method may have no notes at all
    notes = tuple({name: values[at] for name, values in named.items()} for at in range(index))
    return State(index, growths, notes, record["row"], record["baseline"])
