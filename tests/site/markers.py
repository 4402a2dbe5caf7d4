"""A table whose cells can be recognised wherever they turn up, and a search for them."""

import base64
import io
import re
import zipfile

import numpy as np
import zstandard
from django.core.files.uploadedfile import SimpleUploadedFile

from evoweb.datasets import actions
from evoweb.sharing import report

ROWS = 90
_random = np.random.default_rng(0)
NUMBERS = _random.choice(np.arange(610_001, 690_000), (2, ROWS), replace=False)
NUMBER = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?")
PLOTLY_ARRAY = re.compile(r'"bdata": "([^"]*)"')
TEXT = re.compile(r"zq(?:name|rare)\w*", re.IGNORECASE)


def marked_file():
    """Every dose, cost and name is a marker, and so is each ward that only one row has."""
    lines = ["name,dose,age,ward,cost,outcome"]
    for row, (dose, cost) in enumerate(NUMBERS.T.tolist()):
        ward = f"zqrare{row}" if row % 15 == 0 else ["north", "south", "east"][row % 3]
        outcome = "well" if (dose > 650_000) != (row % 7 == 0) else "ill"
        lines.append(f"zqname{row},{dose},{20 + row % 50},{ward},{cost},{outcome}")
    return SimpleUploadedFile("patients.csv", "\n".join(lines).encode())


def marked_table(owner, target="outcome"):
    return actions.upload(owner, marked_file(), {"target": target})


def body_of(reply):
    return reply.getvalue() if reply.streaming else reply.content


def markers_in(data):
    """In text, in a zip file's members, and in arrays, as any type of number."""
    if data.startswith(b"evoweb\2\0"):  # a packed record: a header, then its arrays and its JSON
        raw = zstandard.decompress(data[24:])
        return markers_in(raw) | _in_bytes(raw)
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return set().union(*(markers_in(archive.read(name)) for name in archive.namelist()))
    if data.startswith(b"\x93NUMPY"):
        return _among(np.load(io.BytesIO(data)).ravel())
    text = data.decode(errors="replace").replace(report._assets()["plotly"], "")
    found = NUMBER.findall(text)
    pieces = [*(n.replace(",", "") for n in found), *(p for n in found for p in n.split(",") if p)]
    arrays = [_in_bytes(base64.b64decode(array)) for array in PLOTLY_ARRAY.findall(text)]
    return set(TEXT.findall(text)).union(_among(np.array(pieces, float)), *arrays)


def _in_bytes(raw):
    whole = raw.ljust(len(raw) // 8 * 8 + 8, b"\0")
    return _among(np.frombuffer(whole, "f8")) | _among(np.frombuffer(whole, "f4"))


def _among(values):
    with np.errstate(invalid="ignore"):
        near = values[np.abs(values - np.round(values)) < 0.001]
    return set(np.intersect1d(np.round(near), NUMBERS).tolist())
