"""What the commands share: reading and writing files, and showing progress."""

import json
import os
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from engine.errors import InputError


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_spec(path: Path) -> Any:
    content = read_file(path)
    is_toml = path.suffix.lower() == ".toml"
    try:
        return tomllib.loads(content.decode("utf-8-sig")) if is_toml else json.loads(content)
    except (ValueError, RecursionError) as error:
        language = "TOML" if is_toml else "JSON (a TOML file's name ends in .toml)"
        raise InputError(f"{path} is not valid {language}: {error}") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}.", "--out") from None


def check_writable(path: Path) -> None:
    """Find out before the work, not after it, that it cannot be saved. This changes nothing."""
    with writing(path):
        try:
            os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
        except FileNotFoundError:
            tempfile.TemporaryFile(dir=path.resolve().parent).close()


@contextmanager
def progress_bar() -> Iterator[Callable[[float], object]]:
    """Gives a function that takes the share done."""
    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, bar_format=layout, delay=0.2, leave=False) as bar:
        yield lambda done: bar.update(min(done, 1) - bar.n)
