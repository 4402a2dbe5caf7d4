"""Weka's ARFF, dense or sparse."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import arff
import numpy as np
import pyarrow as pa

from engine.data.cells import Cells, unique_names
from engine.data.limits import check_shape
from engine.errors import InputError

ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(.*)""", re.I
)
NUMERIC = ("numeric", "real", "integer")


def is_arff(text: bytes) -> bool:
    lines = (line.strip() for line in islice(io.BytesIO(text), 10_000))
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return first[:10].lower().startswith((b"@relation", b"@attribute"))


def read_arff(text: bytes) -> Cells:
    names: list[str] = []
    position = [0]
    try:
        file = arff.load(_plain_lines(text, names, position), return_type=arff.DENSE_GEN)
        kinds = [kind for _, kind in file["attributes"]]
        types = [pa.float64() if kind == "NUMERIC" else pa.string() for kind in kinds]
        chunks: list[list[pa.Array]] = [[] for _ in kinds]
        rows = 0
        while batch := list(islice(file["data"], 100 + 500_000 // len(kinds))):
            rows += len(batch)
            check_shape(rows, len(kinds))
            for parts, values, type_ in zip(chunks, zip(*batch, strict=True), types, strict=True):
                parts.append(pa.array(values, type_))
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        cause = getattr(error, "message", "") or "Bad layout"
        cause = re.sub(r",? (at|in) line %d", "", cause)[:200].rstrip(".")
        raise InputError(f"Line {position[0]} of the ARFF file cannot be read: {cause}.") from None
    if not rows:
        raise InputError("The ARFF file has no rows below @data.")
    names = unique_names(names)
    columns = dict(zip(names, map(pa.chunked_array, chunks), strict=True))
    nominal = {name for name, kind in zip(names, kinds, strict=True) if isinstance(kind, list)}
    return Cells(columns, np.arange(1, rows + 1), labelled=nominal)


def _plain_lines(text: bytes, names: list[str], position: list[int]) -> Iterator[str]:
    """Weka allows more than the library does: tabs, ranges, dates, comments after a value."""
    yield "@relation table"
    for position[0], raw in enumerate(io.BytesIO(text), 1):
        line = raw.decode().strip()
        if "%" in line:
            line = re.sub(r"""('(?:[^'\\]|\\.)*'|"[^"]*")|(?:^|\s+)%.*""", r"\1", line)
        if declared := ATTRIBUTE.fullmatch(line):
            name, kind = declared.groups()
            names.append(re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name)
            check_shape(0, len(names))
            yield f"@attribute a{len(names)} {_plain_kind(kind)}"
        elif not line[:9].lower().startswith("@relation"):
            if line.lower() == "@data":
                check_shape(_least_rows(text), len(names))
            yield line


def _plain_kind(kind: str) -> str:
    if kind.lower().startswith(NUMERIC):
        return "NUMERIC"
    return "STRING" if kind.lower().startswith("date") else kind


def _least_rows(text: bytes) -> int:
    """Sparse rows unpack to far more than their bytes, so they are counted first."""
    others = sum(text.count(b"\n" + start) for start in (b"@", b"%", b" ", b"\t"))
    return max(text.count(b"\n") - others - 2 * text.count(b"\n\n") - 1, text.count(b"\n{"))
