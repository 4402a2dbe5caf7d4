"""The methods as scikit-learn estimators. Constructor arguments are the spec's keys.

Each fits on every row that it is given, and uses every column. Columns are typed as `read_table`
types them: NaN is a blank, text is numbers or categories, and a categorical stays one.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from engine.data.columns import reading_of, type_column
from engine.data.encoding import Encoding
from engine.data.frames import frame_cells
from engine.data.numbers import NumberReader
from engine.data.options import Ambiguous, ReadOptions
from engine.data.rows import reader_for, typed_rows
from engine.data.table import Table
from engine.data.values import Reading
from engine.errors import InputError
from engine.result import Result, run


class EngineEstimator(BaseEstimator):
    """An argument left as None takes the spec's default."""

    method: ClassVar[str]
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        frame, reading = self._typed(self._frame(X, y, reset=True))
        if isinstance(y, pd.Series | np.ndarray) and np.any(pd.isna(y)):
            raise InputError("Input y contains NaN or another blank. Leave those rows out.")
        _, y = check_X_y(np.zeros((len(frame), 1)), y, ensure_min_samples=2, estimator=self)
        spec = {key: value for key, value in self.get_params(False).items() if value is not None}
        spec["seed"] = int(check_random_state(spec.pop("random_state", None)).randint(2**31))
        table = Table(frame.assign(y=self._target(y)), "y", reading=reading)
        self._keep(run(spec | {"method": self.method, "validation": "none"}, table))
        return self

    def _keep(self, result: Result) -> None:
        self.model_, self.history_, self.summary_ = result.model, result.history, result.summary

    def _named_encoding(self) -> Encoding:
        """With the frame's column names and the real labels."""
        encoding = self.model_.encoding
        names = {name: self._real_name(name) for name in encoding.names}
        return replace(
            encoding,
            columns={names[name]: known for name, known in encoding.columns.items()},
            classes=getattr(self, "classes_", np.array(None)).tolist(),
            with_blanks=[names[name] for name in encoding.with_blanks],
            reading=encoding.reading.renamed(names),
        )

    def _real_name(self, name: str) -> str:
        given = getattr(self, "feature_names_in_", None)
        return name if given is None else given[int(name.removeprefix("x"))]

    def _target(self, y: np.ndarray) -> Any:
        return y / np.timedelta64(1, "s") if y.dtype.kind == "m" else y.astype(np.float64)

    def _frame(self, X: Any, y: Any, reset: bool) -> pd.DataFrame:
        """Columns are named by position: scikit-learn itself checks the names."""
        if isinstance(X, pd.DataFrame) and not _is_plain(X):
            frame = X
        else:
            checks: dict[str, Any] = {"estimator": self, "input_name": "X", "dtype": None}
            cells = check_array(X, ensure_all_finite=False, **checks)
            if cells.dtype.kind in "biuf":
                checks["dtype"] = np.float64
                cells = check_array(cells, ensure_all_finite="allow-nan", **checks)
            elif cells.dtype == object and not all(map(pd.api.types.is_scalar, cells.flat)):
                raise TypeError("Each cell of the X argument must be a string or a number.")
            frame = pd.DataFrame(cells, copy=False)
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        return frame.set_axis([f"x{place}" for place in range(frame.shape[1])], axis=1)

    def _typed(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Reading]:
        if _is_plain(frame):
            return frame, Reading()
        cells = frame_cells(frame)
        numbers = NumberReader(cells, None)
        with self._reporting(cells.notices):
            columns = {name: type_column(cells, numbers, name, None) for name in cells.columns}
        return pd.DataFrame(columns), reading_of(columns, numbers, ReadOptions())

    def _rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        frame, encoding = self._frame(X, "no_validation", reset=False), self.model_.encoding
        if _is_plain(frame) and not encoding.levels.any():
            return frame
        cells = frame_cells(frame)
        with self._reporting(cells.notices):
            numbers = reader_for(cells, encoding.columns, encoding.reading, None)
            return typed_rows(numbers, encoding.columns, {})

    @contextmanager
    def _reporting(self, notices: list[str]) -> Iterator[None]:
        """The reader's errors and notices, under the caller's own names for the columns."""

        def renamed(message: str) -> str:
            def real(found: re.Match[str]) -> str:
                return repr(self._real_name(found[1]))

            return re.sub(r"'(x\d+)'", real, message, count=1)

        try:
            yield
        except Ambiguous as doubt:  # an estimator has no reading options
            advice = "Convert the column first, with pandas.to_numeric or astype('category')."
            raise InputError(f"{renamed(str(doubt.question['reason']))} {advice}") from None
        except InputError as error:
            raise InputError(renamed(str(error))) from None
        for notice in notices:
            warnings.warn(renamed(notice), stacklevel=5)


def _is_plain(frame: pd.DataFrame) -> bool:
    """Numbers alone, which need no reading."""
    kinds = set(frame.dtypes.tolist())
    return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in kinds)


class EngineRegressor(RegressorMixin, EngineEstimator):
    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.model_.predict(rows)


class LabelClassifier(ClassifierMixin, EngineEstimator):
    def _target(self, y: np.ndarray) -> Any:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, and a classifier needs two.")
        return pd.Categorical(codes)

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.classes_[self.model_.predict(rows)]


class EngineClassifier(LabelClassifier):
    def predict_proba(self, X: Any) -> Any:
        rows = self._rows(X)
        return self.model_.probabilities(rows)


