"""An island run whose islands are computed elsewhere, one stretch of generations at a time.

A stretch ends at the next migration, or sooner if it would be slow or pass `max_seconds`. All the
islands end it at the same generation, and where that is makes no difference to the run.
Whoever holds the relay sees only each island's history and delegates, never its population.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from engine.islands.archipelago import Archipelago, Stage
from engine.islands.colony import Colony
from engine.kernels import computing_time
from engine.records import Record
from engine.runner import Runner, Slice, as_columns
from engine.spec import Spec

if TYPE_CHECKING:
    from engine.data.table import Table

STRETCH_SECONDS = 4.0  # of all the islands together: how often a run shows its progress
LEAST_ISLAND_SECONDS = 0.5  # with many islands, shorter stretches would be mostly overhead
_FIRST_GENERATION_SHARE = 0.1  # breeding can cost ten times what the random generation 0 does


def sail(
    archipelago: Archipelago,
    number: int,
    population: Record | None,
    orders: Record,
    between_steps: Callable[[], object] = lambda: None,
) -> tuple[Record, Record]:
    """One island's stretch. Gives its new population, and the log that the relay needs."""
    island, began = archipelago.islands[number], computing_time()
    rows = []
    if population is None:
        colony, row = island.start()
        rows.append(row)
    else:
        colony = Colony.from_record(population)
    migrants = [Colony.from_record(group) for group in orders["migrants"]]
    while colony.generation.index < orders["until"]:
        paused = computing_time()
        between_steps()
        began += computing_time() - paused
        colony, row = island.step(colony, migrants)
        rows.append(row)
        migrants = []
    log = {
        "rows": np.array(rows),
        "delegates": archipelago.delegates(colony).to_record(),
        "seconds": computing_time() - began,
    }
    return colony.to_record(), log


class Relay(Runner):
    """A runner that is handed logs instead of stepping. It keeps generations at migrations."""

    process: Archipelago

    def __init__(self, spec: Spec, table: Table | None, checkpoint: Record | None = None) -> None:
        super().__init__(spec, table, checkpoint)
        if checkpoint is None:
            self.stride = self.process.settings.interval
        self.seconds_a_generation = self.seconds / (self.index + 1) if checkpoint else 0.0

    def orders(self) -> list[Record]:
        """What each island is to do next. None are left once only the epilogue is: `advance`."""
        if self._limit_reached:
            return []
        spec, settings = self.process.spec, self.process.settings
        if self.state is None:
            return [{"until": 0, "migrants": []} for _ in range(settings.count)]
        until = min((self.index // settings.interval + 1) * settings.interval, spec.generations)
        until = min(until, self.index + self._generations_in_time())
        if spec.max_evaluations is not None:
            births = spec.population - settings.count * spec.elites
            affordable = math.ceil((spec.max_evaluations - self.state.evaluations) / births)
            until = min(until, self.index + affordable)
        return [
            {"until": until, "migrants": [group.to_record() for group in arriving]}
            for arriving in self.process.migrants(self.state)
        ]

    def _generations_in_time(self) -> int:
        aim = max(STRETCH_SECONDS, LEAST_ISLAND_SECONDS * self.process.settings.count)
        seconds = min(aim, self._budget_for_steps - self.seconds)
        seconds *= 1 if self.index else _FIRST_GENERATION_SHARE
        count = max(1, int(seconds / max(self.seconds_a_generation, 1e-9)))
        last = self.ending[0] if self.ending else 0
        return min(count, last - self.index) if last > self.index else count

    def absorb(self, logs: list[Record]) -> Slice:
        self.state = Stage([Colony.from_record(log["delegates"]) for log in logs])
        by_generation = np.stack([log["rows"] for log in logs], axis=1)
        rows = [self.process.pooling(island_rows) for island_rows in by_generation]
        before, self.seconds = self.seconds, self.seconds + sum(log["seconds"] for log in logs)
        self.seconds_a_generation = (self.seconds - before) / len(rows)
        kept: dict[int, Record] = {}
        self._keep(kept)
        kept[self.index] = kept.get(self.index) or self.process.keep(self.state)
        seconds = np.linspace(before, self.seconds, len(rows) + 1)[1:]
        self._reset_epilogue()
        return Slice(as_columns(self.process.columns, rows), seconds, kept)
