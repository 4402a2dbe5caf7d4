"""What pages and the API do with a run's model. pandas is imported only when a model is opened."""

from __future__ import annotations

import io
import json
import threading
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http.response import HttpResponseBase

from engine.errors import InputError
from engine.records import array_bytes, unpacked_bytes
from evoweb import memory_budget
from evoweb.audience import audience
from evoweb.datasets.actions import file_bytes
from evoweb.downloads import attachment, file_name
from evoweb.experiments import endings, stored
from evoweb.experiments.formula_choice import chosen_formula, report_of
from evoweb.experiments.models import Run
from evoweb.jobs import limits
from evoweb.predictions.models import Prediction

if TYPE_CHECKING:
    from engine.models import Model
    from evoweb.predictions.scoring import Scored

KEPT_A_RUN = 3
FIRST_ROWS = 10
MAX_PROBABILITIES = 50_000_000  # of a file whose predictions are stored
BYTES_A_PROBABILITY = 32  # as a Python number
EXPORT_TO_MODEL = 8  # a member becomes Python numbers, and then text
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


def predict(run: Run, source: Any, options: dict[str, Any], formula: int | None = None) -> Scored:
    """For an uploaded file or a list of rows. The work is done as the result is written out."""
    from evoweb.predictions.scoring import score

    model = model_of(run, formula)
    scored = score(model, source if isinstance(source, list) else file_bytes(source), options)
    memory_budget.reserve(BYTES_A_PROBABILITY * len(scored.rows) * len(scored.classes))
    return scored


def first_rows(run: Run, scored: Scored, formula: int | None) -> dict[str, Any]:
    more = {
        "formula": formula_used(run, formula),
        "layout": scored.cells.layout,
        "predicted": len(scored.rows),
        "places": scored.places(FIRST_ROWS),
    }
    return json.loads("".join(scored.json_pieces(FIRST_ROWS, **more)))


def predict_for_download(
    run: Run, file: UploadedFile, options: dict[str, Any], formula: int | None = None
) -> tuple[Prediction, dict[str, Any]]:
    """The stored predictions, and their first rows."""
    scored = predict(run, file, options, formula)
    if (count := len(scored.rows) * len(scored.classes)) > MAX_PROBABILITIES:
        raise InputError(
            f"These rows have {count:,} class probabilities, and the limit is "
            f"{MAX_PROBABILITIES:,}. Send fewer rows at a time, or use evoweb predict."
        )
    text, first = io.BytesIO(), first_rows(run, scored, formula)
    text.writelines(map(str.encode, scored.csv_pieces(with_columns=True)))
    name = file_name(PurePath(file.name or "").stem, "-predictions.csv")
    limits.admit_file(run.experiment.owner_id, text.tell())
    with transaction.atomic():
        prediction = Prediction.objects.create(run=run, name=name, csv=text.getvalue())
        older = Prediction.objects.filter(run=run).values_list("pk", flat=True)[KEPT_A_RUN:]
        Prediction.objects.filter(pk__in=list(older)).delete()
    return prediction, first


def model_download(run: Run, kind: str, formula: int | None = None) -> HttpResponseBase:
    if kind not in DOWNLOADS:
        raise InputError(f"choose from: {', '.join(DOWNLOADS)}.", "format")
    suffix, content_type = DOWNLOADS[kind]
    content = _chosen_file(run, formula) if kind == "evoweb" else _exported(run, kind, formula)
    which = f"-formula-{number}" if (number := formula_used(run, formula)) else ""
    name = file_name(run.experiment.name, f"-run-{run.pk}{which}{suffix}")
    importable = f"model_{name.replace('-', '_')}"
    return attachment(content, importable if suffix.endswith(".py") else name, content_type)


def _require_rows() -> None:
    if not audience().sees_rows:
        raise InputError("The model is not shared, because it can hold the table's rows.")


def _other_formula(run: Run, formula: int | None) -> int | None:
    return chosen_formula(run) if formula is None else formula


def _chosen_file(run: Run, formula: int | None) -> Iterable[bytes]:
    if _other_formula(run, formula) is None:
        return _from_store(stored.model_pieces, run)
    return [model_of(run, formula).to_bytes()]


def _exported(run: Run, kind: str, formula: int | None) -> Iterable[str]:
    model = model_of(run, formula)
    arrays = [member.arrays for member in model.members]
    memory_budget.reserve(EXPORT_TO_MODEL * array_bytes(arrays))
    return model.export_pieces(kind)


def _from_store(read: Callable[[Run], Any], run: Run) -> Any:
    """The run's model, or the reason that it has none."""
    _require_rows()
    data = read(run)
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

    data = _from_store(stored.model_file, run)
    return load_model(data), unpacked_bytes(data)
