"""/shared/SECRET/PATH serves the site's own PATH, as far as the link allows.

What a request may read then depends on the link alone, so an owner who opens it sees exactly
what a stranger does.
"""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import FileResponse, Http404, HttpRequest
from django.http.response import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import get_script_prefix, set_script_prefix
from django.utils.cache import add_never_cache_headers

from evoweb.access import link_of
from evoweb.api.refusals import refusal
from evoweb.audience import Audience, showing_to
from evoweb.sharing import replies, routes, visitors
from evoweb.sharing.models import AnyLink, ComparisonLink, Link

SHARED = re.compile(r"/shared/([\w-]{1,64})(/.*)?", re.ASCII | re.DOTALL)

Handler = Callable[[HttpRequest], HttpResponseBase]


def through_links(respond: Handler) -> Handler:
    def middleware(request: Any) -> HttpResponseBase:
        found = SHARED.fullmatch(request.path_info)
        if not found:
            return respond(request)
        secret, path = found[1], found[2] or "/"
        if (link := _link_with(secret)) is None:
            return _gone(request, path)
        if path == "/":
            return redirect(f"{link.get_absolute_url()}?{request.GET.urlencode()}".rstrip("?"))
        request.link, request.path_info = link, path
        answer = partial(replies.shared, request, partial(_as_reader, link, respond))
        return replies.recent(request) or visitors.rationed(request, answer)

    return middleware


def _link_with(secret: str) -> AnyLink | None:
    links = Link.objects.live().select_related("experiment__owner")
    link = links.defer("experiment__spec", "experiment__sweep").filter(secret=secret).first()
    return link or ComparisonLink.objects.live().filter(secret=secret).first()


def _as_reader(link: AnyLink, respond: Handler, request: HttpRequest) -> HttpResponseBase:
    readers = Audience(is_owner=False, sees_rows=link.shows_rows)
    with showing_to(readers), _urls_under(f"/shared/{link.secret}/"):
        reply = _finished(respond(request))
    add_never_cache_headers(reply)  # so that revoking takes effect behind a cache too
    reply["X-Robots-Tag"] = "noindex, nofollow"
    return reply


@contextmanager
def _urls_under(prefix: str) -> Iterator[None]:
    before = get_script_prefix()
    set_script_prefix(prefix)
    try:
        yield
    finally:
        set_script_prefix(before)


def _finished(reply: HttpResponseBase) -> HttpResponseBase:
    """A stream becomes a file: its work counts now, and a slow reader holds no thread."""
    if not isinstance(reply, StreamingHttpResponse) or isinstance(reply, FileResponse):
        return reply
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the reply closes it)
    file.writelines(reply)
    file.seek(0)
    headers = dict(reply.headers)
    return FileResponse(file, content_type=headers.pop("Content-Type"), headers=headers)


def _gone(request: HttpRequest, path: str) -> HttpResponseBase:
    if path.startswith("/api/"):
        return refusal(404, "This link does not work.")
    return render(request, "sharing/gone.html", status=404)


class SignInOrLinkMiddleware(LoginRequiredMiddleware):
    def process_view(self, request: Any, *view: Any) -> Any:
        link = link_of(request)
        if link is None:
            return super().process_view(request, *view)
        if not routes.is_open(link, request.method, request.resolver_match.route):
            raise Http404("This link does not lead there.")
        return None


def context(request: HttpRequest) -> dict[str, Any]:
    return {"link": link_of(request)}
