"""Comparisons of stored runs. Whatever is worked out is kept until a run changes."""

import threading
import time
import zlib
from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from cachetools import LRUCache
from django.db.models import Count, Q, Sum
from django.db.models.functions import Length

from engine.errors import InputError
from evoweb import memory_budget
from evoweb.charts.drawing import shortened
from evoweb.comparing.arms import MAX_VALUE_LENGTH, Arm, Row, describe
from evoweb.comparing.comparison import Comparison
from evoweb.comparing.same_tables import identities
from evoweb.experiments.history import read_columns
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.models import Experiment, Run
from evoweb.jobs.models import ACTIVE

KINDS = ("experiment", "arm", "run")  # the keys of a query that choose what is compared
MAX_RUNS = 50_000
# A large batch under way is compared afresh less often.
RUNS_PER_SECOND_OF_AGE, STEPS_PER_SECOND_OF_AGE = 500, 300_000


@dataclass(frozen=True)
class Chosen:
    """What a reader asked to compare, once it is known that they may see it."""

    whole: tuple[Experiment, ...] = ()
    arms: tuple[Run, ...] = ()  # each stands for the arm that it is in
    runs: tuple[Run, ...] = ()  # each stands alone

    @property
    def experiments(self) -> dict[UUID, Experiment]:
        partly = [run.experiment for run in (*self.arms, *self.runs)]
        return {experiment.pk: experiment for experiment in (*self.whole, *partly)}

    @property
    def query(self) -> list[tuple[str, str]]:
        kinds = zip(KINDS, [self.whole, self.arms, self.runs], strict=True)
        return [(kind, str(each.pk)) for kind, chosen in kinds for each in chosen]


class StoredComparison(Comparison):
    def __init__(self, chosen: Chosen, measure: str, state: object) -> None:
        self.state, self.made = state, time.monotonic()
        self.experiments = list(chosen.experiments.values())
        if not (arms := load_arms(chosen)):
            raise InputError("These runs have just been deleted.")
        super().__init__(arms, measure, read_columns)

    @property
    def revision(self) -> str:
        return f"{zlib.crc32(ascii(self.state).encode()):x}"  # the same in every process

    @property
    def is_busy(self) -> bool:
        return any(self.counts[status] for status in ACTIVE)


_recent: LRUCache[object, StoredComparison] = LRUCache(
    2 * MAX_RUNS, getsizeof=lambda comparison: min(len(comparison.runs), MAX_RUNS) + 2000
)
_recent_lock = threading.Lock()


def compare(chosen: Chosen, measure: str = "") -> StoredComparison:
    """One query, if nothing has changed since the last time."""
    experiments = chosen.experiments
    by_status = Run.objects.filter(experiment__in=experiments).values_list("status")
    totals = tuple(by_status.order_by("status").annotate(Count("pk"), Sum("revision")))
    if len(chosen.whole + chosen.arms) and sum(count for _, count, _ in totals) > MAX_RUNS:
        raise InputError(f"A comparison can draw on {MAX_RUNS:,} runs. Choose fewer experiments.")
    named = tuple((pk, each.name, each.dataset_id) for pk, each in experiments.items())
    key, state = (chosen, measure, named), (totals, named)
    with _recent_lock:
        known = _recent.get(key)
    if known and (known.state == state or _is_fresh_enough(known, totals)):
        return known
    made = StoredComparison(chosen, measure, state)
    with _recent_lock:
        _recent[key] = made
    return made


def _is_fresh_enough(known: StoredComparison, totals: Any) -> bool:
    goes_on = known.is_busy and any(status in ACTIVE for status, *_ in totals)
    steps = sum(run.step or 0 for run in known.runs)
    life = len(known.runs) // RUNS_PER_SECOND_OF_AGE + steps // STEPS_PER_SECOND_OF_AGE
    return goes_on and time.monotonic() - known.made < life


def load_arms(chosen: Chosen) -> list[Arm]:
    """Only the runs' small columns are loaded."""
    experiments, whole = chosen.experiments, {experiment.pk for experiment in chosen.whole}
    wanted = {_key(run) for run in chosen.arms}
    alone = {run.pk for run in chosen.runs}
    among = Q(experiment__in=whole | {run.experiment_id for run in chosen.arms}) | Q(pk__in=alone)
    arms: dict[object, Arm] = {}
    for row in map(Row._make, Run.objects.filter(among).values_list(*Row._fields)):
        experiment, key = experiments[row.experiment_id], _key(row)
        if row.experiment_id in whole or key in wanted:
            arms.setdefault(key, Arm(experiment, alone=False)).runs.append(row)
        elif row.pk in alone:
            arms[row.pk] = Arm(experiment, alone=True, runs=[row])
    by_id = {arm.id: arm for arm in arms.values()}
    firsts = Run.objects.filter(pk__in=by_id)
    memory_budget.require(firsts.aggregate(size=Sum(Length("spec"), default=0))["size"])
    tables: dict[Arm, UUID | None] = {}
    for pk, spec, swept, former in firsts.values_list("pk", "spec", "dataset", "former_dataset"):
        by_id[pk].spec, tables[by_id[pk]] = spec, swept or former
    _identify_tables(tables)
    found = [arm for arm in arms.values() if arm.spec]  # the others have just been deleted
    _label(found, several=len(experiments) > 1)
    return found


def _identify_tables(swept: dict[Arm, UUID | None]) -> None:
    """`swept` has each arm's table in a sweep over tables."""
    ids: dict[Arm, list[UUID | None]] = {}
    for arm, table in swept.items():
        experiment: Any = arm.experiment
        if TABLE_KEY not in arm.values:
            table = table or experiment.dataset_id or experiment.former_dataset
        test = experiment.test_dataset_id or experiment.former_test_dataset
        ids[arm] = [table, test][: experiment.table_count]
    same = identities({pk for own in ids.values() for pk in own})
    for arm, own in ids.items():
        experiment = arm.experiment
        if all(own):
            arm.tables = [same[pk] for pk in own]
        else:  # removed by 0.1.0, which kept no id: it matches no other experiment's
            arm.tables = experiment.pk, arm.values.get(TABLE_KEY)


def _key(run: Row | Run) -> tuple[UUID, bool, str]:
    return run.experiment_id, run.is_baseline, repr(run.arm)


def _label(arms: list[Arm], several: bool) -> None:
    seen: Counter[str] = Counter()
    for arm in arms:
        own = ", ".join(filter(None, ["hill climbing" * arm.is_baseline, describe(arm.values)]))
        name = shortened(arm.experiment.name, MAX_VALUE_LENGTH) if several or not own else ""
        seed = f"seed {arm.runs[0].seed}" if arm.alone else ""
        label = ", ".join(filter(None, [name, own, seed]))
        seen[label] += 1
        arm.label = label if seen[label] == 1 else f"{label} ({seen[label]})"
