"""Work that a worker can hold on a lease, and the workers themselves."""

from __future__ import annotations

import socket
from datetime import timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models.expressions import Combinable
from django.db.models.functions import Now
from django.utils import timezone

from evoweb.fields import ExactJSONField
from evoweb.storage.fields import BlobField
from evoweb.versions import VERSION, build

if TYPE_CHECKING:
    from evoweb.experiments.models import Experiment


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = [Status.QUEUED, Status.RUNNING]


def lease_end() -> Combinable:
    """On the database's clock, so that the machines' clocks need not agree."""
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


class Leased(models.Model):
    status = models.CharField(max_length=9, choices=Status, default=Status.QUEUED.value)
    error = models.TextField(blank=True)  # why it failed, in words for its owner
    token = models.PositiveIntegerField(default=0)  # rises at each claim, fencing off the last one
    lease_until = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)  # claims since the last commit

    class Meta:
        abstract = True

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE


class Job(Leased):
    """Work that someone is waiting for, other than a run: a replay, or a cancelled run's model."""

    run = models.ForeignKey("experiments.Run", models.CASCADE, related_name="jobs")
    key = models.CharField(max_length=200, unique=True)  # asking twice makes one job
    function = models.CharField(max_length=200)
    arguments = ExactJSONField(default=dict)
    state = BlobField(null=True)  # what one piece of a long job leaves for the next
    progress = models.FloatField(default=0)
    created = models.DateTimeField(default=timezone.now)
    served = models.DateTimeField(null=True)

    began: float  # the computing time at which this piece did; set by whoever performs it

    class Meta:
        indexes = [models.Index(fields=["status"])]

    def __str__(self) -> str:
        return f"job {self.key[:60]}"


class Island(Leased):
    """One island of a run that is spread over workers, and its stretch to the next migration."""

    run = models.ForeignKey("experiments.Run", models.CASCADE, related_name="islands")
    number = models.PositiveSmallIntegerField()
    orders = BlobField()  # how far to go, and who arrives first
    log = BlobField(null=True)  # the stretch's history, until the run has taken it in

    experiment: Experiment  # its run's; set by whoever claims it

    class Meta:
        ordering = ["run_id", "number"]
        indexes = [models.Index(fields=["status"])]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_per_island")]

    def __str__(self) -> str:
        return f"run {self.run_id}, island {self.number + 1}"


class IslandPopulation(models.Model):
    """Apart from its island, whose row is rewritten at every heartbeat."""

    island = models.OneToOneField(Island, models.CASCADE, primary_key=True)
    data = BlobField()

    def __str__(self) -> str:
        return f"population of island {self.island_id}"


class Allowance(models.Model):
    """A user's own limits, where they differ from the site's, and the time used so far."""

    owner = models.OneToOneField(User, models.CASCADE, primary_key=True)
    max_runs = models.PositiveIntegerField(null=True, blank=True, help_text="Waiting at once.")
    max_hours = models.FloatField(null=True, blank=True, help_text="Of computing in a month.")
    max_gigabytes = models.FloatField(null=True, blank=True, help_text="Of results and tables.")
    month = models.DateField(null=True, editable=False)
    seconds = models.FloatField(default=0, editable=False)  # of computing in that month

    def __str__(self) -> str:
        return f"allowance of {self.owner}"


class Site(models.Model):
    """One row, written whenever the site starts. Every version must be able to read it."""

    version = models.CharField(max_length=40)

    def __str__(self) -> str:
        return f"evoweb {self.version}"

    @classmethod
    def objection(cls, is_own: bool = False) -> str | None:
        """Why this process must not work for the site, if it must not.

        The site's own workers share its files, which may be edited while it runs.
        """
        ours = f"{VERSION}+" if is_own else build()
        if other := cls.objects.exclude(version__startswith=ours).first():
            return (
                f"This worker is evoweb {build()} and the site is {other}, so it takes no work: "
                f"their results could differ. Install {other} here."
            )
        return None


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> WorkerQuerySet:
        return self.filter(alive_until__gt=Now())

    def on_this_machine(self) -> WorkerQuerySet:
        return self.filter(name__endswith=f"@{socket.gethostname()}")


class Worker(models.Model):
    name = models.CharField(max_length=300, primary_key=True)
    version = models.CharField(max_length=40)
    alive_until = models.DateTimeField()
    warmed_up = models.FloatField(default=1)  # the share of its kernels that are ready
    is_compiling = models.BooleanField(default=False)
    # Until one of its long steps ends, it takes no work of these users, or of anyone.
    skipped_owners = models.JSONField(default=list)
    is_full = models.BooleanField(default=False)

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def name_of(pid: int) -> str:
        return f"{pid}@{socket.gethostname()}"
