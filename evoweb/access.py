"""The only ways in which a page or an API route fetches something that has an owner."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest

if TYPE_CHECKING:
    from evoweb.sharing.models import Link

Owned = TypeVar("Owned", bound=Model)

# How the models that a link opens lead to their experiment. It opens no others.
TO_EXPERIMENT = {"experiments.Experiment": "pk", "experiments.Run": "experiment"}


def link_of(request: HttpRequest) -> Link | None:
    """The share link that the request came through."""
    return getattr(request, "link", None)


def owned(request: HttpRequest, source: type[Owned] | QuerySet[Owned], pk: Any) -> Owned:
    """The user's own object. An outsider gets the same 404 as for one that does not exist."""
    return _one(_owned(request, _rows(source)), pk)


def readable(request: HttpRequest, source: type[Owned] | QuerySet[Owned], pk: Any) -> Owned:
    """Through a link, its experiment or one of its runs, whoever asks. Otherwise as `owned`."""
    return _one(_readable(request, source), pk)


def readable_many(request: HttpRequest, rows: QuerySet[Owned], pks: list[str]) -> list[Owned]:
    """All of these or a 404, in one query."""
    try:
        wanted = dict.fromkeys(map(rows.model._meta.pk.to_python, pks))
        found = _readable(request, rows).in_bulk(wanted)
        return [found[pk] for pk in wanted]
    except (KeyError, ValidationError, OverflowError):
        raise Http404(f"You have no {rows.model._meta.verbose_name} with this id.") from None


def _readable(request: HttpRequest, source: type[Owned] | QuerySet[Owned]) -> QuerySet[Owned]:
    rows, link = _rows(source), link_of(request)
    path = TO_EXPERIMENT.get(rows.model._meta.label)
    if link is None or path is None:
        return _owned(request, rows)
    return rows.filter(**{path: link.experiment_id})


def _owned(request: HttpRequest, rows: QuerySet[Owned]) -> QuerySet[Owned]:
    owner = getattr(rows.model, "owner_path", "owner")
    return rows.none() if link_of(request) else rows.filter(**{owner: request.user.pk})


def _rows(source: type[Owned] | QuerySet[Owned]) -> QuerySet[Owned]:
    return source if isinstance(source, QuerySet) else source._default_manager.all()


def _one(rows: QuerySet[Owned], pk: Any) -> Owned:
    try:
        return rows.get(pk=pk)
    except (rows.model.DoesNotExist, ValidationError, ValueError):  # type: ignore[attr-defined]
        raise Http404(f"You have no {rows.model._meta.verbose_name} with this id.") from None
