"""The bytes live in tables of their own, so no list or join over datasets ever loads them."""

from __future__ import annotations

import uuid
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from engine.data.options import match_names, quoted
from engine.data.table import Outline, Table
from engine.errors import InputError
from evoweb.access import Undeleted
from evoweb.fields import ExactJSONField
from evoweb.storage.fields import BlobField, read_one


class Upload(models.Model):
    """A file as it was sent. Every version of a dataset is read from it."""

    content = BlobField()

    def __str__(self) -> str:
        return f"Upload {self.pk}"


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def owned_by(self, user: Any) -> DatasetQuerySet:
        return self.filter(owner_id=user.pk) if user.is_authenticated else self.none()

    def ready(self) -> DatasetQuerySet:
        return self.filter(state=Dataset.State.READY)

    def newest_versions(self) -> DatasetQuerySet:
        newer = self.filter(
            upload=models.OuterRef("upload"), version__gt=models.OuterRef("version")
        )
        return self.filter(~models.Exists(newer), version__isnull=False)


DatasetManager = Undeleted.from_queryset(DatasetQuerySet)


class Dataset(models.Model):
    """One reading of an upload. It never changes: other options make a new version.

    One without an owner has been deleted, and stays only until no run needs it.
    """

    class State(models.TextChoices):
        READY = "ready"
        NEEDS_CHOICE = "needs_choice"  # the file can be read in more than one way

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="datasets"
    )
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="versions")
    version = models.PositiveIntegerField(default=1, null=True)  # None: an answered question
    name = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField(help_text="Bytes of the file.")
    created = models.DateTimeField(auto_now_add=True)
    state = models.CharField(max_length=16, choices=State, default=State.READY)
    options = ExactJSONField(default=dict, help_text="What the user chose about reading it.")
    outline_json = ExactJSONField(default=dict)
    question = ExactJSONField(default=dict, help_text="What has to be chosen, if anything.")

    objects = DatasetManager()
    owner_id: int
    upload_id: int

    class Meta:
        ordering = ["-created"]
        constraints = [
            models.UniqueConstraint(fields=["upload", "version"], name="one_of_a_version")
        ]

    def __str__(self) -> str:
        return self.name if self.version in (1, None) else f"{self.name} (version {self.version})"

    def get_absolute_url(self) -> str:
        return reverse("datasets:preview", args=[self.pk])

    @property
    def outline(self) -> Outline:
        self._require_ready()
        return Outline(**self.outline_json)

    def table(self) -> Table:
        from engine.data.storage import table_from_bytes, with_reading  # pandas is slow to import

        table = table_from_bytes(self._stored(self._contents(), "parquet"))
        if table.reading.recorded:
            return table
        return with_reading(table, self.file(), self.options)

    def preview(self) -> dict[str, Any]:
        return self._stored(self._contents(), "preview")

    def exact_options(self) -> dict[str, Any]:
        """With the code page that was guessed, since another version may guess another."""
        from engine.data.sources import is_code_page

        encoding = self.preview()["layout"].get("encoding")
        return self.options | ({"encoding": encoding} if is_code_page(encoding) else {})

    def file(self) -> bytes:
        return bytes(self._stored(Upload.objects.filter(pk=self.upload_id), "content"))

    def versions(self) -> DatasetQuerySet:
        return Dataset.objects.filter(upload=self.upload_id)

    def check_test_table(self, test: Dataset) -> None:
        needed = [*self.outline.inputs, self.outline.target]
        found = match_names(needed, test.outline.columns)
        if absent := [name for name in needed if name not in found]:
            raise InputError(f"the test table has no column {quoted(absent[0])}.", "test_dataset")

    def as_test_table(self, training: Table) -> Table:
        """The file read again with the training table's types, whatever its own came out as.

        One that 0.1.0 stored keeps the rows and spellings that its runs' checkpoints were made for.
        """
        from engine.data.rows import read_test_table
        from engine.data.storage import table_from_bytes

        stored = table_from_bytes(self._stored(self._contents(), "parquet"))
        if stored.reading.recorded:
            return read_test_table(self.file(), training, **self.options)
        return read_test_table(stored.frame, training, rows={f"1-{len(stored.frame)}": "keep"})

    def _contents(self) -> models.QuerySet[Contents]:
        self._require_ready()
        return Contents.objects.filter(dataset=self)

    def _stored(self, rows: models.QuerySet[Any], field: str) -> Any:
        stored = read_one(rows, field)
        if stored is None:
            raise InputError(f"The table {self} has been deleted.", "dataset")
        return stored

    def _require_ready(self) -> None:
        if self.state != self.State.READY:
            raise InputError(f"{self} is not read yet. {self.question['reason']}", "dataset")


class Contents(models.Model):
    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="+")
    parquet = BlobField()
    preview = ExactJSONField()

    def __str__(self) -> str:
        return f"Contents of {self.pk}"
