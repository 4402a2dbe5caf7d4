"""Opening whatever the user brings. The bytes decide the format, whatever the file's name says."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

import pandas as pd

from engine.data.arff_file import is_arff, read_arff
from engine.data.cells import Cells
from engine.data.delimited import read_delimited
from engine.data.frames import read_frame, read_parquet
from engine.data.layout import cut_table
from engine.data.limits import MAX_BYTES, check_bytes
from engine.data.options import SEPARATORS, Ambiguous, ReadOptions
from engine.data.workbook import check_extent, read_workbook
from engine.errors import InputError

Source: TypeAlias = (
    str | os.PathLike[str] | bytes | pd.DataFrame | dict[str, Any] | list[dict[str, Any]]
)

ZIP, PARQUET, OLD_EXCEL = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
# Unicode and the common code pages. Big5 and Thai are left out: Western text passes for them.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += [f"cp{page}" for page in (1252, 1250, 1251, *range(1253, 1258), 932, 949)]
ENCODINGS += ["gb18030", "koi8-r", "euc-jp"]
FORMATS = "Save it as CSV or other delimited text, xlsx, ARFF or Parquet."
MARKUP = re.compile(
    rb'\s*(\[?\s*\{\s*"|\[\s*\[|<\?xml|<!doctype|<html|<table[^>]*>\s*<|%PDF)', re.I
)


def open_cells(
    source: Source, options: ReadOptions, expected: Collection[str] = (), keep_rows: bool = False
) -> Cells:
    """`expected` names, where they are known, settle the separator and the header."""
    if isinstance(source, dict):
        source = [source]
    if isinstance(source, list) and all(isinstance(row, dict) for row in source):
        source = pd.DataFrame(source, dtype=object)
    if isinstance(source, pd.Series):
        source = source.to_frame().T
    if isinstance(source, pd.DataFrame):
        return read_frame(source)
    data = file_bytes(source)
    checksum = zlib.crc32(data)
    data = _unpacked(data, options.sheet)
    layout: dict[str, object] = {}
    if data.startswith(PARQUET):
        cells = read_parquet(data)
    elif data.startswith((ZIP, OLD_EXCEL)):
        grid, layout = read_workbook(data, options.sheet, expected)
        del data
        cells = cut_table(grid, "", options, expected, keep_rows)
    else:
        data, encoding = _as_utf8(data, options.encoding)
        layout["encoding"] = encoding
        if is_arff(data):
            cells = read_arff(data)
        elif MARKUP.match(data):
            raise InputError(f"The file is JSON, a web page or a document. {FORMATS}")
        else:
            grid, separator = read_delimited(data, options.separator, expected)
            del data
            layout["separator"] = {mark: name for name, mark in SEPARATORS.items()}.get(separator)
            cells = cut_table(grid, separator, options, expected, keep_rows)
        if not options.encoding and is_code_page(encoding):
            cells.notices.append(
                f"The text is read as {encoding}. If letters look wrong, set the option encoding."
            )
    cells.layout |= layout | {"checksum": checksum}
    return cells


def file_bytes(source: object) -> bytes:
    if isinstance(source, bytes):
        return source
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise InputError(f"Give a path or a DataFrame with named columns, not a {kind}.")
    path = Path(source)
    try:
        check_bytes(path.stat().st_size)
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)  # a pipe does not know its size
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _unpacked(data: bytes, member: str | None) -> bytes:
    check_bytes(len(data))
    try:
        for magic, codec in COMPRESSED.items():
            if re.match(magic, data):
                data = codec.open(io.BytesIO(data)).read(MAX_BYTES + 1)
                check_bytes(len(data), "Unpacked, the file")
        for _ in range(2):  # a workbook is itself a zip, and may come inside one
            if data.startswith(ZIP):
                archive = zipfile.ZipFile(io.BytesIO(data))
                check_bytes(sum(f.file_size for f in archive.infolist()), "Unpacked, the file")
                if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
                    check_extent(archive)
                    return data
                data = archive.read(_only_member(archive, member))
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        raise InputError("The file is cut short, damaged or locked with a password.") from None
    if data.startswith(ZIP):
        raise InputError("The file is an archive inside an archive. Unpack it first.")
    return data


def _only_member(archive: zipfile.ZipFile, chosen: str | None) -> str:
    files = {
        file.filename: f"{file.file_size:,} bytes"
        for file in archive.infolist()
        if not file.is_dir() and not Path(file.filename).name.startswith(".")
    }
    if not files:
        raise InputError("The archive is empty.")
    if chosen is not None and chosen in files:
        return chosen
    if len(files) > 1:
        some = dict(list(files.items())[:50])
        raise Ambiguous("The archive holds more than one file.", "sheet", some)
    return next(iter(files))


def is_code_page(encoding: object) -> TypeGuard[str]:
    return isinstance(encoding, str) and not encoding.lower().startswith(("utf", "ascii"))


def _as_utf8(data: bytes, chosen: str | None) -> tuple[bytes, str]:
    import chardet

    encoding = (
        chosen
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise InputError(f"The file is not a table. {FORMATS}")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
        return text.removeprefix("\ufeff").encode(), encoding
    except (LookupError, ValueError):
        raise InputError(
            f"the file is not text in {encoding!r}. Save it as UTF-8, or name its encoding.",
            "encoding",
        ) from None
