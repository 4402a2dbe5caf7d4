import codecs
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl, urlencode
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from engine.data.limits import MAX_BYTES
from engine.data.options import Ambiguous
from engine.errors import InputError
from engine.wording import readable as readable_number
from evoweb.access import owned, readable
from evoweb.datasets.forms import RowsForm
from evoweb.downloads import attachment
from evoweb.experiments.formula_choice import choose_formula, chosen_formula
from evoweb.experiments.models import Run
from evoweb.predictions import actions
from evoweb.predictions.models import Prediction
from evoweb.storage.fields import stream

MOST_SUGGESTIONS = 100
LIKELIEST = 5  # classes shown for each row


@require_safe
def panel(request: HttpRequest, pk: int) -> HttpResponse:
    run = readable(request, Run, pk)
    try:
        model = actions.model_of(run, _formula(request))
    except InputError as error:
        return render(request, "predictions/panel.html", {"unavailable": error})
    durations = set(model.encoding.reading.durations)
    inputs = [
        (name, known is None, name in durations, list(known or ())[:MOST_SUGGESTIONS])
        for name, known in model.columns.items()
    ]
    context = {
        "run": run,
        "model": model,
        "formula": actions.formula_used(run, _formula(request)),
        "runs_formula": actions.formula_used(run),
        "is_chosen": chosen_formula(run) is not None,
        "inputs": inputs,
        "max_bytes": MAX_BYTES,
        "form": RowsForm(),
    }
    return render(request, "predictions/panel.html", context)


@require_POST
def formula(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        choose_formula(owned(request, Run, pk), _formula(request))
    except InputError as error:
        return JsonResponse({"message": str(error)})
    return JsonResponse({"message": ""})


@require_POST
def typed_row(request: HttpRequest, pk: int) -> HttpResponse:
    run, number, answers = readable(request, Run, pk), _formula(request), _answers(request)
    try:
        columns = enumerate(actions.model_of(run, number).columns)
        row = {name: request.POST.get(f"cell_{index}", "") for index, name in columns}
        scored = actions.predict(run, [row], answers, number)
        context = _for_display(actions.first_rows(run, scored, number))
    except InputError as error:
        context = _refusal(request, error)
    return render(request, "predictions/result.html", context)


@require_POST
def uploaded_file(request: HttpRequest, pk: int) -> HttpResponse:
    run, form = owned(request, Run, pk), RowsForm(request.POST, request.FILES)
    answers = _answers(request)
    try:
        if not form.is_valid():
            field, errors = next(iter(form.errors.items()))
            raise InputError(str(errors[0]), field)
        file, options = form.cleaned_data["file"], form.layout() | answers
        saved, first = actions.predict_for_download(run, file, options, _formula(request))
        sheet, sheets = first["layout"].get("sheet"), first["layout"].get("sheets", [])
        others = _buttons("sheet", {name: "" for name in sheets if name != sheet})
        context = _for_display(first) | {"saved": saved, "choices": others}
    except InputError as error:
        context = _refusal(request, error)
    return render(request, "predictions/result.html", context)


@require_safe
def download_predictions(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    saved = owned(request, Prediction.objects.defer("csv"), pk)
    pieces = stream(Prediction.objects.filter(pk=pk), "csv") or ()
    with_mark = chain([codecs.BOM_UTF8], pieces)  # without it, Excel garbles accented labels
    return attachment(with_mark, saved.name, "text/csv; charset=utf-8")


@require_safe
def download_model(request: HttpRequest, pk: int, kind: str) -> HttpResponseBase:
    try:
        return actions.model_download(readable(request, Run, pk), kind, _formula(request))
    except InputError as error:
        raise Http404(str(error)) from None


def _formula(request: HttpRequest) -> int | None:
    """The number on the front that the page shows."""
    text = request.POST.get("formula") or request.GET.get("formula", "")
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _answers(request: HttpRequest) -> dict[str, Any]:
    """To the reader's questions. The button that was pressed carries all those so far."""
    answers: dict[str, Any] = {}
    for key, value in parse_qsl(request.POST.get("answers", "")):
        option, _, part = key.partition(".")  # rows.31=skip
        answers[option] = answers.get(option, {}) | {part: value} if option == "rows" else value
    return answers


def _buttons(key: str, choices: dict[str, str], earlier: str = "") -> list[list[str]]:
    return [
        [f"{earlier}&{urlencode({key: value})}", value, meaning]
        for value, meaning in choices.items()
    ]


def _refusal(request: HttpRequest, error: InputError) -> dict[str, Any]:
    if not isinstance(error, Ambiguous):
        return {"refusal": error}
    question: dict[str, Any] = error.question
    key = ".".join(filter(None, [question["option"], question["column"]]))
    choices = _buttons(key, question["choices"], request.POST.get("answers", ""))
    return {"question": question["reason"], "choices": choices}


def _shown(prediction: Any, is_class: bool) -> str:
    if prediction is None:
        return "–"
    return str(prediction) if is_class else readable_number(prediction)


def _for_display(scored: dict[str, Any]) -> dict[str, Any]:
    rows = []
    for index, prediction in enumerate(scored["predictions"]):
        place = scored["places"][index]
        chances = (scored["probabilities"] and scored["probabilities"][index]) or []
        ranked = sorted(zip(scored["classes"] or [], chances, strict=False), key=lambda p: -p[1])
        likeliest = [(str(label), 100 * p) for label, p in ranked[:LIKELIEST] if p >= 0.0005]
        rows.append((_shown(prediction, scored["classes"] is not None), likeliest, *place))
    same = {key: scored[key] for key in ("notices", "formula", "predicted")}
    return same | {"rows": rows, "count": scored["rows"], "classifies": scored["probabilities"]}
