"""From a bundle to a new experiment, which runs again and is compared with what the bundle says.

Specs and tables pass the checks that typed and uploaded ones do. The bundle's numbers go only into
`Original`, which no method and no chart reads.
"""

import hashlib
from contextlib import ExitStack
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.db import transaction

from engine.errors import InputError
from engine.records import pack
from engine.runner import CANCELLED
from engine.spec import naming_the_field, parse_spec
from evoweb import memory_budget
from evoweb.bundles import first_format
from evoweb.bundles.manifest import MAX_FILE_BYTES, BundledRun, BundledTable, Manifest
from evoweb.bundles.models import Original
from evoweb.bundles.reading import Bundle
from evoweb.datasets import actions as dataset_actions
from evoweb.datasets.models import Dataset
from evoweb.experiments import actions, labels
from evoweb.experiments.baselines import shared_values
from evoweb.experiments.definitions import length_key
from evoweb.experiments.in_bulk import SpecChecker
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.locks import fingerprint
from evoweb.experiments.models import Experiment, Run
from evoweb.experiments.tables import outline_of
from evoweb.jobs import limits
from evoweb.jobs.models import Status

INCONSISTENT = "its runs are not those that its spec, sweep and replicates make."


def import_bundle(
    owner: Any,
    file: UploadedFile,
    dataset: Dataset | None = None,
    test_dataset: Dataset | None = None,
    idempotency_key: str = "",
) -> Experiment:
    """The tables are the owner's copies, for a bundle that has none. A refusal keeps nothing."""
    if (file.size or 0) > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB.", "file")
    memory_budget.reserve(file.size or 0)
    data = file.read()
    request = (
        hashlib.sha256(data).hexdigest(),
        dataset and dataset.pk,
        test_dataset and test_dataset.pk,
    )
    key = fingerprint(idempotency_key, *request)
    if twin := actions.made_with(owner.pk, key):
        return twin
    bundle = Bundle(data)
    manifest = bundle.manifest
    limits.admit(owner.pk, len(manifest.runs))
    limits.admit_file(owner.pk, bundle.unpacked_bytes)
    originals = [_original(bundle, place) for place in range(len(manifest.runs))]
    with ExitStack() as unless_used:
        if any(table.options is None for table in manifest.every_table):
            tables = _own_copies(manifest, dataset, test_dataset)
        else:
            tables = []
            for place, table in enumerate(manifest.every_table):
                content = SimpleUploadedFile("table", data := bundle.table(place))
                options = {"target": table.target or None} | (table.options or {})
                if manifest.format == 1:
                    options = first_format.table_options(data, options)
                tables.append(dataset_actions.upload_again(owner, content, options, table.name))
                unless_used.callback(dataset_actions.delete, tables[-1])
        experiment = _experiment(owner, manifest, tables)
        experiment.idempotency_key = key
        stored = _queue(experiment, manifest, originals)
        if stored is experiment:
            unless_used.pop_all()
    return stored


def _original(bundle: Bundle, place: int) -> Original | None:
    run = bundle.manifest.runs[place]
    if not run.columns:
        return None
    history = pack({"names": run.columns, "values": bundle.history(place)})
    summary = run.summary if run.status == Status.FINISHED else {}
    return Original(summary=summary, versions=run.versions, history=history)


def _own_copies(manifest: Manifest, table: Dataset | None, test: Dataset | None) -> list[Dataset]:
    if len(manifest.tables) != 1:
        raise InputError("it sweeps over several tables. Ask for a bundle that has them.", "file")
    wanted = zip(manifest.every_table, [table, test], ["dataset", "test_dataset"], strict=False)
    return [_own_copy(*each) for each in wanted]


def _own_copy(wanted: BundledTable, table: Dataset | None, field: str) -> Dataset:
    shape = f" ({wanted.rows:,} rows, target {wanted.target!r:.60})" if wanted.rows else ""
    needed = f"{wanted.name!r:.100}{shape}"
    if table is None:
        raise InputError(f"the bundle leaves out its table {needed}. Choose your own copy.", field)
    if wanted.rows and (table.outline.rows, table.outline.target) != (wanted.rows, wanted.target):
        found = f"{table.outline.rows:,} rows and the target {table.outline.target!r}"
        raise InputError(f"the bundle was made with {needed}, but this one has {found}.", field)
    return table


