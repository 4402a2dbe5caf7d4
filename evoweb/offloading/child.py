"""A process that answers one request at a time, with the whole site: middleware, checks and views.

A request is a message of JSON, then its body in pieces, then an empty message. A reply is the
same, followed by the seconds of processor time that it took.
"""

import json
import os
import resource
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import got_request_exception

MAX_MEMORY = 6 * 2**30
PIECE_BYTES = 2**20


def send(channel: Connection, head: object, body: Iterable[bytes]) -> None:
    channel.send_bytes(json.dumps(head).encode())
    waiting = bytearray()
    for part in body:
        for start in range(0, len(part), PIECE_BYTES):
            waiting += part[start : start + PIECE_BYTES]
            if len(waiting) >= PIECE_BYTES // 16:
                channel.send_bytes(waiting)
                waiting.clear()
    if waiting:
        channel.send_bytes(waiting)
    channel.send_bytes(b"")


def pieces(channel: Connection) -> Iterator[bytes]:
    return iter(channel.recv_bytes, b"")


def serve(descriptor: str) -> None:
    _take_precautions()
    channel, application = Connection(int(descriptor)), WSGIHandler()
    settings.ALLOWED_HOSTS = ["*"]  # the site has checked the host, against a list of its own
    got_request_exception.connect(_exit_if_out_of_memory)
    with suppress(EOFError, ConnectionError):  # the site has hung up
        while True:
            _answer(channel, application)


def _answer(channel: Connection, application: Any) -> None:
    environ, began = json.loads(channel.recv_bytes()), time.process_time()
    head: list[Any] = []
    with tempfile.SpooledTemporaryFile(PIECE_BYTES) as body:
        for piece in pieces(channel):
            body.write(piece)
        body.seek(0)
        environ |= {"wsgi.input": body, "wsgi.errors": sys.stderr}
        with closing(application(environ, lambda *both: head.extend(both))) as reply:
            send(channel, [int(head[0].split()[0]), head[1]], reply)
    channel.send_bytes(json.dumps(time.process_time() - began).encode())


def _take_precautions() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
    os.nice(2)  # behind the site's small requests, and ahead of the workers
    with suppress(ValueError, OSError):  # macOS has no such limit, or a lower one is set
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    with suppress(OSError):  # short of memory, Linux should kill this first
        Path("/proc/self/oom_score_adj").write_text("900")


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(0)


def _exit_if_out_of_memory(**_: Any) -> None:
    if isinstance(sys.exception(), MemoryError):
        os._exit(1)
