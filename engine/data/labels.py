"""Columns of categories: tidying their labels, and matching them to known ones."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.cells import Column, flags, matches
from engine.data.numbers import MISSING_LABELS, POINT

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?")


def read_labels(column: Column, declared: bool = False) -> pd.Categorical:
    """Sorted text labels. Where the file declares them, none is taken for a missing cell."""
    coded = column.combine_chunks().dictionary_encode()
    return relabel(coded.indices.fill_null(-1).to_numpy(), _tidy(coded.dictionary, declared))


def _tidy(values: pa.Array, literal: bool | Sequence[str]) -> pa.Array:
    """As text, with null for what is missing. `literal` labels, or all if True, are not."""
    texts = _texts(values)
    missing = pa.array(_missing_labels(texts, literal))
    return pc.if_else(pc.is_in(texts, missing), None, texts)


def relabel(codes: np.ndarray, texts: pa.Array) -> pd.Categorical:
    """Give code i the label texts[i]. Equal labels merge, and a null one is missing."""
    labels = texts.unique().drop_null().sort()
    renumbered = np.append(pc.index_in(texts, labels).fill_null(-1).to_numpy(), -1)
    return pd.Categorical.from_codes(renumbered[codes], pd.Index(labels, dtype="str"))


def _texts(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        shown = ["" if math.isnan(v) else repr(v).removesuffix(".0") for v in values.to_pylist()]
        return pa.array(shown, pa.string())
    texts = values.cast(pa.string())
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array(
            [unicodedata.normalize("NFC", text) for text in texts.to_pylist()], "string"
        )
    texts = pc.replace_substring(pc.replace_substring(texts, "\xa0", " "), "\0", "")
    return pc.utf8_trim_whitespace(texts)


def _missing_labels(texts: pa.Array, literal: bool | Sequence[str]) -> list[str]:
    if literal is True:
        return [""]
    kept = set(literal or ())
    others = texts.filter(~flags(pc.is_in(texts, pa.array(MISSING_LABELS))))
    if literal is False and len(others) > 1 and matches(others, "[A-Z]{2}|EMEA|APAC|LATAM").all():
        kept.add("NA")  # beside EU and AS it is North America
    return [label for label in MISSING_LABELS if label not in kept]


def label_text(label: Any) -> str:
    return str(label).lower() if isinstance(label, bool | np.bool_) else str(label)


def match_labels(column: Column, known: Sequence[Any]) -> pd.Categorical:
    """The known categories, followed by any new ones.

    A label matches as written, or else by what it means (1, 1.0 and 01; TRUE and true), where
    only one known label means that.
    """
    exact = {label_text(label): code for code, label in enumerate(known)}
    coded = column.combine_chunks().dictionary_encode()
    written, categories = coded.dictionary.to_pylist(), list(known)
    if all(label in exact for label in written):
        codes = [exact[label] for label in written]
    else:
        codes = _nearest_codes(_tidy(coded.dictionary, list(exact)).to_pylist(), exact, categories)
    rows = np.array([*codes, -1])[coded.indices.fill_null(-1).to_numpy()]
    return pd.Categorical.from_codes(rows, categories, validate=False)


def _nearest_codes(
    texts: list[str | None], exact: dict[str, int], categories: list[Any]
) -> list[int]:
    """Appends the labels that match nothing to `categories`."""
    meanings = defaultdict(list)
    for text, code in exact.items():
        meanings[_meaning(text)].append(code)
    codes: dict[str | None, int] = {None: -1}
    codes.update(exact)
    for text in sorted({text for text in texts if text is not None} - exact.keys()):
        alike = meanings.get(_meaning(text), [])
        codes[text] = alike[0] if len(alike) == 1 else len(categories)
        if len(alike) != 1:
            categories.append(text)
    return [codes[text] for text in texts]


def _meaning(text: str) -> str | float:
    if _PLAIN_NUMBER.fullmatch(text) and len(text) < 16:
        return float(text.replace(",", "."))
    return unicodedata.normalize("NFKC", text).casefold()


def lookalikes(labels: Sequence[str]) -> list[list[str]]:
    """Groups that differ only in letter case, character width or a final full stop."""
    groups = defaultdict(list)
    for label in labels:
        if not re.fullmatch(POINT, label):
            groups[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(label)
    return [group for group in groups.values() if len(group) > 1]
