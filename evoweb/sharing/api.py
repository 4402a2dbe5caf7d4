"""Links, the gallery and reports."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from ninja import Query, Router, Schema, Status
from pydantic import Field, StrictBool

from evoweb.access import owned, readable
from evoweb.api.experiments import own_table, with_runs
from evoweb.api.schemas import ONCE, ExperimentOut, Request
from evoweb.experiments.models import Experiment
from evoweb.sharing import actions
from evoweb.sharing.models import Link
from evoweb.sharing.report import report_file

router = Router(tags=["sharing"])


class NewLink(Request):
    label: str = Field("", description="Whom it is for. Only you see this.")
    with_table: StrictBool = Field(False, description="Also share the table and the model.")
    in_gallery: StrictBool = Field(False, description="List it for everyone.")


class Listed(Schema):
    url: str
    secret: str
    experiment: UUID = Field(validation_alias="experiment_id")
    with_table: bool
    created: datetime

    @staticmethod
    def resolve_url(link: Link, context: Any) -> str:
        return context["request"].build_absolute_uri(link.get_absolute_url())


class LinkOut(Listed):
    id: int
    label: str
    in_gallery: bool


class GalleryItem(Listed):
    name: str = Field(validation_alias="experiment.name")
    notes: str = Field(validation_alias="experiment.notes")
    tags: list[str] = Field(validation_alias="experiment.tag_names")
    owner: str = Field(validation_alias="experiment.owner.username")


class Gallery(Schema):
    count: int
    items: list[GalleryItem]


class OwnTables(Request):
    dataset: UUID | None = Field(None, description="Needed if the link leaves the table out.")
    test_dataset: UUID | None = None


@router.get("/experiments/{id}/links", response=list[LinkOut])
def list_links(request: HttpRequest, id: str) -> Any:
    return owned(request, Experiment, id).links.all()


@router.post("/experiments/{id}/links", response={201: LinkOut})
def create_link(
    request: HttpRequest,
    id: str,
    body: NewLink | None = None,
    key: str = ONCE,
) -> Any:
    """A read-only link. Its holder can also read this API, under `/shared/SECRET/api/`."""
    choices = body.model_dump() if body else {}
    return Status(
        201, actions.share(owned(request, Experiment, id), **choices, idempotency_key=key)
    )


@router.delete("/links/{id}", response={204: None})
def revoke_link(request: HttpRequest, id: str) -> Any:
    owned(request, Link, id).delete()
    return Status(204, None)


@router.post("/clone/{secret}", response={201: ExperimentOut})
def clone_shared(
    request: HttpRequest,
    secret: str,
    body: OwnTables | None = None,
    key: str = ONCE,
) -> Any:
    """Queue your own copy of an experiment that was shared with you."""
    link = actions.link_with(secret)
    tables = {field: own_table(request, pk, field) for field, pk in body or ()}
    return Status(201, with_runs(actions.clone(link, request.user, **tables, idempotency_key=key)))


@router.get("/gallery", response=Gallery)
def gallery(
    request: HttpRequest,
    q: str = "",
    limit: int = Query(100, ge=0, le=1000),
    offset: int = Query(0, ge=0, le=10**9),
) -> Any:
    """`q` searches names, notes and tags."""
    found = actions.gallery(q)
    return {"count": found.count(), "items": found[offset : offset + limit]}


@router.get("/experiments/{id}/report")
def report(
    request: HttpRequest,
    id: str,
    run: str | None = None,
    step: int | None = None,
    table: bool = False,
    measure: str = "",
) -> HttpResponseBase:
    """One self-contained HTML file. `table` adds the charts that show single rows."""
    experiment = readable(request, Experiment, id)
    shown = None if run is None else readable(request, experiment.runs.all(), run)
    return report_file(experiment, shown, step, table, {"measure": measure})
