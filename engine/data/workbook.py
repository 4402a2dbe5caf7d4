"""Spreadsheets: which sheet, then its cells as text."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
)
from python_calamine import SheetVisibleEnum as Visibility

from engine.data.cells import HEAD, Grid
from engine.data.limits import MAX_CELLS, check_shape
from engine.data.numbers import EITHER_WAY
from engine.data.options import Ambiguous, name_key, quoted
from engine.errors import InputError
from engine.settings import suggest

MAX_SHEET_CELLS = MAX_CELLS // 5  # a cell takes far more bytes in a sheet than in a text file
_EITHER_WAY = re.compile(EITHER_WAY)
FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^<>]*)><f\b(?:[^<>]*/>|[^<]*</f>)(?:<v\b[^<>]*>([^<]*))?'
)

Place = tuple[int, int]  # a row and a column of a sheet, counted from 0


def read_workbook(
    data: bytes, chosen: str | None, expected: Collection[str]
) -> tuple[Grid, dict[str, object]]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        names = [tab.name for tab in tabs]
        if chosen is not None and chosen not in names:
            raise InputError(
                f"there is no sheet {quoted(chosen)}. {suggest(chosen, names)}", "sheet"
            )
        visible = [tab.name for tab in tabs if tab.visible == Visibility.Visible]
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        is_ods = archive is not None and "content.xml" in archive.namelist()
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            for name in ([chosen] if chosen else visible)
        ]
        sheet = _only_table([s for s in sheets if expected and _has_names(s, expected)] or sheets)
        check_shape(sheet.height - HEAD, sheet.width)
        place = book.sheet_names.index(sheet.name)
        areas = _ods_areas(archive, place) if archive and is_ods else sheet.merged_cell_ranges
        grid = _grid(sheet, list(areas), _uncalculated(archive, place) if archive else [])
    except (CalamineError, ElementTree.ParseError, KeyError) as error:
        raise InputError(
            f"The workbook cannot be opened ({error}). Save it again, without a password."
        ) from None
    return grid, {"sheet": sheet.name, "sheets": names}


def _has_names(sheet: CalamineSheet, names: Collection[str]) -> bool:
    present = {name_key(_text(cell)) for row in sheet.to_python(nrows=30) for cell in row}
    return present.issuperset(map(name_key, names))


def _grid(sheet: CalamineSheet, areas: list[tuple[Place, Place]], formulas: list[Place]) -> Grid:
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    merged, uncalculated = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for row, column in ((row - top, column - left) for row, column in formulas):
        if 0 <= row < len(rows) and 0 <= column < sheet.width:
            rows[row][column] = ""
            uncalculated[column].append(row)
    for (first_row, first), (last_row, last) in areas:
        if first_row >= top and left <= first < left + sheet.width:
            covered = range(first_row - top, min(last_row - top + 1, len(rows)))
            for row in covered:
                rows[row][first - left] = rows[covered[0]][first - left]
            for column in range(first - left + 1, min(last - left + 1, sheet.width)):
                merged[column] += covered
    grid = Grid.of_rows(enumerate(([_text(cell) for cell in row] for row in rows), top + 1))
    grid.merged, grid.uncalculated = merged, uncalculated
    return grid


def _ods_areas(archive: zipfile.ZipFile, place: int) -> Iterator[tuple[Place, Place]]:
    """Calamine gives the merged cells of every format but this."""

    def number(element: ElementTree.Element, name: str) -> int:
        return next((int(n) for key, n in element.items() if key.endswith(f"}}number-{name}")), 1)

    xml, row = archive.read("content.xml"), 0
    if b"-spanned=" not in xml:
        return
    for line in (
        ElementTree.fromstring(xml).findall(".//{*}table")[place].findall(".//{*}table-row")
    ):
        column = 0
        for cell in line:
            height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
            if height * width > 1:
                yield (row, column), (row + height - 1, column + width - 1)
            column += number(cell, "columns-repeated")
        row += number(line, "rows-repeated")


def _uncalculated(archive: zipfile.ZipFile, place: int) -> list[Place]:
    """Scripts that write xlsx leave a formula without a value, or give every formula 0."""
    if "xl/workbook.xml" not in archive.namelist():
        return []
    book = archive.read("xl/workbook.xml")
    tab = ElementTree.fromstring(book).findall(".//{*}sheet")[place]
    link = next((value for key, value in tab.items() if key.endswith("}id")), None)
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    path = {each.get("Id"): each.get("Target", "") for each in links}[link]
    xml = archive.read(path[1:] if path.startswith("/") else f"xl/{path}")
    formulas = FORMULA.findall(xml) if b"</f>" in xml else []
    zeros = b'fullCalcOnLoad="1"' in book and all(value == b"0" for *_, value in formulas)
    return [
        (int(row) - 1, _column_number(letters) - 1)
        for letters, row, about, value in formulas
        if zeros or not (value or b't="str"' in about)
    ]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _only_table(sheets: list[CalamineSheet]) -> CalamineSheet:
    """Empty sheets and short notes beside one table leave no doubt."""
    if not sheets:
        raise InputError("The workbook has no visible sheet.")
    largest = max(sheets, key=lambda sheet: (sheet.width > 1, sheet.height * sheet.width))
    tables = [
        sheet
        for sheet in sheets
        if sheet is largest or (sheet.width > 1 and sheet.height >= min(10, largest.height / 2))
    ]
    if len(tables) > 1:
        sizes = {sheet.name: f"{sheet.height:,} rows, {sheet.width:,} columns" for sheet in tables}
        raise Ambiguous("The workbook has a table on more than one sheet.", "sheet", sizes)
    return largest


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A stored 1.234 must not pass for a thousand beside cells typed with decimal commas.
        return text + "0" if _EITHER_WAY.fullmatch(text) else text
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(pd.Timedelta(cell) if isinstance(cell, datetime.timedelta) else cell)


def check_extent(archive: zipfile.ZipFile) -> None:
    """The reader allocates a sheet's whole rectangle, so one far-off cell could fill memory."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            xml = archive.read(name)
            far = re.findall(rb' r="([A-Z]{2,3})\d+"[^<>/]*>', xml)
            letters = max(set(far), key=lambda column: (len(column), column), default=b"A")
            width = _column_number(letters)
            last_value = max(xml.rfind(b"v>"), xml.rfind(b"is>"))
            last = re.match(rb' r="[A-Z]+(\d{1,9})"', xml[xml.rfind(b' r="', 0, last_value) :])
            height = int(last[1]) if last else 0
            if height * width > MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet reaches to column {letters.decode()} and row {height:,}, past the "
                    f"limit of {MAX_SHEET_CELLS:,} cells. Clear any stray cells outside the table."
                )
