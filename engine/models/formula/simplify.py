"""Folds constants, cancels factors and collects like terms. Products of sums are not expanded.

A sum is held as {product: coefficient}, and a product as a sorted tuple of (factor, power).
"""

import math

import numpy as np

from engine.models.formula.expression import Call, Expression, Input, call, evaluate

Product = tuple[tuple[Expression, int], ...]
Sum = dict[Product, float]

ONE: Product = ()
_ORDINARY_UNITS = (1e-9, 1e9)  # powers of any others might overflow, so they stay in their inputs
_PARITY = {"sin": -1.0, "tanh": -1.0, "cos": 1.0}  # f(-x) / f(x)
_GATES = {"and", "or", "xor", "nand", "nor", "not"}
_TRUTH_VALUED = {"less", "greater", *_GATES}


@np.errstate(all="ignore")
def simplify(expression: Expression, negligible: float = 0.0) -> Expression:
    """An added constant that is no larger than `negligible` is left out."""
    total = _collect(expression)
    if abs(total.get(ONE, 0.0)) <= negligible:
        total.pop(ONE, None)
    return _rebuild(total)


@np.errstate(all="ignore")
def monic(expression: Expression) -> tuple[float, Expression]:
    """A scale, and the simplified expression that it multiplies."""
    total = _collect(expression)
    scale, product = _as_product(total) if total else (0.0, ONE)
    return scale, _term(product, 1.0)


def is_truth(expression: Expression) -> bool:
    """Whether its only values are 0 and 1."""
    if isinstance(expression, Input):
        return expression.category >= 0
    if not isinstance(expression, Call):
        return expression in (0, 1)
    if expression.name == "if":
        return all(map(is_truth, expression.arguments[1:]))
    return expression.name in _TRUTH_VALUED


def _collect(expression: Expression) -> Sum:
    if isinstance(expression, Input):
        if _ORDINARY_UNITS[0] < expression.unit < _ORDINARY_UNITS[1]:
            return _alone(expression._replace(unit=1.0), 1 / expression.unit)
        return _alone(expression)
    if not isinstance(expression, Call):
        return _added([{ONE: float(expression)}])
    name, sums = expression.name, [_collect(argument) for argument in expression.arguments]
    if name in ("add", "sub"):
        return _added(sums if name == "add" else [sums[0], _scaled(sums[1], -1.0)])
    if name in ("mul", "square"):
        return _multiplied([(total, 1 + (name == "square")) for total in sums])
    if name == "pow":
        return _multiplied([(sums[0], int(sums[1][ONE]))])
    if name == "div" and sums[1]:
        return _multiplied([(sums[0], 1), (sums[1], -1)])
    return _applied(name, sums)


def _alone(factor: Expression, coefficient: float = 1.0) -> Sum:
    return {((factor, 1),): coefficient}


def _scaled(total: Sum, by: float) -> Sum:
    return {product: coefficient * by for product, coefficient in total.items()}


def _added(sums: list[Sum]) -> Sum:
    total: Sum = {}
    for addend in sums:
        for product, coefficient in addend.items():
            total[product] = total.get(product, 0.0) + coefficient
    return {product: coefficient for product, coefficient in total.items() if coefficient}


def _as_product(total: Sum) -> tuple[float, Product]:
    """A sum of several terms becomes one factor, whose leading coefficient is 1."""
    leading = min(total, key=lambda product: (product == ONE, repr(product)))
    if len(total) == 1:
        return total[leading], leading
    scale = total[leading]
    rest = {product: coefficient / scale for product, coefficient in total.items()}
    return scale, ((_rebuild({leading: 1.0} | rest), 1),)


def _multiplied(powers: list[tuple[Sum, int]]) -> Sum:
    if not all(total for total, _ in powers):
        return {}
    scale, factors = 1.0, dict[Expression, int]()
    for total, power in powers:
        coefficient, product = _as_product(total)
        scale *= float(np.float64(coefficient) ** power)
        for factor, own in product:
            factors[factor] = factors.get(factor, 0) + own * power
    kept = [(f, 1 if n > 0 and is_truth(f) else n) for f, n in factors.items() if n]
    if len(kept) == 1 and kept[0][1] == 1:
        lone = kept[0][0]
        if isinstance(lone, Call) and lone.name == "add":
            return _scaled(_collect(lone), scale)
    kept.sort(key=lambda entry: (isinstance(entry[0], Call), repr(entry[0])))
    return _added([{tuple(kept): scale}])


def _applied(name: str, sums: list[Sum]) -> Sum:
    arguments = [_rebuild(total) for total in sums]
    tests = len(arguments) if name in _GATES else int(name == "if")
    arguments[:tests] = map(_as_condition, arguments[:tests])
    if all(isinstance(argument, float) for argument in arguments):
        value = float(evaluate(call(name, *arguments), np.empty((1, 0)))[0])
        if math.isfinite(value):
            return _added([{ONE: value}])
    elif name in ("sqrt", "log", "abs") and len(sums[0]) == 1:
        size = abs(next(iter(sums[0].values())))
        plain = call(name, _rebuild({product: c / size for product, c in sums[0].items()}))
        if name == "log":
            return _added([_alone(plain), {ONE: math.log(size)}])
        return _alone(plain, math.sqrt(size) if name == "sqrt" else size)
    elif name == "exp" and abs(offset := sums[0].get(ONE, 0.0)) < 30:
        return _alone(call(name, _rebuild(_added([sums[0], {ONE: -offset}]))), math.exp(offset))
    elif name in _PARITY and _as_product(sums[0])[0] < 0:
        return _alone(call(name, _rebuild(_scaled(sums[0], -1.0))), _PARITY[name])
    elif (shorter := _shortcut(name, arguments)) is not None:
        return _collect(shorter)
    return _alone(call(name, *arguments))


def _as_condition(expression: Expression) -> Expression:
    """Where only its truth counts, `a and a`, `a or a` and `not not a` are all `a`."""
    match expression:
        case Call("and" | "or", (first, second)) if first == second:
            return first
        case Call("not", (Call("not", (inner,)),)):
            return inner
    return expression


def _shortcut(name: str, arguments: list[Expression]) -> Expression | None:
    first, alike = arguments[0], len(arguments) > 1 and arguments[-1] == arguments[-2]
    if name == "if" and isinstance(first, float):
        return arguments[1 if first > 0 else 2]
    if alike and (name in ("if", "min", "max") or (name in ("and", "or") and is_truth(first))):
        return arguments[-1]
    if alike and name in ("less", "greater", "xor"):
        return 0.0
    if name == "not" and isinstance(first, Call) and first.name == "not":
        return first.arguments[0] if is_truth(first.arguments[0]) else None
    return None


def _rebuild(total: Sum) -> Expression:
    ordered = sorted(total.items(), key=lambda term: term[0] == ONE)
    return _joined("add", [_term(*term) for term in ordered], 0.0)


def _term(product: Product, coefficient: float) -> Expression:
    above = [_power(factor, power) for factor, power in product if power > 0]
    below = [_power(factor, -power) for factor, power in product if power < 0]
    scale: list[Expression] = [] if coefficient == 1 else [coefficient]
    top = _joined("mul", scale + above, 1.0)
    return call("div", top, _joined("mul", below, 1.0)) if below else top


def _power(factor: Expression, power: int) -> Expression:
    return factor if power == 1 else call("pow", factor, float(power))


def _joined(name: str, arguments: list[Expression], neutral: float) -> Expression:
    return call(name, *arguments) if len(arguments) > 1 else (arguments or [neutral])[0]
