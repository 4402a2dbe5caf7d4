"""The one way in which a page or an API route fetches something that has an owner."""

from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest

Owned = TypeVar("Owned", bound=Model)


def owned(request: HttpRequest, source: type[Owned] | QuerySet[Owned], pk: Any) -> Owned:
    """The user's own object. An outsider gets the same 404 as for one that does not exist."""
    rows = source if isinstance(source, QuerySet) else source._default_manager.all()
    owner = getattr(rows.model, "owner_path", "owner")
    try:
        return rows.get(pk=pk, **{owner: request.user.pk})
    except (rows.model.DoesNotExist, ValidationError, ValueError):  # type: ignore[attr-defined]
        raise Http404(f"You have no {rows.model._meta.verbose_name} with this id.") from None
