"""A link is the only way to someone else's experiment. A place in the gallery is a link too."""

from __future__ import annotations

import secrets
from functools import cached_property
from uuid import UUID

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from evoweb.experiments.models import Experiment


def new_secret() -> str:
    return secrets.token_urlsafe(24)


class LinkQuerySet(models.QuerySet["Link"]):
    def live(self) -> LinkQuerySet:
        """Deactivating an account closes its links."""
        return self.filter(experiment__owner__is_active=True)


class Link(models.Model):
    """Revoking deletes it. Its secret is kept as it is, so that the owner can copy it again."""

    owner_path = "experiment__owner"
    only_compares = False

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="links")
    secret = models.CharField(max_length=32, unique=True, default=new_secret, editable=False)
    label = models.CharField(max_length=100, blank=True)  # for the owner's eyes only
    with_table = models.BooleanField(default=False)
    in_gallery = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)

    objects = LinkQuerySet.as_manager()

    class Meta:
        ordering = ["-created"]
        constraints = [
            models.UniqueConstraint(
                fields=["experiment"], condition=Q(in_gallery=True), name="listed_once"
            )
        ]

    def __str__(self) -> str:
        return f"link to {self.experiment}"

    def get_absolute_url(self) -> str:
        return f"/shared/{self.secret}/experiments/{self.experiment_id}/"

    @property
    def experiment_ids(self) -> list[UUID]:
        return [self.experiment_id]

    @property
    def clone_url(self) -> str:
        """Outside the link's prefix, under which nothing can be changed."""
        return f"/clone/{self.secret}"

    @property
    def shows_rows(self) -> bool:
        """A built-in table is everyone's."""
        return self.with_table or not self.experiment.table_count


class ComparisonLinkQuerySet(models.QuerySet["ComparisonLink"]):
    def live(self) -> ComparisonLinkQuerySet:
        """It works for as long as one of its experiments is left."""
        return self.filter(owner__is_active=True, experiments__owner__isnull=False).distinct()


class ComparisonLink(models.Model):
    """Opens comparisons among its experiments and nothing else: less than links to them would."""

    only_compares, shows_rows = True, False

    owner = models.ForeignKey(User, models.CASCADE, related_name="comparison_links")
    experiments = models.ManyToManyField(Experiment, related_name="comparison_links")
    query = models.TextField()  # of the Compare page that it opens at
    secret = models.CharField(max_length=32, unique=True, default=new_secret, editable=False)
    label = models.CharField(max_length=100, blank=True)  # for the owner's eyes only
    created = models.DateTimeField(default=timezone.now)

    objects = ComparisonLinkQuerySet.as_manager()

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return f"link to comparison {self.pk}"

    def get_absolute_url(self) -> str:
        return f"/shared/{self.secret}/compare"

    @cached_property
    def experiment_ids(self) -> list[UUID]:
        return list(self.experiments.values_list("pk", flat=True))


AnyLink = Link | ComparisonLink
