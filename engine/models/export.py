"""A model as JSON, and as a Python file that needs only the standard library.

Users' text is only ever data inside one string literal, never part of the code.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterable, Iterator
from textwrap import dedent
from typing import TYPE_CHECKING, Any

from engine.data import values
from engine.ensembles.learners.base import Fitted
from engine.models import standalone
from engine.models.formula.exports import as_latex, as_sympy, lone_formula, readable_python

if TYPE_CHECKING:
    from engine.models.model import Model

_HEAD = '''"""A model exported from evoweb. Call predict({"column": value, ...})."""

import json
from typing import SupportsFloat
'''


def as_json(model: Model) -> Iterator[str]:
    return _dumps(_document(model))


def as_python(model: Model) -> Iterator[str]:
    document = _document(model)
    parts = [*model.members, *vars(model.rule).values()]
    if formula := lone_formula(model):
        return _python_file(document, {formula.kind: "formula"}, [readable_python(formula, model)])
    functions = {part.kind: type(part).plain for part in parts if isinstance(part, Fitted)}
    sources: dict[Any, str] = {}
    names: dict[Any, str] = {}
    for function in dict.fromkeys(functions.values()):  # a plug-in's may be a method, of any name
        own = function.__name__
        taken = own in names.values() or hasattr(values, own) or hasattr(standalone, own)
        names[function] = own if not taken else f"{own}_{len(names)}"
        source = dedent(inspect.getsource(function)).removeprefix("@staticmethod\n")
        sources[function] = source.replace(f"def {own}(", f"def {names[function]}(", 1)
    by_kind = {kind: names[function] for kind, function in functions.items()}
    return _python_file(document, by_kind, sources.values())


def _python_file(
    document: dict[str, Any], names: dict[str, str], sources: Iterable[str]
) -> Iterator[str]:
    reader, body = inspect.getsource(values), inspect.getsource(standalone)
    named = ", ".join(f"{kind!r}: {name}" for kind, name in names.items())
    yield "\n\n".join(
        [
            _HEAD + reader[reader.index("import math") :],
            *sources,
            body[body.index("def predict(") :],
            f"LEARNERS = {{{named}}}\nMODEL = json.loads('",
        ]
    )
    for piece in _dumps(document):  # printable ASCII, so only these two need escaping
        yield piece.replace("\\", "\\\\").replace("'", "\\'")
    yield "')\n"


def _document(model: Model) -> dict[str, Any]:
    return {
        "format": 1,
        "method": model.method,
        "fitted_on": model.fitted_on,
        **model.encoding.record(),
        "rule": {"name": model.rule.name, **vars(model.rule)},
        "members": model.members,
    }


def _dumps(document: dict[str, Any]) -> Iterator[str]:
    """A member at a time, since the text of a large model takes gigabytes."""

    def plain(part: Any) -> Any:
        if isinstance(part, Fitted):
            return {"kind": part.kind, "classes": part.classes, "arrays": part.arrays}
        return part.tolist()

    text = json.JSONEncoder(default=plain, allow_nan=False, separators=(",", ":")).encode
    rest = {key: value for key, value in document.items() if key != "members"}
    yield text(rest)[:-1] + ',"members":['
    for place, member in enumerate(document["members"]):
        yield "," * bool(place) + text(member)
    yield "]}"


EXPORTS: dict[str, Callable[[Model], Iterable[str]]] = {
    "python": as_python,
    "json": as_json,
    "latex": lambda model: [as_latex(model)],
    "sympy": lambda model: [as_sympy(model)],
}
