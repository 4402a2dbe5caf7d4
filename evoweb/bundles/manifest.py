"""A bundle's layout and limits.

It is a zip file of `manifest.json`, `runs/N.npy` for each history, and `tables/N` for each table
as it was uploaded. It holds no population, checkpoint or model: importing computes those afresh.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from engine.data.limits import MAX_BYTES
from engine.spec import METHODS
from evoweb.experiments.arms import MAX_RUNS

FORMAT = 2  # first_format.py reads the one before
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
    spec: dict[str, Any]  # filled in, with its seed
    summary: dict[str, Any]
    versions: list[dict[str, Annotated[str, Field(max_length=100)] | int]] = Field(max_length=1000)
    columns: list[str]  # the names of its history's rows; none if it never started
    formula_choice: dict[Literal["number", "step"], int] | None = None

    @property
    def last_step(self) -> int | None:
        step = self.summary.get(METHODS[self.spec["method"]].step_name) if self.columns else None
        return step if type(step) is int and step >= 0 else None


class Manifest(Part):
    format: int
    name: str
    notes: str
    tags: list[str]
    spec: dict[str, Any]
    sweep: dict[str, Any]
    sample: int | None
    replicates: int
    baseline: bool = False
    per_arm: list[dict[str, Any]] = []
    tables: list[BundledTable] = Field(max_length=MAX_TABLES)  # several only in a sweep over them
    test_table: BundledTable | None
    runs: list[BundledRun] = Field(min_length=1, max_length=2 * MAX_RUNS)

    @property
    def every_table(self) -> list[BundledTable]:
        return [*self.tables, *([self.test_table] if self.test_table else [])]


def history_entry(place: int) -> str:
    return f"runs/{place}.npy"


def table_entry(place: int) -> str:
    return f"tables/{place}"
