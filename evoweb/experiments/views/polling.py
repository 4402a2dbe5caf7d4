"""A live page asks for itself again and again. It says what it has, and gets only what is new."""

import time
import zlib

from django.db.models import Count, Sum
from django.http import HttpRequest

from evoweb.experiments.models import Experiment

HEADER = "X-Version"
FULL_REFRESH_SECONDS = 8  # for what no run records, such as the last worker's death


def state_of(experiment: Experiment) -> str:
    by_status = experiment.runs.order_by("status").values_list("status")
    period = (time.time() + experiment.pk.int % FULL_REFRESH_SECONDS) // FULL_REFRESH_SECONDS
    return digest([list(by_status.annotate(Count("pk"), Sum("revision"))), period])


def seen(request: HttpRequest) -> tuple[str, str]:
    """The state of the runs, and the layout of the charts, that the page shows now."""
    state, _, layout = request.headers.get(HEADER, "").partition("-")
    return state, layout


def digest(value: object) -> str:
    return f"{zlib.crc32(repr(value).encode()):x}"
