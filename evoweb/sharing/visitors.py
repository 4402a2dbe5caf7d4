"""Keeps readers from tying up the site: they share a few threads, and each has a budget of time."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import LRUCache
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

BURST_SECONDS = 60.0  # of processor time, which a class behind one address can use at once
SHARE = 0.25  # of one core, in the long run
ADMITTED, WORKING = 8, 2  # of the server's 16 threads; the first counts those that wait
PATIENCE_SECONDS = 20
BUSY = "The site is busy with other visitors. This page tries again by itself."


@dataclass
class Budget:
    seconds: float = BURST_SECONDS
    as_of: float = field(default_factory=time.monotonic)

    def spend(self, seconds: float) -> float:
        """Gives what is left, which is negative after an overdraft."""
        now = time.monotonic()
        self.seconds = min(BURST_SECONDS, self.seconds + SHARE * (now - self.as_of)) - seconds
        self.as_of = now
        return self.seconds


_budgets: LRUCache[str, Budget] = LRUCache(10_000)
_lock = threading.Lock()
_admitted = threading.BoundedSemaphore(ADMITTED)
_working = threading.BoundedSemaphore(WORKING)


def rationed(request: HttpRequest, respond: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    visitor = _visitor(request)
    if (left := _spend(visitor, 0)) < 0:
        return _come_back_in(-left / SHARE)
    if request.user.is_authenticated:  # a class that opens one link should wait, not be refused
        return _in_turn(visitor, respond)
    if not _admitted.acquire(blocking=False):
        return _come_back_in(1)
    try:
        return _in_turn(visitor, respond)
    finally:
        _admitted.release()


def charge(request: HttpRequest, seconds: float) -> None:
    """For processor time that another process spent on the request."""
    _spend(_visitor(request), seconds)


def _visitor(request: HttpRequest) -> str:
    return str(request.user.pk or request.META.get("REMOTE_ADDR"))


def _in_turn(visitor: str, respond: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    if not _working.acquire(timeout=PATIENCE_SECONDS):
        return _come_back_in(5)
    began = time.thread_time()
    try:
        return respond()
    finally:
        _working.release()
        _spend(visitor, time.thread_time() - began)


def _spend(visitor: str, seconds: float) -> float:
    with _lock:
        return _budgets.setdefault(visitor, Budget()).spend(seconds)


def _come_back_in(seconds: float) -> HttpResponse:
    wait = str(math.ceil(seconds))
    headers = {"Retry-After": wait, "Refresh": wait}
    return HttpResponse(BUSY, "text/plain; charset=utf-8", status=429, headers=headers)
