"""What to tell people when the database or the disk fails them, in a page, a run or a command."""

import errno
import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cachetools import TTLCache, cached
from django.db import Error, InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from evoweb.api.refusals import refusal

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trouble:
    status: int  # of HTTP
    title: str
    reason: str


NO_ROOM = Trouble(
    507,
    "The disk is full",
    "The site's disk is full, so this was not stored. What was stored before is intact. "
    "Delete some experiments or tables, or free some space, and then try again.",
)
DAMAGED = Trouble(
    503,
    "The database is damaged",
    "The database is damaged, or is not a database. Keep a copy of the data folder, and restore "
    "a backup into a new one with `evoweb restore`.",
)
NO_ANSWER = Trouble(
    503,
    "The database does not answer",
    "The database is busy, or cannot be reached. Nothing was lost. Try again in a minute.",
)

_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: NO_ROOM,
    sqlite3.SQLITE_IOERR_SHMSIZE: NO_ROOM,
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_BUSY: NO_ANSWER,
    sqlite3.SQLITE_LOCKED: NO_ANSWER,
}
# By the start of PostgreSQL's code: a full disk; corrupt data or indexes; a lost connection, a
# deadlock, an idle transaction, too many connections, a lock's timeout, a shutdown.
_BY_POSTGRES_CODE = {
    ("53100",): NO_ROOM,
    ("XX001", "XX002"): DAMAGED,
    ("08", "40", "25P03", "53300", "55P03", "57"): NO_ANSWER,
}


def trouble_behind(error: BaseException) -> Trouble | None:
    """None if the fault lies with what was asked."""
    return next(filter(None, map(_trouble, reversed(list(_chain(error))))), None)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """SQLite ends a transaction that finds the disk full, and Django then raises other errors."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _trouble(error: BaseException) -> Trouble | None:
    if isinstance(error, OSError):
        return NO_ROOM if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    if not isinstance(cause := error.__cause__, Exception):
        return None
    if code := getattr(cause, "sqlite_errorcode", None):
        return _BY_SQLITE_CODE.get(code) or _BY_SQLITE_CODE.get(code & 0xFF)  # its primary code
    if state := getattr(cause, "sqlstate", None):
        return next((t for codes, t in _BY_POSTGRES_CODE.items() if state.startswith(codes)), None)
    return NO_ANSWER if isinstance(error, OperationalError | InterfaceError) else None


@contextmanager
def outlasting_the_database() -> Iterator[None]:
    """For work in the background, which is tried again later on a new connection."""
    try:
        yield
    except Error as error:
        _warn((trouble_behind(error) or NO_ANSWER).title, str(error))
        connection.close()


@cached(TTLCache(100, 10), lock=threading.Lock())  # several chores fail, several times a second
def _warn(title: str, error: str) -> None:
    log.warning("%s: %s", title, error)


class TroubleMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if (trouble := trouble_behind(error)) is None:
            return None
        _warn(trouble.title, str(error))
        if request.path.startswith("/api/"):
            return refusal(trouble.status, trouble.reason)
        # Without the request, since a page's header asks the database who is signed in.
        page = render_to_string("operations/trouble.html", {"trouble": trouble})
        return HttpResponse(page, status=trouble.status)
