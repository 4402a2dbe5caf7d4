"""From an experiment to its bundle."""

import io
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

import numpy as np
from django.http import FileResponse

from engine.errors import InputError
from engine.runner import History
from evoweb.audience import audience
from evoweb.bundles import manifest as m
from evoweb.charts.export import row_count
from evoweb.datasets.models import Dataset
from evoweb.downloads import file_name
from evoweb.experiments.history import read_history
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.models import Experiment, Run


def bundle_file(experiment: Experiment, with_table: bool) -> FileResponse:
    if with_table and not audience().sees_rows:
        raise InputError("this link does not include the table.", "table")
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the reply closes it)
    try:
        _write(file, experiment, with_table)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=file_name(experiment.name, ".zip"))


def _write(file: IO[bytes], experiment: Experiment, with_table: bool) -> None:
    runs = list(experiment.runs.all())
    tables = _tables(experiment, runs)
    test = [(str(experiment.test_dataset or "deleted"), experiment.test_dataset)]
    every = [*tables.items(), *test[: experiment.table_count - 1 if tables else 0]]
    if with_table and experiment.lost_its_table:
        raise InputError("the table has been deleted. Export without it.", "table")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        entries = _Entries(archive, file)
        for place, (_, table) in enumerate(every if with_table else []):
            entries.add(m.table_entry(place), [table.file()] if table else [])
        described = [_described(name, table, with_table) for name, table in every]
        sweep = {k: list(tables) if k == TABLE_KEY else v for k, v in experiment.sweep.items()}
        manifest = m.Manifest(
            format=m.FORMAT,
            name=experiment.name,
            notes=experiment.notes,
            tags=experiment.tag_names,
            **vars(replace(experiment.seeded_definition, sweep=sweep)),
            tables=described[: len(tables)],
            test_table=next(iter(described[len(tables) :]), None),
            runs=[_add_run(entries, place, run, with_table) for place, run in enumerate(runs)],
        )
        text = manifest.model_dump_json(indent=1 if len(runs) < 1000 else None).encode()
        _check(len(text), m.MAX_MANIFEST_BYTES)
        entries.add(m.MANIFEST, [text])
    _check(file.tell(), m.MAX_FILE_BYTES)


class _Entries:
    """Stops as soon as the bundle is larger than an installation would import."""

    def __init__(self, archive: zipfile.ZipFile, file: IO[bytes]) -> None:
        self.archive, self.file, self.unpacked = archive, file, 0

    def add(self, name: str, pieces: Iterable[bytes]) -> None:
        with self.archive.open(name, "w") as entry:
            for piece in pieces:
                self.unpacked += len(piece)
                _check(self.unpacked, m.MAX_UNPACKED_BYTES)
                entry.write(piece)
                _check(self.file.tell(), m.MAX_FILE_BYTES)


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"This bundle would pass a limit of {limit >> 20} MB, so it could not be imported. "
            "Leave the table out, or share the experiment by a link."
        )


def _tables(experiment: Experiment, runs: list[Run]) -> dict[str, Dataset | None]:
    """By name, in the sweep's order. A table that has been deleted is None."""
    if TABLE_KEY not in experiment.sweep:
        named = {str(experiment.dataset or "deleted"): experiment.dataset}
        return named if experiment.table_count else {}
    used = {run.dataset_id and str(run.dataset_id): run for run in runs if not run.is_baseline}
    own = Dataset.objects.filter(owner=experiment.owner_id).in_bulk(experiment.sweep[TABLE_KEY])
    by_id = {str(pk): table for pk, table in own.items()}
    return {
        used[pk].arm[TABLE_KEY] if pk in used else f"table {place + 1}": by_id.get(pk)
        for place, pk in enumerate(dict.fromkeys(experiment.sweep[TABLE_KEY]))
    }


def _described(name: str, table: Dataset | None, included: bool) -> m.BundledTable:
    rows, target = (table.outline.rows, table.outline.target) if table else (0, "")
    options = table.exact_options() if table and included else None
    return m.BundledTable(name=name, rows=rows, target=target, options=options)


def _add_run(entries: _Entries, place: int, run: Run, with_table: bool) -> m.BundledRun:
    history, _ = read_history(run)
    if history:
        entries.add(m.history_entry(place), _as_npy(history))
    same = ("arm", "replicate", "is_baseline", "status", "spec", "versions", "formula_choice")
    fields = {key: getattr(run, key) for key in same}
    quoting = () if with_table else run.summary.get("masked", ())  # they name rare categories
    summary = {key: value for key, value in run.summary.items() if key not in quoting}
    return m.BundledRun(**fields, summary=summary, columns=list(history))


def _as_npy(history: History) -> Iterator[bytes]:
    """The file of a (columns, steps) array, a column at a time."""
    header = {"descr": "<f8", "fortran_order": False, "shape": (len(history), row_count(history))}
    np.lib.format.write_array_header_1_0(text := io.BytesIO(), header)
    yield text.getvalue()
    yield from (column.astype("<f8").tobytes() for column in history.values())
