"""Links to comparisons: making, listing and revoking them, on a page and through the API."""

from datetime import datetime
from typing import Any, cast
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST
from ninja import Query, Router, Schema, Status
from pydantic import Field

from engine.errors import InputError
from evoweb.access import owned
from evoweb.api.schemas import Request
from evoweb.comparing.api import Selection
from evoweb.comparing.choosing import choices_made, chosen, view_of
from evoweb.comparing.stored import KINDS
from evoweb.experiments import labels
from evoweb.experiments.locks import lock
from evoweb.experiments.models import Experiment
from evoweb.sharing.actions import MAX_LABEL_LENGTH, MAX_LINKS
from evoweb.sharing.models import ComparisonLink
from evoweb.sharing.views import is_local

router = Router(tags=["sharing"])


def share_comparison(request: HttpRequest, label: str) -> ComparisonLink:
    """Of the comparison that the request's query describes. Asking again gives the same link."""
    label = labels.checked_text(" ".join(label.split()), MAX_LABEL_LENGTH, "label")
    what = chosen(request)
    query = urlencode(what.query + choices_made(request, view_of(request, what)))
    with transaction.atomic():
        lock(Experiment.objects.filter(pk__in=what.experiments))
        if twin := _own_links(request).filter(label=label, query=query).first():
            return twin
        if _own_links(request).count() >= MAX_LINKS:
            raise InputError(f"You may have {MAX_LINKS} links to comparisons. Revoke one first.")
        link = ComparisonLink.objects.create(
            owner=cast(User, request.user), label=label, query=query
        )
        link.experiments.set(what.experiments.values())
    return link


def _own_links(request: HttpRequest) -> Any:
    own = ComparisonLink.objects.live().filter(owner=request.user.pk)
    return own.prefetch_related("experiments")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def share(request: HttpRequest) -> HttpResponse:
    """Lists all the user's links to comparisons, and offers one for the comparison in the query."""
    context: dict[str, Any] = {}
    try:
        if request.method == "POST":
            share_comparison(request, request.POST.get("label", ""))
            return redirect(request.get_full_path())
        if request.GET.keys() & set(KINDS):
            context["experiments"] = chosen(request).experiments.values()
    except InputError as error:
        messages.error(request, f"Could not share. {error}")
    links = _own_links(request)
    context["links"] = [
        (link, request.build_absolute_uri(link.get_absolute_url())) for link in links
    ]
    context["is_local"] = is_local(request)
    return render(request, "comparing/share.html", context)


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    owned(request, ComparisonLink, pk).delete()
    messages.success(request, "The link no longer works.")
    return redirect(f"{reverse('sharing:comparisons')}?{request.GET.urlencode()}".rstrip("?"))


class NewComparisonLink(Request):
    label: str = Field("", description="Whom it is for. Only you see this.")


class ComparisonLinkOut(Schema):
    id: int
    url: str
    secret: str
    label: str
    experiments: list[UUID] = Field(validation_alias="experiment_ids")
    created: datetime

    @staticmethod
    def resolve_url(link: ComparisonLink, context: Any) -> str:
        return context["request"].build_absolute_uri(link.get_absolute_url())


@router.get("", response=list[ComparisonLinkOut])
def list_comparison_links(request: HttpRequest) -> Any:
    return _own_links(request)


@router.post("", response={201: ComparisonLinkOut})
def create_comparison_link(
    request: HttpRequest, selection: Query[Selection], body: NewComparisonLink | None = None
) -> Any:
    """A read-only link. Its holder can also read `/shared/SECRET/api/comparison`."""
    return Status(201, share_comparison(request, body.label if body else ""))


@router.delete("/{id}", response={204: None})
def revoke_comparison_link(request: HttpRequest, id: str) -> Any:
    owned(request, ComparisonLink, id).delete()
    return Status(204, None)
