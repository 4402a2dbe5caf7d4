from django.db import models


class Part(models.Model):
    """A piece of a value that is too long for its own row. It is never changed, only deleted."""

    reference = models.BinaryField()  # what that row holds in place of the value
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["reference", "number"], name="one_of_each_part")
        ]

    def __str__(self) -> str:
        return f"part {self.number}"
