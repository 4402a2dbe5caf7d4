"""The only ways in which a page or an API route fetches something that has an owner."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Manager, Model, QuerySet
from django.http import Http404, HttpRequest

from evoweb.vanishing import depends_on

if TYPE_CHECKING:
    from evoweb.sharing.models import AnyLink

Owned = TypeVar("Owned", bound=Model)

# How the models that a link opens lead to their experiment. It opens no others.
TO_EXPERIMENT = {"experiments.Experiment": "pk", "experiments.Run": "experiment"}


class Undeleted(Manager[Owned]):
    """Deleting something takes its owner away, and its rows are removed afterwards."""

    def get_queryset(self) -> QuerySet[Owned]:
        return super().get_queryset().filter(owner__isnull=False)


def link_of(request: HttpRequest) -> AnyLink | None:
    """The share link that the request came through."""
    return getattr(request, "link", None)


def owned(request: HttpRequest, source: type[Owned] | QuerySet[Owned], pk: Any) -> Owned:
    """The user's own object. An outsider gets the same 404 as for one that does not exist."""
    return _one(request, _owned(request, _rows(source)), pk)


def readable(request: HttpRequest, source: type[Owned] | QuerySet[Owned], pk: Any) -> Owned:
    """Through a link, its experiment or one of its runs, whoever asks. Otherwise as `owned`."""
    return _one(request, _readable(request, source), pk)


def readable_many(
    request: HttpRequest, rows: QuerySet[Owned], pks: list[str], skip_missing: bool = False
) -> list[Owned]:
    """All of these or a 404, in one query. Someone else's is missing, as a deleted one is."""
    try:
        wanted = dict.fromkeys(map(rows.model._meta.pk.to_python, pks))
        rows = _readable(request, rows)
        found = rows.in_bulk(wanted)
        chosen = [found[pk] for pk in wanted if pk in found or not skip_missing]
    except (KeyError, ValidationError, OverflowError):
        raise Http404(f"You have no {rows.model._meta.verbose_name} with this id.") from None
    depends_on(request, rows, list(found))
    return chosen


def _readable(request: HttpRequest, source: type[Owned] | QuerySet[Owned]) -> QuerySet[Owned]:
    rows, link = _rows(source), link_of(request)
    path = TO_EXPERIMENT.get(rows.model._meta.label)
    if link is None or path is None:
        return _owned(request, rows)
    shared = {f"{path}__in": link.experiment_ids, f"{_owner_path(rows)}__isnull": False}
    return rows.filter(**shared)


def _owned(request: HttpRequest, rows: QuerySet[Owned]) -> QuerySet[Owned]:
    if link_of(request) or request.user.pk is None:
        return rows.none()
    return rows.filter(**{_owner_path(rows): request.user.pk})


def _owner_path(rows: QuerySet[Owned]) -> str:
    return getattr(rows.model, "owner_path", "owner")


def _rows(source: type[Owned] | QuerySet[Owned]) -> QuerySet[Owned]:
    return source if isinstance(source, QuerySet) else source._default_manager.all()


def _one(request: HttpRequest, rows: QuerySet[Owned], pk: Any) -> Owned:
    try:
        found = rows.get(pk=pk)
    except (rows.model.DoesNotExist, ValidationError, ValueError):  # type: ignore[attr-defined]
        raise Http404(f"You have no {rows.model._meta.verbose_name} with this id.") from None
    depends_on(request, rows, [found.pk])
    return found
