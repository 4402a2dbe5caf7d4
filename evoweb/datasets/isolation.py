"""Work on a large file in a child process, so that it cannot slow or crash the site.

The request waits for it, and so whoever uploads a table can use it in their very next request.
"""

import json
import os
import pkgutil
import resource
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.data.options import Ambiguous
from engine.errors import InputError
from evoweb.jobs.children import start_module
from evoweb.offloading.pool import Busy

Files = dict[str, bytes]
Work = Callable[..., Files]  # takes Files and JSON keywords, and must not need Django

SMALL = 2**19  # bytes of plain text: quicker to read than to start a process for
PACKED = (b"PK", b"PAR1", b"\xd0\xcf", b"\x1f\x8b", b"BZh", b"\xfd7z")
MAX_SECONDS = 600
MAX_MEMORY = 6 * 2**30

_admitted = threading.BoundedSemaphore(4)  # the web server's other threads stay free
_working = threading.BoundedSemaphore(2)


def is_small(data: bytes) -> bool:
    """Packed files and sparse ARFF rows can unpack to any size."""
    return len(data) < SMALL and not data.startswith(PACKED) and b"\n{" not in data


def run_apart(work: Work, files: Files, **keywords: Any) -> Files:
    if not _admitted.acquire(blocking=False):
        raise Busy
    try:
        with _working, tempfile.TemporaryDirectory(prefix="evoweb-") as name:
            folder = Path(name)
            _write(folder / "in", files)
            (folder / "keywords").write_text(json.dumps(keywords))
            _run_child(f"{work.__module__}:{work.__name__}", folder)
            if (folder / "refusal").exists():
                raise _refusal(json.loads((folder / "refusal").read_text()))
            return _read(folder / "out")
    finally:
        _admitted.release()


def _run_child(work: str, folder: Path) -> None:
    with start_module(__name__, work, str(folder)) as child:
        try:
            child.wait(MAX_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            raise InputError(f"The file took over {MAX_SECONDS // 60} minutes to read.") from None
    if child.returncode:
        raise InputError(
            "The file could not be read: it is damaged, or needs more memory than the site has. "
            "Save it again as CSV, or keep fewer rows."
        )


def _refusal(stored: dict[str, Any]) -> InputError:
    if asked := stored["question"]:
        return Ambiguous(asked["reason"], asked["option"], asked["choices"], asked["column"])
    return InputError(stored["reason"], stored["field"])


def _write(folder: Path, files: Files) -> None:
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)


def _read(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def _as_child(work: str, folder: Path) -> None:
    os.nice(5)
    with suppress(ValueError, OSError):  # macOS has no such limit, or a lower one is set
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    keywords = json.loads((folder / "keywords").read_text())
    try:
        _write(folder / "out", pkgutil.resolve_name(work)(_read(folder / "in"), **keywords))
    except InputError as error:
        question = getattr(error, "question", None)
        refusal = {"reason": error.reason, "field": error.field, "question": question}
        (folder / "refusal").write_text(json.dumps(refusal))


if __name__ == "__main__":
    _as_child(sys.argv[1], Path(sys.argv[2]))
