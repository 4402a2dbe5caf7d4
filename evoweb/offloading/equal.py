"""Equal requests share one reply, while it is being made and for a few minutes after."""

import hashlib
import threading
import time
from collections.abc import Hashable
from typing import Any

from django.db.models import Count, Sum
from django.utils.datastructures import CaseInsensitiveMapping

from evoweb.access import TO_EXPERIMENT, link_of
from evoweb.experiments.models import Experiment, Run, Tag
from evoweb.offloading.spool import Head, Reader, Spool

SECONDS = 300
MOST_REPLIES, MOST_BYTES = 64, 4 * 2**30

_spools: dict[Hashable, tuple[Spool, float]] = {}  # with when each began, the oldest first
_lock = threading.Lock()
_sweeper: threading.Thread | None = None


def key_of(request: Any) -> Hashable | None:
    """Who asks, for what, and all that the reply is made from. None if that is not known.

    The view has checked the request's access before it went over its budget, and it does so for
    every request: a stored reply is never a way round a revoked link or a deleted experiment.
    """
    fetched = getattr(request, "fetched", [])
    paths = [TO_EXPERIMENT.get(rows.model._meta.label, "") for rows, _ in fetched]
    if request.method != "GET" or not paths or not all(paths):
        return None
    read = {
        experiment
        for path, (rows, pks) in zip(paths, fetched, strict=True)
        for experiment in rows.filter(pk__in=pks).values_list(path, flat=True)
    }
    link = link_of(request)
    reader = ("link", link.pk, link.shows_rows) if link else ("user", request.user.pk)
    columns = [field.attname for field in Experiment._meta.fields if field.name != "served"]
    runs = Run.objects.filter(experiment__in=read).values_list("experiment", "status")
    state = [
        Experiment.objects.filter(pk__in=read).order_by("pk").values_list(*columns),
        Tag.objects.filter(experiment__in=read).values_list("experiment", "name"),
        runs.order_by("experiment", "status").annotate(
            Count("pk"), Count("dataset"), Count("original__agrees"), Sum("revision")
        ),
    ]
    digest = hashlib.sha256(ascii([list(rows) for rows in state]).encode()).digest()
    return reader, request.build_absolute_uri(), digest


def is_for_all(head: Head) -> bool:
    """A page holds its reader's name, messages and CSRF token; data and downloads do not."""
    headers = CaseInsensitiveMapping(head.headers)
    is_page = "html" in headers.get("Content-Type", "") and "Content-Disposition" not in headers
    return head.status == 200 and not is_page and "Set-Cookie" not in headers


def join(key: Hashable | None) -> tuple[Reader, bool]:
    """A reader of the reply, and whether this request is the first, which must have it made."""
    with _lock:
        _sweep()
        if key in _spools and (reader := _spools[key][0].open()):
            return reader, False
        reader = (spool := Spool()).open()
        assert reader
        if key is not None:
            _spools.pop(key, None)
            _spools[key] = spool, time.monotonic()
            _keep_sweeping()
        return reader, True


def _sweep() -> None:
    kept_bytes = 0
    for place, (key, (spool, began)) in enumerate(reversed(list(_spools.items()))):
        kept_bytes += spool.size
        is_surplus = place >= MOST_REPLIES or kept_bytes > MOST_BYTES
        is_old = time.monotonic() - began > SECONDS
        is_personal = spool.head and not is_for_all(spool.head)
        is_partial = spool.failure or spool.has_overflowed
        if is_personal or is_partial or (spool.has_ended and (is_surplus or is_old)):
            del _spools[key]


def _keep_sweeping() -> None:
    """So that a site that falls quiet gives the disk back."""
    global _sweeper

    def for_ever() -> None:
        while True:
            time.sleep(SECONDS / 20)
            with _lock:
                _sweep()

    if _sweeper is None:
        _sweeper = threading.Thread(target=for_ever, daemon=True)
        _sweeper.start()
