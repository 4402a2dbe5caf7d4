from typing import Any, Literal

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from ninja import Field, File, Form, Router, Schema, UploadedFile
from pydantic import StrictInt

from engine.errors import InputError
from evoweb.access import owned, readable
from evoweb.datasets.api import LayoutFields
from evoweb.downloads import attachment, sent
from evoweb.experiments.formula_choice import choose_formula
from evoweb.experiments.models import Run
from evoweb.predictions import actions

router = Router(tags=["predictions"])

MAX_TYPED_ROWS = 10_000  # more go as a file


class RowsIn(Schema):
    model_config = {"extra": "forbid"}

    rows: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_TYPED_ROWS)
    decimal: Literal["point", "comma"] | None = Field(None, description="Of numbers sent as text.")


class Formula(Schema):
    model_config = {"extra": "forbid"}

    number: StrictInt | None = Field(
        None, description="On the front, from 1; null for the default."
    )


class PredictionsOut(Schema):
    rows: int
    classes: list[Any] | None
    predictions: list[Any]
    probabilities: list[list[float] | None] | None
    notices: list[str]
    formula: int | None = Field(description="Its number on the front, if the model is a formula.")


@router.post("/{id}/predict", response=PredictionsOut)
def predict_rows(
    request: HttpRequest, id: int, body: RowsIn, formula: int | None = None
) -> HttpResponseBase:
    """Predict for rows given as column name -> value. null is a blank."""
    run = owned(request, Run, id)
    scored = actions.predict(run, body.rows, {"decimal": body.decimal}, formula)
    return sent(scored.json_pieces(formula=actions.formula_used(run, formula)), "application/json")


@router.post("/{id}/predict-file", response=PredictionsOut)
def predict_file(
    request: HttpRequest,
    id: int,
    file: File[UploadedFile],
    fields: Form[LayoutFields],
    format: Literal["json", "csv"] = "json",
    with_columns: bool = False,
    formula: int | None = None,
) -> HttpResponseBase:
    """Predict for every row of a file, in order. Only JSON carries the notices.

    `with_columns` puts the file's own columns before the predictions, in the CSV.
    """
    if with_columns and format != "csv":
        raise InputError("it needs format=csv.", "with_columns")
    run = owned(request, Run, id)
    scored = actions.predict(run, file, fields.options(), formula)
    if format == "csv":
        pieces = scored.csv_pieces(with_columns)
        return attachment(pieces, "predictions.csv", "text/csv; charset=utf-8")
    return sent(scored.json_pieces(formula=actions.formula_used(run, formula)), "application/json")


@router.get("/{id}/model")
def download_model(
    request: HttpRequest,
    id: int,
    format: Literal["evoweb", "python", "json", "latex", "sympy"] = "evoweb",
    formula: int | None = None,
) -> HttpResponseBase:
    """The file that `evoweb predict` takes, or the model as stand-alone Python or as JSON."""
    return actions.model_download(readable(request, Run, id), format, formula)


@router.post("/{id}/formula", response=Formula)
def post_formula(request: HttpRequest, id: int, body: Formula) -> dict[str, Any]:
    """Make a formula of the front the run's model. The reply names the one in use."""
    choose_formula(run := owned(request, Run, id), body.number)
    return {"number": actions.formula_used(run)}
