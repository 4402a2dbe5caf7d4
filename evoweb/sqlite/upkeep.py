"""Moving SQLite's log into its file, and giving the space of deleted rows back to the disk."""

import logging
import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.db import DEFAULT_DB_ALIAS, OperationalError, connections, transaction

from evoweb.home import private_file
from evoweb.sqlite.base import LOG_BYTES, SPARE_BYTES, DatabaseWrapper, Space

SECONDS = 0.25  # between two calls of `tidy`
SHRINKING_SECONDS = 0.1  # of each; others write in the rest of the time
PAGES_AT_ONCE = 256  # they need room in the log
UNUSED_BYTES = 2**20  # less is soon used again
INCREMENTAL = 2  # a value of auto_vacuum

log = logging.getLogger(__name__)


def embedded() -> DatabaseWrapper | None:
    """This thread's connection, if the site runs on a SQLite file."""
    database = connections[DEFAULT_DB_ALIAS]
    is_file = isinstance(database, DatabaseWrapper) and not database.is_in_memory_db()
    return database if is_file else None  # type: ignore[return-value]


def tidy(shrink: bool) -> None:
    """Every process that writes much calls this regularly. One of them is enough to shrink."""
    if (database := embedded()) is None:
        return None
    _hold_or_free_spare_room(Path(f"{database.settings_dict['NAME']}-spare"))
    deadline = time.monotonic() + SHRINKING_SECONDS
    while True:
        space = database.space()
        if space.log > LOG_BYTES or space.file > space.database or space.disk < LOG_BYTES:
            checkpoint(space)
        if not shrink or space.unused < UNUSED_BYTES or time.monotonic() > deadline:
            return None
        if not _can_shrink(database):
            return make_shrinkable()
        _run(database, f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")


def _hold_or_free_spare_room(placeholder: Path) -> None:
    """Deleting needs a little room, and another program may fill the disk to the last byte."""
    free = shutil.disk_usage(placeholder.parent).free
    if free < LOG_BYTES // 4:
        placeholder.unlink(missing_ok=True)
    elif free > 4 * SPARE_BYTES and not placeholder.exists():
        with suppress(OSError):
            # Random, since some file systems compress zeros.
            private_file(placeholder).write_bytes(os.urandom(2 * LOG_BYTES))


def checkpoint(space: Space) -> None:
    """Move the log into the file, while another connection holds the write lock.

    Before SQLite 3.51.3, a checkpoint that overlaps a commit can corrupt the database (the
    "WAL-reset bug"). The stricter modes of checkpoint are no help, since they go on without the
    write lock if they cannot get it.
    """
    if space.database - space.file > space.disk:
        return  # it would fail, having taken the room that deleting needs
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as other:
        other.ensure_connection()
        with transaction.atomic():
            _run(other, "PRAGMA wal_checkpoint(PASSIVE)")


def is_write_locked() -> bool:
    """Whether some process keeps the write lock for all of two seconds."""
    path = connections[DEFAULT_DB_ALIAS].settings_dict["NAME"]
    with closing(sqlite3.connect(path, timeout=2)) as probe:
        try:
            probe.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def make_shrinkable() -> None:
    """A file that is new, or from evoweb 0.1.0, has to be rewritten once before it can shrink.

    That takes room for a copy of what it holds. Until there is, deleted space is used again.
    """
    if (database := embedded()) is None or _can_shrink(database):
        return
    space = database.space()
    used = space.database - space.unused
    if space.free > used + min(used, SPARE_BYTES):
        _rewrite(used // SPARE_BYTES)


@lru_cache(maxsize=1)  # a failed attempt is not repeated until the size has changed
def _rewrite(size: int) -> None:
    database = connections[DEFAULT_DB_ALIAS]
    if size > 10:
        log.warning("Rewriting the database once, so that it can shrink. This may take minutes.")
    try:
        _run(database, f"PRAGMA auto_vacuum = {INCREMENTAL}; VACUUM")
    except OperationalError as error:  # SQLite's temporary copy may have found no room
        log.warning("The database was not rewritten, so its file cannot shrink yet: %s", error)
    tidy(shrink=False)


def _can_shrink(database: DatabaseWrapper) -> bool:
    with database.cursor() as cursor:
        return cursor.execute("PRAGMA auto_vacuum").fetchone()[0] == INCREMENTAL


def _run(database: Any, script: str) -> None:
    """`execute` would stop an incremental vacuum after its first page."""
    with database.wrap_database_errors:
        database.connection.executescript(script)
