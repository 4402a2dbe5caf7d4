"""Columns of categories: tidying their labels, and matching them to known ones."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.cells import Column, flags, matches
from engine.data.numbers import looks_like_number
from engine.data.options import Ambiguous, quoted
from engine.data.values import MISSING_LABELS, Labels, folded, text_of

LABEL_CHOICES = {"merge": "they are one class", "keep": "they are different classes"}


def read_labels(column: Column, declared: bool = False) -> pd.Categorical:
    """Sorted text labels. Where the file declares them, none is taken for a missing cell."""
    coded = column.combine_chunks().dictionary_encode()
    texts = _texts(coded.dictionary)
    missing = pc.is_in(texts, pa.array([""] if declared else _missing_labels(texts)))
    return relabel(coded.indices.fill_null(-1).to_numpy(), pc.if_else(missing, None, texts))


def relabel(codes: np.ndarray, texts: pa.Array) -> pd.Categorical:
    """Give code i the label texts[i]. Equal labels merge, and a null one is missing."""
    labels = texts.unique().drop_null().sort()
    renumbered = np.append(pc.index_in(texts, labels).fill_null(-1).to_numpy(), -1)
    return pd.Categorical.from_codes(renumbered[codes], pd.Index(labels, dtype="str"))


def _texts(values: pa.Array) -> pa.Array:
    if pa.types.is_string(values.type) and matches(values, "([!-~]([ -~]*[!-~])?)?").all():
        return values  # printable ASCII, with nothing to tidy
    return pa.array(map(text_of, values.to_pylist()), pa.string())


def _missing_labels(texts: pa.Array) -> list[str]:
    others = texts.filter(~flags(pc.is_in(texts, pa.array(MISSING_LABELS))))
    regions = len(others) > 1 and matches(others, "[A-Z]{2}|EMEA|APAC|LATAM").all()
    return [label for label in MISSING_LABELS if not (regions and label == "NA")]  # North America


def match_labels(column: Column, known: Sequence[Any]) -> pd.Categorical:
    """The known categories, followed by any new ones."""
    coded, labels = column.combine_chunks().dictionary_encode(), Labels(known)
    written = coded.dictionary.to_pylist()
    codes = list(map(labels.code, written))
    unknown = {place: text_of(written[place]) for place, code in enumerate(codes) if code is None}
    new = {text: code for code, text in enumerate(sorted(set(unknown.values())), len(known))}
    for place, text in unknown.items():
        codes[place] = new[text]
    rows = np.array([*codes, -1])[coded.indices.fill_null(-1).to_numpy()]
    return pd.Categorical.from_codes(rows, [*known, *new], validate=False)


def settle_lookalikes(
    name: str, labels: pd.Categorical, choice: str | None, notices: list[str]
) -> pd.Categorical:
    """Labels such as `Yes` and `yes` are kept apart, or merge into the commonest. None asks."""
    by_meaning = defaultdict(list)
    for code, label in enumerate(labels.categories):
        if isinstance(label, str) and not looks_like_number(label):
            by_meaning[folded(label)].append(code)
    groups = [group for group in by_meaning.values() if len(group) > 1]
    if not groups:
        return labels
    texts = labels.categories.tolist()
    listed = "; ".join(" and ".join(quoted(texts[c]) for c in group[:4]) for group in groups[:6])
    alike = f"In {quoted(name)}, labels that differ only in letter case or punctuation"
    if choice is None:
        raise Ambiguous(f"{alike} may mean the same: {listed}.", "labels", LABEL_CHOICES)
    notices.append(f"{alike} are {'kept apart' if choice == 'keep' else 'merged'}: {listed}.")
    if choice == "keep":
        return labels
    counts = np.bincount(labels.codes[labels.codes >= 0], minlength=len(texts))
    for group in groups:
        commonest = texts[max(group, key=counts.__getitem__)]
        for code in group:
            texts[code] = commonest
    return relabel(labels.codes, pa.array(texts, pa.string()))