def _experiment(owner: Any, manifest: Manifest, tables: list[Dataset]) -> Experiment:
    training, sweep = tables[: len(manifest.tables)], dict(manifest.sweep)
    if TABLE_KEY in sweep:
        sweep[TABLE_KEY] = [str(table.pk) for table in training]
    return Experiment(
        owner=owner,
        name=manifest.name,
        spec=manifest.spec,
        dataset=training[0] if training and TABLE_KEY not in sweep else None,
        test_dataset=tables[-1] if manifest.test_table else None,
        replicates=manifest.replicates,
        sweep=sweep,
        sample=manifest.sample,
        per_arm=manifest.per_arm,
    )


def _queue(
    experiment: Experiment, manifest: Manifest, originals: list[Original | None]
) -> Experiment:
    """The runs are checked before the write lock is taken."""
    runs = _runs(experiment, manifest)
    with transaction.atomic():
        # The baseline's come last: an experiment's first run is one of its own.
        stored = actions.enqueue(experiment, sorted(runs, key=lambda run: run.is_baseline))
        if stored is experiment:
            labels.describe(experiment, manifest.notes, manifest.tags)
            for run, original in zip(runs, originals, strict=True):
                if original:
                    original.run = run
            Original.objects.bulk_create(filter(None, originals), batch_size=100)
    return stored


def _runs(experiment: Experiment, manifest: Manifest) -> list[Run]:
    """In the bundle's order, each with the spec that it has there.

    That may have another version's defaults. Those of 0.1.0 may also be behind the definition.
    """
    planned, checker = _planned(experiment, manifest), SpecChecker()
    if manifest.format == 1:
        for place, run in planned.items():
            with naming_the_field("runs", str(place)):
                checker.filled(run, manifest.runs[place].spec)
        first_format.upgrade(manifest, [run.spec for run in planned.values() if not run.replicate])
        sweep = manifest.sweep | {k: v for k, v in experiment.sweep.items() if k == TABLE_KEY}
        experiment.spec, experiment.sweep = manifest.spec, sweep
        experiment.per_arm = manifest.per_arm
        planned = _planned(experiment, manifest)
    experiment.baseline = manifest.baseline
    climbers = {repr(shared_values(run.arm)) for run in planned.values()} | {repr({})}
    runs = []
    for place, bundled in enumerate(manifest.runs):
        with naming_the_field("runs", str(place)):
            run = planned.get(place) or _baseline_run(experiment, bundled, climbers)
            _repeat(run, bundled, checker)
        runs.append(run)
    return runs


def _planned(experiment: Experiment, manifest: Manifest) -> dict[int, Run]:
    """Those that are no baseline, by their places in the bundle."""
    planned = actions.planned_runs(experiment)
    places = [place for place, run in enumerate(manifest.runs) if not run.is_baseline]
    if len(planned) != len(places):
        raise InputError(INCONSISTENT, "file")
    for place, run in zip(places, planned, strict=True):
        if _identity(run) != _identity(manifest.runs[place]):
            raise InputError(INCONSISTENT, f"runs.{place}")
    return dict(zip(places, planned, strict=True))


def _baseline_run(experiment: Experiment, bundled: BundledRun, arms: set[str]) -> Run:
    has_a_place = repr(bundled.arm) in arms and 0 <= bundled.replicate < experiment.replicates
    if not (experiment.baseline and has_a_place and bundled.spec.get("method") == "hill_climbing"):
        raise InputError(INCONSISTENT)
    run = Run(experiment=experiment, is_baseline=True, arm=bundled.arm, replicate=bundled.replicate)
    run.spec = parse_spec(bundled.spec, outline_of(run)).model_dump(mode="json")
    run.seed = run.spec["seed"]
    return run


def _repeat(run: Run, bundled: BundledRun, checker: SpecChecker) -> None:
    """If its owner or the clock stopped it, it stops at the same step, on any machine."""
    if bundled.spec != run.spec:
        run.spec = checker.filled(run, bundled.spec)
    run.formula_choice, step = bundled.formula_choice, bundled.last_step
    if step is None:
        run.status = Status.CANCELLED if bundled.status == Status.CANCELLED else Status.QUEUED
    elif bundled.status == Status.CANCELLED:
        run.ending = step, CANCELLED
    elif bundled.status == Status.FINISHED and run.spec["max_seconds"]:
        run.ending = step, "max_seconds"
    if run.ending and run.spec["max_seconds"]:  # it must be within the limits without the clock
        key = length_key(run.spec)
        length = {key: step} if key in run.spec else {}
        checker.filled(run, run.spec | {"max_seconds": None} | length)


def _identity(run: Run | BundledRun) -> list[Any]:
    arm = run.arm | {TABLE_KEY: None}  # a table's name is its owner's choice
    return [arm, run.replicate, run.spec.get("method"), run.spec.get("seed")]
