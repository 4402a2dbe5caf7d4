"""Messages that say only "look for work". Losing or doubling one does no harm."""

import logging
from functools import partial

from django.db import transaction

from evoweb.jobs.models import Worker

TASK = "evoweb.work"

log = logging.getLogger(__name__)


def worker_alive() -> bool:
    return Worker.objects.alive().exists()


def wake_workers(count: int = 1) -> None:
    """Once the transaction commits. A worker that starts later looks for work by itself."""
    if count:
        transaction.on_commit(partial(_wake, count), robust=True)


def _wake(count: int) -> None:
    publish(min(count, Worker.objects.alive().count()))


def publish(count: int) -> None:
    if not count:
        return
    from evoweb.celery import app  # slow to import, and most commands never need it

    try:
        for _ in range(count):
            app.send_task(TASK, ignore_result=True)
    except Exception as error:  # each transport has errors of its own
        log.warning("The broker took no wake-up, so work may wait until it is back: %s", error)
