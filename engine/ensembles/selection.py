"""Pruning by information: a few jointly sufficient members, and a read-out that makes them predict.

Every choice is made on training rows that no member was fitted to.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.binning import bins_for_pairs, rank_bins
from engine.analysis.ensemble_search import Chosen, EnsembleSearch
from engine.analysis.information import available_information
from engine.ensembles.learners.base import Fitted, Learner
from engine.ensembles.learners.linear import Linear
from engine.ensembles.learners.naive_bayes import NaiveBayes
from engine.ensembles.learners.piecewise import Piecewise
from engine.ensembles.learners.tree import PRUNED_TREE, Tree
from engine.ensembles.sample import Sample, error_of
from engine.models.rules import Combine, Rule, Vote, input_levels
from engine.randomness import Stream

_CLASS_READ_OUTS = {"naive Bayes": NaiveBayes(), "small tree": PRUNED_TREE, "cell table": Tree()}
_NUMBER_READ_OUTS = {"line": Linear(), "broken line": Piecewise(), "small tree": PRUNED_TREE}


@dataclass(frozen=True)
class Subset:
    chosen: Chosen
    members: tuple[Fitted, ...]
    rule: Rule
    read_out: str
    error: float  # flattered by the choice of members, so only for comparing sizes

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.rule.answer(self.members, values)[0]


def subsets_by_size(
    members: Sequence[Fitted], rows: Sample, largest: int, random: Stream, *, can_vote: bool = True
) -> list[Subset]:
    """A set of members for each size from 1, grown by adjusted NI on `rows`."""
    outputs = np.array([member.predict(rows.values) for member in members])
    codes, target = (as_discrete(part, rows.classes) for part in (outputs, rows.target))
    search = EnsembleSearch(codes, target, available_information(rows.values, target))
    folds, subsets = rows.folds(5, random), []
    for chosen in search.path(largest):
        few = tuple(members[index] for index in chosen.members)
        inputs = np.ascontiguousarray(outputs[list(chosen.members)].T, np.float64)
        read_outs = fitted_read_outs(
            rows.with_inputs(inputs, input_levels(few, False)), folds, random
        )
        if can_vote:
            vote = Vote(np.ones(len(few)))
            error = error_of(vote.answer(few, rows.values)[0], rows.target)
            read_outs.insert(0, (vote, "vote" if rows.classes else "mean", error))
        subsets.append(Subset(chosen, few, *min(read_outs, key=lambda read_out: read_out[2])))
    return subsets


def best_subset(subsets: list[Subset]) -> Subset:
    """The smallest of those with the least error."""
    return min(subsets, key=lambda subset: subset.error)


def as_discrete(values: np.ndarray, classes: int) -> np.ndarray:
    return values if classes else rank_bins(values, bins_for_pairs(values.shape[-1]))


def fitted_read_outs(
    sample: Sample, folds: list[np.ndarray], random: Stream
) -> list[tuple[Rule, str, float]]:
    return [
        (
            Combine(learner.fit(sample, np.ones(len(sample)), random, soft=True), soft=False),
            name,
            _cross_validated(learner, sample, folds, random),
        )
        for name, learner in (_CLASS_READ_OUTS if sample.classes else _NUMBER_READ_OUTS).items()
    ]


def _cross_validated(
    learner: Learner, sample: Sample, folds: list[np.ndarray], random: Stream
) -> float:
    if len(folds) < 2:
        return np.inf
    predicted = np.empty_like(sample.target)
    for left_out in folds:
        fitted = learner.fit(sample, 1.0 - left_out, random)
        predicted[left_out] = fitted.predict(sample.values[left_out])
    return error_of(predicted, sample.target)
