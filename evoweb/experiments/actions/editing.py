"""Changing an experiment's definition, and bringing its runs into line with it.

Every action that changes what an experiment is goes through `edit`. Afterwards its runs are those
that the new definition would make afresh, and each goes on from what it has already computed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import F

from engine.spec import METHODS
from evoweb.bundles.models import Original
from evoweb.experiments import replays
from evoweb.experiments.actions.controlling import ask_for_turn
from evoweb.experiments.arms import Values, by_arm, check_count
from evoweb.experiments.baselines import baseline_arms
from evoweb.experiments.definitions import (
    STOPPING_RULES,
    Definition,
    Keys,
    editable_keys,
    length_key,
)
from evoweb.experiments.deleting import remove_runs
from evoweb.experiments.in_bulk import SpecChecker, save_each
from evoweb.experiments.locks import acting_on
from evoweb.experiments.models import (
    Checkpoint,
    Ensemble,
    Experiment,
    HistoryChunk,
    Population,
    Run,
)
from evoweb.experiments.sweeps import PlannedRun, check_size, replicated
from evoweb.experiments.tables import require_tables
from evoweb.jobs import limits
from evoweb.jobs.models import Job, Status

EDITED = ["arm", "spec", "status", "attempts", "summary", "progress", "revision", "ending"]


@dataclass(frozen=True)
class Draft:
    """An experiment as an action sees it. Its changes give new drafts, and store nothing."""

    definition: Definition
    names: list[Values]  # of the arms
    runs: list[list[Run]]  # as stored: by arm, and then by replicate
    checker: SpecChecker

    @cached_property
    def specs(self) -> list[Keys]:
        """Each arm's, filled in. Other keys keep the defaults that its runs began with."""
        return [self.spec_with(place, {}) for place in range(len(self.runs))]

    def spec_with(self, place: int, changes: Keys) -> Keys:
        """Raises InputError if the arm at this place cannot have these."""
        first = self.runs[place][0]
        spec = first.spec | self.definition.stated(place, self.names[place], first.spec) | changes
        return spec if spec == first.spec else self.checker.filled(first, spec)

    def differences(self) -> Iterator[tuple[Run, Values, Keys]]:
        """Each run that is not as defined, with its arm's name and the keys that must change."""
        for name, spec, runs in zip(self.names, self.specs, self.runs, strict=True):
            defined = {key: spec[key] for key in editable_keys(spec)}
            for run in runs:
                changes = {key: value for key, value in defined.items() if value != run.spec[key]}
                if changes or run.arm != name:
                    yield run, name, changes

    def check(self) -> None:
        count = len(self.runs) * self.definition.replicates
        check_count(count)
        for spec in self.specs:
            check_size(spec, count)

    def with_keys(self, changes: list[Keys]) -> "Draft":
        """`changes` has an entry for each arm."""
        definition, names = self.definition.edited(self.names, changes)
        return replace(self, definition=definition, names=names)

    def with_batch(self, **fields: Any) -> "Draft":
        return replace(self, definition=replace(self.definition, **fields))


def edit(experiment: Experiment, change: Callable[[Draft], Draft], key: str = "") -> None:
    """Of several calls with one `key`, only the first acts."""
    done = experiment.receipts.filter(key=key)
    if done.exists():
        return
    # Loading and checking many runs is slow, so it is done before the lock. Under the lock it is
    # done again only for what has moved on meanwhile.
    experiment.refresh_from_db(from_queryset=Experiment.objects.all())
    require_tables(experiment)
    stored = experiment.runs.filter(is_baseline=False).defer("versions")
    runs, before, checker = list(stored), experiment.definition, SpecChecker()
    draft = change(_draft(experiment, runs, checker))
    if draft.definition == before and not any(draft.differences()):
        return
    draft.check()
    with acting_on(experiment):
        if done.exists():
            return
        require_tables(experiment)
        states = list(stored.select_for_update().values_list("pk", "status", "revision"))
        moved = {pk for pk, *_ in set(states) - {(r.pk, r.status, r.revision) for r in runs}}
        if moved or experiment.definition != before:
            now = {run.pk: run for run in runs} | stored.in_bulk(moved)
            draft = change(_draft(experiment, [now[pk] for pk, *_ in states], checker))
            draft.check()
        _store(experiment, draft)
        if key:
            experiment.receipts.create(key=key)


def _draft(experiment: Experiment, runs: list[Run], checker: SpecChecker) -> Draft:
    arms = by_arm(runs)
    return Draft(experiment.definition, [own[0].arm for own in arms], arms, checker)


