"""/api/runs"""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic_core import to_json

from evoweb.access import owned, readable
from evoweb.api import schemas
from evoweb.experiments import actions, stored
from evoweb.experiments.history import read_history
from evoweb.experiments.models import Run
from evoweb.experiments.netlists import netlist_file

router = Router(tags=["runs"])


@router.get("/{id}", response=schemas.RunOut)
def get_run(request: HttpRequest, id: str) -> Run:
    return readable(request, Run, id)


@router.get("/{id}/history", response=dict[str, list[float | None]])
def get_history(request: HttpRequest, id: str) -> HttpResponse:
    """Every column, whole, with null where a value is undefined. Empty until the run starts."""
    history, _ = read_history(readable(request, Run, id))
    # A column at a time, so that a long run never exists as Python numbers all at once.
    columns = (
        to_json(name) + b":" + to_json(column.tolist(), inf_nan_mode="null")
        for name, column in history.items()
    )
    return HttpResponse(b"{" + b",".join(columns) + b"}", content_type="application/json")


@router.get("/{id}/kept", response=list[int])
def kept_generations(request: HttpRequest, id: str) -> list[int]:
    """The generations that can be shown without a replay."""
    return stored.kept_steps(readable(request, Run, id))


@router.get("/{id}/netlist")
def get_netlist(request: HttpRequest, id: str, step: int | None = None) -> HttpResponse:
    """The best circuit up to a generation, by default the latest, as SPICE text."""
    return netlist_file(readable(request, Run, id), step)


@router.post("/{id}/schemata", response=schemas.JobOut)
def add_schema(request: HttpRequest, id: str, body: schemas.NewSchema) -> Any:
    """Follow one more schema. A worker adds its columns to the history."""
    return actions.add_schema(owned(request, Run, id), body.pattern) or {}


@router.post("/{id}/generations/{generation}/replay", response=schemas.JobOut)
def replay_generation(request: HttpRequest, id: str, generation: int) -> Any:
    """Have a worker recompute a generation that was not kept."""
    return actions.request_replay(owned(request, Run, id), generation) or {}
