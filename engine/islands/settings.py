"""How many islands there are, and who sends whom to whom."""

import math
from typing import ClassVar, Literal

from pydantic import Field

from engine.errors import InputError
from engine.settings import Settings


class Islands(Settings):
    """Sub-populations evolve apart, and now and then send copies of their best to neighbours."""

    title: ClassVar[str] = "Islands"
    count: int = Field(4, ge=1, le=256, description="Islands that share the population.")
    interval: int = Field(10, ge=1, le=10_000, description="Generations between migrations.")
    migrants: int = Field(
        2, ge=0, le=1000, description="Sent to each neighbour, where they replace the least fit."
    )
    topology: Literal["ring", "grid"] = Field(
        "ring", description="A ring sends one way; a grid, whose edges wrap, sends four ways."
    )

    def sizes(self, population: int) -> list[int]:
        size, larger = divmod(population, self.count)
        return [size + (island < larger) for island in range(self.count)]

    def senders(self, island: int) -> list[int]:
        if self.topology == "ring":
            return sorted({(island - 1) % self.count} - {island})
        rows = max(d for d in range(1, math.isqrt(self.count) + 1) if self.count % d == 0)
        columns = self.count // rows
        row, column = divmod(island, columns)
        around = [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
        return sorted({r % rows * columns + c % columns for r, c in around} - {island})

    def migrates_after(self, generation: int) -> bool:
        return generation > 0 and generation % self.interval == 0

    def check(self, population: int, elites: int) -> None:
        size, arriving = population // self.count, self.migrants * len(self.senders(0))
        if size < max(2, elites + 1):
            reason = f"an island would have {size}: it needs at least 2, and more than `elites`."
            raise InputError(reason, "islands.count")
        if arriving >= size:
            reason = f"{arriving} would arrive on an island of {size}, leaving none of its own."
            raise InputError(reason, "islands.migrants")
