"""A request that overlaps the deletion of what it is about gets 404.

Its view may have failed in any way, or have answered from half of the rows. So whatever it fetched
through `access` is looked for again at the end.
"""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import get_resolver
from django.utils.deprecation import MiddlewareMixin


def depends_on(request: HttpRequest, rows: QuerySet[Any], pks: list[Any]) -> None:
    getattr(request, "fetched", []).append((rows, pks))


class VanishingMiddleware(MiddlewareMixin):
    def process_request(self, request: Any) -> None:
        request.fetched = []  # here, so that copies of the request share it

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if request.user.pk:
            depends_on(request, User.objects.all(), [request.user.pk])
        return _not_found(request) if _has_vanished(request) else None

    def process_response(self, request: HttpRequest, reply: HttpResponseBase) -> HttpResponseBase:
        """A change that succeeded was made in time, and may itself have been the deletion."""
        is_read = request.method in ("GET", "HEAD") and reply.status_code != 204
        is_refusal = reply.status_code >= 400
        if reply.status_code != 404 and (is_read or is_refusal) and _has_vanished(request):
            return _not_found(request)
        return reply


def _has_vanished(request: HttpRequest) -> bool:
    fetched = getattr(request, "fetched", [])
    return any(rows.filter(pk__in=pks).count() < len(pks) for rows, pks in fetched)


def _not_found(request: HttpRequest) -> HttpResponse:
    handler: Any = get_resolver().resolve_error_handler(404)
    return handler(request, Http404("It has just been deleted."))
