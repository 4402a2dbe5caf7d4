"""Whether an imported experiment has given the results that its bundle recorded."""

import math
import time
from typing import Any

import numpy as np
from django.db.models import Count, Q

from engine.records import Record, unpack, unpacked_bytes
from engine.runner import History
from evoweb import memory_budget
from evoweb.audience import audience
from evoweb.bundles.models import Original
from evoweb.experiments.history import read_history
from evoweb.experiments.keys import followed_columns
from evoweb.experiments.models import Experiment, Run
from evoweb.jobs.models import ACTIVE, Status
from evoweb.versions import code_versions

RELATIVE, ABSOLUTE = 1e-9, 1e-12  # as for a replay
COMPARING_SECONDS = 0.5  # in one request; the next goes on from there
DIFFERENCES_LISTED = 10
# Keys of a summary that versions may put differently
WORDING = {"stop_reason", "error_rows", "formula", "masked"}


def reproduction(experiment: Experiment) -> dict[str, Any] | None:
    """None unless it was imported. Compares the runs that have finished since the last call."""
    originals = Original.objects.filter(run__experiment=experiment).order_by("run")
    first = originals.defer("history").first()
    if first is None:
        return None
    as_in_the_bundle = Q(run__status=Status.CANCELLED, run__ending__isnull=False)
    ended = Q(run__status=Status.FINISHED) | as_in_the_bundle
    _compare_some(originals.filter(ended, agrees=None))
    coming = Q(agrees=None) & (ended | Q(run__status__in=ACTIVE))
    counts = originals.aggregate(
        runs=Count("pk"),
        agree=Count("pk", filter=Q(agrees=True)),
        differ=Count("pk", filter=Q(agrees=False)),
        waiting=Count("pk", filter=coming),
    )
    differing = originals.filter(agrees=False).values_list("run", "difference")
    then, now = first.versions[-1] if first.versions else {}, code_versions()
    return counts | {
        "stopped": counts["runs"] - counts["agree"] - counts["differ"] - counts["waiting"],
        "differences": [
            # A summary may quote the table.
            {"run": run, "difference": words if audience().sees_rows else "Its results differ."}
            for run, words in differing[:DIFFERENCES_LISTED]
        ],
        "changed_versions": [
            {"name": name, "then": str(then.get(name, "unknown")), "now": version}
            for name, version in now.items()
            if then.get(name) != version
        ],
    }


def _compare_some(due: Any) -> None:
    deadline = time.monotonic() + COMPARING_SECONDS
    for pk in list(due.values_list("pk", flat=True)):
        if time.monotonic() >= deadline:
            return
        if not (original := due.select_related("run").filter(pk=pk).first()):
            continue  # another request has just compared it
        found = _difference(original)
        found = "".join(filter(str.isprintable, found))
        due.filter(pk=pk).update(agrees=not found, difference=found, history=None)


def _difference(original: Original) -> str:
    """The first one, in words. The run may have gone further since, or dropped a schema."""
    memory_budget.require(unpacked_bytes(packed := original.history or b""))
    recorded, (history, _) = unpack(packed), read_history(original.run)
    run = original.run
    return _in_history(recorded, history, run.spec) or _in_summary(original.summary, run)


def _in_history(recorded: Record, history: History, spec: dict[str, Any]) -> str:
    counter, steps = next(iter(history)), recorded["values"].shape[1]
    if len(history[counter]) < steps:
        return f"It ended after {len(history[counter]):,} steps, and the bundle has {steps:,}."
    if counter not in recorded["names"]:
        return f"The bundle's history has no {counter} column."
    earliest, words, followed = steps, "", set(followed_columns(recorded["names"], spec))
    for name, then in zip(recorded["names"], recorded["values"], strict=True):
        if name not in followed:
            continue
        if name not in history:
            return f"This version has no history column {name!r:.80}."
        now = history[name][:steps]
        agrees = np.isnan(then) | np.isclose(now, then, RELATIVE, ABSOLUTE)
        if not agrees.all() and (row := int(agrees.argmin())) < earliest:
            where = f"At {counter} {history[counter][row]:,}, {name[:80]}"
            earliest, words = row, f"{where} is {now[row]:.12g}; the bundle has {then[row]:.12g}."
    return words


def _in_summary(then: dict[str, Any], run: Run) -> str:
    for key, value in then.items():
        if key not in WORDING and not _same(value, now := run.summary.get(key)):
            return f"Its {key[:80]} is {now!r:.80}; the bundle has {value!r:.80}."
    return ""


def _same(then: Any, now: Any) -> bool:
    if isinstance(then, list) and isinstance(now, list):
        return len(then) == len(now) and all(map(_same, then, now))
    if isinstance(then, float) and isinstance(now, float):
        return math.isclose(then, now, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return bool(then == now)
