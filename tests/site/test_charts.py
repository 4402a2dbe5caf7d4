import csv
import io
import json
import subprocess
import sys
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import mutual_info_score

import engine
from evoweb import charts
from evoweb.charts import drawing, matrices
from evoweb.charts.chart import TABS, Scene
from evoweb.charts.export import csv_pieces
from evoweb.charts.glossary import TERMS
from evoweb.charts.schema_names import name_of, written_out
from evoweb.charts.zooming import figure_in

GA = {"method": "ga", "population": 30, "generations": 6, "target_fitness": None}
CASES = {
    "ga": GA | {"problem": {"name": "trap", "blocks": 2}, "schemata": ["1*1*****"]},
    "formula": GA | {"problem": {"name": "formula", "expression": "sqrt(x) + y"}},
    "smallest": GA | {"problem": {"length": 1}, "population": 2, "generations": 0},
    "best survive": GA | {"survival": "best", "schemata": ["1" * 64]},
    "large": GA | {"problem": {"length": 1100}, "population": 400, "generations": 1},
    "hill climbing": {"method": "hill_climbing", "generations": 3},
    "islands": GA | {"islands": {"count": 3, "interval": 2}},
    "many islands": GA | {"islands": {"count": 9, "interval": 2, "migrants": 1}},
    "programs": {"method": "gp", "problem": "friedman1", "population": 30, "generations": 3},
    "stackers": {"method": "gp", "problem": "block_stacking", "generations": 1, "schemata": ["CS"]},
    "by information": {"method": "gp", "problem": "friedman1", "population": 30, "generations": 2}
    | dict.fromkeys(["fitness", "terminals", "function_choice"], "information")
    | {"selection": "pair_information", "survival": "ensemble", "ensemble": {"epsilon": 0.5}},
    "gabil": {"method": "gabil", "problem": "iris", "population": 30, "generations": 3},
    "networks": {"method": "baldwin", "population": 20, "generations": 3, "change_at": 2},
    "needle": {"method": "baldwin", "problem": "hinton_nowlan", "generations": 3},
    "rules in bags": {"method": "bagging", "problem": "iris", "members": 2, "learner": "gabil"},
    "circuits": {"method": "gp", "problem": "bandpass_filter", "population": 50, "generations": 2},
    "tree": {"method": "tree", "problem": "iris"},
    "bagging": {"method": "bagging", "problem": "wine", "members": 6, "prune": True},
    "regression": {"method": "bagging", "problem": "diabetes", "members": 3, "learner": "linear"},
    "untested": {"method": "bagging", "problem": "iris", "members": 2, "validation": "none"},
    "adaboost": {"method": "adaboost", "problem": "wine", "members": 5, "learner": "stump"},
    "ecoc": {"method": "ecoc", "problem": "iris", "validation": {"name": "cv", "folds": 2}},
    "stacking": {"method": "stacking", "problem": "iris"},
}


@cache
def result_of(case):
    return engine.run(CASES[case] | {"seed": 1})


def rows_of(data):
    return list(csv.reader(io.StringIO("".join(csv_pieces(data)))))


@pytest.mark.parametrize("case", CASES)
def test_every_chart_that_applies_is_drawn_and_exported_at_the_first_and_last_step(case):
    result = result_of(case)
    for name, chart in charts.available(result).items():
        for step in {result.steps[0], result.steps[-1]}:
            figure = chart.figure(Scene(result, step, complete=False))
            json.dumps(figure, allow_nan=False)
            if figure["data"] and figure["data"][0]["type"] != "table":
                assert all(figure["layout"][axis]["title"]["text"] for axis in ("xaxis", "yaxis"))
            data = charts.data(result, name, step)
            assert {len(column) for column in data.values()} == {len(rows_of(data)) - 1}, name


@pytest.mark.parametrize("name", charts.CHARTS.paths)
def test_every_chart_explains_itself_and_is_a_valid_plotly_figure(name):
    chart = charts.CHARTS[name]()
    assert chart.tab in TABS
    assert chart.reading.endswith(".")
    for formula in chart.mathml:
        assert "\\" not in "".join(ElementTree.fromstring(formula).itertext())
    result = next(result for result in map(result_of, CASES) if chart.applies(result))
    assert charts.figure(result, name).layout.title.text == chart.title


