"""A disk cache for kernels that notices a change in anything that a kernel is built from.

numba's own looks at the kernel's file alone, so after a `git pull` a kernel could go on running
the old code of a helper, or the old value of a constant, from another file.
"""

import fcntl
import hashlib
import inspect
import pickle
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import IO, Any

import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

_COMPILING = [
    str(Path(__file__).with_name(name))
    for name in ["kernels.py", "kernel_linking.py", "kernel_cache.py"]
]


def cache_on_disk(dispatcher: Any) -> None:
    """Of the processes that need a kernel at one time, one compiles it and the others load it."""
    dispatcher._cache = disk = KernelCache(dispatcher.py_func)
    load_or_compile = dispatcher.compile

    def in_turn(signature: Any) -> Any:
        with global_compiler_lock, disk.lock_file() as lock:  # the other order can deadlock
            fcntl.flock(lock, fcntl.LOCK_EX)
            return load_or_compile(signature)

    dispatcher.compile = in_turn


class CheckedFiles(IndexDataCacheFile):
    """Whatever is damaged counts as missing, and the next save replaces it.

    Damaged machine code would still load, so an entry carries a digest. It carries its key too,
    because the index is written first, and can be left pointing at an older entry.
    """

    def save(self, key: Any, data: Any) -> None:
        entry = self._dump((key, data))
        with suppress(OSError):  # on a full disk the kernel still runs
            super().save(key, (hashlib.sha256(entry).digest(), entry))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling damaged bytes can raise anything
            digest, entry = super().load(key)
            if hashlib.sha256(entry).digest() == digest:
                saved_key, data = pickle.loads(entry)
                return data if saved_key == key else None
        return None

    def _load_index(self) -> dict[Any, str]:
        try:
            return dict(super()._load_index())
        except Exception:
            return {}


class KernelCache(FunctionCache):
    def __init__(self, function: FunctionType) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def lock_file(self) -> IO[str]:
        self._impl.locator.ensure_cache_path()
        return Path(self.cache_path, f"{self._impl.filename_base}.lock").open("w")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first set up the whole compiler, which is a quarter of a short command."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return *super()._index_key(sig, codegen), fingerprint(self._py_func)


def fingerprint(kernel: FunctionType) -> str:
    digest = hashlib.sha256(b"".join(map(_source, _COMPILING)))
    functions = [kernel]
    for function in functions:  # grows as callees are found
        digest.update(_source(function.__code__.co_filename))
        for value in _globals_used(function):
            if inspect.isfunction(callee := getattr(value, "__wrapped__", None)):
                if callee not in functions:
                    functions.append(callee)
            elif isinstance(value, int | float | tuple | np.generic | np.ndarray):
                digest.update(repr(value.tolist() if hasattr(value, "tolist") else value).encode())
    return digest.hexdigest()


def _globals_used(function: FunctionType) -> Iterator[Any]:
    """Also those that it reaches through one of the engine's modules, as in `layout.LEFT`."""
    names = _names(function.__code__)
    for value in (function.__globals__.get(name) for name in names):
        if isinstance(value, ModuleType) and value.__name__.startswith("engine."):
            yield from (getattr(value, name, None) for name in names)
        yield value


def _names(code: CodeType) -> list[str]:
    nested = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for inner in nested for name in _names(inner))]


@cache
def _source(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
