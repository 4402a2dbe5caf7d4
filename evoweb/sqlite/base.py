"""Django's SQLite backend, set up for several processes and for a disk that may fill."""

import shutil
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

LOG_BYTES = 4 * 2**20  # a longer log is checkpointed, and then cut back to this
SPARE_BYTES = 16 * 2**20  # a large write leaves so much free, for deleting

OPTIONS = {
    "transaction_mode": "IMMEDIATE",  # a read that turns into a write would not wait its turn
    "timeout": 60,
    "init_command": (
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
        # Automatic checkpoints are not safe: see `upkeep.checkpoint`.
        f"PRAGMA wal_autocheckpoint=0; PRAGMA journal_size_limit={LOG_BYTES};"
        # Some builds overwrite what is deleted, which takes as much room in the log.
        "PRAGMA secure_delete=FAST"
    ),
}


@dataclass(frozen=True)
class Space:
    """In bytes."""

    page: int
    database: int  # with what is still in the log
    unused: int  # of that: what has been deleted
    file: int
    log: int
    disk: int  # free

    @property
    def free(self) -> int:
        """What the disk will have left once the log has been moved into the file."""
        return max(0, self.disk - max(0, self.database - self.file))


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, settings_dict: dict[str, Any], *arguments: Any) -> None:
        options = OPTIONS | settings_dict["OPTIONS"]
        super().__init__(settings_dict | {"OPTIONS": options}, *arguments)
        self.execute_wrappers.append(self._within_the_disk)

    def space(self) -> Space:
        path, log = Path(self.settings_dict["NAME"]), 0
        self.ensure_connection()
        with self.wrap_database_errors:
            page, pages, unused = (
                self.connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_size", "page_count", "freelist_count")
            )
        with suppress(FileNotFoundError):
            log = Path(f"{path}-wal").stat().st_size
        free = shutil.disk_usage(path.parent).free
        return Space(page, pages * page, unused * page, path.stat().st_size, log, free)

    def _within_the_disk(self, execute: Any, sql: str, *arguments: Any) -> Any:
        """Cap what each transaction may add.

        New pages go to the log, and from there to the file, so they need room twice. A log that
        does not fit into the file can never be emptied, and then nothing can be deleted either.
        """
        database: sqlite3.Connection = self.connection
        if database.in_transaction or sql.startswith("SELECT") or self.is_in_memory_db():
            return execute(sql, *arguments)
        if not sql.startswith("BEGIN"):
            self._cap_growth()
            return execute(sql, *arguments)
        begun = execute(sql, *arguments)  # first, because others write while this waits its turn
        self._cap_growth()
        return begun

    def _cap_growth(self) -> None:
        space = self.space()
        growth = (space.free - min(space.free // 2, SPARE_BYTES)) // 2
        pages = (space.database + growth) // space.page
        self.connection.execute(f"PRAGMA max_page_count = {max(pages, 1)}").close()
