"""Decision trees and stumps."""

import math
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.encoding import Encoding
from engine.ensembles.learners.base import Arrays, Cost, Drawing, Fitted, Learner, Node, require
from engine.ensembles.sample import Sample
from engine.ensembles.trees.bins import bin_columns
from engine.ensembles.trees.growing import grow_tree
from engine.ensembles.trees.layout import (
    BINS,
    COLUMN,
    GAIN,
    SUBSET,
    THRESHOLD,
    TOP_NODES,
    VALUE,
    WEIGHT,
)
from engine.ensembles.trees.pruning import prune_tree
from engine.ensembles.trees.routing import find_leaves, forks_of
from engine.randomness import Stream
from engine.settings import BASIC
from engine.wording import readable

MAX_DEPTH = 200


def plain_tree(model: dict[str, Any], row: list[float]) -> tuple[Any, Any]:
    node = 0
    while model["links"][node][0] >= 0:
        column, left, blank_goes_right, subset = model["links"][node]
        value = row[column]
        if math.isnan(value):
            node = left + blank_goes_right
        elif subset >= 0:
            node = left + (model["subsets"][subset][int(value) // 8] >> int(value) % 8 & 1)
        else:
            node = left + (value > model["numbers"][node][0])
    return model["numbers"][node][1], model["shares"][node] if model["shares"] else None


class FittedTree(Fitted):
    """The arrays of `trees.layout`, and `shares`: each node's class shares, or no rows."""

    kind = "tree"
    plain = staticmethod(plain_tree)

    _forks: np.ndarray | None = None  # made on first use, after the arrays were checked
    _answers: np.ndarray | None = None

    def leaves(self, values: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        """Each row's leaf. `known` has some of them, and -1 for the others."""
        arrays, reached = self.arrays, _unknown(len(values)) if known is None else known
        if self._forks is None:
            self._forks = forks_of(arrays["links"], arrays["numbers"])
        find_leaves(self._forks, arrays["links"], arrays["subsets"], values, reached)
        return reached

    def answers(self, leaves: np.ndarray) -> np.ndarray:
        if self._answers is None:
            self._answers = self.arrays["numbers"][:, VALUE].astype("i4" if self.classes else "f8")
        return self._answers.take(leaves)

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.answers(self.leaves(values))

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        shares = self.arrays["shares"]
        return shares.take(self.leaves(values), 0) if len(shares) else super().probabilities(values)

    def check(self, levels: np.ndarray) -> None:
        links = self.expect("links", np.int32, None, 4)
        answers = self.expect("numbers", np.float64, len(links), 5)[:, VALUE]
        subsets = self.expect("subsets", np.uint8, None, BINS // 8)
        shares = self.expect("shares", np.float64, None, self.classes)
        require(len(links) and len(shares) in (0, len(links)), "tree")
        inner = np.flatnonzero(links[:, COLUMN] >= 0)
        column, left, blank, subset = links[inner].T
        require(((left > inner) & (left < len(links) - 1)).all(), "branches")
        require(((column < len(levels)) & (blank >= 0) & (blank <= 1)).all(), "questions")
        require(
            ((subset < len(subsets)) & ((subset >= 0) == (levels[column] > 0))).all(), "subsets"
        )
        require(not self.classes or np.isin(answers, np.arange(self.classes)).all(), "leaves")

    def importance(self, columns: int) -> np.ndarray:
        column, gain = self.arrays["links"][:, COLUMN], self.arrays["numbers"][:, GAIN]
        return np.bincount(column + 1, gain, columns + 1)[1:]

    def sketch(self) -> Arrays:
        links = self.arrays["links"]
        return {
            "links": links[:TOP_NODES],
            "numbers": self.arrays["numbers"][:TOP_NODES],
            "subsets": self.arrays["subsets"][: links[:TOP_NODES, SUBSET].max() + 1],
            "size": np.array([len(links)]),
        }

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        links, numbers, size = self.arrays["links"], self.arrays["numbers"], self.arrays["size"][0]
        names, nodes, arrivals = list(encoding.columns), [], {0: (-1, "")}
        for at, (column, left, *_) in enumerate(links.tolist()):
            value, leaf = numbers[at, VALUE], column < 0 or left >= len(links)
            label = readable(value, 4) if labels is None else labels[int(value)]
            if not leaf:
                label = names[column]
                for side in range(2):
                    arrivals[left + side] = at, self._edge(at, side, encoding, label)
            label += " …" if leaf and column >= 0 else ""
            nodes.append(Node(*arrivals[at], label, float(numbers[at, WEIGHT]), leaf))
        note = f"The top {len(links)} of {size:,} nodes; … marks a branch that goes on."
        title = f"Tree with {(size + 1) // 2:,} leaves" if size > 1 else "A single leaf"
        return Drawing(title, nodes, note=note if size > len(links) else "")

    def _edge(self, node: int, side: int, encoding: Encoding, name: str) -> str:
        *_, blank_side, subset = self.arrays["links"][node]
        threshold, categories = self.arrays["numbers"][node, THRESHOLD], encoding.columns[name]
        if categories is not None:
            sides = np.unpackbits(self.arrays["subsets"][subset], bitorder="little")
            taken = [text for text, goes in zip(categories, sides, strict=False) if goes == side]
            text = ", ".join(taken[:4]) + (f" and {len(taken) - 4} more" if taken[4:] else "")
        elif abs(threshold) > 1e308:
            return "blank" if side == blank_side else "any number"
        else:
            text = f"{'>' if side else '≤'} {readable(threshold)}"
        blank = side == blank_side and (name in encoding.with_blanks or not text)
        return " or ".join(filter(None, [text, "blank" if blank else ""]))


class Tree(Learner):
    """Asks about one column at a time, choosing each question by Gini impurity or variance."""

    title: ClassVar[str] = "Decision tree"
    fitted = FittedTree

    name: Literal["tree"] = "tree"
    max_depth: int | None = Field(
        None,
        ge=1,
        le=MAX_DEPTH,
        title="Greatest depth",
        description="Questions on the way to a leaf. Left out, a tree grows until it is pure.",
        json_schema_extra=BASIC,
    )
    min_leaf: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        title="Least rows in a leaf",
        description="Counted by weight. Left out, it is 1, plus 1 for each 100,000 training rows.",
    )
    column_share: float = Field(
        1.0,
        gt=0,
        le=1,
        title="Share of columns tried",
        description="Drawn anew at each node. Below 1, bagging becomes a random forest.",
    )
    pruned: bool = Field(
        False, title="Pruned", description="Cut back branches that probably fit only noise."
    )

    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted:
        reached, classes = _unknown(len(sample)), sample.classes
        tree = self._grow(sample, weights, random, reached)
        if soft and classes:
            cells = reached.clip(0) * classes + sample.target  # a row without a leaf has no weight
            mass = np.bincount(cells, weights, len(tree.arrays["links"]) * classes)
            mass = mass.reshape(-1, classes)
            totals = mass.sum(1, keepdims=True)
            # Most shares are 0, and memory that is never written is never taken.
            tree.arrays["shares"] = np.divide(mass, totals, out=mass, where=mass > 0)
        return tree

    def fit_and_predict(
        self, sample: Sample, weights: np.ndarray, random: Stream, values: np.ndarray
    ) -> tuple[Fitted, np.ndarray]:
        reached = _unknown(len(values))
        tree = self._grow(sample, weights, random, reached)
        if np.count_nonzero(weights) < len(values):
            tree.leaves(values, reached)
        return tree, tree.answers(reached)

    def _grow(
        self, sample: Sample, weights: np.ndarray, random: Stream, reached: np.ndarray
    ) -> FittedTree:
        tries, classes = math.ceil(self.column_share * len(sample.levels)), sample.classes
        limits = self.max_depth or MAX_DEPTH, self._min_leaf(len(weights)), tries
        bins, target = tuple(sample.derived(bin_columns)), sample.target.astype(np.float64)
        links, numbers, subsets = grow_tree(
            bins, sample.by_class, target, classes, weights, limits, random, reached
        )
        if self.pruned:
            size = prune_tree(links, numbers, classes, reached)
            links, numbers = links[:size].copy(), numbers[:size].copy()
        arrays = {"links": links, "numbers": numbers, "subsets": subsets}
        return FittedTree(arrays | {"shares": np.empty((0, classes))}, classes)

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        depth = self._depth(rows)
        a_row = 0.5 + 0.9 * classes / (classes + 30) if classes else 1
        nodes = min(2 ** (depth + 1), a_row * rows / self._min_leaf(rows))
        seconds = 5e-5 + 1.3e-9 * rows * (columns + 5) * depth * (1 + classes / 30)
        memory = 200 * rows + 2**25  # the most that histograms take
        return Cost(seconds, 56 * nodes, memory, soft_bytes=8 * classes * nodes)

    def cost_of_categories(self, rows: int, categories: int, classes: int) -> Cost:
        return Cost(6e-12 * rows * categories * classes * self._depth(rows), 0)

    def _depth(self, rows: int) -> float:
        return min(self.max_depth or MAX_DEPTH, 1.3 * math.log2(rows + 1))

    def _min_leaf(self, rows: int) -> int:
        return self.min_leaf or 1 + rows // 100_000


class Stump(Learner):
    """A tree of one question."""

    title: ClassVar[str] = "Stump"
    fitted = FittedTree

    name: Literal["stump"] = "stump"

    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted:
        return _STUMP.learn(sample, weights, random, soft)

    def fit_and_predict(
        self, sample: Sample, weights: np.ndarray, random: Stream, values: np.ndarray
    ) -> tuple[Fitted, np.ndarray]:
        return _STUMP.fit_and_predict(sample, weights, random, values)

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        return _STUMP.cost(rows, columns, classes)


def _unknown(rows: int) -> np.ndarray:
    leaves = np.empty(rows, np.int64)
    leaves.fill(-1)
    return leaves


PRUNED_TREE = Tree(pruned=True)
_STUMP = Tree(max_depth=1, min_leaf=1)
