"""The stored form of everything a run makes: JSON with arrays in it, as one npz file, no pickle."""

import io
import json
import math
import zipfile
from typing import Any, Literal

import numpy as np

from engine.errors import InputError

Record = dict[str, Any]  # nested dicts and lists of JSON values and numpy arrays

FORMAT = 1
MAX_UNPACKED_BYTES = 4 * 2**30
_ALIGNMENT = 16  # kernels are compiled for aligned arrays
_ARRAY = "\0array"  # no column name or label can be mistaken for it


def pack(record: Record) -> bytes:
    """The arrays share one member of the file, because a member costs more than a small array."""
    data = bytearray()

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufcSU":
            raise TypeError(f"A record cannot hold {value!r:.80}.")
        data.extend(bytes(-len(data) % _ALIGNMENT))
        place = [value.dtype.str, value.shape, len(data), "F" if value.flags.fnc else "C"]
        data.extend(value.tobytes("A"))
        return {_ARRAY: place}

    document = json.dumps({"format": FORMAT, "record": record}, default=set_aside).encode()
    file = io.BytesIO()
    np.savez(file, json=np.frombuffer(document, np.uint8), data=np.frombuffer(data, np.uint8))
    return file.getvalue()


def unpack(packed: bytes | memoryview) -> Record:
    try:
        document = _document(io.BytesIO(packed))
        version, record = document["format"], document["record"]
    except MemoryError:
        raise
    except Exception as error:  # zipfile, zlib, numpy and json each object in several ways
        raise InputError(
            f"This is not a file saved by evoweb, or it is damaged: {error}"
        ) from error
    if version != FORMAT:
        raise InputError(f"This file has format {version}. Upgrade evoweb to open it.")
    return record


def _document(file: io.BytesIO) -> Any:
    with zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to over 4 GB")
        text, data = (np.lib.format.read_array(archive.open(f"{n}.npy")) for n in ["json", "data"])

    def array(dtype: str, shape: list[int], offset: int, order: Literal["C", "F"]) -> np.ndarray:
        return np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape, order=order)

    return json.loads(
        text.tobytes(),
        object_hook=lambda value: array(*value[_ARRAY]) if _ARRAY in value else value,
    )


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
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuU":
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
