"""The table that an experiment's runs learn from, with its separate test table if it has one."""

from dataclasses import replace
from functools import lru_cache

from engine.data.table import Outline, Table
from engine.errors import InputError
from evoweb import memory_budget
from evoweb.datasets.actions import require_memory_to_read
from evoweb.datasets.models import Dataset
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.models import Experiment, Run
from evoweb.experiments.sweeps import Plan

TABLE_DELETED = "this experiment's table has been deleted. Upload it again."
BYTES_A_CELL = 64  # while a table is loaded


def outline_of(source: Experiment | Run) -> Outline | None:
    table, test = _tables(source)
    if table is None:
        if test:
            raise InputError("a test table needs a training table beside it.", "test_dataset")
        return None
    if test is None:
        return table.outline
    table.check_test_table(test)
    return replace(table.outline, test_rows=test.outline.rows)


def table_of(run: Run) -> Table | None:
    table, test = _tables(run)
    return _load(table, test) if table else None


def check_test_rows(table: Dataset, test: Dataset) -> None:
    """Read both as a run would, so that what would fail it is refused before it is queued."""
    from engine.data.rows import check_test_labels  # pandas is slow to import

    outline = table.outline
    memory_budget.require(BYTES_A_CELL * outline.rows * len(outline.columns))
    require_memory_to_read(test.file())
    try:
        training = table.table()
        check_test_labels(replace(training, test=test.as_test_table(training)))
    except InputError as error:
        raise InputError(error.reason, "test_dataset") from None


def plan_of(experiment: Experiment) -> Plan:
    tables = {name: table.outline for name, table in swept_tables(experiment).items()}
    return Plan(**vars(experiment.definition), table=outline_of(experiment), tables=tables)


def swept_tables(experiment: Experiment) -> dict[str, Dataset]:
    """The owner's tables that a sweep names by id, each under a name of its own."""
    if TABLE_KEY not in experiment.sweep:
        return {}
    ids, field = experiment.sweep[TABLE_KEY], f"sweep.{TABLE_KEY}"
    if experiment.test_dataset:
        raise InputError("several tables cannot share one test table.", "test_dataset")
    own = {str(table.pk): table for table in Dataset.objects.filter(owner=experiment.owner_id)}
    if not isinstance(ids, list) or not ids or not all(str(pk) in own for pk in ids):
        raise InputError("give a list of the ids of your tables.", field)
    named: dict[str, Dataset] = {}
    for pk in dict.fromkeys(ids):
        name = str(own[pk])
        named[f"{name} ({pk[:8]})" if name in named else name] = own[pk]
    return named


@lru_cache(maxsize=1)  # the runs of a batch share it, and a dataset never changes
def _load(dataset: Dataset, test: Dataset | None) -> Table:
    table = dataset.table()
    return table if test is None else replace(table, test=test.as_test_table(table))


def require_tables(source: Experiment | Run) -> None:
    """For anything new. Runs that are under way may go on with a table that has been deleted."""
    if source.lost_its_table:
        raise InputError(TABLE_DELETED, "dataset")


def _tables(source: Experiment | Run) -> tuple[Dataset | None, Dataset | None]:
    experiment = source.experiment if isinstance(source, Run) else source
    tables = source.table if isinstance(source, Run) else source.dataset, experiment.test_dataset
    if not all(tables[: experiment.table_count]):
        raise InputError(TABLE_DELETED, "dataset")
    return tables
