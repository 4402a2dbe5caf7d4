"""Predictions as JSON or CSV. This needs no Django, and may run in a child process."""

import csv
import io
import json
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np

from engine.data.options import parse_options
from engine.data.rows import open_rows
from engine.data.sources import Source
from engine.data.spreadsheet import as_text
from engine.models import Model, load_model
from evoweb.datasets.isolation import Files

FIRST_ROWS = 10
BLOCK = 10_000  # rows turned into Python objects at a time


@dataclass
class Scored:
    classes: list[Any] | None
    predictions: np.ndarray
    probabilities: np.ndarray | None
    notices: list[str]

    def as_json(self, rows: int | None = None) -> dict[str, Any]:
        chances = self.probabilities
        return {
            "rows": len(self.predictions),
            "classes": self.classes,
            "predictions": self.predictions[:rows].tolist(),
            "probabilities": None if chances is None else chances[:rows].tolist(),
            "notices": self.notices,
        }

    def write_csv(self, file: TextIO) -> None:
        chances = self.probabilities
        writer = csv.writer(file, lineterminator="\n")
        classes = [] if chances is None else self.classes or []
        writer.writerow(["prediction", *(f"probability[{label}]" for label in classes)])
        for start in range(0, len(self.predictions), BLOCK):
            block = slice(start, start + BLOCK)
            labels = self.predictions[block].tolist()
            safe = [as_text(label) if isinstance(label, str) else label for label in labels]
            beside = [] if chances is None else chances[block].T.tolist()
            writer.writerows(zip(safe, *beside, strict=True))


def score(model: Model, source: Source, options: dict[str, Any]) -> Scored:
    rows, numbers = open_rows(source, model.columns, model.encoding.reading, parse_options(options))
    cells = numbers.cells
    cells.columns.clear()
    return Scored(
        None if model.classes is None else np.array(model.classes, object).tolist(),
        model.predict(rows),
        model.probabilities(rows),
        cells.notices + model.notices(rows),
    )


def score_file(files: Files, options: dict[str, Any], as_json: bool) -> Files:
    """Gives "json"; or else "csv", and then "json" holds only the first rows."""
    scored = score(load_model(files.pop("model")), files.pop("file"), options)
    if as_json:
        return {"json": json.dumps(scored.as_json()).encode()}
    scored.write_csv(text := io.StringIO())
    return {
        "json": json.dumps(scored.as_json(FIRST_ROWS)).encode(),
        "csv": text.getvalue().encode(),
    }
