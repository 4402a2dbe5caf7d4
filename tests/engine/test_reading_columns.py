import json

import numpy as np
import pandas as pd
import pytest

import engine
from engine.data.options import Ambiguous
from engine.data.preview import preview

ROWS = 40
RANDOM = np.random.default_rng(0)
SIZES = RANDOM.normal(size=ROWS).round(2)
DAYS = pd.date_range("2023-12-20", periods=ROWS)


def table_with(options=None, **columns):
    """The columns, repeated to length, between one plain input and a target."""
    cells = {name: np.resize(np.array(values, object), ROWS) for name, values in columns.items()}
    frame = pd.DataFrame({"size": SIZES, "y": ["a", "b"] * (ROWS // 2)} | cells)
    options = {"target": "y"} | (options or {})
    return engine.read_table(frame.to_csv(index=False).encode(), **options)


@pytest.mark.parametrize("marker", ["?", "NA", "", "n/a", "NaN", "#DIV/0!", "-", "inf"])
def test_markers_among_numbers_are_missing(marker):
    np.testing.assert_array_equal(table_with(x=[1.5, marker, 3]).frame["x"][:3], [1.5, np.nan, 3])


@pytest.mark.parametrize(
    "labels",
    [
        ["none", "some", "None"],
        ["N", "Y"],
        ["10-14", "5-9", "1-4"],
        ["2", "4", "more"],
        ["0", "1", "none"],
        ["01", "02", "10"],
        ["EU", "NA", "AS"],
        ["may", "june"],
    ],
)
def test_these_are_categories(labels):
    table = table_with(x=labels)
    assert table.frame["x"][: len(labels)].tolist() == labels
    assert "x" in table.inputs


def test_labels_that_differ_only_in_case_are_kept_apart_and_pointed_out():
    table = table_with(x=["hid", "hId", "hod"])
    assert table.frame["x"].nunique() == 3
    assert "'hId' and 'hid'" in table.notices[0]


def test_a_stand_in_word_among_measurements_is_asked_about():
    with pytest.raises(Ambiguous, match="'unknown'"):
        table_with(x=np.where(SIZES > 0, SIZES.astype(str), "unknown"))


def test_a_typo_among_numbers_is_asked_about():
    cells = [*SIZES[:-1], "1.O5"]
    with pytest.raises(Ambiguous, match=r"'x' holds numbers, but line 41 has '1\.O5'"):
        table_with(x=cells)
    assert table_with({"types": {"x": "number"}}, x=cells).frame["x"].isna().sum() == 1
    assert table_with({"types": {"x": "ignore"}}, x=cells).inputs == ["size"]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("customerId", RANDOM.permutation(9000)[:ROWS], "an identifier"),
        ("code", [f"K{n}" for n in range(ROWS)], "an identifier"),
        ("card", [10**18 + n for n in range(ROWS)], "an identifier"),
        ("patient", range(1, ROWS + 1), "a row number"),
        ("story", [f"It rained on day {n} of the trial" for n in range(ROWS)], "free text"),
        ("Comments", ["", "", "", "Nest lost.", "", "No blood sample."], "free text"),
        ("seen", DAYS.strftime("%d %b %Y"), "dates"),
        ("start date", range(45_000, 45_000 + ROWS), "dates"),
        ("site", ["Oslo"], "constant"),
        ("spare", [""], "empty"),
    ],
)
def test_columns_that_should_not_be_learned_from_are_set_aside(name, cells, reason):
    assert table_with(**{name: cells}).set_aside == {name: reason}
    with pytest.raises(Ambiguous, match=f"last column, '{name}'.*{reason}.*target to 'y'"):
        table_with({"target": None}, **{name: cells})


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("price", RANDOM.permutation(900_000)[:ROWS]),
        ("Reynolds number", RANDOM.permutation(9000)[:ROWS]),
        ("x", range(ROWS)),
        ("store id", [1, 2, 3]),
        ("ticked", ["x", "", ""]),
        ("answer", ["I do not agree with this at all", "I agree with this to some extent"]),
    ],
)
def test_real_inputs_that_resemble_them_are_kept(name, cells):
    assert name in table_with(**{name: cells}).inputs


