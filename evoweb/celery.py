"""The Celery application. Its one task is in evoweb.jobs.worker."""

import os
from contextlib import suppress
from queue import Empty
from typing import Any

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES, sqlalchemy
from kombu.utils.json import loads
from sqlalchemy.exc import OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evoweb.settings")


class EmbeddedChannel(sqlalchemy.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Kombu's own takes the write lock at every poll, and never deletes a message."""
        # On a full disk the message waits; an error would have Celery reconnect without pause.
        with suppress(OperationalError), self.session.get_bind().begin() as database:
            query = database.exec_driver_sql
            oldest = query("SELECT id, payload FROM kombu_message ORDER BY id LIMIT 1").first()
            if oldest and query("DELETE FROM kombu_message WHERE id = ?", (oldest.id,)).rowcount:
                return loads(oldest.payload)
        raise Empty


class EmbeddedTransport(sqlalchemy.Transport):
    """One queue in a SQLite file, polled often enough that a click feels immediate."""

    Channel = EmbeddedChannel
    polling_interval = 0.05


TRANSPORT_ALIASES["sqla"] = "evoweb.celery:EmbeddedTransport"

app = Celery("evoweb")
app.config_from_object("django.conf:settings", namespace="CELERY")
