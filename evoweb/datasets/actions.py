"""Everything that changes datasets, for pages and the API alike."""

import math
import uuid
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Max, Q, QuerySet

from engine.data.limits import check_bytes
from engine.data.options import Ambiguous, parse_options
from engine.errors import InputError
from evoweb import memory_budget
from evoweb.datasets.models import Contents, Dataset, Upload
from evoweb.experiments import deleting
from evoweb.experiments.models import Experiment, Run
from evoweb.jobs import limits

PACKED = (b"PK", b"PAR1", b"\xd0\xcf", b"\x1f\x8b", b"BZh", b"\xfd7z")
MEMORY_A_BYTE = 64  # of plain text, at worst; so half a megabyte is read by the site itself
MOST_ANSWERS = 10


def file_bytes(file: UploadedFile) -> bytes:
    check_bytes(file.size or 0)
    memory_budget.require(file.size or 0)
    data = file.read()
    require_memory_to_read(data)
    return data


def require_memory_to_read(data: bytes) -> None:
    """Packed files and sparse ARFF rows can unpack to any size."""
    is_plain = not data.startswith(PACKED) and b"\n{" not in data
    memory_budget.require(MEMORY_A_BYTE * len(data) if is_plain else math.inf)


def upload(
    owner: Any, file: UploadedFile, options: dict[str, Any], name: str = "", ask: bool = False
) -> Dataset:
    """With `ask`, an ambiguous file is kept with its question, and so is one that only needs
    another option. Otherwise it is refused."""
    data = file_bytes(file)
    printable = "".join(filter(str.isprintable, name or file.name or "")).strip()
    dataset = Dataset(owner=owner, name=printable[:200] or "table", size=len(data))
    contents = _read(dataset, data, options, ask)
    with transaction.atomic():
        dataset.upload_id = Upload.objects.create(content=data).pk
        return _save(dataset, contents)


def upload_again(owner: Any, file: UploadedFile, options: dict[str, Any], name: str) -> Dataset:
    """A bundle's table. What the version that wrote it did not ask about is left as it stands."""
    for _ in range(MOST_ANSWERS):
        try:
            return upload(owner, file, options, name)
        except Ambiguous as doubt:
            choice = next(
                (c for c in ("keep", "category", "point") if c in doubt.question["choices"]), None
            )
            if choice is None:
                raise
            options = options | _answered(options, doubt.question, choice)
            file.seek(0)
    return upload(owner, file, options, name)


def new_version(old: Dataset, changes: dict[str, Any], ask: bool = False) -> Dataset:
    """A change of None hands that option back to the reader."""
    options = _merged(old, changes)
    if options == old.options and old.state == Dataset.State.READY:
        return old
    data = old.file()
    dataset = Dataset(owner_id=old.owner_id, upload_id=old.upload_id, name=old.name, size=len(data))
    earlier = old if old.state == Dataset.State.READY else old.versions().ready().first()
    contents = _read(dataset, data, options, ask, earlier)
    with transaction.atomic():
        upload = Upload.objects.select_for_update().filter(pk=old.upload_id).values_list("pk")
        if not (upload and old.versions().exists()):
            raise InputError(f"The table {old.name} has been deleted.")
        # Questions stay, for the browser's Back button, but count as no version and take no room.
        old.versions().filter(state=Dataset.State.NEEDS_CHOICE).update(version=None, size=0)
        dataset.version = 1 + (old.versions().aggregate(last=Max("version"))["last"] or 0)
        return _save(dataset, contents)


def answer(dataset: Dataset, choice: str) -> Dataset:
    if choice not in dataset.question["choices"]:
        raise InputError("Choose one of the readings.")
    return new_version(dataset, _answered(dataset.options, dataset.question, choice), ask=True)


def _answered(options: dict[str, Any], question: dict[str, Any], choice: str) -> dict[str, Any]:
    option, column = question["option"], question["column"]
    return {option: options.get(option, {}) | {column: choice} if column else choice}


def copy_for(reader: Any, table: Dataset) -> Dataset:
    """The reader's for good, whatever the owner does. Asking again finds the same copy."""
    pk = uuid.uuid5(table.pk, str(reader.pk))
    while copied := Dataset._base_manager.filter(pk=pk).first():
        if copied.owner_id:
            return copied
        pk = uuid.uuid5(pk, "again")  # the reader deleted that copy, and a run still needs it
    same = {key: getattr(table, key) for key in ("name", "size", "options", "outline_json")}
    upload_id = Upload.objects.create(content=table.file()).pk
    original = Contents.objects.get(dataset=table)
    contents = Contents(dataset_id=pk, parquet=original.parquet, preview=original.preview)
    return _save(Dataset(pk=pk, owner=reader, upload_id=upload_id, **same), contents)


def dependent_experiments(dataset: Dataset) -> QuerySet[Experiment]:
    uses = Q(dataset__upload=dataset.upload_id) | Q(test_dataset__upload=dataset.upload_id)
    swept = Run.objects.filter(dataset__upload=dataset.upload_id).values("experiment")
    return Experiment.objects.filter(uses | Q(pk__in=swept)).listed()


def delete(dataset: Dataset) -> None:
    """The file and every version of it. Experiments stay, with their results and models."""
    deleting.delete_table(dataset)


def _merged(old: Dataset, changes: dict[str, Any]) -> dict[str, Any]:
    changes = parse_options(changes).model_dump(exclude_unset=True)
    kept = dict(old.options)
    same_sheet = changes.get("sheet", kept.get("sheet")) == kept.get("sheet")
    if not same_sheet:
        kept = {key: value for key, value in kept.items() if key not in ("header", "rows")}
    if old.state == Dataset.State.READY:
        target = old.outline.target
        if changes.get("target", target) != target:
            kept.pop("task", None)
            if kept.get("labels") != "merge_all":  # the other answers were about that target
                kept.pop("labels", None)
        elif same_sheet and (changes.get("types") or target != old.outline.columns[-1]):
            kept["target"] = target  # or another column might become the default
    types = kept.get("types", {}) | changes.get("types", {})
    return parse_options(kept | changes | {"types": types}).model_dump(exclude_defaults=True)


def _read(
    dataset: Dataset,
    data: bytes,
    options: dict[str, Any],
    ask: bool,
    earlier: Dataset | None = None,
) -> Contents | None:
    dataset.options = parse_options(options).model_dump(exclude_defaults=True)
    require_memory_to_read(data)
    from evoweb.datasets.parsing import parse  # pandas is slow to import

    try:
        parsed = parse(data, dataset.options, earlier.preview() if earlier else None)
    except InputError as error:
        # An earlier version's own page shows an error beside the option, and keeps the file.
        if not (ask and (isinstance(error, Ambiguous) or (error.field and not earlier))):
            raise
        if not isinstance(error, Ambiguous):
            error = Ambiguous(error.reason[0].upper() + error.reason[1:], error.field, {})
        dataset.state, dataset.question = Dataset.State.NEEDS_CHOICE, error.question
        return None
    dataset.options = parsed.options
    dataset.outline_json = parsed.outline
    # By id: objects that point at each other would hold these bytes until a full collection.
    return Contents(dataset_id=dataset.pk, parquet=parsed.parquet, preview=parsed.preview)


def _save(dataset: Dataset, contents: Contents | None) -> Dataset:
    limits.admit_file(dataset.owner_id, dataset.size)
    dataset.save(force_insert=True)
    if contents:
        contents.save(force_insert=True)
    return dataset
