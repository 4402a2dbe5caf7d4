"""/api/runs"""

from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from ninja import Router

from evoweb.access import owned, readable
from evoweb.api import schemas
from evoweb.downloads import as_json
from evoweb.experiments import actions, stored
from evoweb.experiments.history import read_history
from evoweb.experiments.models import Run
from evoweb.experiments.netlists import netlist_file

router = Router(tags=["runs"])


@router.get("/{id}", response=schemas.RunOut)
def get_run(request: HttpRequest, id: str) -> Run:
    return readable(request, Run, id)


@router.get("/{id}/history", response=dict[str, list[float | None]])
def get_history(request: HttpRequest, id: str) -> HttpResponseBase:
    """Every column, whole, with null where a value is undefined. Empty until the run starts."""
    history, _ = read_history(readable(request, Run, id))
    return as_json(history)


@router.get("/{id}/kept", response=list[int])
def kept_generations(request: HttpRequest, id: str) -> list[int]:
    """The generations that can be shown without a replay."""
    return stored.kept_steps(readable(request, Run, id))


@router.get("/{id}/netlist")
def get_netlist(request: HttpRequest, id: str, step: int | None = None) -> HttpResponseBase:
    """The best circuit up to a generation, by default the latest, as SPICE text."""
    return netlist_file(readable(request, Run, id), step)


@router.post("/{id}/schemata", response=schemas.JobOut)
def add_schema(request: HttpRequest, id: str, body: schemas.NewSchema) -> Any:
    """Have its experiment follow one more schema. Workers add its columns to the histories."""
    return actions.add_schema(owned(request, Run, id), body.pattern) or {}


@router.post("/{id}/generations/{generation}/replay", response=schemas.JobOut)
def replay_generation(request: HttpRequest, id: str, generation: int) -> Any:
    """Have a worker recompute a generation that was not kept."""
    return actions.request_replay(owned(request, Run, id), generation) or {}
