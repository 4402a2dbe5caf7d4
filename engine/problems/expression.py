"""A typed formula, parsed against a list of what is allowed and run on arrays."""

import ast
import functools
import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.settings import suggest

MAX_CHARACTERS = 5000
MAX_OPERATIONS = 1000

CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
ANY_NUMBER = -1
FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{
        name: (getattr(np, name), 1)
        for name in (
            *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
            *("exp", "log", "log2", "log10", "sqrt", "abs", "sign", "floor", "ceil", "round"),
        )
    },
    "ln": (np.log, 1),
    "atan2": (np.atan2, 2),
    "pow": (np.power, 2),
    "min": (lambda *values: functools.reduce(np.minimum, values), ANY_NUMBER),
    "max": (lambda *values: functools.reduce(np.maximum, values), ANY_NUMBER),
    "where": (lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test, yes, no)), 3),
}
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.Mod: np.mod, ast.FloorDiv: np.floor_divide,
    ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
    ast.Eq: np.equal, ast.NotEq: np.not_equal,
}  # fmt: skip
_LOGIC: dict[type, Callable[..., Any]] = {
    ast.And: lambda *tests: functools.reduce(np.logical_and, tests),
    ast.Or: lambda *tests: functools.reduce(np.logical_or, tests),
    ast.Not: np.logical_not,
}
_SPELLINGS = str.maketrans(
    {"^": "**", "²": "**2", "³": "**3", "×": "*", "·": "*", "÷": "/"}
    | {"−": "-", "–": "-", "≤": "<=", "≥": ">="}
)  # fmt: skip

Operation = str | float | tuple[Callable[..., Any], int]  # variable, number, or function and arity


class Expression:
    def __init__(self, text: str, variables: Collection[str]) -> None:
        self.variables = variables
        self.operations: list[Operation] = []  # in postfix order, so that no depth can overflow
        pending = [_parse(text)]
        while pending:
            operation, operands = self._translate(pending.pop())
            self.operations.append(operation)
            pending += operands
        self.operations.reverse()

    def __call__(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """NaN or infinity where the formula is undefined."""
        stack: list[Any] = []
        with np.errstate(all="ignore"):
            for operation in self.operations:
                if isinstance(operation, tuple):
                    function, arity = operation
                    stack[-arity:] = [function(*stack[-arity:])]
                else:
                    stack.append(values[operation] if isinstance(operation, str) else operation)
        return stack[0]

    def _translate(self, node: ast.expr) -> tuple[Operation, list[ast.expr]]:
        match node:
            case ast.Constant(int() | float() as number) if abs(number) < 1e308:
                return float(number), []
            case ast.Name(name) if name in self.variables:
                return name, []
            case ast.Name(name) if name in CONSTANTS:
                return CONSTANTS[name], []
            case ast.Name(name):
                raise InputError(
                    f"{name[:40]!r} is not a variable: list it under variables, with its range, "
                    f"or use another name. {suggest(name, self.variables)}"
                )
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return (_ARITHMETIC[type(operator)], 2), [left, right]
            case ast.UnaryOp(operator, operand) if type(operator) in _ARITHMETIC:
                return (_ARITHMETIC[type(operator)], 1), [operand]
            case ast.UnaryOp(ast.Not(), operand):
                return (_as_number(_LOGIC[ast.Not]), 1), [operand]
            case ast.BoolOp(operator, operands):
                return (_as_number(_LOGIC[type(operator)]), len(operands)), operands
            case ast.Compare(left, tests, rest) if all(type(t) in _COMPARISONS for t in tests):
                return (_as_number(_chain(tests)), 1 + len(rest)), [left, *rest]
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, len(arguments)), arguments
            case ast.Call(ast.Constant() | ast.BinOp()):
                raise InputError("write * for each multiplication, as in 2*(x + 1).")
            case ast.Tuple():
                raise InputError(
                    "a comma only separates a function's arguments; write 1.5, not 1,5."
                )
        raise InputError(f"{ast.unparse(node)[:40]!r} is not allowed in a formula.")

    def _call(self, name: str, count: int) -> Operation:
        if name in self.variables and name not in FUNCTIONS:
            raise InputError(f"write * for each multiplication, as in {name}*(...).")
        if name.lower() not in FUNCTIONS:
            raise InputError(f"{name[:40]!r} is not a function. {suggest(name, FUNCTIONS)}")
        function, arity = FUNCTIONS[name.lower()]
        if count != arity and not (arity == ANY_NUMBER and count >= 2):
            wanted = "two or more" if arity == ANY_NUMBER else arity
            raise InputError(f"{name} takes {wanted} argument(s), not {count}.")
        return function, count


def _parse(text: str) -> ast.expr:
    source = " ".join(text.translate(_SPELLINGS).split()).removeprefix("=").strip()
    if sum(map(source.replace("**", "*").count, "+-*/%<>~,([.")) > MAX_OPERATIONS:
        raise InputError(f"a formula may have at most {MAX_OPERATIONS:,} operations.")
    if "#" in source:
        raise InputError("'#' is not allowed in a formula.")
    try:
        return ast.parse(source, mode="eval").body
    except SyntaxError as error:
        place = max((error.offset or 1) - 1, 0)
        near = source[max(place - 10, 0) : place + 10]
        hint = "write * for each multiplication" if "literal" in error.msg else error.msg
        raise InputError(f"the formula cannot be read near {near!r}: {hint}.") from None
    except (RecursionError, MemoryError, ValueError):
        raise InputError("the formula is nested too deeply, or is not plain text.") from None


def _chain(tests: list[ast.cmpop]) -> Callable[..., Any]:
    """a < b <= c holds where each link does."""
    links = [_COMPARISONS[type(test)] for test in tests]
    return lambda *values: _LOGIC[ast.And](
        *map(lambda link, a, b: link(a, b), links, values, values[1:])
    )


def _as_number(test: Callable[..., Any]) -> Callable[..., Any]:
    """1 for true and 0 for false, but undefined where an operand is."""
    return lambda *values: np.where(np.isnan(sum(map(np.abs, values))), np.nan, test(*values))
