"""Holding a run or a job: claiming it, proving that it is still ours, and losing it."""

import logging
from datetime import timedelta
from typing import Any, TypeVar

from django.db import DatabaseError, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from engine.errors import InputError
from engine.replay import ReplayMismatch
from evoweb.jobs.models import ACTIVE, Island, Leased, Status, lease_end

MAX_ATTEMPTS = 4
KEEPS_DYING = (
    f"Its worker died {MAX_ATTEMPTS} times in a row without making progress. "
    "The usual cause is too little memory: try a smaller population or table."
)

Work = TypeVar("Work", bound=Leased)

log = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The work was paused, cancelled, changed or deleted, or another worker has taken it over."""


@transaction.atomic
def claim(candidates: QuerySet[Work]) -> Work | None:
    """Take the first that is queued, and that no other worker is taking at this moment."""
    queued = candidates.filter(status=Status.QUEUED)
    work = queued.select_for_update(skip_locked=True, of=["self"]).first()
    if work:
        work.status, work.token = Status.RUNNING, work.token + 1
        work.attempts += 1
        candidates.model._default_manager.filter(pk=work.pk).update(
            status=work.status, token=work.token, attempts=work.attempts, lease_until=lease_end()
        )
    return work


def held(work: Leased) -> QuerySet[Any]:
    """The row, for as long as this claim on it stands."""
    return type(work)._default_manager.filter(pk=work.pk, token=work.token, status=Status.RUNNING)


def is_wanted(work: Leased) -> bool:
    """Pausing or cancelling a run leaves the rows of its islands as they are."""
    row = held(work)
    return (row.filter(run__status__in=ACTIVE) if isinstance(work, Island) else row).exists()


def renew(work: Leased, **changes: Any) -> None:
    """Inside a transaction this is the fence: it holds the row's lock until the commit."""
    if not held(work).update(lease_until=lease_end(), **changes):
        raise LeaseLost


def release(work: Leased) -> None:
    """Put it back through no fault of its own, so the attempt does not count."""
    held(work).update(status=Status.QUEUED, attempts=0)


def fail(work: Leased, error: Exception) -> None:
    if isinstance(error, InputError | ReplayMismatch):
        reason = str(error)
    elif isinstance(error, MemoryError):
        reason = "The worker ran out of memory. Try a smaller population or table."
    elif isinstance(error, DatabaseError):
        reason = f"The database refused to store or read it: {error}"
        log.error("%s failed", work, exc_info=error)
    else:
        reason = f"It stopped on an unexpected error. {type(error).__name__}: {error}"
        log.error("%s failed", work, exc_info=error)
    log.warning("Gave up %s: %s", work, ascii(reason[:200]))
    printable = "".join(letter if letter.isprintable() else " " for letter in reason[:2000])
    held(work).update(status=Status.FAILED, error=printable)


def expire(work: Leased) -> None:
    """Its process is known to have died, so there is no need to wait for the lease to end."""
    held(work).update(lease_until=Now() - timedelta(seconds=1))
    recover(type(work))


def recover(kind: type[Leased]) -> None:
    """Queue again what dead workers were holding, unless it seems to be what kills them."""
    expired = kind._default_manager.filter(status=Status.RUNNING, lease_until__lt=Now())
    if expired.exists():
        expired.filter(attempts__gte=MAX_ATTEMPTS).update(status=Status.FAILED, error=KEEPS_DYING)
        expired.update(status=Status.QUEUED, token=F("token") + 1)
