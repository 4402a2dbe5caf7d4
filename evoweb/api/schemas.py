"""What the experiment routes take and give."""

from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Header, Schema
from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

from evoweb.experiments.formula_choice import summary_of
from evoweb.experiments.models import Run
from evoweb.jobs.models import Status

ONCE = Header(
    "",
    alias="Idempotency-Key",
    description="A request that is repeated with the same key acts once.",
)


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewExperiment(Request):
    name: str = Field("", description="By default, the method and what it works on.")
    spec: dict[str, Any] = Field(examples=[{"method": "ga"}])
    dataset: UUID | None = None
    test_dataset: UUID | None = Field(None, description="Scored in place of a split.")
    replicates: StrictInt = 1
    sweep: dict[str, Any] | None = Field(
        None,
        description="Each dotted key has a list of values, or a range `{from, to, steps?, log?}`. "
        "The key `dataset` takes ids of tables.",
        examples=[{"mutation.rate": [0.01, 0.1]}],
    )
    sample: StrictInt | None = Field(None, description="Draw so many arms instead of the grid.")
    baseline: StrictBool = Field(False, description="Also run hill climbing, for comparison.")
    per_arm: list[dict[str, Any]] = Field(
        [], description="Each arm's own length, stopping rules and schemas, in the arms' order."
    )


class Estimate(Schema):
    runs: int
    seconds: float = Field(description="On one core, if nothing ends a run early.")


class Labels(Request):
    name: str | None = None
    notes: str | None = None
    tags: list[str] | None = Field(None, description="They replace those that it has.")


class Extension(Request):
    more: StrictInt = Field(description="How many to add.")


class Changes(Request):
    spec: dict[str, Any] = Field({}, description="Keys to change in the copy.")


class NewSchema(Request):
    pattern: str = Field(alias="schema", examples=["11**0***"])


class RunOut(Schema):
    id: int
    experiment: UUID = Field(validation_alias="experiment_id")
    status: Status
    error: str = Field(validation_alias="shown_error")
    arm: dict[str, Any]
    replicate: int
    is_baseline: bool
    seed: int
    spec: dict[str, Any]
    summary: dict[str, Any]
    step: int | None = Field(description="The latest stored generation or round.")
    progress: float
    seconds: float
    versions: list[dict[str, Any]]
    replay_error: str

    @staticmethod
    def resolve_summary(run: Run) -> dict[str, Any]:
        return summary_of(run)


class ExperimentInList(Schema):
    id: UUID
    url: str
    name: str
    tags: list[str] = Field(validation_alias="tag_names")
    status: Status
    created: datetime
    run_count: int

    @staticmethod
    def resolve_url(experiment: Any, context: Any) -> str:
        return context["request"].build_absolute_uri(experiment.get_absolute_url())


class ExperimentList(Schema):
    count: int
    items: list[ExperimentInList]


class ExperimentOut(ExperimentInList):
    notes: str
    spec: dict[str, Any]
    sweep: dict[str, Any]
    sample: int | None
    replicates: int
    baseline: bool
    per_arm: list[dict[str, Any]]
    dataset: UUID | None = Field(validation_alias="dataset_id")
    test_dataset: UUID | None = Field(validation_alias="test_dataset_id")
    counts: dict[str, int] = Field(description="How many runs have each status.")
    progress: float = Field(description="The mean over its runs, from 0 to 1.")
    runs: list[RunOut] = Field(validation_alias="page_of_runs")


class Page(Schema):
    limit: int = Field(default=100, ge=0, le=20_000)
    offset: int = Field(default=0, ge=0, le=10**9)

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


class JobOut(Schema):
    """Work that was asked of a worker. Send the same request again to see how far it is."""

    status: Status = Status.FINISHED
    progress: float = 1.0
    error: str = ""
