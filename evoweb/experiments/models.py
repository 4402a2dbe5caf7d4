"""What is stored about an experiment. Heavy arrays have tables of their own, as packed records."""

from __future__ import annotations

import json
import math
import uuid
from collections import Counter
from dataclasses import fields, replace
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Case, Count, Exists, OuterRef, Q, Subquery, Value, When
from django.urls import reverse
from django.utils import timezone

from evoweb import memory_budget
from evoweb.access import Undeleted
from evoweb.audience import audience
from evoweb.datasets.models import Dataset
from evoweb.experiments.definitions import Definition
from evoweb.experiments.keys import TABLE_KEY
from evoweb.fields import ExactJSONField
from evoweb.jobs.models import Leased, Status
from evoweb.storage.fields import BlobField

MAX_NAME_LENGTH = 200
MAX_TAG_LENGTH = 40
LONG_SPEC = 4096  # characters

# An experiment has the first of these that any of its runs has.
STATUS_PRECEDENCE = [
    Status.RUNNING,
    Status.QUEUED,
    Status.PAUSED,
    Status.FAILED,
    Status.CANCELLED,
    Status.FINISHED,
]


class ExperimentQuerySet(models.QuerySet["Experiment"]):
    def listed(self) -> ExperimentQuerySet:
        """Add `listed_status`, `run_count`, and the first run's `summary` and `progress`."""
        runs = Run.objects.filter(experiment=OuterRef("pk"))
        cases = [
            When(Exists(runs.filter(status=s)), then=Value(s.value)) for s in STATUS_PRECEDENCE
        ]
        counted = runs.order_by().values("experiment").annotate(count=Count("pk"))
        return self.annotate(
            listed_status=Case(*cases),
            run_count=Subquery(counted.values("count")),
            summary=Subquery(runs.values("summary")[:1]),
            progress=Subquery(runs.values("progress")[:1]),
        )


ExperimentManager = Undeleted.from_queryset(ExperimentQuerySet)


class Experiment(models.Model):
    """Its definition and its labels. One without an owner has been deleted: see deleting.py."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="experiments")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    notes = models.TextField(blank=True)
    spec = ExactJSONField()  # each run has its own, filled in
    sweep = ExactJSONField(default=dict)  # dotted key -> values
    sample = models.PositiveIntegerField(null=True)  # so many arms at random; else the whole grid
    replicates = models.PositiveIntegerField(default=1)
    baseline = models.BooleanField(default=False)
    per_arm = ExactJSONField(default=list)
    estimate = models.FloatField(default=0)  # seconds for an average run, before any has ended
    dataset = models.ForeignKey(
        "datasets.Dataset", models.SET_NULL, null=True, related_name="experiments"
    )
    test_dataset = models.ForeignKey(
        "datasets.Dataset", models.SET_NULL, null=True, related_name="tested_experiments"
    )
    table_count = models.PositiveSmallIntegerField(default=0)  # at creation; they can be deleted
    # The ids of tables that have been removed, by which comparisons know the same table.
    former_dataset = models.UUIDField(null=True)
    former_test_dataset = models.UUIDField(null=True)
    idempotency_key = models.CharField(max_length=64, blank=True)
    created = models.DateTimeField(default=timezone.now)
    served = models.DateTimeField(null=True)  # when a worker last gave it a turn

    objects = ExperimentManager()
    runs: models.Manager[Run]

    class Meta:
        ordering = ["-created"]
        indexes = [
            models.Index(fields=["owner", "-created"]),
            models.Index(fields=["owner", "served"]),
            models.Index(fields=["served"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="one_experiment_per_key",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiment", args=[self.pk])

    @classmethod
    def from_db(cls, *row: Any, **keywords: Any) -> Any:
        """Each run has a copy of the spec, and a pasted problem can make that megabytes long."""
        experiment = super().from_db(*row, **keywords)
        if memory_budget.bytes_left() < math.inf:
            size = len(json.dumps([vars(experiment).get(key) for key in ("spec", "sweep")]))
            if size > LONG_SPEC:
                memory_budget.require(size * experiment.runs.count())
        return experiment

    @property
    def status(self) -> str:
        return getattr(self, "listed_status", None) or overall_status(self.run_counts())

    @property
    def tag_names(self) -> list[str]:
        return [tag.name for tag in self.tags.all()]

    @property
    def name_for_a_copy(self) -> str:
        return f"{self.name[: MAX_NAME_LENGTH - 7]} (copy)"

    @property
    def definition(self) -> Definition:
        return Definition(**{key.name: getattr(self, key.name) for key in fields(Definition)})

    @property
    def seeded_definition(self) -> Definition:
        """For a copy: with the seed that was drawn, if it was left out."""
        seed = self.runs.values_list("seed", flat=True)[0]
        return replace(self.definition, spec={"seed": seed} | self.spec)

    @property
    def is_imported(self) -> bool:
        return self.runs.filter(original__isnull=False).exists()

    def run_counts(self) -> Counter[str]:
        return Counter(dict(self.runs.order_by().values_list("status").annotate(Count("pk"))))

    @property
    def has_test_table(self) -> bool:
        """Also if it has since been deleted."""
        return self.table_count == 2

    @property
    def table_ids(self) -> list[Any]:
        """None stands for a table that has been removed."""
        own = [self.dataset_id, self.test_dataset_id][: self.table_count]
        return self.sweep.get(TABLE_KEY, own) if own else []

    @property
    def lost_its_table(self) -> bool:
        return _any_deleted(self.table_ids)


def _any_deleted(table_ids: list[Any]) -> bool:
    return Dataset.objects.filter(pk__in=table_ids).count() < len(set(table_ids))


def overall_status(counts: Counter[str]) -> str:
    return next((status for status in STATUS_PRECEDENCE if counts[status]), Status.FINISHED).value


class Tag(models.Model):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=MAX_TAG_LENGTH, db_index=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["experiment", "name"], name="tagged_once")]

    def __str__(self) -> str:
        return self.name


class Receipt(models.Model):
    """Says that a request with this key has acted, so that it does not act again."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="receipts")
    key = models.CharField(max_length=64)
    made = models.BigIntegerField(null=True)  # the id of what it made, if the reply needs that

    def __str__(self) -> str:
        return f"receipt {self.key}"


