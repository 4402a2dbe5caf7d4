"""A fitted model, and its file: a record of plain arrays that is checked before it is used."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter

from engine.data.encoding import MAX_CATEGORIES, Columns, Encoding
from engine.data.values import Reading
from engine.ensembles.learners.base import Answer, Fitted, require
from engine.errors import InputError
from engine.models.bundle import bundle, unbundle
from engine.models.export import EXPORTS
from engine.models.ranges import far_outside
from engine.models.rules import RULES, Rule
from engine.records import Record, pack, unpack
from engine.settings import suggest

if TYPE_CHECKING:
    from engine.data.sources import Source

VERSION = 1
SUFFIX = ".evoweb"
_READING = TypeAdapter(Reading)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`rows` are a DataFrame, a path, one dict or a list of dicts, matched by column name.

    They are read as the training table was. `options` are those of `read_table`, such as `sheet`.
    """

    method: str
    encoding: Encoding
    members: tuple[Fitted, ...]
    rule: Rule
    fitted_on: str  # a sentence
    ranges: np.ndarray | None = None  # only a saved model has them, since they are cells

    def __repr__(self) -> str:
        return f"<Model of {self.target!r} by {self.method}, {len(self.members)} members>"

    @property
    def columns(self) -> dict[str, list[str] | None]:
        return self.encoding.columns

    @property
    def target(self) -> str:
        return self.encoding.target

    @property
    def classes(self) -> list[Any] | None:
        return self.encoding.classes

    @property
    def has_probabilities(self) -> bool:
        return self.classes is not None and self.rule.has_probabilities

    def predict(self, rows: Source, **options: Any) -> np.ndarray:
        """Labels as in the training file, or numbers."""
        return np.concatenate([answer[0] for answer in self.answers(rows, **options)])

    def probabilities(self, rows: Source, **options: Any) -> np.ndarray | None:
        """(rows, classes), or None if the method has none."""
        if not self.has_probabilities:
            return None
        return np.concatenate([np.asarray(answer[1]) for answer in self.answers(rows, **options)])

    def notices(self, rows: Source, **options: Any) -> list[str]:
        """Blanks, categories and far-off numbers in these rows that training never showed."""
        given = self._columns(rows, options)
        far = [] if self.ranges is None else far_outside(self.ranges, self.encoding, given)
        return self.encoding.notices(given, self._blank_rule) + far

    @property
    def _blank_rule(self) -> str:
        kinds = {member.kind for member in self.members}
        if kinds == {"gp"}:
            return "A formula takes the training median there, or none of the categories."
        if "tree" not in kinds:
            return "The model assumes a typical value there."
        others = "; other learners assume a typical value" if len(kinds) > 1 else ""
        return f"Trees follow their larger branch there{others}."

    def answers(self, rows: Source, **options: Any) -> Iterator[Answer]:
        """Predictions and probabilities together, for a block of rows at a time."""
        text = any(isinstance(label, str) for label in self.classes or ())
        labels = np.array(self.classes, object if text else None)
        for values in self.encoding.batches(self._columns(rows, options)):
            predicted, chances = self.rule.answer(self.members, values)
            yield predicted if self.classes is None else labels[predicted], chances

    def _columns(self, rows: Source, options: dict[str, Any]) -> Columns:
        from engine.data.rows import read_columns

        return read_columns(rows, self.columns, self.encoding.reading, **options)

    def record(self) -> Record:
        return {
            "model": VERSION,
            "method": self.method,
            "encoding": self.encoding.record(),
            "members": bundle(self.members),
            "rule": {"name": self.rule.name, "parts": self.rule.record()},
            "fitted_on": self.fitted_on,
            "ranges": self.ranges,
        }

    def to_bytes(self) -> bytes:
        return pack(self.record())

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.to_bytes())

    def export(self, form: str) -> str:
        return "".join(self.export_pieces(form))

    def export_pieces(self, form: str) -> Iterable[str]:
        if form not in EXPORTS:
            raise InputError(f"This model has no {form!r:.60} export. {suggest(form, EXPORTS)}")
        return EXPORTS[form](self)


def load_model(source: Record | bytes | memoryview | str | Path) -> Model:
    """Open a model file, its bytes or its record. Kernels trust their arrays, so check all."""
    if isinstance(source, str | Path):
        try:
            return load_model(Path(source).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the model {error.filename}: {error.strerror}.") from None
        except InputError as error:
            raise InputError(f"Cannot read the model {source}. {error}") from None
    record = unpack(source) if isinstance(source, bytes | memoryview) else source
    if not isinstance(record, dict) or "model" not in record:
        raise InputError("This file was saved by evoweb, but it is not a model.")
    if record["model"] != VERSION:
        raise InputError(f"This model has version {record['model']!r:.20}. Upgrade evoweb.")
    try:
        return _checked(record)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(f"This model file is damaged: {error!r:.200}") from error


def _checked(record: Record) -> Model:
    encoding, members = Encoding.from_record(record["encoding"]), unbundle(record["members"])
    rule = RULES[record["rule"]["name"]].from_record(record["rule"]["parts"])
    texts = [record["method"], record["fitted_on"], encoding.target, *encoding.columns]
    for known in filter(None, encoding.columns.values()):
        require(isinstance(known, list) and len(set(known)) == len(known), "categories")
        texts += known
    require(encoding.columns and encoding.levels.max() <= MAX_CATEGORIES, "columns")
    require(all(isinstance(text, str) for text in [*texts, *encoding.with_blanks]), "names")
    _READING.validate_python(vars(encoding.reading))
    labels = encoding.classes
    require(labels is None or (isinstance(labels, list) and labels), "classes")
    require(all(isinstance(label, str | int | float) for label in labels or ()), "classes")
    require(members and all(type(member.classes) is int for member in members), "members")
    rule.check(members, len(labels or ()))
    for member in members:
        member.check(encoding.levels)
    ranges, shape = record["ranges"], (2, len(encoding.columns))
    require(ranges is None or (ranges.shape == shape and ranges.dtype == np.float64), "ranges")
    return Model(record["method"], encoding, members, rule, record["fitted_on"], ranges)
