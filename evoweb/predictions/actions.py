"""What pages and the API do with a run's model. pandas is imported only when a model is opened."""

from __future__ import annotations

import json
import threading
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse

from engine.errors import InputError
from evoweb.audience import audience
from evoweb.datasets.actions import file_bytes, release_after_writing
from evoweb.datasets.isolation import Files, is_small, run_apart
from evoweb.downloads import attachment, file_name
from evoweb.experiments import endings, stored
from evoweb.experiments.formula_choice import chosen_formula, report_of
from evoweb.experiments.models import Run
from evoweb.jobs import limits
from evoweb.predictions.models import Prediction

if TYPE_CHECKING:
    from engine.models import Model
    from evoweb.predictions.scoring import Form

KEPT_A_RUN = 3
LARGE_MODEL = 8 * 2**20
DOWNLOADS = {
    "evoweb": (".evoweb", "application/octet-stream"),
    "python": (".py", "text/x-python; charset=utf-8"),
    "json": (".json", "application/json"),
    "latex": (".tex", "application/x-tex; charset=utf-8"),
    "sympy": ("_sympy.py", "text/x-python; charset=utf-8"),
}


def model_of(run: Run, formula: int | None = None) -> Model:
    """`formula` is a number on the front, in place of the one that the run's owner has chosen."""
    from engine.programs.chosen_formula import chosen_model

    _require_rows()
    model, number = _opened(run)[0], _other_formula(run, formula)
    return model if number is None else chosen_model(model, report_of(run), number)


def formula_used(run: Run, formula: int | None = None) -> int | None:
    """Its number on the front. None if the model is not one formula."""
    from engine.programs.chosen_formula import default_formula

    if run.spec["method"] != "gp":
        return None
    return _other_formula(run, formula) or default_formula(run.summary, report_of(run))


def predict_rows(
    run: Run, rows: list[dict[str, Any]], options: dict[str, Any], formula: int | None = None
) -> dict[str, Any]:
    from evoweb.predictions.scoring import score

    scored = score(model_of(run, formula), rows, options)
    return scored.as_json() | {"formula": formula_used(run, formula)}


def predict_file(
    run: Run, file: UploadedFile, options: dict[str, Any], form: Form, formula: int | None = None
) -> Files:
    from evoweb.predictions.scoring import score_file

    files = {"model": _chosen_file(run, formula), "file": file_bytes(file)}
    how: dict[str, Any] = {"options": options, "form": form, "formula": formula_used(run, formula)}
    if is_small(files["file"]) and len(files["model"]) < LARGE_MODEL:
        return score_file(files, **how)
    return run_apart(score_file, files, **how)


def predict_for_download(
    run: Run, file: UploadedFile, options: dict[str, Any], formula: int | None = None
) -> tuple[Prediction, dict[str, Any]]:
    """The stored predictions, and their first rows."""
    results = predict_file(run, file, options, "with_columns", formula)
    name = file_name(PurePath(file.name or "").stem, "-predictions.csv")
    limits.admit_file(run.experiment.owner_id, len(results["csv"]))
    prediction = Prediction.objects.create(run=run, name=name, csv=results["csv"])
    older = Prediction.objects.filter(run=run).values_list("pk", flat=True)[KEPT_A_RUN:]
    Prediction.objects.filter(pk__in=list(older)).delete()
    release_after_writing(len(results["csv"]))
    return prediction, json.loads(results["json"])


def model_download(run: Run, kind: str, formula: int | None = None) -> HttpResponse:
    if kind not in DOWNLOADS:
        raise InputError(f"choose from: {', '.join(DOWNLOADS)}.", "format")
    suffix, content_type = DOWNLOADS[kind]
    content = (
        _chosen_file(run, formula) if kind == "evoweb" else model_of(run, formula).export(kind)
    )
    which = f"-formula-{number}" if (number := formula_used(run, formula)) else ""
    name = file_name(run.experiment.name, f"-run-{run.pk}{which}{suffix}")
    importable = f"model_{name.replace('-', '_')}"
    return attachment(content, importable if suffix.endswith(".py") else name, content_type)


def _require_rows() -> None:
    if not audience().sees_rows:
        raise InputError("The model is not shared, because it can hold the table's rows.")


def _other_formula(run: Run, formula: int | None) -> int | None:
    return chosen_formula(run) if formula is None else formula


def _chosen_file(run: Run, formula: int | None) -> bytes:
    is_stored = _other_formula(run, formula) is None
    return _model_file(run) if is_stored else model_of(run, formula).to_bytes()


def _model_file(run: Run) -> bytes:
    _require_rows()
    data = stored.model_file(run)
    if data is not None:
        return data
    if run.status in ("queued", "running", "paused"):
        raise InputError(f"This run is {run.status}. Its model can be used once it has finished.")
    if endings.is_ending(run):
        raise InputError("This run was cancelled, and its model is being made. Reload in a moment.")
    raise InputError("This run has no model to predict with.")


@cached(
    LRUCache(256 * 2**20, getsizeof=lambda opened: 65_536 + opened[1]),
    key=lambda run: (run.experiment_id, run.pk, run.revision),
    lock=threading.Lock(),
)
def _opened(run: Run) -> tuple[Model, int]:
    from engine.models import load_model

    data = _model_file(run)
    return load_model(data), len(data)
