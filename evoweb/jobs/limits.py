"""What one user may take of a shared site: waiting runs, hours of computing, and storage."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django.conf import settings
from django.db.models import BigIntegerField, Case, F, Func, QuerySet, When
from django.db.models.functions import Length
from django.utils import timezone

from engine.errors import InputError
from evoweb.bundles.models import Original
from evoweb.datasets.models import Dataset
from evoweb.experiments.models import Run
from evoweb.jobs.models import ACTIVE, Allowance, Island, Job, Status
from evoweb.predictions.models import Prediction
from evoweb.storage.fields import size_of

ASK = "or ask the site's administrator for a higher limit."


@dataclass(frozen=True)
class Usage:
    runs: int  # queued or running
    max_runs: int
    hours: float  # in this calendar month
    max_hours: float
    gigabytes: float
    max_gigabytes: float

    @property
    def exhausted(self) -> str:
        """Why nothing more can be computed, if so."""
        if self.hours >= self.max_hours:
            used = f"You have used this month's {self.max_hours:,g} hours of computing."
            return f"{used} Wait for next month, {ASK}"
        if self.gigabytes >= self.max_gigabytes:
            used = f"Your results and tables fill your {self.max_gigabytes:,g} GB."
            return f"{used} Delete some, {ASK}"
        return ""


def usage_of(owner_id: int) -> Usage:
    own = Allowance.objects.filter(owner=owner_id).first() or Allowance()
    runs = Run.objects.filter(experiment__owner=owner_id)
    return Usage(
        runs=runs.filter(status__in=ACTIVE).count(),
        max_runs=settings.MAX_RUNS if own.max_runs is None else own.max_runs,
        hours=own.seconds / 3600 if own.month == _this_month() else 0.0,
        max_hours=settings.MAX_HOURS if own.max_hours is None else own.max_hours,
        gigabytes=_stored_bytes(owner_id) / 1e9,
        max_gigabytes=settings.MAX_GIGABYTES if own.max_gigabytes is None else own.max_gigabytes,
    )


def _stored_bytes(owner_id: int) -> int:
    originals = Original.objects.filter(run__experiment__owner=owner_id)
    islands = Island.objects.filter(run__experiment__owner=owner_id)
    sums = [
        _sum(Run.objects.filter(experiment__owner=owner_id), F("stored_bytes")),
        _sum(Dataset.objects.filter(owner=owner_id), F("size")),
        _sum(originals, size_of("history")),
        _sum(originals, Length("summary") + Length("versions")),
        _sum(Prediction.objects.filter(run__experiment__owner=owner_id), size_of("csv")),
        _sum(islands, size_of("orders")),
        _sum(islands, size_of("log")),
        _sum(islands, size_of("islandpopulation__data")),
        _sum(Job.objects.filter(run__experiment__owner=owner_id), size_of("state")),
    ]
    return sum(int(total or 0) for total in sums[0].union(*sums[1:], all=True))


def _sum(rows: QuerySet[Any], size: Any) -> QuerySet[Any]:
    """As `aggregate`, but lazy, so that several make one query."""
    total = Func(size, function="SUM", output_field=BigIntegerField())
    return rows.order_by().annotate(total=total).values_list("total", flat=True)


def admit(owner_id: Any, runs: int) -> None:
    """Raises InputError unless this user may queue so many more runs."""
    if not runs:
        return
    usage = usage_of(owner_id)
    if usage.exhausted:
        raise InputError(usage.exhausted)
    if usage.runs + runs > usage.max_runs:
        raise InputError(
            f"You may have {usage.max_runs:,} runs waiting, and this would make "
            f"{usage.runs + runs:,}. Let some finish, cancel some, {ASK}"
        )


def admit_file(owner_id: Any, size: int) -> None:
    usage = usage_of(owner_id)
    if usage.gigabytes + size / 1e9 > usage.max_gigabytes:
        full = f"This file does not fit in your {usage.max_gigabytes:,g} GB."
        raise InputError(f"{full} Delete some results or tables, {ASK}")


def charge(owner_id: int | None, seconds: float) -> None:
    """Counted apart from the runs, so that deleting them gives no time back."""
    if owner_id is None:  # the experiment is being deleted
        return
    month, own = _this_month(), Allowance.objects.filter(owner=owner_id)
    total = Case(When(month=month, then=F("seconds")), default=0.0) + seconds
    if not own.update(seconds=total, month=month):
        Allowance.objects.get_or_create(owner_id=owner_id)
        own.update(seconds=total, month=month)


def pause_the_exhausted() -> None:
    """Nothing is lost: the runs can be resumed once there is room again."""
    running = Run.objects.filter(status=Status.RUNNING).order_by()
    for owner_id in set(running.values_list("experiment__owner", flat=True)):
        if reason := usage_of(owner_id).exhausted:
            waiting = Run.objects.filter(experiment__owner=owner_id, status__in=ACTIVE)
            waiting.update(status=Status.PAUSED, error=reason)


def _this_month() -> date:
    return timezone.now().date().replace(day=1)
