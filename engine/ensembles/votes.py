"""Each row's votes for each class, in memory that grows with the members and not the classes."""

from typing import NamedTuple, Self

import numpy as np

from engine.kernels import in_place
from engine.models.rules import add_vote, add_votes

_CLASSES_A_MEMBER = 8  # a column for each member takes about so many times the work of a class's


def is_sparse(members: int, classes: int) -> bool:
    """Whether to keep a column for each member, rather than one for each class."""
    return members * _CLASSES_A_MEMBER <= classes


def vote_bytes(members: int, classes: int) -> int:
    """For each row, while a member is added."""
    return 30 * members if is_sparse(members, classes) else 20 * classes


class Votes(NamedTuple):
    """`scores` has a column for each class or, while the members are few, for each member.

    Then `labels` has the class that each member chose, and a class's total is in the first column
    that names it. The totals are the same either way, to the last digit.
    """

    scores: np.ndarray
    leaders: np.ndarray  # each row's class with the most votes, the first on a tie
    labels: np.ndarray | None = None

    @classmethod
    def empty(cls, rows: int) -> Self:
        return cls(np.zeros((rows, 0)), np.zeros(rows, np.int32), np.zeros((rows, 0), np.int16))

    def plus(self, chosen: np.ndarray, weight: float | np.ndarray, classes: int) -> "Votes":
        """With one more member. Its weight is a number, or a mask of the rows where it counts."""
        if self.labels is None or not is_sparse(self.labels.shape[1] + 1, classes):
            scores, leaders = self._by_class(classes), self.leaders.copy()
            if isinstance(weight, np.ndarray):
                _add_votes_where(scores, leaders, chosen, weight)
            else:
                add_votes(scores, leaders, chosen, weight)
            return Votes(scores, leaders)
        scores, labels, columns = self._with_column(chosen)
        scores[np.arange(len(scores)), columns] += weight
        is_best = scores == scores.max(axis=1, keepdims=True)
        leaders = np.where(is_best, labels, classes).min(axis=1).astype(np.int32)
        return Votes(scores, leaders, labels)

    def with_columns_of(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores, and each row's column for its wanted class. No class counts in two columns."""
        if self.labels is None:
            return self.scores, wanted
        scores, _, columns = self._with_column(wanted)
        return scores, columns.astype(wanted.dtype)

    def _with_column(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For as many rows as are given. Also gives the column of each chosen class's total."""
        assert self.labels is not None
        scores = np.pad(self.scores[: len(chosen)], [(0, 0), (0, 1)])
        labels = np.column_stack([self.labels[: len(chosen)], chosen.astype(np.int16)])
        return scores, labels, (labels == labels[:, -1:]).argmax(axis=1)

    def _by_class(self, classes: int) -> np.ndarray:
        if self.labels is None:
            return self.scores.copy()
        scores, rows = np.zeros((len(self.scores), classes)), np.arange(len(self.scores))
        for labels, totals in zip(self.labels.T, self.scores.T, strict=True):
            scores[rows, labels] += totals
        return scores


@in_place
def _add_votes_where(
    scores: np.ndarray, leaders: np.ndarray, labels: np.ndarray, counted: np.ndarray
) -> None:
    for row in range(len(counted)):
        add_vote(scores[row], leaders[row:], labels[row], 1.0 * counted[row])
