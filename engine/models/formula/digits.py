"""How many digits a formula is shown with."""

import numpy as np

from engine.ensembles.sample import error_of
from engine.models.formula.expression import Call, Expression, Input, call, evaluate
from engine.models.formula.fitted import Formula
from engine.models.formula.printing import DIGITS, rounded

_MOST_DIGITS, _MOST_ROWS = 17, 2000
_OF_ERROR = 0.02  # rounding may move a prediction by this share of the RMSE
_OF_SPREAD = 1e-9  # or of the target's range, for an exact fit
_LOG_ODDS = 0.02  # or a class's log odds by this much


def with_enough_digits(formula: Formula, values: np.ndarray, target: np.ndarray) -> Formula:
    """So that on these training rows the formula, as it is shown, predicts as the model does."""
    step = 1 + len(values) // _MOST_ROWS
    values, target = values[::step], target[::step]
    exact = _scores(formula, values, _MOST_DIGITS)
    defined = np.isfinite(exact).all(axis=1)
    if formula.classes:
        allowed = _LOG_ODDS if formula.graded else np.inf
    else:
        error = error_of(formula.predict(values), target)
        allowed = max(_OF_ERROR * error, _OF_SPREAD * np.ptp(target))
    values, exact = values[defined], exact[defined]

    def suffice(digits: int) -> bool:
        shown = _scores(formula, values, digits)
        same_classes = (shown.argmax(axis=1) == exact.argmax(axis=1)).all()
        return bool(same_classes and (np.abs(shown - exact) <= allowed).all())

    return formula.shown_with(next(filter(suffice, range(DIGITS, _MOST_DIGITS)), _MOST_DIGITS))


def _scores(formula: Formula, values: np.ndarray, digits: int) -> np.ndarray:
    scores = [evaluate(_as_shown(score, digits), values) for score in formula.expressions]
    return np.column_stack([np.zeros(len(values))] * (formula.classes == 2) + scores)


def _as_shown(part: Expression, digits: int) -> Expression:
    def shown(value: float) -> float:
        return float(np.copysign(float(rounded(abs(value), digits)), value))

    if isinstance(part, Call):
        return call(part.name, *(_as_shown(argument, digits) for argument in part.arguments))
    return part._replace(unit=shown(part.unit)) if isinstance(part, Input) else shown(part)
