"""The stored form of everything a run makes: JSON with arrays in it, compressed, and no pickle.

A packed record is a header and one Zstandard frame, which holds the arrays' bytes and then the
JSON. The JSON says where each array lies. Format 1 had these two parts as an npz file.
"""

import io
import json
import math
import struct
import zipfile
from typing import Any, Literal

import numpy as np
import zstandard

from engine.errors import InputError

Record = dict[str, Any]  # nested dicts and lists of JSON values and numpy arrays
Packed = bytes | bytearray | memoryview

FORMAT = 2
MAX_UNPACKED_BYTES = 4 * 2**30
_MAGIC, _NPZ_MAGIC = b"evoweb", b"PK"
_HEADER = struct.Struct("<6sHQQ")  # the magic, the format, and the bytes of arrays and of JSON
_ALIGNMENT = 16  # kernels are compiled for aligned arrays
_ARRAY = "\0array"  # no column name or label can be mistaken for it


def pack(record: Record) -> bytes:
    parts: list[Any] = []
    size = 0

    def set_aside(value: Any) -> Any:
        nonlocal size
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufcSU":
            raise TypeError(f"A record cannot hold {value!r:.80}.")
        order: Any = "F" if value.flags.fnc else "C"
        place = [value.dtype.str, value.shape, size, order]
        padding = bytes(-value.nbytes % _ALIGNMENT)
        parts.extend([value.ravel(order), padding])
        size += value.nbytes + len(padding)
        return {_ARRAY: place}

    text = json.dumps(record, default=set_aside).encode()
    file = io.BytesIO()
    file.write(_HEADER.pack(_MAGIC, FORMAT, size, len(text)))
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    with compressor.stream_writer(file, size + len(text), closefd=False) as frame:
        for part in [*parts, text]:
            frame.write(part)
    return file.getvalue()


def unpack(packed: Packed) -> Record:
    try:
        if unpacked_bytes(packed) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB")
        return _from_npz(packed) if _is_npz(packed) else _from_frame(packed)
    except (MemoryError, InputError):
        raise
    except Exception as error:  # zstandard, zipfile, numpy and json each object in several ways
        raise InputError(
            f"This is not a file saved by evoweb, or it is damaged: {error}"
        ) from error


def unpacked_bytes(packed: Packed) -> int:
    """The memory that `unpack` will need, found without unpacking."""
    if _is_npz(packed):
        return sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(packed)).infolist())
    return sum(_sizes(packed))


def _is_npz(packed: Packed) -> bool:
    return bytes(packed[: len(_NPZ_MAGIC)]) == _NPZ_MAGIC


def _sizes(packed: Packed) -> list[int]:
    magic, version, *sizes = _HEADER.unpack_from(packed)
    if magic != _MAGIC or version < FORMAT:
        raise ValueError("it does not begin as one")
    if version > FORMAT:
        raise InputError(f"This file has format {version}. Upgrade evoweb to open it.")
    return sizes


def _from_frame(packed: Packed) -> Record:
    data_size, text_size = _sizes(packed)
    content: Any = np.empty(data_size + text_size, np.uint8)
    with zstandard.ZstdDecompressor().stream_reader(memoryview(packed)[_HEADER.size :]) as frame:
        if frame.readinto(content) < len(content) or frame.read(1):  # its end holds the checksum
            raise ValueError("its length is wrong")
    return _with_arrays(content[data_size:], content[:data_size])


def _from_npz(packed: Packed) -> Record:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        text, data = (np.lib.format.read_array(archive.open(f"{n}.npy")) for n in ["json", "data"])
    return _with_arrays(text, data)["record"]


def _with_arrays(text: np.ndarray, data: np.ndarray) -> Any:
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
