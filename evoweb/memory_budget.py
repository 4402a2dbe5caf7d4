"""How much data one request may handle in the site's own process.

Code that is about to load or build something large calls `reserve`. Past the budget, the request
is abandoned and a child process answers it from the start (`evoweb.offloading`). In that child, in
a worker and in a notebook there is no budget, and `reserve` does nothing.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

REQUEST_BYTES = 32 * 2**20  # working on data takes a few times its size


class OverBudget(BaseException):
    """Not an Exception, so that no view, template or plug-in takes it for an error."""


@dataclass
class Budget:
    left: float
    refusal: Exception | None  # to raise in place of OverBudget

    def lift(self) -> None:
        """For a request that can no longer be started again."""
        self.left = math.inf


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextmanager
def within_budget(refusal: Exception | None = None) -> Iterator[Budget]:
    budget = Budget(REQUEST_BYTES, refusal)
    before = _current.set(budget)
    try:
        yield budget
    finally:
        _current.reset(before)


def bytes_left() -> float:
    budget = _current.get()
    return math.inf if budget is None else budget.left


def require(size: float) -> None:
    """For bytes that are let go again before the next are loaded."""
    if (budget := _current.get()) and size > budget.left:
        raise budget.refusal or OverBudget


def reserve(size: int) -> None:
    """For bytes that the request may hold until it ends."""
    require(size)
    if budget := _current.get():
        budget.left -= size
