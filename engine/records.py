"""The stored form of everything a run makes: JSON with arrays in it, as one npz file, no pickle."""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np

from engine.errors import InputError

Record = dict[str, Any]  # nested dicts and lists of JSON values and numpy arrays

FORMAT = 1
MAX_UNPACKED_BYTES = 4 * 2**30
_ARRAY = "\0array"  # no column name or label can be mistaken for it


def pack(record: Record) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name = str(len(arrays))
        arrays[name] = value
        return {_ARRAY: name}

    document = json.dumps({"format": FORMAT, "record": record}, default=set_aside)
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, json=np.frombuffer(document.encode(), np.uint8), **arrays)
    return file.getvalue()


def unpack(packed: bytes | memoryview) -> Record:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(packed)) as file:
            if sum(entry.file_size for entry in file.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to over 4 GB")
            document = json.loads(
                file["json"].tobytes(),
                object_hook=lambda value: file[value[_ARRAY]] if _ARRAY in value else value,
            )
        version, record = document["format"], document["record"]
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError) as error:
        raise InputError(
            f"This is not a file saved by evoweb, or it is damaged: {error}"
        ) from error
    if version != FORMAT:
        raise InputError(f"This file has format {version}. Upgrade evoweb to open it.")
    return record


def array_bytes(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(array_bytes, value.values()))
    if isinstance(value, list | tuple):
        return sum(map(array_bytes, value))
    return getattr(value, "nbytes", 0)


def json_safe(value: Any) -> Any:
    """Plain Python values, with None for NaN and infinity, which JSON cannot hold."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