class _Tree(EngineEstimator):
    method = "tree"

    def __init__(self, *, learner: Any = None, random_state: Any = None) -> None:
        self.learner, self.random_state = learner, random_state


class _Bagging(EngineEstimator):
    method = "bagging"

    def __init__(
        self,
        members: int = 50,
        *,
        learner: Any = None,
        prune: bool = False,
        random_state: Any = None,
    ) -> None:
        self.members, self.learner, self.prune = members, learner, prune
        self.random_state = random_state


class _Stacking(EngineEstimator):
    method = "stacking"

    def __init__(
        self,
        learners: Any = None,
        *,
        combiner: Any = None,
        folds: int = 5,
        prune: bool = False,
        random_state: Any = None,
    ) -> None:
        self.learners, self.combiner, self.folds = learners, combiner, folds
        self.prune, self.random_state = prune, random_state


class TreeClassifier(EngineClassifier, _Tree):
    """One pruned decision tree."""


class TreeRegressor(EngineRegressor, _Tree):
    """One pruned regression tree."""


class BaggingClassifier(EngineClassifier, _Bagging):
    """A vote of members fitted to bootstrap replicates."""


class BaggingRegressor(EngineRegressor, _Bagging):
    """The mean of members fitted to bootstrap replicates."""


class StackingClassifier(EngineClassifier, _Stacking):
    """A combiner of different learners' out-of-fold probabilities."""


class StackingRegressor(EngineRegressor, _Stacking):
    """A combiner of different learners' out-of-fold predictions."""


class AdaBoostClassifier(EngineClassifier):
    """SAMME, or AdaBoost.M1."""

    method = "adaboost"

    def __init__(
        self,
        members: int = 50,
        *,
        learner: Any = None,
        variant: str = "samme",
        prune: bool = False,
        random_state: Any = None,
    ) -> None:
        self.members, self.learner, self.variant = members, learner, variant
        self.prune, self.random_state = prune, random_state


class OutputCodeClassifier(LabelClassifier):
    """Error-correcting output codes with Hamming decoding, which gives no probabilities."""

    method = "ecoc"

    def __init__(
        self,
        members: int | None = None,
        *,
        learner: Any = None,
        code: str = "random",
        prune: bool = False,
        random_state: Any = None,
    ) -> None:
        self.members, self.learner, self.code = members, learner, code
        self.prune, self.random_state = prune, random_state


class _Symbolic(EngineEstimator):
    """After fitting, `formula_` is the chosen formula's text, and `front_` lists all sizes."""

    method = "gp"

    def __init__(
        self,
        functions: Any = None,
        *,
        population: int = 1000,
        generations: int = 100,
        max_size: int = 50,
        max_seconds: float | None = None,
        parsimony: float = 1.0,
        tune_constants: bool | None = None,
        selection: Any = None,
        crossover: Any = None,
        mutation: Any = None,
        random_state: Any = None,
    ) -> None:
        self.functions, self.population, self.generations = functions, population, generations
        self.max_size, self.max_seconds, self.parsimony = max_size, max_seconds, parsimony
        self.tune_constants, self.selection = tune_constants, selection
        self.crossover, self.mutation, self.random_state = crossover, mutation, random_state

    def _keep(self, result: Result) -> None:
        super()._keep(result)
        named = self._named_encoding()
        front = result.at(-1).front
        self.front_ = [replace(one, model=replace(one.model, encoding=named)) for one in front]
        self.choice_ = next(one for one in self.front_ if one.chosen)
        self.formula_ = "; ".join(self.choice_.lines)

    def export(self, form: str) -> str:
        """The formula as "python", "latex", "sympy" or "json", with the frame's column names."""
        check_is_fitted(self)
        return self.choice_.model.export(form)


class SymbolicRegressor(EngineRegressor, _Symbolic):
    """A formula for a number, found by genetic programming."""


class SymbolicClassifier(EngineClassifier, _Symbolic):
    """A formula for each class's score, found by genetic programming."""


class GabilClassifier(EngineClassifier):
    """An evolved list of IF-THEN rules. After fitting, `rules_` holds its sentences."""

    method = "gabil"

    def __init__(
        self,
        *,
        population: int = 500,
        generations: int = 300,
        condition_cost: float | None = None,
        max_rules: int | None = None,
        intervals: int = 16,
        add_alternative: float | None = None,
        drop_condition: float | None = None,
        selection: Any = None,
        mutation: Any = None,
        max_seconds: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.population, self.generations, self.max_seconds = population, generations, max_seconds
        self.condition_cost, self.max_rules, self.intervals = condition_cost, max_rules, intervals
        self.add_alternative, self.drop_condition = add_alternative, drop_condition
        self.selection, self.mutation, self.random_state = selection, mutation, random_state

    def _keep(self, result: Result) -> None:
        super()._keep(result)
        self.rules_ = self.model_.members[0].draw(self._named_encoding(), None).lines


class _Baldwin(EngineEstimator):
    method = "baldwin"

    def __init__(
        self,
        learning: str = "baldwinian",
        *,
        population: int = 200,
        generations: int = 150,
        learning_cost: float = 0.05,
        network: Any = None,
        max_seconds: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.learning, self.learning_cost, self.network = learning, learning_cost, network
        self.population, self.generations = population, generations
        self.max_seconds, self.random_state = max_seconds, random_state


class BaldwinClassifier(EngineClassifier, _Baldwin):
    """The fittest evolved network, at the end of its life."""


class BaldwinRegressor(EngineRegressor, _Baldwin):
    """The fittest evolved network for a number, at the end of its life."""
