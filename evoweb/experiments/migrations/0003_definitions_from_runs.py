"""Give each experiment of 0.1.0 the definition that its runs have. Their results do not change."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.db import migrations
from django.db.models import F

from engine.errors import InputError


def from_runs(apps: Any, schema_editor: Any) -> None:
    experiments = apps.get_model("experiments", "Experiment").objects
    experiments = experiments.using(schema_editor.connection.alias)
    experiments.filter(runs__is_baseline=True).update(baseline=True)
    for pk in list(experiments.values_list("pk", flat=True)):
        with suppress(InputError):  # its plug-in is gone
            _upgrade(experiments.get(pk=pk))


def _upgrade(experiment: Any) -> None:
    from evoweb.experiments.arms import by_arm
    from evoweb.experiments.definitions import Definition
    from evoweb.experiments.upgrading import OldArm, as_it_stands

    runs = by_arm(list(experiment.runs.filter(is_baseline=False).order_by("id")))
    before = Definition(experiment.spec, experiment.sweep, experiment.sample)
    arms = [
        OldArm(
            own[0].arm,
            _planned(before, own[0]),
            [run.spec for run in own],
            max(run.step or 0 for run in own),
        )
        for own in runs
    ]
    after, names = as_it_stands(before, arms)
    if after != before:
        experiment.spec, experiment.sweep = after.spec, after.sweep
        experiment.per_arm = after.per_arm
        experiment.save(update_fields=["spec", "sweep", "per_arm"])
    for own, name in zip(runs, names, strict=True):
        if name != own[0].arm:
            renamed = experiment.runs.filter(pk__in=[run.pk for run in own])
            renamed.update(arm=name, revision=F("revision") + 1)


def _planned(definition: Any, run: Any) -> dict[str, Any]:
    """The run's spec before any action changed it, as far as that can still be told."""
    from engine.data.table import Outline
    from engine.spec import parse_spec
    from evoweb.experiments.definitions import editable_keys

    editable, stated = editable_keys(run.spec), definition.stated(0, run.arm, run.spec)
    spec = {key: value for key, value in run.spec.items() if key not in editable} | stated
    table, test = run.dataset or run.experiment.dataset, run.experiment.test_dataset
    outline = Outline(**table.outline_json) if table else None
    if outline and test:
        outline = replace(outline, test_rows=test.outline_json["rows"])
    if outline or not run.experiment.table_count:
        with suppress(InputError):
            return parse_spec(spec, outline).model_dump(mode="json")
    return {key: run.spec[key] for key in editable if key != "schemata"} | spec


class Migration(migrations.Migration):
    dependencies = [("experiments", "0002_one_definition")]

    operations = [migrations.RunPython(from_runs, migrations.RunPython.noop)]
