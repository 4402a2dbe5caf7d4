from typing import Any
from uuid import UUID

from django.http import FileResponse, Http404, HttpRequest
from ninja import File, Form, Router, Schema, Status, UploadedFile
from pydantic import Field

from evoweb.access import readable
from evoweb.api.experiments import own_table, with_runs
from evoweb.api.schemas import ONCE, ExperimentOut
from evoweb.bundles.importing import import_bundle
from evoweb.bundles.reproduction import reproduction
from evoweb.bundles.writing import bundle_file
from evoweb.experiments.models import Experiment

router = Router(tags=["bundles"])


class OwnCopies(Schema):
    dataset: UUID | None = Field(None, description="Your copy of a table that it leaves out.")
    test_dataset: UUID | None = None


class Reproduction(Schema):
    runs: int = Field(description="Those that have results in the bundle.")
    agree: int
    differ: int
    waiting: int = Field(description="Ask again until this is 0.")
    stopped: int = Field(description="Paused, cancelled or failed here, and so not compared.")
    differences: list[dict[str, Any]]
    changed_versions: list[dict[str, str]]


@router.get("/experiments/{id}/bundle")
def export_bundle(request: HttpRequest, id: str, table: bool = False) -> FileResponse:
    """A zip file of the spec, seeds, versions and results, and with `table` the table too."""
    return bundle_file(readable(request, Experiment, id), with_table=table)


@router.post("/bundles", response={201: ExperimentOut})
def create_from_bundle(
    request: HttpRequest,
    file: File[UploadedFile],
    fields: Form[OwnCopies],
    key: str = ONCE,
) -> Any:
    """Import a bundle. Its runs are queued, to be compared with the results that it holds."""
    tables = {field: own_table(request, pk, field) for field, pk in fields}
    return Status(201, with_runs(import_bundle(request.user, file, **tables, idempotency_key=key)))


@router.get("/experiments/{id}/reproduction", response=Reproduction)
def get_reproduction(request: HttpRequest, id: str) -> Any:
    """How many runs of an imported experiment have given the bundle's results."""
    if found := reproduction(readable(request, Experiment, id)):
        return found
    raise Http404("This experiment was not imported with results.")
