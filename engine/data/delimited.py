"""Delimited text: which separator, then the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from engine.data.cells import HEAD, Grid, Row
from engine.data.limits import check_shape
from engine.data.numbers import looks_like_number
from engine.data.options import SEPARATORS, name_key
from engine.errors import InputError

ONE_COLUMN = "\x1f"  # a separator that text does not hold
LONGEST_LINE = 2**22
HINT = re.compile(rb'"?sep=([\t;|,])"?\n', re.IGNORECASE)  # Excel's way to name the separator

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def read_delimited(text: bytes, chosen: str | None, expected: Collection[str]) -> tuple[Grid, str]:
    """`text` is UTF-8 with Unix line ends. Gives the cells and the separator."""
    separator = SEPARATORS.get(chosen or "")
    if hint := HINT.match(text):
        separator, text = separator or hint[1].decode(), text[hint.end() - 1 :]
    separator = separator or _best_separator(text, expected)
    file = io.BytesIO(text)
    rows = _rows(file, separator)
    head = Grid.of_rows(islice(rows, HEAD))
    body = None
    if len(head.lines) == HEAD:
        body = _regular_body(text, file.tell(), separator, head.widths[-1])
    return Grid.stacked([head, body or Grid.of_rows(rows)]), separator


def _rows(file: io.BytesIO, separator: str) -> Iterator[Row]:
    ended = []

    def lines() -> Iterator[str]:
        for raw in iter(partial(file.readline, LONGEST_LINE), b""):
            if len(raw) == LONGEST_LINE:
                check_shape(1, 1 + raw.count(separator.encode()))
                raise InputError(f"A line is longer than the limit of {LONGEST_LINE >> 20} MB.")
            line = raw.decode()
            yield line.replace("\t", " ").strip() + "\n" if separator == " " else line
        ended.append(True)

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if ended:  # the reader asks for more only while a quote is open
                raise csv.Error
            if separator == " " and cells[:1] == ["#"]:
                cells[:2] = [" ".join(cells[:2])]
            if separator == ONE_COLUMN or len(cells) > 1 or "".join(cells).strip():
                yield start, cells or [""]  # in a single column, a blank line is a blank cell
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f'A quote (") opens in line {start} and is never closed.') from None


def _regular_body(text: bytes, start: int, separator: str, width: int) -> Grid | None:
    """Arrow is several times faster, but only takes rows of one width. None if they are not."""
    end = len(text)
    while end > start and text[end - 1] == ord("\n"):
        end -= 1
    if separator in (" ", ONE_COLUMN) or text.find(f'{separator} "'.encode(), start) >= 0:
        return None
    names = list(map(str, range(width)))
    batches, rows = [], 0
    try:
        for batch in pyarrow.csv.open_csv(
            pa.BufferReader(pa.py_buffer(text)[start:end]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**23, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ):
            batches.append(batch)
            rows += batch.num_rows
            check_shape(rows, width)
    except pa.ArrowInvalid:
        return None
    if rows != text.count(b"\n", start, end) + 1:  # messages need each row's line
        return None
    lines = text.count(b"\n", 0, start) + 1 + np.arange(rows)
    return Grid(pa.Table.from_batches(batches).columns, lines, np.full(rows, width))


def _best_separator(text: bytes, expected: Collection[str]) -> str:
    sample = b"".join(islice(io.BytesIO(text[: LONGEST_LINE - 1]), HEAD // 2))
    sample = sample.decode(errors="ignore").encode()  # the cut may fall inside a character
    keys = set(map(name_key, expected))
    if keys == {name_key(sample.decode().partition("\n")[0].strip('"'))}:
        return ONE_COLUMN
    return max([*SEPARATORS.values(), ONE_COLUMN], key=lambda mark: _fit(sample, mark, keys))


def _fit(sample: bytes, separator: str, expected: set[str]) -> tuple[int, float]:
    """The right separator gives the expected names, rows of one width, and whole numbers."""
    rows = []
    try:
        for _, cells in _rows(io.BytesIO(sample), separator):
            rows.append(cells)
    except InputError:
        pass  # the sample may end inside a quote
    if not rows:
        return 0, 0.0
    named = max(len(expected.intersection(map(name_key, r))) for r in rows) if expected else 0
    width = Counter(map(len, reversed(rows[len(rows) // 2 :]))).most_common(1)[0][0]
    if width == 1:
        return named, 0.3 if separator == ONE_COLUMN else 0.0
    regular = [row for row in rows if len(row) == width]
    cells = [cell.strip() for row in regular[-10:] for cell in row[:200]]
    numeric = sum(map(looks_like_number, cells)) / len(cells)
    unsplit = sum(bool(re.search(r"[;\t|]|,\D|\D,|,$", cell)) for cell in cells) / len(cells)
    doubt = 0.15 + unsplit if separator == " " else 0.6 * unsplit  # words have spaces too
    return named, len(regular) / len(rows) + 0.5 * numeric - doubt
