"""Many members as a few long arrays, because each array in a record costs time to store."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from engine.ensembles.learners import LEARNERS
from engine.ensembles.learners.base import Fitted, require
from engine.errors import InputError
from engine.records import Record


def bundle(members: Sequence[Fitted], *, sketches: bool = False) -> Record:
    parts: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for member in members:
        for name, array in (member.sketch() if sketches else member.arrays).items():
            parts[member.kind][name].append(array)
    return {
        "kinds": [member.kind for member in members],
        "classes": [member.classes for member in members],
        "arrays": {
            kind: {name: _joined(arrays) for name, arrays in named.items()}
            for kind, named in parts.items()
        },
    }


def unbundle(record: Record) -> tuple[Fitted, ...]:
    pieces = {
        kind: {name: _pieces(joined) for name, joined in named.items()}
        for kind, named in record["arrays"].items()
    }
    if unknown := [kind for kind in pieces if kind not in LEARNERS]:
        raise InputError(f"This model needs the learner {unknown[0][:60]!r}: install it.")
    fitted = {kind: LEARNERS[kind].fitted for kind in pieces}
    return tuple(
        fitted[kind]({name: next(arrays) for name, arrays in pieces[kind].items()}, classes)
        for kind, classes in zip(record["kinds"], record["classes"], strict=True)
    )


def _joined(arrays: list[np.ndarray]) -> Record:
    data = np.concatenate(arrays, axis=None) if arrays[1:] else arrays[0].ravel()
    return {"shapes": [array.shape for array in arrays], "data": data}


def _pieces(joined: Record) -> Iterator[np.ndarray]:
    start = 0
    for shape in joined["shapes"]:
        require(all(isinstance(side, int) and side >= 0 for side in shape), "shapes")
        end = start + math.prod(shape)
        yield joined["data"][start:end].reshape(shape)
        start = end
