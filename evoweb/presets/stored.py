"""The finding of a stored experiment.

No mark says which classic an experiment is: its runs' specs do. So a clone or an imported bundle
has the finding too, and one whose settings were changed cannot claim it.
"""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

from cachetools import LRUCache, cached
from django.db.models import Count, Sum

from evoweb.experiments.history import read_columns
from evoweb.experiments.models import Experiment, Run
from evoweb.jobs.models import Status
from evoweb.presets import CLASSICS
from evoweb.presets.findings import Finding, Verdict, judge
from evoweb.presets.rerun import planned_runs
from evoweb.presets.trials import Trial, Trials

# Extending changes these. The page then says why it has no verdict, instead of saying nothing.
LENGTH_KEYS = {"generations", "members", "target_fitness", "max_evaluations", "max_seconds"}

State = tuple[tuple[str, int, int], ...]  # each status, with its runs' count and revisions


def finding_of(experiment: Experiment) -> Finding | None:
    """None unless the experiment is one of the classics."""
    name = next((name for name in CLASSICS if _is_classic(experiment, name)), None)
    if name is None:
        return None
    by_status = _runs(experiment).order_by("status").values_list("status")
    return _finding(experiment, name, tuple(by_status.annotate(Count("pk"), Sum("revision"))))


def _runs(experiment: Experiment) -> Any:
    return experiment.runs.filter(is_baseline=False)


def _is_classic(experiment: Experiment, name: str) -> bool:
    classic = CLASSICS[name]
    return (
        experiment.replicates >= classic.replicates
        and (experiment.sweep, experiment.sample, experiment.table_count)
        == (classic.sweep, None, 0)
        and ("method" in classic.sweep or experiment.spec["method"] == classic.spec["method"])
        and _changed_keys(name, _runs(experiment)[:1]) <= LENGTH_KEYS
    )


@cached(LRUCache(256), lock=threading.Lock())
def _finding(experiment: Experiment, name: str, state: State) -> Finding:
    classic, counts = CLASSICS[name], {status: count for status, count, _ in state}
    total, finished = sum(counts.values()), counts.get(Status.FINISHED, 0)
    runs = list(_runs(experiment)[: total if finished == total else 1])
    if reason := _why_no_verdict(_changed_keys(name, runs), counts):
        return Finding(classic, Verdict.WITHHELD, reason)
    if finished < total:
        return Finding(classic, Verdict.RUNNING, f"{finished:,} of {total:,} runs have ended.")
    histories = dict(read_columns(runs, list(classic.columns))) if classic.columns else {}
    trials = (Trial(run.arm, run.spec, run.summary, histories.get(run, {})) for run in runs)
    return judge(classic, Trials(trials))


def _why_no_verdict(changed: set[str], counts: dict[str, int]) -> str | None:
    """Judging only the runs that were spared could favour a claim, so all of them are needed."""
    if changed:
        keys = ", ".join(sorted(changed))
        return f"These runs differ from those that the criteria were set for, in: {keys}."
    for status, remedy in [
        (Status.CANCELLED, "Retry goes on with them."),
        (Status.FAILED, "Retry goes on with them."),
        (Status.PAUSED, "Resume goes on with them."),
    ]:
        if status in counts:
            share = f"{counts[status]:,} of {sum(counts.values()):,}"
            return f"It needs every run. {status.value.capitalize()}: {share}. {remedy}"
    return None


def _changed_keys(name: str, runs: Sequence[Run]) -> set[str]:
    """Neither the seed nor following more schemas changes what is tested."""
    arms, specs = _planned(name)
    changed = set()
    for run in runs:
        planned = specs[arms.index(run.arm)]
        follows_all = set(planned.get("schemata", [])) <= set(run.spec.get("schemata", []))
        differing = {key for key in run.spec if run.spec[key] != planned.get(key)}
        changed |= differing - ({"seed", "schemata"} if follows_all else {"seed"})
    return changed


@cache
def _planned(name: str) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Each arm's values, and its spec with the defaults filled in."""
    first = [run for run in planned_runs(CLASSICS[name], 0) if run.replicate == 0]
    return [run.arm for run in first], [run.spec for run in first]