def test_charts_need_no_django():
    program = (
        "import sys; from evoweb import charts; [charts.CHARTS[n] for n in charts.CHARTS.paths];"
        "assert 'django' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_tabs_follow_from_the_result():
    assert list(charts.by_tab(result_of("hill climbing"))) == ["overview", "population"]
    assert list(charts.by_tab(result_of("adaboost"))) == ["overview", "information", "model"]
    with pytest.raises(engine.InputError, match="no such chart"):
        charts.data(result_of("ga"), "votes")


def test_the_price_of_size_is_named_for_what_size_means_in_the_run():
    assert {"size_price", "trainable_price"} & set(charts.available(result_of("networks"))) == {
        "trainable_price"
    }
    assert "trainable_price" not in charts.available(result_of("programs"))


def test_a_chart_explains_the_terms_in_its_caption_and_every_term_is_used():
    assert {"NI", "Joint NI"} <= set(charts.CHARTS["pair_texts"]().terms)
    assert charts.CHARTS["fitness"]().terms == {}
    explained = {term for name in charts.CHARTS.paths for term in charts.CHARTS[name]().terms}
    assert {term for term, _, _ in TERMS} - explained == {"Arm"}  # which comparisons use


def test_a_zoomed_history_has_every_step_in_its_window_and_the_whole_runs_sums():
    result = engine.run(GA | {"population": 4, "generations": 3000, "seed": 1})
    chart, scene = charts.CHARTS["price_totals"](), Scene(result, 3000)
    whole, zoomed = (figure_in(window, chart, scene) for window in (None, (2000, 2100)))
    assert whole["layout"]["meta"]["thinned"]
    assert not set(range(2000, 2101)) <= set(whole["data"][0]["x"])
    drawn = dict(zip(zoomed["data"][0]["x"], zoomed["data"][0]["y"], strict=True))
    sums = np.nancumsum(result.history["price_selection"])
    assert [drawn[step] for step in range(2000, 2101)] == pytest.approx(sums[2000:2101])
    assert figure_in((9000, 9100), chart, scene) == whole


def test_an_evolved_models_confusion_and_residuals_agree_with_its_test_error():
    rules = result_of("gabil")
    _, counts = matrices.matrix_of(charts.data(rules, "final_confusion"))
    assert 1 - counts.trace() / counts.sum() == pytest.approx(rules.summary["test_error"])
    formula = result_of("programs")
    residuals = charts.data(formula, "final_residuals")["residual"]
    assert np.sqrt(np.mean(residuals**2)) == pytest.approx(formula.summary["test_error"], rel=1e-4)
    assert charts.CHARTS["final_residuals"].per_row


def test_charts_that_show_rows_of_a_table_are_marked():
    assert all(charts.CHARTS[name].per_row for name in ["residuals", "hardest_rows", "member"])


def test_the_drawn_price_terms_add_up_to_the_drawn_change():
    for name, prefix in [("price_totals", "price_"), ("schema_price", "summed_")]:
        data = charts.data(result_of("ga"), name)
        total = sum(column for key, column in data.items() if key.startswith(prefix))
        assert total == pytest.approx(data["observed_change"], abs=1e-9)
        assert np.any(total)


def test_the_members_matrix_stays_true_to_its_labels_when_it_is_reordered():
    result = result_of("bagging")
    ensemble, data = result.at(5).ensemble, charts.data(result, "member_information", 5)
    outputs = dict(zip(ensemble.names, ensemble.outputs, strict=True))
    for row, first in enumerate(data["member"]):
        for second in outputs:
            bits = mutual_info_score(outputs[first], outputs[second]) / np.log(2)
            assert data[f"with {second}"][row] == pytest.approx(bits, abs=1e-9)


def test_a_large_population_is_sampled_for_the_picture_and_whole_in_the_data():
    result = result_of("large")
    picture = charts.CHARTS["gene_pool"]().figure(Scene(result, 1, complete=False))
    assert picture["data"][0]["z"]["shape"] == "200, 1024"
    _, *rows = rows_of(charts.data(result, "gene_pool"))
    whole = {int(row[0]): "".join(row[1:]) for row in rows}
    assert whole == dict(enumerate(result.at(1).genomes))


@given(arrays(float, st.integers(1, 300), elements=st.floats(-9, 9) | st.just(np.nan)))
def test_thinning_keeps_the_ends_and_the_extremes(values):
    kept = drawing.thinned(values, 20)
    assert len(kept) <= 20
    assert (kept[0], kept[-1]) == (0, len(values) - 1)
    if np.isfinite(values).any():
        assert np.nanmin(values[kept]) == np.nanmin(values)
        assert np.nanmax(values[kept]) == np.nanmax(values)


def test_undefined_values_are_gaps_and_a_lone_value_is_still_seen():
    y = np.array([1, 2, np.inf, 3, np.nan])
    trace = drawing.figure([drawing.line(np.arange(5), y, "y", drawing.BLUE)], "x", "y")["data"][0]
    assert trace["y"] == [1, 2, None, 3, None]
    assert np.flatnonzero(trace["marker"]["size"]).tolist() == [3]


def test_a_long_csv_is_complete():
    rows = rows_of({"step": np.arange(60_000), "value": np.arange(60_000) / 3})
    assert len(rows) == 60_001
    assert float(rows[-1][1]) == 59_999 / 3


@pytest.mark.parametrize("method", ["adaboost", "ecoc"])
def test_users_text_stays_text_in_figures_and_spreadsheets(method):
    labels = ["<a href=x>", "=1+1", "%{x}"] * 20
    frame = pd.DataFrame({"<img src=x>": labels[:50] + labels[:10], "label": labels})
    spec = {"method": method, "members": 3, "learner": "stump", "seed": 1}
    result = engine.run(spec, engine.read_table(frame, target="label"))
    figures = json.dumps([c.figure(Scene(result, 1)) for c in charts.available(result).values()])
    assert "&lt;a href" in figures
    assert "<a" not in figures
    assert "<img" not in figures
    cells = [
        c for n in charts.available(result) for r in rows_of(charts.data(result, n)) for c in r
    ]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_long_schemas_get_short_names_that_can_be_typed_back():
    schema = "*" * 20 + "1*0" + "*" * 41
    assert name_of(schema) == "1*0 at locus 21"
    assert written_out(name_of(schema), 64) == schema
    assert name_of("1" + "*" * 62 + "0") == "1, 0 at loci 1, 64"
    assert written_out("1, 0 at loci 1, 64", 64) == "1" + "*" * 62 + "0"
    assert name_of("1**0") == "1**0"


@pytest.mark.parametrize(
    ("text", "reason"),
    [("1, 0 at 3", "one locus for each"), ("11, 0 at 1, 2", "two symbols"), ("11 at 8", "1 to 8")],
)
def test_a_schema_that_cannot_be_placed_is_refused_with_the_reason(text, reason):
    with pytest.raises(engine.InputError, match=reason):
        written_out(text, 8)
