"""How much of a stored run may be shown. Set around a request, it binds every chart within."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Audience:
    is_owner: bool = True  # the others get kept generations only, and no replayed ones
    sees_rows: bool = True


OWNER = Audience()
_current = ContextVar("audience", default=OWNER)


def audience() -> Audience:
    return _current.get()


@contextmanager
def showing_to(readers: Audience) -> Iterator[None]:
    before = _current.set(readers)
    try:
        yield
    finally:
        _current.reset(before)
