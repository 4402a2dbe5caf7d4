"""The child processes, and whose turn it is. They start when needed, and end when left idle."""

import json
import logging
import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import NamedTuple

import psutil

from engine.errors import InputError
from evoweb.jobs.children import start_function
from evoweb.offloading import child
from evoweb.offloading.spool import Abandoned, Head, Spool

CHILDREN, CHILDREN_OF_ONE_PARTY = 3, 2
ADMITTED, ADMITTED_OF_ONE_PARTY = 12, 8  # requests, each of which holds one of the 16 threads
PATIENCE_SECONDS = 120  # for a child to become free
MAX_SECONDS = 600  # that a child may be silent
RETRY_SECONDS = 20
IDLE_SECONDS = 120
MAX_IDLE_BYTES = 2**30  # libraries keep memory that they have freed

log = logging.getLogger(__name__)


class Busy(InputError):
    """Nothing is wrong with the request: it will work later."""

    def __init__(self) -> None:
        super().__init__("The site is busy with large requests. Send this one again in a minute.")


class Task(NamedTuple):
    party: object  # whose share of the children it takes
    environ: dict[str, str]
    body: Iterable[bytes]
    charge: Callable[[float], object]  # hears its processor time


class Places:
    """A limited number, of which no party can have all."""

    def __init__(self, total: int, of_one_party: int) -> None:
        self.total, self.of_one_party = total, of_one_party
        self._taken: Counter[object] = Counter()
        self._freed = threading.Condition()

    @contextmanager
    def taken(self, party: object, patience: float = 0) -> Iterator[None]:
        def is_free() -> bool:
            return self._taken.total() < self.total and self._taken[party] < self.of_one_party

        with self._freed:
            if not self._freed.wait_for(is_free, patience):
                raise Busy
            self._taken += {party: 1}
        try:
            yield
        finally:
            with self._freed:
                self._taken -= {party: 1}
                self._freed.notify_all()


class Child:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            number = theirs.fileno()
            self.process = start_function(f"{child.__name__}:serve", str(number), pass_fds=[number])
        self.channel = Connection(ours.detach())
        self.idle_timer: threading.Timer | None = None

    def receive(self) -> bytes:
        if not self.channel.poll(MAX_SECONDS):
            raise TimeoutError
        return self.channel.recv_bytes()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.channel.close()


admitted = Places(ADMITTED, ADMITTED_OF_ONE_PARTY)
_working = Places(CHILDREN, CHILDREN_OF_ONE_PARTY)
_idle: list[Child] = []
_lock = threading.Lock()


def compute(task: Task, spool: Spool) -> None:
    """Have a child answer a request, into `spool`."""
    try:
        with _working.taken(task.party, PATIENCE_SECONDS):
            _exchange(_idle_or_new(), task, spool)
    except (Busy, Abandoned) as error:
        spool.end(error)
    except TimeoutError:
        spool.end(InputError(f"This took over {MAX_SECONDS // 60} minutes, and was given up."))
    except Exception as error:
        log.warning("A child process failed to answer a request: %r", error)
        reason = "This needs more memory than the site has, or a file that it reads is damaged."
        spool.end(InputError(f"{reason} For a table: save it again as CSV, or keep fewer rows."))
    else:
        spool.end()


def _exchange(helper: Child, task: Task, spool: Spool) -> None:
    try:
        child.send(helper.channel, task.environ, task.body)
        spool.begin(Head(*json.loads(helper.receive())))
        for piece in iter(helper.receive, b""):
            spool.append(piece)
        task.charge(json.loads(helper.receive()))
        kept_bytes = psutil.Process(helper.process.pid).memory_info().rss
    except BaseException:
        helper.stop()
        raise
    if kept_bytes > MAX_IDLE_BYTES:
        helper.stop()
        return
    helper.idle_timer = threading.Timer(IDLE_SECONDS, _retire, [helper])
    helper.idle_timer.daemon = True
    with _lock:
        _idle.append(helper)
        helper.idle_timer.start()


def _idle_or_new() -> Child:
    """The one that was used last, whose caches are the likeliest to help."""
    with _lock:
        while _idle:
            helper = _idle.pop()
            assert helper.idle_timer
            helper.idle_timer.cancel()
            if helper.process.poll() is None:
                return helper
            helper.stop()
    return Child()


def _retire(helper: Child) -> None:
    with _lock:
        if helper in _idle:
            _idle.remove(helper)
            helper.stop()
