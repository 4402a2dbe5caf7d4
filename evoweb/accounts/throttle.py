"""Slows the guessing of passwords. The counts are in the database, so a restart keeps them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone

from evoweb.accounts.models import Guess, digest

WINDOW = timedelta(minutes=15)
# The first is low, and the others are high: a class shares an address, and anyone can type a name.
LIMITS = {("name", "address"): 5, ("name",): 50, ("address",): 200}
TOO_MANY = "Too many wrong passwords. Wait 15 minutes, or ask an administrator for a sign-in link."


@contextmanager
def guessing(request: HttpRequest, name: str) -> Iterator[None]:
    """Around a check that raises if the password is wrong.

    The guess is stored before it is counted, so that many sent at once cannot slip through.
    """
    Guess.objects.filter(made__lt=timezone.now() - WINDOW).delete()
    who = {"name": digest(ascii(name.casefold())), "address": request.META.get("REMOTE_ADDR", "")}
    guess = Guess.objects.create(**who)
    for keys, limit in LIMITS.items():
        if Guess.objects.filter(**{key: who[key] for key in keys}).count() > limit:
            guess.delete()
            raise ValidationError(TOO_MANY, code="throttled")
    yield
    Guess.objects.filter(**who).delete()
