from django.db import models

from evoweb.experiments.models import Run
from evoweb.fields import ExactJSONField
from evoweb.storage.fields import BlobField


class Original(models.Model):
    """What a bundle said of a run. It is only ever compared with the run's own results."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="original")
    summary = ExactJSONField()  # empty unless the run had ended by itself
    versions = ExactJSONField()
    history = BlobField(null=True)  # until it has been compared
    agrees = models.BooleanField(null=True)
    difference = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"original of run {self.run_id}"
