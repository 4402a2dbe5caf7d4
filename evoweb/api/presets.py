"""/api/presets, and the finding of an experiment that is a classic."""

from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema, Status
from pydantic import Field

from evoweb.access import readable
from evoweb.api.experiments import with_runs
from evoweb.api.schemas import ONCE, ExperimentOut
from evoweb.experiments.models import Experiment
from evoweb.presets import PRESETS
from evoweb.presets.findings import Verdict
from evoweb.presets.links import address_of
from evoweb.presets.stored import finding_of
from evoweb.presets.views import preset_named, queue

router = Router(tags=["presets"])


class ClaimOut(Schema):
    says: str
    criterion: str


class PresetOut(Schema):
    name: str
    family: str
    title: str
    question: str
    description: str
    literature: str = Field(description="Empty, like `claims`, unless it is a classic.")
    claims: list[ClaimOut]
    spec: dict[str, Any]
    sweep: dict[str, Any]
    replicates: int


class JudgedClaim(ClaimOut):
    holds: bool | None = Field(None, description="Null, like `found`, until there is a verdict.")
    found: str | None = None
    chart_url: str


class FindingOut(Schema):
    title: str
    question: str
    literature: str
    description: str
    verdict: Verdict
    note: str
    claims: list[JudgedClaim]


@router.get("/presets", response=list[PresetOut])
def list_presets(request: HttpRequest) -> Any:
    """The questions of the home page, the classics first."""
    return [vars(preset) | {"name": name} for name, preset in PRESETS.items()]


@router.post("/presets/{name}", response={201: ExperimentOut})
def start_preset(request: HttpRequest, name: str, key: str = ONCE) -> Any:
    return Status(201, with_runs(queue(request.user, preset_named(name), key)))


@router.get("/experiments/{id}/finding", response=FindingOut | None)
def get_finding(request: HttpRequest, id: str) -> Any:
    """Whether the published claims held in these runs. Null unless they are a classic's."""
    experiment = readable(request, Experiment, id)
    finding = finding_of(experiment)
    if finding is None:
        return None
    claims = [
        vars(claim)
        | (evidence._asdict() if evidence else {})
        | {"chart_url": request.build_absolute_uri(address_of(claim.look, experiment))}
        for claim, evidence in finding.claims
    ]
    return vars(finding.classic) | vars(finding) | {"claims": claims}