def _store(experiment: Experiment, draft: Draft) -> None:
    definition, arms = draft.definition, list(zip(draft.names, draft.specs, strict=True))
    requeued = _update(experiment, draft)
    stored = sum(map(len, draft.runs))
    planned = replicated(arms, range(stored // len(arms), definition.replicates))
    new = [_as_run(experiment, run) for run in planned[stored % len(arms) :]]
    for place, run in enumerate(new, stored):
        run.dataset_id = draft.runs[place % len(arms)][0].dataset_id
    climbers = baseline_arms(arms) if definition.baseline else []
    new += _missing_baselines(
        experiment, replicated(climbers, range(definition.replicates), is_baseline=True)
    )
    added = sum(run.is_active for run in new)
    limits.admit(experiment.owner_id, added)
    Run.objects.bulk_create(new, batch_size=500)
    vars(experiment).update(vars(definition))
    experiment.save(update_fields=list(vars(definition)))
    ask_for_turn(experiment, requeued + added)


def _as_run(experiment: Experiment, planned: PlannedRun) -> Run:
    return Run(experiment=experiment, seed=planned.spec["seed"], **vars(planned))


def _update(experiment: Experiment, draft: Draft) -> int:
    """Gives the number of finished runs that go on."""
    changed, schemas, longer, afresh, requeued = [], [], [], [], 0
    for run, name, changes in draft.differences():
        if "schemata" in changes:
            schemas.append((run, run.spec["schemata"]))
        if changes.keys() - {"schemata"}:
            longer.append(run.pk)
        has_new_rule = run.step is not None and not changes.keys().isdisjoint(STOPPING_RULES)
        if has_new_rule and METHODS[run.spec["method"]].was_cut_short(run.spec, run.summary):
            afresh.append(run.pk)
        was_finished, run.arm = run.status == Status.FINISHED, name
        _change(run, changes)
        changed.append(run)
        requeued += was_finished and run.is_active
    limits.admit(experiment.owner_id, requeued)
    save_each(changed, EDITED)
    replays.follow_changes(schemas)
    # An imported run that now ends elsewhere can be compared with its bundle only step by step.
    for pks in _batches(longer):
        Original.objects.filter(run__in=pks).update(summary={})
    for pks in _batches(afresh):
        _start_afresh(pks)
    return requeued


def _change(run: Run, changes: Keys) -> None:
    """Once this is saved, a worker that holds the run loses it, and the next reads the new spec."""
    run.spec, run.revision = run.spec | changes, run.revision + 1
    if run.status == Status.RUNNING:
        run.status, run.attempts = Status.QUEUED, 0
    if not changes.keys() - {"schemata"}:
        return
    if run.ending and run.ending[1] != Status.CANCELLED:
        run.ending = None
    if run.status == Status.FINISHED and run.summary["stop_reason"] in run.spec:
        run.status, run.summary = Status.QUEUED, run.summary | {"stop_reason": None}
    if run.status != Status.FINISHED and (length := run.spec.get(length_key(run.spec))):
        run.progress = min(1, (run.step or 0) / length)


def _start_afresh(pks: list[int]) -> None:
    for results in (HistoryChunk, Population, Checkpoint, Ensemble, Job):
        results.objects.filter(run__in=pks).delete()
    Original.objects.filter(run__in=pks, agrees=None).delete()
    Run.objects.filter(pk__in=pks).update(
        step=None, summary={}, progress=0, seconds=0, stored_bytes=0, versions=[], ending=None
    )


def _batches(pks: list[int]) -> list[list[int]]:
    return [pks[start : start + 500] for start in range(0, len(pks), 500)]


def _missing_baselines(experiment: Experiment, planned: list[PlannedRun]) -> list[Run]:
    """Removes those that are not planned.

    A climber with a new budget starts afresh, since the budget sets the length of its steps. It
    stays paused or cancelled if the one before it was.
    """
    missing = {(repr(run.arm), run.replicate): _as_run(experiment, run) for run in planned}
    outdated = []
    for old in experiment.runs.filter(is_baseline=True).defer("summary", "versions"):
        place = repr(old.arm), old.replicate
        if place in missing and missing[place].spec == old.spec:
            del missing[place]
            continue
        outdated.append(old.pk)
        if place in missing and old.status in (Status.PAUSED, Status.CANCELLED):
            missing[place].status = old.status
    if outdated:
        remove_runs(Run.objects.filter(pk__in=outdated))
        # So that no page or comparison that was made with them passes for current.
        experiment.runs.filter(replicate=0).update(revision=F("revision") + 1)
    return list(missing.values())
