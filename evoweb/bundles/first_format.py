"""Bundles of format 1, from version 0.1.0.

They hold the experiment as it was first made. A run that had ended has no `max_seconds`, and if
it was cut short, its last step stands in place of its length.
"""

from engine.data.options import parse_options
from engine.spec import METHODS
from evoweb.bundles.manifest import BundledRun, Manifest
from evoweb.datasets.actions import require_memory_to_read
from evoweb.experiments.arms import by_arm
from evoweb.experiments.definitions import Definition, Keys, editable_keys, length_key
from evoweb.experiments.upgrading import OldArm, as_it_stands


def table_options(file: bytes, options: Keys) -> Keys:
    """With the code page that the table was read in, which these bundles do not state."""
    from engine.data.sources import is_code_page  # pandas is slow to import
    from engine.data.storage import cells_as_first_read

    require_memory_to_read(file)
    encoding = cells_as_first_read(file, parse_options(options)).layout.get("encoding")
    return options | ({"encoding": encoding} if is_code_page(encoding) else {})


def upgrade(manifest: Manifest, planned: list[Keys]) -> None:
    """In place. `planned` has the filled-in spec of each arm, as the manifest defines them."""
    runs = [run for run in manifest.runs if not run.is_baseline]
    grouped = by_arm(runs)
    arms = [
        OldArm(own[0].arm, spec, [*map(_known, own)], max(run.last_step or 0 for run in own))
        for own, spec in zip(grouped, planned, strict=True)
    ]
    before = Definition(manifest.spec, manifest.sweep, manifest.sample)
    after, names = as_it_stands(before, arms)
    manifest.spec, manifest.sweep, manifest.per_arm = after.spec, after.sweep, after.per_arm
    manifest.baseline = len(runs) < len(manifest.runs)
    for place, (own, name, spec) in enumerate(zip(grouped, names, planned, strict=True)):
        defined = {key: spec[key] for key in editable_keys(spec)} | after.stated(place, name, spec)
        for run in own:
            unknown = run.spec.keys() - _known(run).keys()
            run.arm, run.spec = name, run.spec | {key: defined[key] for key in unknown}


def _known(run: BundledRun) -> Keys:
    if run.last_step is None or run.status not in ("finished", "cancelled"):
        return run.spec
    was_cut_short = run.summary.get("stop_reason") == "max_seconds" or (
        run.status == "cancelled" and METHODS[run.spec["method"]].step_name == "generation"
    )
    unknown = {"max_seconds", length_key(run.spec) if was_cut_short else ""}
    return {key: value for key, value in run.spec.items() if key not in unknown}
