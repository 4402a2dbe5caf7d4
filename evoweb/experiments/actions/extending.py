"""Asking more of an experiment: more steps, more replicates, a baseline."""

import math
from collections import defaultdict
from functools import partial

from engine.errors import InputError
from evoweb.experiments.actions.editing import Draft, edit
from evoweb.experiments.definitions import STOPPING_RULES, Keys, length_key
from evoweb.experiments.locks import fingerprint
from evoweb.experiments.models import Experiment, Run
from evoweb.jobs.models import Status

BUDGETS = {"max_evaluations", "max_seconds"}


def extend(experiment: Experiment, more: int, idempotency_key: str = "") -> None:
    """Go on for `more` generations or rounds, past any rule that had ended the runs."""
    _check_more(more)
    edit(experiment, partial(_lengthened, more), fingerprint(idempotency_key, "extend", more))


def add_replicates(experiment: Experiment, more: int, idempotency_key: str = "") -> None:
    """Each arm as it now stands, with the seeds that come next."""
    _check_more(more)
    edit(
        experiment,
        lambda draft: draft.with_batch(replicates=draft.definition.replicates + more),
        fingerprint(idempotency_key, "add replicates", more),
    )


def add_baseline(experiment: Experiment) -> Run:
    """Hill climbers with the batch's problems, seeds and budgets. Gives the first."""
    edit(experiment, lambda draft: draft.with_batch(baseline=True))
    return experiment.runs.filter(is_baseline=True)[0]


def remove_baseline(experiment: Experiment) -> None:
    edit(experiment, lambda draft: draft.with_batch(baseline=False))


def _check_more(more: int) -> None:
    if more < 1:
        raise InputError("should be 1 or more.", "more")


def _lengthened(more: int, draft: Draft) -> Draft:
    """Arms that had equal budgets keep equal ones, wherever their runs happened to stop."""
    specs, swept = draft.specs, draft.definition.sweep
    stopped = (Status.FAILED, Status.CANCELLED)
    live = [run for runs in draft.runs for run in runs if run.status not in stopped]
    have_ended = all(run.status == Status.FINISHED for run in live)
    # A swept rule is what tells the arms apart, so it stays.
    reasons = {_reason(run) for run in live if have_ended}
    rules = {rule for rule in STOPPING_RULES if rule in reasons and rule not in swept}
    _check_can_go_on(live, rules)
    # Among arms whose generations differ in cost, only the budget keeps the comparison fair.
    raised = rules & BUDGETS if len(specs) > 1 else set()
    new_rules = {rule: _raised(rule, live, more) if rule in raised else None for rule in rules}

    furthest: dict[object, int] = defaultdict(int)
    for spec, runs in zip(specs, draft.runs, strict=True):
        length = length_key(spec), spec.get(length_key(spec))
        furthest[length] = max(furthest[length], *(run.step or 0 for run in runs))
    changes: list[Keys] = []
    for spec in specs:
        key, planned = length_key(spec), spec.get(length_key(spec))
        # Without the rule that was to end it, a planned length may be far too long.
        from_furthest = rules and not raised and key not in swept
        start = furthest[key, planned] if from_furthest else planned or 0
        longer = {} if planned is None else {key: start + more}
        changes.append(longer | {rule: new_rules[rule] for rule in sorted(rules) if rule in spec})
    return draft.with_keys(changes)


def _reason(run: Run) -> str | None:
    return run.summary.get("stop_reason")


def _raised(budget: str, runs: list[Run], more: int) -> int:
    """In proportion, so that the run that got least far gets `more` steps."""
    least = min((run for run in runs if _reason(run) == budget), key=lambda run: run.step or 0)
    return math.ceil(least.spec[budget] * (1 + more / max(least.step or 0, 1)))


def _check_can_go_on(live: list[Run], rules: set[str]) -> None:
    if not live:
        raise InputError("A cancelled or failed run cannot be extended. Retry it first.")
    with_length = [run for run in live if run.spec.get(length_key(run.spec)) is not None]
    if not with_length:
        raise InputError("This run has no number of generations or rounds to raise.")
    if not any(_reason(run) in {None, length_key(run.spec), *rules} for run in with_length):
        reason = str(_reason(with_length[0]))
        if reason in STOPPING_RULES:
            raise InputError(f"The swept {reason} ended its runs. Clone it with other values.")
        reason = reason.replace("_", " ")
        raise InputError(f"There is nothing more to do: the run ended by itself ({reason}).")
