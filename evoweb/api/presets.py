"""/api/presets"""

from typing import Any

from django.http import HttpRequest
from ninja import Header, Router, Schema, Status

from evoweb.api.experiments import with_runs
from evoweb.api.schemas import ExperimentOut
from evoweb.experiments.presets import PRESETS
from evoweb.experiments.views.new import run_preset

router = Router(tags=["presets"])


class PresetOut(Schema):
    name: str
    title: str
    question: str
    look_for: str
    spec: dict[str, Any]
    sweep: dict[str, Any] | None


@router.get("", response=list[PresetOut])
def list_presets(request: HttpRequest) -> Any:
    """The questions of the home page."""
    return [vars(preset) | {"name": name} for name, preset in PRESETS.items()]


@router.post("/{name}", response={201: ExperimentOut})
def start_preset(
    request: HttpRequest, name: str, key: str = Header("", alias="Idempotency-Key")
) -> Any:
    return Status(201, with_runs(run_preset(request.user, name, key)))
