"""Nothing here outlives a transaction, because a pooler gives the next one another session."""

import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base

from engine.errors import InputError

IDLE_TIMEOUT = "idle_in_transaction_session_timeout"
QUIET_SECONDS = 1.0  # a connection that was unused for longer is checked before its next use


class DatabaseWrapper(base.DatabaseWrapper):
    last_used = 0.0

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        try:
            return super().get_new_connection(conn_params)
        except psycopg.ProgrammingError as error:  # an option that libpq does not know
            raise InputError(f"{str(error).strip()}.", "DATABASE_URL") from None

    def close_if_health_check_failed(self) -> None:
        """Django checks once for each request, but a connection may be dropped in a long step."""
        now = time.monotonic()
        if now - self.last_used > QUIET_SECONDS and self.connection and self.connection.autocommit:
            self.health_check_done = False
        self.last_used = now
        super().close_if_health_check_failed()

    def _set_autocommit(self, autocommit: bool) -> None:
        """Django turns autocommit off to begin a transaction."""
        super()._set_autocommit(autocommit)  # type: ignore[misc]
        if not autocommit and IDLE_TIMEOUT not in self.settings_dict["OPTIONS"].get("options", ""):
            # Without this, a frozen worker would hold the lock on its run for ever.
            with self.wrap_database_errors:
                self.connection.execute(f"SET LOCAL {IDLE_TIMEOUT} = '30s'")

    def chunked_cursor(self) -> Any:
        """So `QuerySet.iterator` streams only in a transaction. Outside one it fetches all rows."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
