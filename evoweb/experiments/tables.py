"""The table that an experiment's runs learn from, with its separate test table if it has one."""

from dataclasses import replace
from functools import lru_cache

from engine.data.table import Outline, Table
from engine.errors import InputError
from evoweb.datasets.models import Dataset
from evoweb.experiments.models import Experiment


def outline_of(experiment: Experiment) -> Outline | None:
    _require_tables(experiment)
    if experiment.dataset is None:
        if experiment.test_dataset:
            raise InputError("a test table needs a training table beside it.", "test_dataset")
        return None
    outline = experiment.dataset.outline
    if experiment.test_dataset is None:
        return outline
    experiment.dataset.check_test_table(experiment.test_dataset)
    return replace(outline, test_rows=experiment.test_dataset.outline.rows)


def table_of(experiment: Experiment) -> Table | None:
    _require_tables(experiment)
    return _load(experiment.dataset, experiment.test_dataset) if experiment.dataset else None


@lru_cache(maxsize=1)  # the runs of a batch share it, and a dataset never changes
def _load(dataset: Dataset, test: Dataset | None) -> Table:
    table = dataset.table()
    return table if test is None else replace(table, test=test.as_test_table(table))


def _require_tables(experiment: Experiment) -> None:
    if experiment.lost_its_table:
        raise InputError("this experiment's table has been deleted. Upload it again.", "dataset")