def test_choosing_a_type_puts_a_column_to_use():
    assert "id" in table_with({"types": {"id": "number"}}, id=range(ROWS)).inputs


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y"])
def test_every_spelling_of_dates_gives_the_same_column(spelling):
    dates = table_with(seen=DAYS.strftime(spelling)).frame["seen"]
    assert dates.tolist() == DAYS.strftime("%Y-%m-%d").tolist()


def test_dates_that_can_be_read_both_ways_are_pointed_out():
    cells = ["01/02/2024", "03/02/2024"]
    assert "day_first" in table_with(seen=cells).notices[0]
    assert table_with({"dates": "day_first"}, seen=cells).frame["seen"][1] == "2024-02-03"


def test_a_split_is_never_ordered_by_a_guess_at_day_and_month():
    cells = [f"01/{month:02}/2024" for month in (1, 2)] + ["02/01/2024", "03/01/2024"]
    spec = {"method": "tree", "validation": {"name": "holdout", "order": "seen"}}
    with pytest.raises(engine.InputError, match="day_first or month_first"):
        engine.run(spec, table_with(seen=cells))
    for order, last in ("day_first", "2024-02-01"), ("month_first", "2024-03-01"):
        table = table_with({"dates": order}, seen=cells)
        assert set(table.frame["seen"][engine.run(spec, table).process.main.test_rows]) == {last}


def test_rows_with_no_target_are_set_aside_and_counted():
    table = table_with(y=["a", "b", "?", "a"])
    assert table.frame["size"].tolist() == np.delete(SIZES, slice(2, None, 4)).tolist()
    assert table.notices == ["Set aside 10 rows with no 'y', first line 4."]


@pytest.mark.parametrize(
    ("cells", "task", "expected", "first"),
    [
        ([2, 4], None, "classification", 2),
        (["2.0", "4.0"], None, "classification", 2),
        ([3, 4, 5], "regression", "regression", 3.0),
        ([0.5, 1.5, 2.5], None, "regression", 0.5),
        ([0.5, 1.5, 2.5], "classification", "classification", "0.5"),
        (range(7, 7 + ROWS), None, "regression", 7.0),
    ],
)
def test_the_task_follows_the_target_unless_it_is_chosen(cells, task, expected, first):
    table = table_with({"task": task}, y=cells)
    assert (table.task, table.frame["y"][0]) == (expected, first)


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ({"target": "sise"}, {}, "target: there is no column 'sise'. Did you mean 'size'"),
        ({"task": "regression"}, {}, "'y' holds no numbers: line 2 has 'a'"),
        ({}, {"y": ["a"]}, "'y' is 'a' in every row"),
        ({}, {"size": [1]}, "No column is left"),
        ({"types": {"size": "text"}}, {}, "types.size"),
        ({"shet": "a"}, {}, "Did you mean 'sheet'"),
    ],
)
def test_a_choice_that_cannot_work_says_why(options, columns, message):
    with pytest.raises(engine.InputError, match=message):
        table_with(options, **columns)


def test_a_target_is_found_whatever_its_letter_case():
    assert table_with({"target": "SIZE"}).target == "size"


def test_the_preview_counts_cells_and_spots_a_column_that_gives_the_target_away():
    table = table_with(copy=["p", "q"], unrelated=["u", "u", "v", "v"], huge=[-1e308, 1e308, "?"])
    columns = {column["name"]: column for column in preview(table)}
    json.dumps(columns, allow_nan=False)
    assert columns["copy"]["information"] == pytest.approx(1)
    assert columns["unrelated"]["information"] == 0
    assert [name for name in columns if columns[name]["gives_away_target"]] == ["copy"]
    assert columns["huge"]["missing"] == 13
    assert [bar["count"] for bar in columns["size"]["bars"]] == np.histogram(SIZES, 16)[0].tolist()
    assert columns["size"]["median"] == pytest.approx(np.median(SIZES))
