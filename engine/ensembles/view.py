"""One round of an ensemble, read from the report alone. What does not apply is None."""

from functools import cached_property
from typing import Any

import numpy as np

from engine.analysis.members import Members
from engine.data.encoding import Encoding
from engine.ensembles.codes import hamming_distances
from engine.ensembles.learners.base import Drawing
from engine.ensembles.report import confusion
from engine.ensembles.selection import as_discrete
from engine.errors import InputError
from engine.models.bundle import unbundle
from engine.records import Record


class RoundView:
    def __init__(self, index: int, report: Record) -> None:
        self.index, self._report = index, report
        self._rows = report.get("rows", {})  # absent for a reader who may not see the table
        self._encoding = Encoding.from_record(report["encoding"])
        labels = self._encoding.classes
        self.classes = None if labels is None else [str(label) for label in labels]
        self.task = "regression" if labels is None else "classification"
        self.columns = list(self._encoding.columns)
        self.member_names: list[str] = report["names"][:index]
        self.rows_note: str = report["rows_note"]  # what `ensemble` is measured on, or why not
        self.pruning: Record | None = report["pruning"]  # of the finished ensemble

    @cached_property
    def ensemble(self) -> Members | None:
        if "outputs" not in self._rows:
            return None
        classes, report = len(self.classes or ()), self._report
        outputs = as_discrete(self._rows["outputs"][: self.index], classes).astype(np.int32)
        target = as_discrete(self._rows["actual"], classes)
        return Members(outputs, target, self.member_names, report["available"], self.rows_note)

    @property
    def confusion(self) -> tuple[list[str], np.ndarray] | None:
        """Labels, and counts by [actual, predicted]. Earlier rounds count at most 1,000 rows."""
        counts = self._report["confusion"]
        if self.classes is None or not counts.any():
            return None
        if self.index < len(self._report["names"]):
            if not self._rows:
                return None
            predicted = self._rows["predicted"][self.index - 1]
            counts = confusion(self._rows["actual"], predicted, len(self.classes))
        return [*self.classes, "(not in training)"][: len(counts)], counts

    @property
    def residuals(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Actual and predicted numbers, for at most 1,000 test rows."""
        if self.classes is not None or "predicted" not in self._rows:
            return None
        return self._rows["actual"], self._rows["predicted"][self.index - 1]

    @property
    def importance(self) -> dict[str, float]:
        """The share of the members' work that each column does, at the latest round."""
        shares = self._report["importance"]
        order = np.argsort(-shares, kind="stable") if shares.any() else ()
        return {self.columns[column]: float(shares[column]) for column in order}

    def member(self, index: int) -> Drawing:
        if not 0 <= index < self.index:
            raise InputError(f"There is no member {index}: choose 0 to {self.index - 1}.")
        labels = self.classes
        if self.code is not None:
            labels = [self._side(self.code[:, index] == bit, bit) for bit in (0, 1)]
        return unbundle(self._report["sketches"])[index].draw(self._encoding, labels)

    def _side(self, holds: np.ndarray, bit: int) -> str:
        names = np.array(self.classes, object)[holds].tolist()
        return f"{bit}: {', '.join(names[:3])}{', …' if names[3:] else ''}"

    @property
    def margins(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Bin edges from -1 to 1, and the training rows in each bin."""
        if "margins" not in self._report:
            return None
        counts = self._report["margins"][self.index - 1]
        return np.linspace(-1, 1, len(counts) + 1), counts

    @property
    def hardest_rows(self) -> list[dict[str, Any]] | None:
        """The training rows that weigh most after this round. `row` counts from 1."""
        rows, at = self._rows, self.index - 1
        if "hardest" not in rows or self.classes is None:
            return None
        names = [self.columns[column] for column in rows["hardest_columns"]]
        identifiers = rows.get("hardest_identifiers", {})
        return [
            {
                "row": int(rows["hardest_numbers"][place]),
                "identifiers": {name: cells[place] for name, cells in identifiers.items()},
                "label": self.classes[rows["hardest_labels"][place]],
                "weight": float(rows["hardest_weights"][at, rank]),
                "margin": float(rows["hardest_margins"][at, rank]),
                "cells": dict(map(self._cell, names, rows["hardest_cells"][place])),
            }
            for rank, place in enumerate(rows["hardest"][at])
        ]

    @property
    def numbered_as_in_file(self) -> bool:
        """Whether `row` is the row's number in its file, or only among the rows that were kept."""
        return bool(self._rows.get("hardest_in_file"))

    def _cell(self, name: str, value: float) -> tuple[str, str]:
        if np.isnan(value):
            return name, ""
        categories = self._encoding.columns[name]
        return name, f"{value:.10g}" if categories is None else categories[int(value)]

    @property
    def code(self) -> np.ndarray | None:
        """(classes, bits so far)."""
        return self._report["code"][: self.index].T if "code" in self._report else None

    @property
    def code_distances(self) -> np.ndarray | None:
        return None if self.code is None else hamming_distances(self.code)

    @property
    def weights(self) -> dict[str, float] | None:
        """The share of the combiner's reliance that falls on each member, if it can tell."""
        if "weights" not in self._report or not self._report["weights"][self.index - 1].any():
            return None
        shares = self._report["weights"][self.index - 1].tolist()
        return dict(zip(self.member_names, shares, strict=False))
