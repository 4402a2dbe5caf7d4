"""Secrets that stand for a user. Only their hashes are stored."""

from __future__ import annotations

import hashlib
import secrets
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

LINK_LIFETIME = timedelta(days=1)
INVITATION_LIFETIME = timedelta(days=7)
MAX_INVITED = 1000


def digest(secret: str) -> str:
    """A fast hash is enough, because the secrets are random and long."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Secret(models.Model):
    owner = models.ForeignKey(User, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} of {self.owner}"


class SignInLink(Secret):
    @classmethod
    def issue(cls, owner: User) -> str:
        """The path of a link that works once."""
        cls.objects.filter(created__lt=timezone.now() - LINK_LIFETIME).delete()
        secret = secrets.token_urlsafe(24)
        cls.objects.create(owner=owner, digest=digest(secret))
        return reverse("accounts:use_link", args=[secret])

    @classmethod
    def redeem(cls, secret: str) -> User | None:
        fresh = cls.objects.filter(created__gt=timezone.now() - LINK_LIFETIME)
        link = fresh.filter(digest=digest(secret), owner__is_active=True).first()
        # Of two requests at once, only the one that deletes the row gets in.
        return link.owner if link and link.delete()[0] else None


class ApiToken(Secret):
    hint = models.CharField(max_length=4)  # its last characters, to tell tokens apart

    class Meta:
        verbose_name = "API token"

    @classmethod
    def issue(cls, owner: User) -> str:
        secret = f"evoweb_{secrets.token_urlsafe(32)}"
        cls.objects.create(owner=owner, digest=digest(secret), hint=secret[-4:])
        return secret

    @staticmethod
    def holder(secret: str) -> User | None:
        return User.objects.filter(apitoken__digest=digest(secret), is_active=True).first()


class Invitation(Secret):
    """One link can admit a whole class. Its owner is the administrator who made it."""

    places = models.PositiveSmallIntegerField("places left")

    @classmethod
    def issue(cls, owner: User, places: int = 1) -> str:
        secret = secrets.token_urlsafe(24)
        cls.objects.create(owner=owner, digest=digest(secret), places=places)
        return reverse("accounts:join", args=[secret])

    @classmethod
    def unspent(cls) -> models.QuerySet[Invitation]:
        return cls.objects.filter(created__gt=timezone.now() - INVITATION_LIFETIME, places__gt=0)

    @classmethod
    def open(cls, secret: str) -> models.QuerySet[Invitation]:
        administrators = User.objects.filter(is_active=True, is_staff=True)
        return cls.unspent().filter(digest=digest(secret), owner__in=administrators)

    @classmethod
    def take_place(cls, secret: str) -> bool:
        return bool(cls.open(secret).update(places=models.F("places") - 1))

    @property
    def expires(self) -> datetime:
        return self.created + INVITATION_LIFETIME


class Guess(models.Model):
    """A password that was wrong, or is still being checked."""

    name = models.CharField(max_length=64, db_index=True)  # hashed: it may be a mistyped password
    address = models.CharField(max_length=64, db_index=True)
    made = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"guess from {self.address}"
