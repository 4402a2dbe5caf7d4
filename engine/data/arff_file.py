"""Weka's ARFF, dense or sparse.

SciPy's reader takes neither sparse rows nor strings, and liac-arff takes exponential time over
a stray character among an attribute's labels. The patterns here never backtrack.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa

from engine.data.cells import Cells, unique_names
from engine.data.limits import check_shape
from engine.data.options import quoted
from engine.errors import InputError
from engine.wording import counted

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
ATTRIBUTE = re.compile(rf"@attribute\s++({QUOTED}|[^\s{{]++)\s*+(.+)", re.I)
VALUE = re.compile(rf"\s*+((?:\d++\s++)?(?:{QUOTED})|[^,]*+)\s*+(?:,|$)")
TOKEN = re.compile(rf"{QUOTED}|[^\s,]++")  # to Weka, any run of commas and spaces is one gap
WEIGHT = re.compile(r"(?<=[\s,}])\{\s*+[\d.eE+-]++\s*+\}$")
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%]|(?<=[^\s,'\"}}])%)*+")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}

Lines = Iterator[tuple[int, str]]
Value = float | str | None


@dataclass
class Attribute:
    name: str
    numeric: bool
    labels: dict[str, None] | None = None  # in their declared order

    @property
    def omitted(self) -> Value:
        return 0.0 if self.numeric else next(iter(self.labels or ()), None)

    def value(self, written: str) -> Value:
        if written in ("?", ""):
            return None
        text = _unquoted(written)
        if self.labels is not None and text not in self.labels:
            raise ValueError(f"{quoted(text)} is not a declared label of {quoted(self.name)}")
        try:
            return float(text) if self.numeric else text
        except ValueError:
            raise ValueError(f"{quoted(self.name)} needs a number, not {quoted(text)}") from None


def is_arff(text: bytes) -> bool:
    lines = (line.strip() for line in islice(io.BytesIO(text), 10_000))
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return first[:10].lower().startswith((b"@relation", b"@attribute"))


def read_arff(text: bytes) -> Cells:
    lines = _lines(text)
    attributes = _attributes(lines)
    check_shape(_least_rows(text), len(attributes))
    omitted = [attribute.omitted for attribute in attributes]
    chunks: list[list[pa.Array]] = [[] for _ in attributes]
    numbers: list[int] = []
    weighted = False
    while batch := list(islice(lines, 100 + 500_000 // len(attributes))):
        numbers += [number for number, _ in batch]
        check_shape(len(numbers), len(attributes))
        bare = [(n, WEIGHT.sub("", line) if line[-1] == "}" else line) for n, line in batch]
        weighted, batch = weighted or bare != batch, bare
        columns = zip(*(_row(*line, attributes, omitted) for line in batch), strict=True)
        for parts, attribute, values in zip(chunks, attributes, columns, strict=True):
            parts.append(pa.array(values, pa.float64() if attribute.numeric else pa.string()))
    if not numbers:
        raise InputError("The ARFF file has no rows below @data.")
    names = unique_names(attribute.name for attribute in attributes)
    nominal = {name for name, a in zip(names, attributes, strict=True) if a.labels is not None}
    named = dict(zip(names, map(pa.chunked_array, chunks), strict=True))
    notices = ["The rows' weights are not used: every row counts once."] if weighted else []
    return Cells(named, np.array(numbers), "line", labelled=nominal, notices=notices)


def _lines(text: bytes) -> Lines:
    for number, raw in enumerate(io.BytesIO(text), 1):
        line = raw.decode()
        if "%" in line and (kept := BEFORE_COMMENT.match(line)):
            line = kept[0]
        if line := line.strip():
            yield number, line


def _attributes(lines: Lines) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower() == "@data" and attributes:
            return attributes
        if line[:9].lower() == "@relation":
            continue
        declared = ATTRIBUTE.fullmatch(line)
        name, kind = (_unquoted(declared[1]), declared[2]) if declared else ("", "")
        if kind.startswith("{") and kind.endswith("}"):
            split = _split if "," in kind else TOKEN.findall
            labels = dict.fromkeys(map(_unquoted, split(kind[1:-1]) + TOKEN.findall(kind[1:-1])))
            attributes.append(Attribute(name, False, labels))
        elif kind.lower().startswith(("numeric", "real", "integer", "string", "date")):
            attributes.append(Attribute(name, not kind.lower().startswith(("string", "date"))))
        else:
            raise InputError(
                f"Line {number} of the ARFF file ({quoted(line)}) should be @data, or an "
                "@attribute that is numeric, string, date or {labels}."
            )
        check_shape(0, len(attributes))
    raise InputError("The ARFF file has no @data line.")


def _row(number: int, line: str, attributes: list[Attribute], omitted: list[Value]) -> list[Value]:
    try:
        if line.startswith("{"):
            return _sparse_row(line[1:].rstrip(", \t").removesuffix("}"), attributes, omitted)
        cells = _split(line)
        if len(cells) != len(attributes):
            cells = TOKEN.findall(line)
        if len(cells) != len(attributes):
            raise ValueError(f"it has {counted(len(cells), 'value')} for {len(attributes)} columns")
        return [attribute.value(cell) for attribute, cell in zip(attributes, cells, strict=True)]
    except ValueError as error:
        raise InputError(f"Line {number} of the ARFF file cannot be read: {error}.") from None


def _sparse_row(pairs: str, attributes: list[Attribute], omitted: list[Value]) -> list[Value]:
    row = list(omitted)
    tokens = TOKEN.findall(pairs)
    for index, value in zip_longest(tokens[::2], tokens[1::2]):
        if not (value and index.isdecimal() and int(index) < len(row)):
            raise ValueError(f"{quoted(index)} is not a column's index, followed by a value")
        row[int(index)] = attributes[int(index)].value(value)
    return row


def _split(line: str) -> list[str]:
    """At commas alone, which also reads labels such as `sea lion` that lack their quotes."""
    if "'" not in line and '"' not in line:
        return [cell.strip() for cell in line.split(",")]
    cells = [cell.strip() for cell in VALUE.findall(line)]
    return cells if line.endswith(",") else cells[:-1]  # the pattern also matches at the very end


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), text[1:-1])


def _least_rows(text: bytes) -> int:
    """Sparse rows unpack to far more than their bytes, so they are counted first."""
    others = sum(text.count(b"\n" + start) for start in (b"@", b"%", b" ", b"\t"))
    return max(text.count(b"\n") - others - 2 * text.count(b"\n\n") - 1, text.count(b"\n{"))
