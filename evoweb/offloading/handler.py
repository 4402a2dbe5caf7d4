"""The site's WSGI application: Django's, within a budget of memory for each request."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from django.core.handlers.wsgi import LimitedStream, WSGIHandler, WSGIRequest
from django.db import connection, transaction
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from engine.errors import InputError
from evoweb.access import link_of
from evoweb.api.refusals import refusal
from evoweb.memory_budget import Budget, OverBudget, within_budget
from evoweb.offloading import equal, pool
from evoweb.offloading.child import PIECE_BYTES
from evoweb.offloading.spool import Abandoned, Reader
from evoweb.sharing import visitors

SAFE_METHODS = ("GET", "HEAD")
STREAM_AFTER_SECONDS = 1  # a reply that is done by then is sent as a file, which holds no thread


class OffloadingHandler(WSGIHandler):
    def __call__(self, environ: dict[str, Any], start_response: Any) -> HttpResponseBase:
        environ["wsgi.input"] = _rewindable(environ)
        return super().__call__(environ, start_response)

    def get_response(self, request: Any) -> HttpResponseBase:
        try:
            with within_budget() as budget, _until_it_writes(request, budget):
                return super().get_response(request)
        except OverBudget:
            request.close()
        try:
            return _from_a_child(request, equal.key_of(request))
        except InputError as error:
            if request.method in SAFE_METHODS:
                return _refusal(request, error)
            request.environ["wsgi.input"].seek(0)
            with within_budget(refusal=error):  # the view says why, beside what was typed
                return super().get_response(WSGIRequest(request.environ))


def _rewindable(environ: dict[str, Any]) -> Any:
    """A child reads the body again. Waitress has stored it already; other servers have not."""
    body, length = environ["wsgi.input"], environ.get("CONTENT_LENGTH", "")
    if not length.isdecimal() or getattr(body, "seekable", bool)():
        return body
    copy = tempfile.SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115 (it goes with the request)
    shutil.copyfileobj(LimitedStream(body, int(length)), copy)
    copy.seek(0)
    return copy


@contextmanager
def _until_it_writes(request: WSGIRequest, budget: Budget) -> Iterator[None]:
    """A request that has committed a change ends where it is, so that nothing is done twice."""

    def watch(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if request.method not in SAFE_METHODS and sql.startswith(("INSERT", "UPDATE", "DELETE")):
            transaction.on_commit(budget.lift)
        return execute(sql, *rest)

    with connection.execute_wrapper(watch):
        yield


def _from_a_child(request: WSGIRequest, key: Any) -> HttpResponseBase:
    party = "readers" if link_of(request) else request.user.pk
    with ExitStack() as held:
        held.enter_context(pool.admitted.taken(party))
        reader = held.enter_context(_reader(request, party, key))
        spool = reader.spool
        # A visitor who reads slowly must not hold a thread.
        spool.wait(lambda: spool.has_overflowed, None if link_of(request) else STREAM_AFTER_SECONDS)
        reply: HttpResponseBase
        if spool.has_ended and not spool.has_overflowed:
            reply = FileResponse(Reader(spool))
        else:
            reply = StreamingHttpResponse(iter(partial(reader.read, PIECE_BYTES), b""))
            reply._resource_closers.append(held.pop_all().close)  # type: ignore[attr-defined]
    assert spool.head
    reply.status_code = spool.head.status
    del reply["Content-Type"]
    for name, value in spool.head.headers:
        if name == "Set-Cookie":
            reply.cookies.load(value)
        else:
            reply[name] = value
    return reply


def _reader(request: WSGIRequest, party: object, key: Any) -> Reader:
    """Of a reply that has begun: an equal request's, or else a new one."""
    reader, is_first = equal.join(key)
    spool = reader.spool
    if is_first:
        environ = {name: text for name, text in request.environ.items() if isinstance(text, str)}
        task = pool.Task(party, environ, _body(request), partial(_charge, request))
        threading.Thread(target=pool.compute, args=(task, spool), daemon=True).start()
    with suppress(Abandoned):  # the others left just as this one joined them
        spool.wait(lambda: spool.head)
        if is_first or (spool.head and equal.is_for_all(spool.head)):
            return reader
    reader.close()
    return _reader(request, party, None)


def _charge(request: WSGIRequest, seconds: float) -> None:
    if link_of(request):
        visitors.charge(request, seconds)


def _body(request: WSGIRequest) -> Iterator[bytes]:
    if request.environ.get("CONTENT_LENGTH", "").isdecimal():
        body = request.environ["wsgi.input"]
        body.seek(0)
        yield from iter(partial(body.read, PIECE_BYTES), b"")


def _refusal(request: WSGIRequest, error: InputError) -> HttpResponse:
    status = 429 if isinstance(error, pool.Busy) else 503
    if request.path_info.startswith("/api/"):
        reply = refusal(status, str(error))
    else:
        reply = HttpResponse(str(error), "text/plain; charset=utf-8", status=status)
    if status == 429:
        reply["Retry-After"] = reply["Refresh"] = str(pool.RETRY_SECONDS)
    return reply
