"""Logistic and ridge regression."""

import warnings
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.encoding import Encoding
from engine.ensembles.learners.additive import IMPOSSIBLE, FittedAdditive, first_terms
from engine.ensembles.learners.base import Cost, Drawing, Fitted, Learner
from engine.ensembles.learners.scaling import Scaling, learn_scaling, mean_and_spread
from engine.ensembles.sample import Sample
from engine.randomness import Stream


class FittedLinear(FittedAdditive):
    kind = "linear"

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        note = "The change in the prediction for one standard deviation of each column."
        if labels is not None and len(labels) == 2:
            note = f"The change in the log odds of {labels[1]} for one standard deviation."
        elif labels is not None:
            note = "How far one standard deviation of each column moves the classes' scores apart."
        note += " A categorical column shows the spread of its effects."
        return Drawing("Linear model", bars=self.bars(list(encoding.columns)), note=note)


class Linear(Learner):
    """A weighted sum of the columns: logistic regression for classes, ridge for numbers."""

    title: ClassVar[str] = "Linear"
    fitted = FittedLinear

    name: Literal["linear"] = "linear"
    penalty: float = Field(
        1.0,
        ge=1e-6,
        le=1e6,
        title="Penalty",
        description="Shrinks the coefficients of the standardised columns toward 0.",
    )

    def learn(self, sample: Sample, weights: np.ndarray, random: Stream, soft: bool) -> Fitted:
        scaling, design, term_rows = sample.derived(_design)
        used = np.flatnonzero(weights)
        data = design[used], sample.target[used], weights[used]
        with _thread_pools().limit(limits=1):
            fitted = self._classes(*data, sample.classes) if sample.classes else self._line(*data)
        slopes, bias = fitted
        terms = np.zeros((first_terms(sample.levels)[-1], len(bias)))
        terms[term_rows] = slopes
        arrays = {"levels": sample.levels, "terms": terms, "bias": bias, "outcomes": np.empty(0)}
        effects = {"effects": _effects(terms, sample.levels)}
        return FittedLinear(arrays | effects | scaling._asdict(), sample.classes)

    def _line(self, design: Any, target: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        from sklearn.linear_model import Ridge

        mean, spread = mean_and_spread(target)
        line = Ridge(self.penalty, tol=1e-8).fit(design, (target - mean) / spread, weights)
        return spread * line.coef_[:, None], np.array([mean + spread * line.intercept_])

    def _classes(
        self, design: Any, target: np.ndarray, weights: np.ndarray, classes: int
    ) -> tuple[Any, Any]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        present = np.unique(target)
        slopes, bias = np.zeros((design.shape[1], classes)), np.full(classes, IMPOSSIBLE)
        bias[present] = 0.0
        if len(present) > 1:
            with warnings.catch_warnings():  # a model short of the optimum is still a fair member
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                model = LogisticRegression(C=1 / self.penalty, max_iter=200)
                model.fit(design, target, weights)
            scored = present[-len(model.coef_) :]  # of two classes, only the second has a score
            slopes[:, scored], bias[scored] = model.coef_.T, model.intercept_
        return slopes, bias

    def cost(self, rows: int, columns: int, classes: int) -> Cost:
        scores = max(classes, 1)
        return Cost(5e-3 + 3e-8 * rows * (columns + 20) * scores**0.7, 40 * columns * scores)


@cache
def _thread_pools() -> Any:
    """BLAS threads that wait for a busy core make small fits a hundred times slower."""
    import sklearn.linear_model  # noqa: F401  (loads the libraries to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _design(values: np.ndarray, levels: np.ndarray) -> tuple[Scaling, Any, np.ndarray]:
    """Standard scores and one-hot categories, and the row of `terms` for each one's slope."""
    from scipy import sparse

    scaling, numeric = learn_scaling(values, levels), levels == 0
    scores = np.where(numeric, np.nan_to_num(scaling.apply(values)), 1.0)
    if numeric.all():
        return scaling, scores, first_terms(levels)[:-1] + 1
    within = np.where(numeric, 1, np.where(np.isnan(values), levels, values)).astype(np.int32)
    terms = (first_terms(levels)[:-1] + within).ravel()
    occurs = np.bincount(terms) > 0
    places = (np.cumsum(occurs) - 1)[terms].astype(np.int32)
    starts = np.arange(0, len(terms) + 1, len(levels), dtype=np.int32)
    design = sparse.csr_array((scores.ravel(), places, starts))
    narrow = design.shape[1] <= 4 * len(levels)
    return scaling, design.toarray() if narrow else design, np.flatnonzero(occurs)


def _effects(terms: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """A number's signed slope where there is one score to move; otherwise a spread."""
    scores = terms[:, -1:] if terms.shape[1] <= 2 else terms
    effects = []
    for count, own in zip(levels, np.split(scores, first_terms(levels)[1:-1]), strict=True):
        if count:
            effects.append(np.ptp(own, axis=0).mean() / 2)
        else:
            effects.append(own[1, 0] if own.shape[1] == 1 else np.ptp(own[1]))
    return np.array(effects, np.float64)
