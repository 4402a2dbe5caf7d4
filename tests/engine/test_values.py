"""A value means the same in the file, the estimator, the rows to predict and the export."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.data.frames import frame_cells
from engine.data.numbers import NumberReader
from engine.data.options import Ambiguous
from engine.data.rows import read_rows
from engine.data.storage import table_from_bytes, table_to_bytes, with_reading
from engine.data.values import Reading, number, readings
from engine.estimators import StackingRegressor, TreeRegressor
from engine.records import pack

RANDOM = np.random.default_rng(0)
METRES = RANDOM.permutation(np.arange(900, 9000, 100)).tolist()
LINEAR = {"method": "bagging", "members": 2, "learner": "linear", "seed": 1}


def csv(separator=",", **columns):
    return pd.DataFrame(columns).to_csv(index=False, sep=separator).encode()


def german(value, decimals=0):
    return f"{value:,.{decimals}f}".translate(str.maketrans(".,", ",."))


def exported(model):
    exec(model.export("python"), names := {})
    return names["predict"]


FARES = csv(metres=[german(m) for m in METRES], fare=[german(m / 100, 2) for m in METRES])


@pytest.fixture(scope="module")
def fares():
    table = table_from_bytes(table_to_bytes(engine.read_table(FARES)))
    return engine.load_model(engine.run(LINEAR, table).model.to_bytes())


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        (-402, ["(402)", "402-", "($402)", "$(402)", "-$402", "$-402", "−402", "–402", "△402"]),
        (-1234.5, ["(1,234.50)", "1.234,50-", "1.234,50- €", "1 234,5 €-", "（１２３４．５）"]),
        (-0.12, ["(12%)", "(12)%", "12%-", "-12 %", "-120‰"]),
        (5, ["5,-", "€ 5,–", "5.-", "R$ 5", "₽5", "+5", "٥"]),
    ],
)
def test_numbers_are_read_as_people_write_them(value, spellings):
    rows = read_rows([{"x": text} for text in spellings], {"x": None})
    assert rows["x"].tolist() == [value] * len(spellings)


@pytest.mark.parametrize("text", ["3+", "-5-", "(5", "(-5)", "10-14", "10²", "1,2,3", "5%%", "A5"])
def test_these_are_no_numbers(text):
    assert readings(text) == (None, None)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    cents=st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=8),
    marks=st.sampled_from([".,", ",.", ", ", ".'", ".", ","]),
    negative=st.sampled_from(["-{}", "({})", "{}-", "−{}"]),
    currency=st.sampled_from(["{}", "${}", "{} €"]),
)
def test_any_style_of_amounts_gives_the_same_numbers(cents, marks, negative, currency):
    def written(amount):
        digits = f"{abs(amount) / 100:,.2f}".translate({46: marks[0], 44: marks[1:]})
        return (negative if amount < 0 else "{}").format(currency.format(digits))

    file = csv(";", x=list(map(written, cents)), other="a")
    assert read_rows(file, {"x": None})["x"].tolist() == [amount / 100 for amount in cents]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    cells=st.lists(
        st.from_regex(
            r"[-($]?[059٥]{1,3}([., ][0579]{1,3}){0,2}(e-?[02])?[-)%‰€]?", fullmatch=True
        ),
        min_size=1,
        max_size=5,
    ),
    mark=st.sampled_from(["point", "comma"]),
)
def test_a_column_is_read_as_each_of_its_cells_would_be(cells, mark):
    column = NumberReader(frame_cells(pd.DataFrame({"x": cells})), mark).read("x")
    expected = [number(readings(cell), mark, only=True) for cell in cells]
    np.testing.assert_array_equal(column.values, expected)


@pytest.mark.parametrize("negative", ["({})", "{}-"])
def test_a_column_of_losses_stays_the_target(negative):
    results = RANDOM.permutation(np.arange(-400, 400, 10))
    written = [negative.format(-value) if value < 0 else value for value in results]
    table = engine.read_table(csv(floor=RANDOM.normal(size=80), result=written))
    assert table.frame[table.target].tolist() == results.tolist()


def test_points_that_may_group_thousands_are_asked_about():
    with pytest.raises(Ambiguous, match="decimal"):
        engine.read_table(csv(metres=["4.205", "940", "3.500"], y=list("aba")))


def test_postcodes_are_codes_however_many_and_wherever_the_zeros_start():
    codes = [f"{code:05}" for code in np.repeat(np.arange(90_000, 0, -300), 5)]
    table = engine.read_table(csv(postcode=codes, price=RANDOM.normal(size=len(codes))))
    assert table.frame["postcode"].tolist() == codes
    assert table.inputs == ["postcode"]


def test_one_padded_count_does_not_make_a_column_codes():
    counts = ["05", *RANDOM.permutation(3000)[:300]]
    table = engine.read_table(csv(count=counts, y=np.sqrt(np.array(counts, float))))
    assert table.frame["count"][0] == 5


@pytest.mark.parametrize("index", [None, "customer"])
def test_a_stored_index_is_no_data_and_categoricals_stay_categories(index):
    frame = pd.DataFrame({"grade": pd.Categorical([3, 5, 8] * 20), "y": RANDOM.normal(size=60)})
    frame = frame[frame["y"] > -1].sort_values("y").rename_axis(index)
    table = engine.read_table(frame.to_parquet())
    assert (table.target, table.inputs) == ("y", ["grade"])
    assert table.frame["grade"].cat.categories.tolist() == ["3", "5", "8"]


ANSWERS = csv(x=RANDOM.normal(size=40), gene=["Aa", "aa"] * 20, y=["Yes", "yes", "yes", "no"] * 10)


def test_labels_alike_in_a_target_are_asked_about():
    with pytest.raises(Ambiguous, match="'Yes' and 'yes'") as asked:
        engine.read_table(ANSWERS)
    assert list(asked.value.question["choices"]) == ["merge", "keep"]


@pytest.mark.parametrize(
    ("choice", "classes", "genes"),
    [
        ("keep", ["Yes", "no", "yes"], 2),
        ("merge", ["no", "yes"], 2),
        ("merge_all", ["no", "yes"], 1),
    ],
)
def test_the_answer_holds_for_a_test_table_too(choice, classes, genes):
    table = engine.read_table(ANSWERS, labels=choice, test=ANSWERS)
    assert table.frame["y"].cat.categories.tolist() == classes
    assert table.frame["gene"].nunique() == genes
    pd.testing.assert_frame_equal(table.test.frame, table.frame)


def states(*labels):
    return csv(load=RANDOM.normal(size=12), state=np.resize(labels, 12))


def test_a_test_table_s_labels_match_despite_a_full_stop():
    table = engine.read_table(states("sound", "worn"), test=states("sound.", "Worn."))
    assert table.test.frame["state"].tolist() == table.frame["state"].tolist()


def test_a_test_table_s_unknown_classes_are_named():
    table = engine.read_table(states("sound", "worn"), test=states("sound", "worn", "bent"))
    assert "4 of 12 test rows: 'bent'" in table.test.notices[0]
    with pytest.raises(engine.InputError, match=r"'good', 'bad'.*'sound', 'worn'"):
        engine.read_table(states("sound", "worn"), test=states("good", "bad"))


@pytest.mark.parametrize(
    "rows",
    [
        b"metres,fare\n3.500,\n7.200,\n",
        b"Metres\n3.500\n7.200\n",
        b'metres,tip\n"3,500",1.5\n"7,200",2\n',
        b"metres\n3500.0\n7200.0\n",
        [{"metres": "3.500"}, {"metres": 7200.0}],
    ],
    ids=["as in training", "respelled", "another convention", "plain", "typed"],
)
def test_rows_are_read_as_training_was_unless_they_show_otherwise(fares, rows):
    assert fares.predict(rows) == pytest.approx([35, 72], abs=0.5)


@pytest.mark.parametrize("cell", ["3.500", "1,5", "1.5", "(3.500)", "3,500.5", "-", None, 3.125])
def test_the_export_reads_a_cell_as_the_model_does(fares, cell):
    assert exported(fares)({"metres": cell}) == pytest.approx(fares.predict({"metres": cell})[0])


def test_a_model_without_a_record_refuses_what_is_in_doubt(fares):
    record = fares.record()
    del record["encoding"]["reading"]
    old = engine.load_model(pack(record))
    assert old.predict(FARES) == pytest.approx(fares.predict(FARES))
    with pytest.raises(Ambiguous, match="decimal"):
        old.predict(b"metres,fare\n3.500,\n")
    with pytest.raises(ValueError, match="decimal"):
        exported(old)({"metres": "3.500"})
    assert old.predict({"metres": "3.500"}, decimal="comma") == pytest.approx([35], abs=0.5)
    assert exported(old)({"metres": "3.500"}, "comma") == pytest.approx(35, abs=0.5)


@pytest.mark.parametrize("words", [["k.A."], [f"lost, see {n}a" for n in range(150)]])
def test_words_that_counted_as_blanks_in_training_do_so_later(words):
    cells = [*RANDOM.normal(size=400).round(2), *words]
    file = csv(x=cells, z=RANDOM.normal(size=len(cells)), y=RANDOM.normal(size=len(cells)))
    model = engine.run(LINEAR, engine.read_table(file, types={"x": "number"})).model
    blank = model.predict({"x": None, "z": 1})[0]
    assert len(model.predict(file)) == len(cells)
    assert model.predict({"x": words[0], "z": 1})[0] == blank
    assert exported(model)({"x": words[0], "z": 1}) == pytest.approx(blank)
    with pytest.raises(engine.InputError, match="'z' needs numbers"):
        model.predict({"x": 1, "z": "big"})


WAITS = pd.DataFrame({"wait": pd.to_timedelta(METRES, "min").as_unit("us"), "y": METRES})


def test_durations_are_seconds_in_every_unit_and_as_text():
    model = engine.run(LINEAR, engine.read_table(WAITS)).model
    expected = model.predict(WAITS)
    assert expected == pytest.approx(METRES, rel=0.1)
    coarse = WAITS.astype({"wait": "timedelta64[s]"})
    for rows in coarse, coarse.to_parquet(), coarse.to_csv().encode():
        assert model.predict(rows).tolist() == expected.tolist()
    wait = WAITS["wait"][0]
    for cell in wait, wait.to_pytimedelta(), wait.total_seconds():
        assert exported(model)({"wait": cell}) == pytest.approx(expected[0])


def test_durations_are_refused_by_a_model_that_does_not_know_their_unit(fares):
    with pytest.raises(engine.InputError, match="time spans"):
        fares.predict(WAITS.rename(columns={"wait": "metres"}))


def test_an_estimator_is_blind_to_the_unit_of_times():
    days = pd.Series(pd.to_datetime(["2024-01-01 06:00", "2024-01-02 00:00"] * 40), name="day")
    for column, y, unit in [(WAITS["wait"], METRES, "m8[s]"), (days, [0, 9] * 40, "M8[s]")]:
        fitted = TreeRegressor(random_state=0).fit(column.to_frame(), y)
        assert fitted.score(column.astype(unit).to_frame(), y) > 0.9


@pytest.mark.parametrize(
    "dress",
    [
        lambda frame: frame.astype(object),
        lambda frame: frame.astype(object).where(frame.notna(), pd.NA),
        lambda frame: frame.astype(object).where(frame.notna(), pd.NA).to_numpy(),
        lambda frame: frame.astype(object).where(frame.notna(), "?").to_numpy().tolist(),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: pd.read_csv(io.StringIO(frame.to_csv(index=False, decimal=",")), dtype=str),
    ],
    ids=["objects", "pd.NA", "array", "lists", "nullable", "arrow", "text"],
)
def test_an_estimator_reads_numbers_however_they_are_held(dress):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 2)), columns=["a", "b"])
    y, frame.loc[3, "a"] = frame["a"] - frame["b"], np.nan
    estimator = StackingRegressor(["linear", "tree"], folds=2, random_state=0)
    expected = estimator.fit(frame, y).predict(frame)
    np.testing.assert_array_equal(estimator.fit(dress(frame), y).predict(dress(frame)), expected)


def test_an_estimator_names_a_word_among_numbers():
    frame = pd.DataFrame({"height": [*METRES[1:], "tall"]})
    with pytest.raises(ValueError, match=r"'height' holds numbers, but row 81 has 'tall'.*to_num"):
        TreeRegressor().fit(frame, METRES)


def test_the_training_file_is_predicted_with_the_options_that_it_needed():
    rows = [f"{german(m)};{m / 1000};{m % 7}.5\n" for m in METRES if m > 999]
    file = "".join(["metres;version;y\n", "junk;1.5;2.5\n", *rows]).encode()
    types = {"version": "category", "y": "category"}
    table = engine.read_table(file, decimal="comma", types=types, rows={2: "skip"})
    model = engine.run({"method": "tree"}, table).model
    assert read_rows(file, model.columns, model.encoding.reading)["metres"].min() == 1000


def test_a_short_file_is_read_in_the_code_page_of_the_training_file():
    cities = ["Łódź", "Świętochłowice", "Częstochowa", "Płock"]
    file = csv(miasto=cities * 10, cena=[1.5, 2.5, 3.5, 4.5] * 10).decode().encode("cp1250")
    model = engine.run({"method": "tree"}, engine.read_table(file, encoding="cp1250")).model
    assert model.predict("miasto\nPłock\n".encode("cp1250")) == [4.5]


@pytest.mark.parametrize(
    ("labels", "code_page"),
    [(["crème", "café"], "cp1252"), (["Tromsø", "Bodø"], "cp1252"), (["כן", "לא"], "cp1255")],
)
def test_a_short_file_is_read_in_the_code_page_that_spells_the_known_labels(labels, code_page):
    training = csv(kind=labels * 10, y=[1.5, 9.5] * 10)
    model = engine.run({"method": "tree"}, engine.read_table(training)).model
    rows = csv(kind=labels, y=[1.5, 9.5]).decode().encode(code_page)
    assert model.predict(rows).tolist() == [1.5, 9.5]
    assert engine.read_table(training, test=rows).test.frame["kind"].tolist() == labels


def test_a_table_stored_without_a_record_gains_it_from_its_file():
    table = engine.read_table(FARES)
    stored = replace(table, reading=Reading(recorded=False))
    assert with_reading(stored, FARES, {}).reading == table.reading
    misread = replace(stored, frame=table.frame / 1000)
    assert not with_reading(misread, FARES, {}).reading.recorded


def test_a_formula_as_shown_predicts_as_the_model_does():
    random = np.random.default_rng(0)
    a, b = random.uniform(1, 3, (2, 200))
    y = 98_765.4321 * a - 12_345.678 * b + random.normal(0, 0.05, 200)
    spec = {"method": "gp", "seed": 1, "population": 60, "generations": 5, "functions": "add sub"}
    result = engine.run(spec, engine.read_table(frame := pd.DataFrame({"a": a, "b": b, "y": y})))
    shown = eval(result.summary["formula"].removeprefix("y =").replace("·", "*"), {"a": a, "b": b})
    assert result.summary["test_error"] < 0.1
    assert np.abs(shown - result.predict(frame)).max() < result.summary["test_error"] / 20
    assert len(result.at(-1).front[0].lines[0]) < 35  # a rough formula needs few digits


@pytest.mark.parametrize(
    "style", ["{} kr", "{}\xa0zł", "CHF {}", "Rs. {}", "{}円", "{} m²", "{}°C", "\u200e{}"]
)
def test_a_unit_beside_every_number_is_no_part_of_it(style):
    cells = [style.format(german(metres, 2)) for metres in METRES]
    table = engine.read_table(csv(";", x=cells, y=cells))
    assert table.frame["x"].tolist() == table.frame["y"].tolist() == METRES
    model = engine.load_model(engine.run(LINEAR, table).model.to_bytes())
    for predict in exported(model), lambda row: model.predict(row)[0]:
        for cell in style.format("3.500"), "3.500", 3500:
            assert predict({"x": cell}) == pytest.approx(3500, rel=0.01)
        with pytest.raises(ValueError, match="3500 lb"):
            predict({"x": "3500 lb"})
    frame = pd.DataFrame({"x": cells})
    assert TreeRegressor().fit(frame, METRES).predict(pd.DataFrame({"x": [9000]})) > 8000


@pytest.mark.parametrize(
    "labels",
    [
        ["5 mg", "10 mg"],
        ["850", *(f"{n}.5K" for n in range(20))],
        [f"Room {n}" for n in range(20)],
        [f"E1{n}.9" for n in range(20)],
        [f"{n} {'kg' if n % 2 else 'lb'}" for n in range(20)],
    ],
)
def test_labels_that_hold_a_number_stay_labels(labels):
    table = engine.read_table(csv(x=np.resize(labels, len(METRES)), y=METRES))
    assert set(table.frame["x"]) == set(labels)


def test_a_dash_beside_a_currency_sign_is_zero():
    table = engine.read_table(
        csv(x=[" $ 1,204.50 ", " $ -   ", " $ (3.25)", "- €", "-"], y=[1, 2, 1, 2, 1])
    )
    np.testing.assert_array_equal(table.frame["x"], [1204.5, 0, -3.25, 0, np.nan])


def test_a_typed_thousand_is_a_question_where_the_workbook_s_text_had_decimal_commas(tmp_path):
    sales = [900.5 + n * 37 % 400 for n in range(30)]
    frame = pd.DataFrame({"sales": sales, "fee": [f"{n % 7},50 €" for n in range(30)]})
    frame.assign(big=["ab"[value > 1100] for value in sales]).to_excel(
        tmp_path / "sales.xlsx", index=False
    )
    result = engine.run({"method": "tree"}, engine.read_table(tmp_path / "sales.xlsx"))
    with pytest.raises(engine.InputError, match="thousands separator"):
        result.predict({"sales": "1.250", "fee": "3"})
    assert list(result.predict({"sales": "1.250", "fee": "3,50 €"})) == ["b"]
    assert list(result.predict({"sales": 1.125, "fee": 3})) == ["a"]
