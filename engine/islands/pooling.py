"""The history of the whole population, from the rows of its islands."""

import numpy as np

_ADDED = ("evaluations", "schema_count[", "schema_bound[", "schema_expected[")
_OF_THE_LEADER = ("generation", "best_", "ensemble_", "train_", "test_")
_FOR_EACH_ISLAND = ("best_fitness", "mean_fitness", "diversity")


class Pooling:
    """A column is the mean over islands, weighted by size, unless its name calls for more."""

    def __init__(self, columns: list[str], sizes: list[int]) -> None:
        self.place = place = {name: index for index, name in enumerate(columns)}
        self.shares = np.array(sizes) / sum(sizes)
        self.added = _starting(columns, _ADDED)
        self.of_the_leader = _starting(columns, _OF_THE_LEADER)
        self.errors = [i for i in _starting(columns, ("predicted_",)) if "_error" in columns[i]]
        self.instance_means = _starting(columns, ("schema_fitness[",))
        self.instances = [
            place[columns[i].replace("fitness", "count", 1)] for i in self.instance_means
        ]
        shown = [name for name in _FOR_EACH_ISLAND if name in place]
        self.shown = [place[name] for name in shown]
        islands = range(1, len(sizes) + 1)
        self.columns = [*columns, *(f"island_{name}[{i}]" for name in shown for i in islands)]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """`rows` is (islands, columns)."""
        if not self.columns:  # a run without instruments
            return rows[0]
        weights = self.shares[:, None] * ~np.isnan(rows)
        weights[:, self.instance_means] = rows[:, self.instances]
        with np.errstate(invalid="ignore"):
            whole = (np.where(weights > 0, rows, 0) * weights).sum(axis=0) / weights.sum(axis=0)
        best, mean, spread = (
            self.place[name] for name in ("best_fitness", "mean_fitness", "fitness_sd")
        )
        whole[self.added] = rows[:, self.added].sum(axis=0)
        whole[self.of_the_leader] = rows[rows[:, best].argmax(), self.of_the_leader]
        whole[self.errors] = np.sqrt(
            ((self.shares[:, None] * rows[:, self.errors]) ** 2).sum(axis=0)
        )
        about_the_mean = rows[:, spread] ** 2 + (rows[:, mean] - whole[mean]) ** 2
        whole[spread] = np.sqrt((self.shares * about_the_mean).sum())
        return np.concatenate([whole, rows[:, self.shown].T.ravel()])


def _starting(columns: list[str], prefixes: tuple[str, ...]) -> list[int]:
    return [index for index, name in enumerate(columns) if name.startswith(prefixes)]
