"""From a bundle to a new experiment, which runs again and is compared with what the bundle says.

Specs and tables pass the checks that typed and uploaded ones do. The bundle's numbers go only into
`Original`, which no method and no chart reads.
"""

from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.db import transaction

from engine.errors import InputError
from engine.records import pack
from engine.spec import naming_the_field, parse_spec
from evoweb.bundles.manifest import MAX_FILE_BYTES, BundledRun, BundledTable, Manifest
from evoweb.bundles.models import Original
from evoweb.bundles.reading import Bundle
from evoweb.datasets import actions as dataset_actions
from evoweb.datasets.models import Dataset
from evoweb.experiments import actions, labels
from evoweb.experiments.models import TABLE_KEY, Experiment, Run
from evoweb.experiments.tables import outline_of
from evoweb.jobs import limits
from evoweb.jobs.models import Status

INCONSISTENT = "its runs are not those that its spec, sweep and replicates make."


def import_bundle(
    owner: Any,
    file: UploadedFile,
    dataset: Dataset | None = None,
    test_dataset: Dataset | None = None,
) -> Experiment:
    """The tables are the owner's copies, for a bundle that has none. A refusal keeps nothing."""
    if (file.size or 0) > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB.", "file")
    bundle = Bundle(file.read())
    manifest = bundle.manifest
    limits.admit(owner.pk, len(manifest.runs))
    originals = [_original(bundle, place) for place in range(len(manifest.runs))]
    uploaded: list[Dataset] = []
    try:
        if any(table.options is None for table in manifest.every_table):
            tables = _own_copies(manifest, dataset, test_dataset)
        else:
            for place, table in enumerate(manifest.every_table):
                content = SimpleUploadedFile("table", bundle.table(place))
                options = table.options or {}
                uploaded.append(dataset_actions.upload(owner, content, options, table.name))
            tables = uploaded
        return _queue(owner, manifest, tables, originals)
    except BaseException:
        for unused in uploaded:
            dataset_actions.delete(unused)
        raise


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


@transaction.atomic  # no worker sees a run before it has the bundle's spec
def _queue(
    owner: Any, manifest: Manifest, tables: list[Dataset], originals: list[Original | None]
) -> Experiment:
    training, sweep = tables[: len(manifest.tables)], dict(manifest.sweep)
    if TABLE_KEY in sweep:
        sweep[TABLE_KEY] = [str(table.pk) for table in training]
    experiment = actions.create(
        owner,
        manifest.spec,
        name=manifest.name,
        dataset=training[0] if training and TABLE_KEY not in sweep else None,
        test_dataset=tables[-1] if manifest.test_table else None,
        replicates=manifest.replicates,
        sweep=sweep,
        sample=manifest.sample,
    )
    labels.describe(experiment, manifest.notes, manifest.tags)
    for place, run in enumerate(_runs_in_order(experiment, manifest.runs)):
        with naming_the_field("runs", str(place)):
            _follow(run, manifest.runs[place])
        if original := originals[place]:
            original.run, run.stored_bytes = run, len(original.history or b"")
    recorded = [original for original in originals if original]
    Original.objects.bulk_create(recorded, batch_size=100)
    Run.objects.bulk_update([each.run for each in recorded], ["stored_bytes"], batch_size=200)
    return experiment


def _runs_in_order(experiment: Experiment, bundled: list[BundledRun]) -> list[Run]:
    runs = list(experiment.runs.all())
    baselines = [place for place, run in enumerate(bundled) if run.is_baseline]
    if len(baselines) > 1 or len(runs) + len(baselines) != len(bundled):
        raise InputError(INCONSISTENT, "file")
    for place in baselines:
        runs.insert(place, actions.add_baseline(experiment))
    return runs


def _follow(run: Run, bundled: BundledRun) -> None:
    """Its spec may have been extended or cut short, or have another version's defaults."""
    if _identity(run) != _identity(bundled):
        raise InputError(INCONSISTENT)
    if bundled.spec != run.spec:
        run.spec = parse_spec(bundled.spec, outline_of(run)).model_dump(mode="json")
        run.save(update_fields=["spec"])
    if bundled.status == Status.CANCELLED and not bundled.columns:
        Run.objects.filter(pk=run.pk).update(status=Status.CANCELLED)


def _identity(run: Run | BundledRun) -> list[Any]:
    arm = run.arm | {TABLE_KEY: None}  # a table's name is its owner's choice
    return [arm, run.replicate, run.spec.get("method"), run.spec.get("seed")]
