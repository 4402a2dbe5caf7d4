"""A bundle's layout and limits.

It is a zip file of `manifest.json`, `runs/N.npy` for each history, and `tables/N` for each table
as it was uploaded. It holds no population, checkpoint or model: importing computes those afresh.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from engine.data.limits import MAX_BYTES
from evoweb.experiments.arms import MAX_RUNS

FORMAT = 1
MANIFEST = "manifest.json"
MAX_FILE_BYTES = MAX_BYTES
MAX_UNPACKED_BYTES = 768 * 2**20
MAX_MANIFEST_BYTES = 64 * 2**20
MAX_TABLES = 200


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class BundledTable(Part):
    name: str
    rows: int
    target: str
    options: dict[str, Any] | None  # how it is read; None if the file is left out


class BundledRun(Part):
    arm: dict[str, Any]
    replicate: int
    is_baseline: bool
    status: Literal["queued", "running", "paused", "finished", "failed", "cancelled"]
    spec: dict[str, Any]  # filled in, with its seed; it ends where the run ended
    summary: dict[str, Any]
    versions: list[dict[str, Annotated[str, Field(max_length=100)] | int]] = Field(max_length=1000)
    columns: list[str]  # the names of its history's rows; none if it never started


class Manifest(Part):
    format: int
    name: str
    notes: str
    tags: list[str]
    spec: dict[str, Any]
    sweep: dict[str, Any]
    sample: int | None
    replicates: int
    tables: list[BundledTable] = Field(max_length=MAX_TABLES)  # several only in a sweep over them
    test_table: BundledTable | None
    runs: list[BundledRun] = Field(min_length=1, max_length=MAX_RUNS + 1)

    @property
    def every_table(self) -> list[BundledTable]:
        return [*self.tables, *([self.test_table] if self.test_table else [])]


def history_entry(place: int) -> str:
    return f"runs/{place}.npy"


def table_entry(place: int) -> str:
    return f"tables/{place}"
