"""Simplifying, printing and exporting formulas."""

import runpy
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.data.encoding import Encoding
from engine.models import Model
from engine.models.formula.display import MathML, Text
from engine.models.formula.expression import FUNCTIONS, Input, call, evaluate
from engine.models.formula.fitted import Formula
from engine.models.formula.simplify import simplify
from engine.models.rules import Alone, Vote

A, B, C, RED = Input(0), Input(1, blank=2.5), Input(2), Input(3, category=0)
HOSTILE = '<img src=x> "\n=1+1 $\\input{x}_%'
ENCODING = Encoding(
    {"a-b": None, "class": None, HOSTILE: None, "hue": ["red", HOSTILE]}, "y", None, []
)
PLAIN = Encoding(dict.fromkeys("abc"), "y", None, [])
FALLBACK = -7.25

expressions = st.recursive(
    st.sampled_from([A, B, C, RED, A._replace(shift=0.5, unit=3.0), 0.0, 1.0, -1.0, 0.375, -2.5]),
    lambda parts: st.one_of(
        st.builds(call, st.just(name), *[parts] * FUNCTIONS[name][0])
        for name in [*FUNCTIONS, *["add", "sub", "mul", "div"] * 4]
        if name != "pow"
    ),
    max_leaves=10,
)


def rows(count=12):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(count, 3)), columns=ENCODING.names[:3]
    )
    frame.iloc[0], frame.iloc[1, 1], frame.iloc[2, 0] = 0.0, np.nan, 1e200
    return frame.assign(hue=np.resize(["red", HOSTILE, "unseen", None], count))


def model_of(expression):
    return Model("gp", ENCODING, (Formula.whole(expression, FALLBACK, 0),), Alone(), "")


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "export.py"

    def run(source):
        path.write_text(source, encoding="utf-8")
        return runpy.run_path(str(path))

    return run


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (call("sub", A, call("sub", B, C)), "a - b + c"),
        (call("div", A, call("div", B, C)), "a·c / b"),
        (call("div", call("mul", 2.0, A), call("mul", 4.0, A)), "0.5"),
        (call("mul", call("mul", 2.0, A), call("mul", A, call("mul", -3.0, A))), "-6·a^3"),
        (call("sub", call("add", A, B), call("add", B, A)), "0"),
        (call("mul", call("add", call("mul", 2.0, A), 1.0), B), "2·b·(a + 0.5)"),
        (call("square", call("sub", 1.0, A)), "(a - 1)^2"),
        (call("exp", call("add", A, call("log", 2.0))), "2·exp(a)"),
        (call("sin", call("mul", -2.0, A)), "-sin(2·a)"),
        (call("and", call("or", A, A), call("not", call("not", B))), "a and b"),
        (call("if", call("less", A, A), B, C), "c"),
    ],
)
def test_simplifying_folds_cancels_and_collects(expression, text):
    assert Text(PLAIN).write(simplify(expression)) == text


@settings(max_examples=200)
@given(expressions)
def test_simplifying_keeps_the_value_wherever_there_was_one(expression):
    values = np.random.default_rng(1).normal(size=(30, 4))
    values[:, 3] = np.arange(30) % 2
    before, after = evaluate(expression, values), evaluate(simplify(expression), values)
    defined = np.abs(before) < 1e6
    np.testing.assert_allclose(after[defined], before[defined], rtol=1e-8, atol=1e-8)


@given(expressions, st.booleans())
def test_any_formula_exports_to_python_with_the_same_numbers(imported, expression, simplified):
    model, frame = model_of(simplify(expression) if simplified else expression), rows()
    expected = engine.load_model(model.to_bytes()).predict(frame)
    readable = imported(model.export("python"))["predict"]
    np.testing.assert_allclose([*map(readable, frame.to_dict("records"))], expected, rtol=1e-12)
    arrays = {name: array.tolist() for name, array in model.members[0].arrays.items()}
    values = np.column_stack([frame.iloc[:, :3], np.resize([0, 1, np.nan, np.nan], len(frame))])
    as_member = [Formula.plain(arrays, row)[0] for row in values.tolist()]
    np.testing.assert_allclose(as_member, expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("expression", "a", "expected"),
    [
        (call("sub", A, call("sub", B, C)), 10.0, 9.0),
        (call("div", A, A), 0.0, FALLBACK),
        (call("sub", call("add", A, 1e9 + 0.25), 1e9), 1.0, 1.25),
        (call("exp", call("div", -1.0, A)), 0.0, FALLBACK),
    ],
)
def test_exports_keep_brackets_digits_and_undefined_values(imported, expression, a, expected):
    model, row = model_of(expression), {"a-b": a, "class": 3.0, HOSTILE: 2.0, "hue": "red"}
    assert model.predict(row)[0] == imported(model.export("python"))["predict"](row) == expected


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "pow"])
def test_every_function_exports_to_sympy_with_the_same_numbers(imported, name):
    inside = [call("square", A) if name in ("log", "sqrt") else A, call("sub", B, RED), C]
    model = model_of(call("sub", 0.1, call("mul", C, call(name, *inside[: FUNCTIONS[name][0]]))))
    expression, frame = imported(model.export("sympy"))["expression"], rows()[3:]
    for row, expected in zip(frame.to_dict("records"), model.predict(frame), strict=True):
        row["hue=red"] = int(row.pop("hue") == "red")
        cells = {sympy.Symbol(column, real=True): value for column, value in row.items()}
        assert float(expression.subs(cells)) == pytest.approx(expected, rel=1e-12)


def test_a_formula_at_the_limits_of_size_and_depth_is_saved_and_exported(imported):
    expression = A
    for level in range(50):
        terms = [call("sin", call("mul", level + term / 9, B)) for term in range(1, 7)]
        expression = call("tanh", call("add", call("mul", 0.9, expression), *terms))
    model, frame = model_of(simplify(expression)), rows()
    predict = imported(model.export("python"))["predict"]
    expected = engine.load_model(model.to_bytes()).predict(frame)
    assert FALLBACK not in expected
    np.testing.assert_allclose([*map(predict, frame.to_dict("records"))], expected, rtol=1e-9)
    assert model.export("latex").count("tanh") == 50


def test_users_words_stay_text_in_latex_and_mathml():
    expression = call("div", C, call("add", Input(3, category=1), -1.5e-7))
    words = r'\text{\textless{}img src=x\textgreater{} " =1+1 \$\textbackslash{}input\{x\}\_\%}'
    below = rf"\left[\text{{hue}} = {words}\right] - 1.5 \times 10^{{-7}}"
    latex = model_of(expression).export("latex")
    assert latex.splitlines()[1] == rf"\text{{y}} &= \frac{{{words}}}{{{below}}}"
    typeset = ElementTree.fromstring(f"<math>{MathML(ENCODING).write(expression)}</math>")
    assert [text.text for text in typeset.iter("mtext")] == [HOSTILE, "hue", HOSTILE]


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [("nodes", (0, 1), 3), ("nodes", (0, 0), 99), ("constants", 1, 5), ("inputs", (0, 0), 4)],
)
def test_a_damaged_formula_is_refused(name, place, value):
    model = model_of(call("div", A, B))
    model.members[0].arrays[name][place] = value
    with pytest.raises(engine.InputError, match="damaged"):
        engine.load_model(model.to_bytes())


def test_a_model_that_is_not_one_formula_says_why_it_has_no_latex():
    with pytest.raises(engine.InputError, match="one formula"):
        replace(model_of(A), rule=Vote(np.ones(1))).export("latex")
