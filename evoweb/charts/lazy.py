"""A column of a chart's data that is too large to hold whole. Downloads read it in slices."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

ROWS_AT_ONCE = 128


class LazyColumn:
    def __init__(self, make: Callable[[np.ndarray], np.ndarray], keys: np.ndarray) -> None:
        self.make, self.keys = make, keys

    @property
    def dtype(self) -> np.dtype:
        return self[:1].dtype

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: Any) -> Any:
        keys = self.keys[rows]
        return self.make(keys) if keys.ndim else self.make(keys[None])[0]

    def __iter__(self) -> Iterator[Any]:
        for first in range(0, len(self), ROWS_AT_ONCE):
            yield from self[first : first + ROWS_AT_ONCE]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self[:], dtype)


def lazy(make: Callable[[np.ndarray], Any], keys: np.ndarray) -> np.ndarray:
    """Stands for `make(keys)`, which has a value for each key. `np.asarray` makes it whole."""
    return cast(np.ndarray, LazyColumn(make, keys))
