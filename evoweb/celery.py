"""The Celery application. Its one task is in evoweb.jobs.worker."""

import os

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES, sqlalchemy

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evoweb.settings")


class EmbeddedTransport(sqlalchemy.Transport):
    """A queue in a SQLite file, polled often enough that a click feels immediate."""

    polling_interval = 0.05


TRANSPORT_ALIASES["sqla"] = "evoweb.celery:EmbeddedTransport"

app = Celery("evoweb")
app.config_from_object("django.conf:settings", namespace="CELERY")
