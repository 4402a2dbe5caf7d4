"""One action on an experiment at a time, and each only once however often it is sent.

Locks are always taken in this order: the experiment, its runs, their islands and jobs.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from evoweb.experiments.models import Experiment


def lock(rows: QuerySet[Any]) -> None:
    """Until the transaction ends. On SQLite, a transaction holds the only lock from its start."""
    list(rows.select_for_update(of=["self"]).order_by("pk").values_list("pk"))


@contextmanager
def acting_on(experiment: Experiment) -> Iterator[None]:
    """A transaction in which it is up to date. Raises DoesNotExist if it has been deleted."""
    with transaction.atomic():
        experiment.refresh_from_db(from_queryset=Experiment.objects.select_for_update(no_key=True))
        yield


def fingerprint(key: str, *request: Any) -> str:
    """Of a key and its request, since a form that is changed after Back may carry its old key.

    Empty without a key: such a request always acts.
    """
    return key and hashlib.sha256(json.dumps([key, request], default=str).encode()).hexdigest()
