"""What a user can choose about reading a table, and the error that asks them to."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from engine.data.table import Task
from engine.errors import InputError
from engine.settings import Settings, suggest
from engine.spec import naming_the_field

ColumnType = Literal["number", "category", "ignore"]
ROW_RANGE = r"^[0-9]{1,9}(-[0-9]{1,9})?$"  # 7, or 10-20
RowRange = Annotated[str, Field(pattern=ROW_RANGE), BeforeValidator(lambda key: str(key))]
RowChoices = dict[RowRange, Literal["skip", "keep"]]

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "spaces": " "}


class ReadOptions(Settings):
    """Whatever is left out is worked out from the file."""

    target: str | None = Field(None, description="The column to predict.")
    task: Task | None = Field(None, description="Predict a class or a number.")
    types: dict[str, ColumnType] = Field({}, description="Types of columns, by name.")
    rows: RowChoices = Field(
        {}, description="Rows to leave out or to keep, by their numbers in the file."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook, or the file in a zip.")
    header: int | None = Field(
        None, ge=0, le=100, description="The line that holds the column names; 0 if none does."
    )
    separator: Literal["comma", "semicolon", "tab", "bar", "spaces"] | None = Field(
        None, description="What stands between the cells of a text file."
    )
    decimal: Literal["point", "comma"] | None = Field(None, description="The decimal mark.")
    dates: Literal["day_first", "month_first"] | None = Field(
        None, description="How to read a date such as 01/02/2024."
    )
    labels: Literal["keep", "merge", "merge_all"] | None = Field(
        None, description="Keep Yes and yes apart, or merge them in the target or in every column."
    )
    encoding: str | None = Field(
        None, max_length=40, description="A text file's encoding, such as utf-8 or cp1251."
    )


def parse_options(given: dict[str, Any]) -> ReadOptions:
    with naming_the_field():
        return ReadOptions.model_validate(given)


def chosen_rows(lines: np.ndarray, choices: RowChoices, choice: str) -> np.ndarray:
    """A mask of the rows with that choice. A row that is both skipped and kept is kept."""
    masks = {"skip": np.zeros(len(lines), bool), "keep": np.zeros(len(lines), bool)}
    for span, chosen in choices.items():
        ends = sorted(map(int, span.split("-")))
        masks[chosen][slice(*np.searchsorted(lines, [ends[0], ends[-1] + 1]))] = True
    return masks["keep"] if choice == "keep" else masks["skip"] & ~masks["keep"]


class Ambiguous(InputError):
    """The file can be read in more than one way. Each choice is a value of one option."""

    def __init__(self, cause: str, option: str, choices: dict[str, str], column: str = "") -> None:
        listed = [f"{value!r} ({why})" if why else repr(value) for value, why in choices.items()]
        ways = " or ".join(listed if len(listed) <= 8 else [*listed[:6], "another"])
        where = f"{option} of {quoted(column)}" if column else option
        super().__init__(f"{cause} Set the option {where} to {ways}.")
        self.question = {"reason": cause, "option": option, "column": column, "choices": choices}


def quoted(text: object) -> str:
    shown = str(text)
    return repr(shown if len(shown) <= 60 else shown[:57] + "...")


def name_key(name: str) -> str:
    """What is left of a name whatever its letter case, spacing and brackets."""
    return re.sub(r"[\s_.()\[\]-]+", "", unicodedata.normalize("NFKC", name).casefold())


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Exact matches, then respelled ones where only one column on each side could be meant."""
    wanted, present = list(wanted), list(present)
    exact = set(wanted) & set(present)
    spellings: dict[str, tuple[list[str], list[str]]] = {}
    for side, names in enumerate((wanted, present)):
        for name in names:
            if name not in exact:
                spellings.setdefault(name_key(name), ([], []))[side].append(name)
    respelled = {a[0]: b[0] for a, b in spellings.values() if len(a) == len(b) == 1}
    return {name: name for name in exact} | respelled


def find_columns(wanted: Iterable[str], present: Iterable[str], option: str) -> dict[str, str]:
    present = list(present)
    found = match_names(wanted, present)
    for name in wanted:
        if name not in found:
            hint = suggest(name, present)
            hint = hint if len(hint) < 400 else hint[:400] + "..."
            raise InputError(f"there is no column {quoted(name)}. {hint}", option)
    return found