class Run(Leased):
    owner_path = "experiment__owner"

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="runs")
    arm = ExactJSONField(default=dict)  # the swept keys, with this run's values
    # Only in a sweep over tables, where the experiment's own is the first of them.
    dataset = models.ForeignKey("datasets.Dataset", models.SET_NULL, null=True, related_name="runs")
    former_dataset = models.UUIDField(null=True)  # its id, once it has been removed
    replicate = models.PositiveIntegerField(default=0)
    is_baseline = models.BooleanField(default=False)
    seed = models.BigIntegerField()
    spec = ExactJSONField()  # with every default filled in
    summary = ExactJSONField(default=dict)  # as of the latest commit
    versions = ExactJSONField(default=list)  # of the code; one more entry if it changed in mid-run
    step = models.BigIntegerField(null=True)  # the latest stored generation or round
    progress = models.FloatField(default=0)
    seconds = models.FloatField(default=0)  # of computing its steps
    epilogue_seconds = models.FloatField(default=0)  # of what follows the last step, such as folds
    stored_bytes = models.BigIntegerField(default=0)
    revision = models.PositiveIntegerField(default=0)  # rises whenever stored results change
    replay_error = models.TextField(blank=True)  # once set, only kept generations can be shown
    ending = ExactJSONField(null=True)  # of an imported run: see `Runner.ending`
    # {"number", "step"}: the owner's choice on the front of a GP run, as it stood at that step
    formula_choice = ExactJSONField(null=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["status", "experiment", "id"])]

    def __str__(self) -> str:
        return f"run {self.pk}"

    @property
    def shown_summary(self) -> dict[str, Any]:
        """Its formulas and rules may name categories that only a row or two hold."""
        return self.summary | ({} if audience().sees_rows else self.summary.get("masked", {}))

    @property
    def shown_error(self) -> str:
        """An error may quote a cell of the table, and a pause may tell of the owner's limits."""
        if audience().is_owner or not self.error:
            return self.error
        return "Only its owner can see why."

    @property
    def table(self) -> Dataset | None:
        return self.dataset if TABLE_KEY in self.arm else self.experiment.dataset

    @property
    def lost_its_table(self) -> bool:
        is_swept = TABLE_KEY in self.arm
        return _any_deleted([self.dataset_id] if is_swept else self.experiment.table_ids)


class HistoryChunk(models.Model):
    """Some columns for some consecutive steps. A chunk is never changed, only replaced."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="chunks")
    settled = models.BooleanField(default=False)  # not to be merged with its neighbours again
    data = BlobField()

    def __str__(self) -> str:
        return f"history of run {self.run_id}"


class Population(models.Model):
    """A generation, with its lineage."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="populations", db_index=False)
    index = models.BigIntegerField()
    replayed = models.BooleanField(default=False)  # cached for a while, rather than kept
    data = BlobField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "index"], name="one_per_generation")]

    def __str__(self) -> str:
        return f"generation {self.index} of run {self.run_id}"


class Ensemble(models.Model):
    """A run's report (members, scores, matrices) and, once it has ended, its model file."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="ensemble")
    report = BlobField()
    model = BlobField(null=True)

    def __str__(self) -> str:
        return f"report of run {self.run_id}"


class Checkpoint(models.Model):
    """Where a run goes on from, after a pause, a crash, another's turn, or an extension."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="checkpoint")
    data = BlobField()

    def __str__(self) -> str:
        return f"checkpoint of run {self.run_id}"
