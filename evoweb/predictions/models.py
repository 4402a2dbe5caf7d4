import uuid

from django.db import models

from evoweb.storage.fields import BlobField


class Prediction(models.Model):
    """Predictions for an uploaded file, held for download. The file itself is not kept."""

    owner_path = "run__experiment__owner"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    run = models.ForeignKey("experiments.Run", models.CASCADE, related_name="predictions")
    name = models.CharField(max_length=200)
    created = models.DateTimeField(auto_now_add=True)
    csv = BlobField()

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name
