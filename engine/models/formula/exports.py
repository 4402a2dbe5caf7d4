"""A model that is one formula, as readable Python, as LaTeX and as sympy.

In code, users' words stand only inside string literals and, escaped, in comments.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.errors import InputError
from engine.models.formula.code import Python, Sympy
from engine.models.formula.display import Latex
from engine.models.formula.expression import Input
from engine.models.formula.fitted import Formula

if TYPE_CHECKING:
    from engine.models.model import Model

_TERMS_A_LINE = 2
_ANSWERS = {
    "number": "return scores[0], None",
    "graded": """best = scores.index(max(scores))
    odds = [math.exp(score - scores[best]) for score in scores]
    return best, [share / sum(odds) for share in odds]""",
    "class": "return scores.index(max(scores)), None",
}


def lone_formula(model: Model) -> Formula | None:
    member = model.members[0]
    return member if model.rule.name == "alone" and isinstance(member, Formula) else None


def _required(model: Model, form: str) -> Formula:
    if (formula := lone_formula(model)) is None:
        raise InputError(f"Only a model that is one formula has a {form} export. Choose python.")
    return formula


def _variables(formula: Formula) -> list[Input]:
    """Each column or category once, whatever its shifts and units."""
    return sorted({source._replace(shift=0.0, unit=1.0) for source in formula.inputs})


def readable_python(formula: Formula, model: Model) -> str:
    """The function `formula`, for the stand-alone file."""
    printer, lines = Python(model.encoding), []
    for source in _variables(formula):
        name, category = source.words(model.encoding)
        cell, variable = f"row[{source.column}]", printer.variable(source)
        if category is None:
            lines += [
                f"{variable} = {source.blank!r} if math.isnan({cell}) else {cell}  # {name!a}"
            ]
        else:
            lines += [
                f"{variable} = float({cell} == {source.category})  # {name!a} is {category!a}"
            ]
    lines += [
        "try:",
        "    scores = [",
        *(f"        {printer.write(expression)}," for expression in formula.expressions),
        "    ]",
        "except (ArithmeticError, ValueError):",
        "    scores = [math.nan]",
        "if not all(map(math.isfinite, scores)):  # undefined here: say what is typical",
        f"    scores = {formula.arrays['fallback'].tolist()!r}",
        *(["scores = [0.0, *scores]  # the first class's is 0"] if formula.classes == 2 else []),
        _ANSWERS["graded" if formula.graded else "class" if formula.classes else "number"],
    ]
    return (
        "\n    ".join(["def formula(_: Any, row: list[float]) -> tuple[Any, Any]:", *lines]) + "\n"
    )


def as_latex(model: Model) -> str:
    """Rounded for display. It needs amsmath."""
    formula, rows = _required(model, "latex"), []
    printer = Latex(model.encoding, formula.digits)
    for name, expression in formula.equations(model.encoding):
        terms = printer.summands(expression)
        lines = [
            " ".join(terms[i : i + _TERMS_A_LINE]) for i in range(0, len(terms), _TERMS_A_LINE)
        ]
        rows += [f"{printer.text(name)} &= {lines[0]}", *(rf"&\quad {line}" for line in lines[1:])]
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}\n"


def as_sympy(model: Model) -> str:
    """Source that defines `expression`. A category's symbol, `column=value`, is 1 or 0."""
    formula, printer = _required(model, "sympy"), Sympy(model.encoding)
    lines = ['"""A formula exported from evoweb."""', "", "import sympy", ""]
    for source in _variables(formula):
        name = "=".join(word for word in source.words(model.encoding) if word is not None)
        lines.append(f"{printer.variable(source)} = sympy.Symbol({name!a}, real=True)")
    scores = [f"sympy.S({printer.write(expression)})" for expression in formula.expressions]
    if formula.classes:
        rule = "the second where it is above 0" if formula.classes == 2 else "the highest score's"
        lines += ["", f"classes = {model.classes!a}  # the prediction is {rule}"]
    whole = scores[0] if len(scores) == 1 else f"sympy.Tuple({', '.join(scores)})"
    return "\n".join([*lines, "", f"expression = {whole}", ""])
