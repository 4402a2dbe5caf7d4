"""Which rows and columns are data: sums, notes, merged cells, identifiers and the target."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import engine
from engine.data.options import Ambiguous

NUMBERS = ["crates", "value"]


def read(frame, *args, **options):
    return engine.read_table(frame.to_csv(index=False).encode(), *args, **options)


def sales(rows=36):
    random = np.random.default_rng(rows)
    return pd.DataFrame(
        {
            "fruit": random.choice(["fig", "pear", "plum"], rows),
            "crates": random.integers(5, 60, rows).astype(float),
            "price": random.uniform(2, 30, rows).round(2),
            "value": random.normal(300, 250, rows).round(2),
        }
    )


def summary(part, label, how="sum"):
    """The price is averaged in a row of sums, as a pivot table would have it."""
    cells = {**part[NUMBERS].agg(how), "price": part["price"].mean()}
    return pd.DataFrame([{"fruit": label, **cells}]).round(2)


def with_subtotals(frame, label, size=6):
    groups = (frame[start : start + size] for start in range(0, len(frame), size))
    return [part for group in groups for part in (group, summary(group, label))]


ARRANGEMENTS = {
    "last": lambda f, word: [f, summary(f, word)],
    "first": lambda f, word: [summary(f, word), f],
    "sorted into the middle": lambda f, word: [f[:11], summary(f, word), f[11:]],
    "rows added below it": lambda f, word: [f[:30], summary(f[:30], word), f[30:]],
    "only some columns": lambda f, word: [f, summary(f, word)[["fruit", "value"]]],
    "rounded": lambda f, word: [f, summary(f, word).round()],
    "an average": lambda f, word: [f, summary(f, word, "mean")],
    "average and sum": lambda f, word: [f, summary(f, word, "mean"), summary(f, word)],
    "among other statistics": lambda f, word: [
        f,
        *(summary(f, word and how, how) for how in ("count", "sum", "std", "max")),
    ],
    "subtotals": with_subtotals,
    "groups of one too": lambda f, word: [
        *with_subtotals(f[:18], word),
        *with_subtotals(f[18:19], word),
        *with_subtotals(f[19:], word),
    ],
    "listed together": lambda f, word: [f, *(summary(p, word) for _, p in f.groupby("fruit"))],
    "and a grand total": lambda f, word: [*with_subtotals(f, word), summary(f, word)],
    "above their groups": lambda f, word: [
        part[::-1] for part in [*with_subtotals(f[::-1], word), summary(f, word)][::-1]
    ],
    "three levels": lambda f, word: [
        *(
            p
            for half in (f[:18], f[18:])
            for p in (*with_subtotals(half, word), summary(half, word))
        ),
        summary(f, word),
    ],
}


@pytest.mark.parametrize("label", ["Yhteensä", "", "fig"])
@pytest.mark.parametrize("arrange", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_rows_of_sums_are_known_by_their_arithmetic(arrange, label):
    table = read(pd.concat(arrange(sales(), label))[list(sales())])
    assert table.frame.to_dict("list") == sales().to_dict("list")
    assert "a sum or an average" in table.notices[0]


def test_a_total_that_is_given_twice_is_found_twice():
    total = summary(sales(), "Totaal")
    for parts in [total, sales(), total], [sales(), total, total]:
        assert len(read(pd.concat(parts)[list(sales())]).frame) == 36


def test_a_subtotal_that_is_wrong_goes_with_those_of_its_label():
    frame = pd.concat(with_subtotals(sales(), "Zwischensumme"), ignore_index=True)
    frame.loc[15, NUMBERS] += 7
    assert len(read(frame).frame) == 36


def test_three_rows_and_their_total_are_enough():
    text = b"item,count,amount\na,3,120\nb,5,340\nc,2,75\nall,10,535\n"
    assert len(engine.read_table(text).frame) == 3


def test_sums_of_numbers_that_were_rounded_afterwards_are_found():
    shown = pd.concat([*with_subtotals(sales(), ""), summary(sales(), "")]).round()
    assert read(shown).frame["value"].tolist() == sales()["value"].round().tolist()


@pytest.mark.parametrize("size", [40, 3000])
def test_sums_are_found_throughout_a_long_table(size):
    frame = sales(9000)
    table = engine.read_table(pd.concat([*with_subtotals(frame, "", size), summary(frame, "")]))
    assert table.frame["value"].tolist() == frame["value"].tolist()


def test_a_total_s_label_and_thousands_separator_raise_no_question():
    rows = "".join(f"{n};{n * 37 % 90 + 200};{n * 53 % 70 + 400}\n" for n in range(2001, 2021))
    sums = pd.read_csv(io.StringIO(rows), sep=";", header=None).sum()
    table = engine.read_table(f"year;a;b\n{rows}Σύνολο;{sums[1]:,};{sums[2]:,}\n".encode())
    assert table.frame["year"].tolist() == list(range(2001, 2021))


HONEST = {
    "bits": lambda random, n: random.integers(0, 2, n),
    "small integers": lambda random, n: random.integers(1, 6, n),
    "either sign": lambda random, n: random.integers(-3, 4, n),
    "mostly zeros": lambda random, n: random.integers(1, 500, n) * (random.random(n) < 0.3),
    "cumulative": lambda random, n: random.integers(0, 20, n).cumsum(),
    "a repeated design": lambda random, n: np.resize([5, 10, 15, 30], n),
    "doubling": lambda random, n: 2.0 ** (np.arange(n) % 40),
    "Fibonacci": lambda random, n: (1.618033988749895 ** (1 + np.arange(n) % 40) / 5**0.5).round(),
    "slow drift": lambda random, n: (20 + random.normal(0, 0.05, n).cumsum()).round(2),
}


@pytest.mark.parametrize("draw", HONEST.values(), ids=HONEST)
def test_honest_rows_are_not_taken_for_sums(draw):
    random = np.random.default_rng(0)
    for rows in [4, 7, 12, 30, 200] * 3:
        frame = pd.DataFrame({name: draw(random, rows) for name in "abc"[: random.integers(1, 4)]})
        frame = frame.assign(thrice=3 * frame["a"], y=np.resize(["p", "q"], rows))
        assert len(engine.read_table(frame, types={"a": "number"}).frame) == rows


def test_a_total_that_no_longer_adds_up_is_asked_about():
    stale = pd.concat([sales()[5:], summary(sales(), "Razem")])
    with pytest.raises(Ambiguous, match=r"Line 33 looks like a total.*rows of '33' to 'skip'"):
        read(stale)
    assert len(read(stale, rows={33: "skip"}).frame) == 31
    assert len(read(stale, rows={33: "keep"}).frame) == 32


def test_any_row_can_be_left_out_and_any_can_be_kept():
    text = pd.concat([sales(), summary(sales(), "all")]).to_csv(index=False) + "see over\n"
    table = engine.read_table(text.encode(), rows={2: "skip", "5-35": "skip", 20: "keep"})
    assert table.row_numbers.tolist() == [3, 4, 20, 36, 37]
    table = engine.read_table(text.encode(), "fruit", rows={"38-39": "keep"})
    assert table.frame["fruit"].tolist()[-2:] == ["all", "see over"]


def test_a_broken_line_can_be_left_out():
    text = b"x,y\n1.5,a\n2,5,b\n3.5,b\n0.5,a\n"
    assert engine.read_table(text, rows={3: "skip"}).frame["x"].tolist() == [1.5, 3.5, 0.5]


def workbook(rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_merged_cell_s_value_holds_over_its_area():
    rows = [["Trial"], ["site", "Size", None, "y"], [None, "w", "h"]]
    rows += [["north", 1.5, 2, 1.1], [None, 2.5, 7, 2.2], [None, 4.5, None, 0.3]]
    rows += [["south", 0.5, 3, 4.4], [None, 6.5, 1, 2.9], ["Measured in May"]]
    areas = "A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A6", "A7:A8", "B6:C6", "A9:D9"
    assert engine.read_table(workbook(rows, *areas)).frame.to_dict("list") == {
        "site": ["north"] * 3 + ["south"] * 2,
        "w": [1.5, 2.5, 4.5, 0.5, 6.5],
        "h": [2, 7, 4.5, 3, 1],
        "y": [1.1, 2.2, 0.3, 4.4, 2.9],
    }


def test_merged_cells_hold_in_an_open_document_too():
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'  # noqa: E501

    tall, covered = 'table:number-rows-spanned="2"', "<table:covered-table-cell/>"
    rows = [cell("site") + cell("y"), cell("north", tall) + cell(1.5), covered + cell(2.5)]
    rows += [cell("south", tall) + cell(0.5), covered + cell(7.5)]
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<table:table table:name="a">{body}</table:table>'
        archive.writestr("content.xml", f"<office:body {spaces}>{sheet}</office:body>")
    sites = engine.read_table(saved.getvalue()).frame["site"]
    assert sites.tolist() == ["north", "north", "south", "south"]


@pytest.mark.parametrize("stored", [b"<v></v>", b"<v/>", b"", b"<v>0</v>"])
def test_formulas_without_stored_values_are_named(stored):
    rows = [["a", "b", "area"], *([n + 0.5, n % 4 + 0.1, f"=A{n}*B{n}"] for n in range(2, 12))]
    source = zipfile.ZipFile(io.BytesIO(workbook(rows)))
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, re.sub(rb"<v ?/>|<v></v>", stored, source.read(name)))
    with pytest.raises(engine.InputError, match=r"'area' has 10 formulas .* row 2\. Open"):
        engine.read_table(saved.getvalue())
    assert engine.read_table(saved.getvalue(), types={"area": "ignore"}).target == "b"


WORDS = {
    "cp1250": ["město", "počet pokojů", "Plzeň", "České Budějovice", "Třebíč"],
    "cp1251": ["город", "комнаты", "Москва", "Казань", "Самара"],
    "cp1252": ["ville", "pièces", "Orléans", "Besançon", "Nîmes"],
    "cp1253": ["πόλη", "δωμάτια", "Αθήνα", "Πάτρα", "Λάρισα"],
    "gbk": ["城市", "房间数量", "北京", "上海", "广州"],
    "cp932": ["都市", "部屋の数", "東京", "さいたま", "大阪"],
}


@pytest.mark.parametrize("rows", [6, 300])
@pytest.mark.parametrize("encoding", WORDS)
def test_text_in_a_local_encoding_is_read_right(encoding, rows):
    town, rooms, *towns = WORDS[encoding]
    frame = pd.DataFrame({rooms: np.resize([2.0, 1, 4, 2], rows), town: np.resize(towns, rows)})
    table = engine.read_table(frame.to_csv(index=False, sep=";").encode(encoding))
    assert table.frame.to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,'a b',p,\n2,c,q,",
        "1.5 'a b' p\n2\tc\t\tq",
        "1.5,,'a b' , p, {5}\n2 c,q {0.5}",
        "{0 1.5, 1 'a b'}, {2}\n{0 2 1 c 2 q}",
    ],
)
def test_arff_rows_are_split_as_weka_splits_them(rows):
    header = "@attribute x real\n@attribute s {'a b', c}\n@attribute y {p q}\n@data\n"
    table = engine.read_table((header + rows).encode())
    assert table.frame.to_numpy().tolist() == [[1.5, "a b", "p"], [2, "c", "q"]]
    assert bool(table.notices) == ("{" in rows)


RANDOM, ROWS = np.random.default_rng(1), 200
Y = RANDOM.normal(size=ROWS).round(3)


def role_of(name, cells):
    frame = pd.DataFrame({"x": Y[::-1], name: cells, "y": Y})
    return read(frame).set_aside.get(name, "input")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("customer", 10_001 + np.arange(ROWS)),
        ("Kunde", 500 + RANDOM.permutation(ROWS)),
        ("клиент", RANDOM.choice(np.arange(100_000, 1_000_000), ROWS, replace=False)),
        ("compte", RANDOM.integers(4e9, 5e9, ROWS)),
        ("pedido", 70_000 + RANDOM.integers(1, 40, ROWS).cumsum()),
        ("order_no", RANDOM.choice(np.arange(20_000, 60_000), ROWS, replace=False)),
    ],
)
def test_numbers_that_were_handed_out_are_identifiers_under_any_name(name, cells):
    assert role_of(name, cells) in ("an identifier", "a row number")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("key strength", RANDOM.choice(np.arange(200, 9000), ROWS, replace=False)),
        ("income", RANDOM.integers(20_000, 90_000, ROWS)),
        ("vuosi", 1820 + np.arange(ROWS)),
        ("rank", Y.argsort().argsort()),
        ("pressure", (101_325 + 3000 * Y).round()),
        ("wavelength", 4000 + 2 * np.arange(ROWS)),
        ("postcode", np.resize([f"{n:05}" for n in range(2000, 2130)], ROWS)),
    ],
)
def test_measurements_stay_inputs_under_any_name(name, cells):
    assert role_of(name, cells) == "input"


def test_a_last_column_of_too_many_labels_is_asked_about():
    frame = pd.DataFrame({"x": np.resize(Y, 4000), "y": np.resize(Y[:7], 4000)})
    with pytest.raises(Ambiguous, match="1,100 labels") as asked:
        read(frame.assign(town=[f"town {n % 1100}" for n in range(4000)]))
    assert list(asked.value.question["choices"]) == ["y", "x"]


def model_of(frame, **options):
    return engine.run({"method": "tree", "seed": 1}, engine.read_table(frame, **options)).model


def test_totals_and_footnotes_are_not_predicted():
    model = model_of(sales())
    rows = pd.concat([*with_subtotals(sales(), ""), summary(sales(), "Итого")]).drop(
        columns="value"
    )
    text = rows.to_csv(index=False) + ",,\nSource: our own books\n"
    np.testing.assert_array_equal(model.predict(text.encode()), model.predict(sales()))


@pytest.mark.parametrize("target", ["column 1", "column 5"])
def test_a_file_without_a_header_is_refused_if_its_columns_have_shifted(target):
    def bare(frame):
        return frame.to_csv(index=False, header=False).encode()

    frame = pd.DataFrame(np.random.default_rng(0).normal([9, 50, 3, 20, 0], 2, (60, 5)).round(2))
    model = model_of(bare(frame), target=target, types={"column 5": "ignore"})
    for shifted in frame.drop(columns=0), frame.drop(columns=2), frame[[1, *frame]]:
        for rows in shifted, shifted[:1]:
            with pytest.raises(engine.InputError, match="columns go by position"):
                model.predict(bare(rows))
    for in_place in frame.drop(columns=4), frame[[*frame, 1]]:
        np.testing.assert_array_equal(model.predict(bare(in_place)), model.predict(bare(frame)))


def named(frame):
    """Every row has a label of its own, so that none stands out by it."""
    return frame.assign(
        fruit=[f"grower {letter}" for letter in map(chr, range(65, 65 + len(frame)))]
    )


@pytest.mark.parametrize("at_the_top", [False, True])
@pytest.mark.parametrize(
    "statistics",
    [["mean"], ["median"], ["mean", "std"], ["min", "max", "mean"], ["sum", "mean", "sem"]],
)
def test_statistics_are_left_out_where_no_label_sets_them_apart(statistics, at_the_top):
    frame = named(sales(26))
    rows = frame.drop(columns="fruit").agg(statistics).round(3).reset_index(names="fruit")
    table = read(pd.concat([rows, frame] if at_the_top else [frame, rows]))
    assert table.frame["value"].tolist() == frame["value"].tolist()


@pytest.mark.parametrize("row", [0, 35])
@pytest.mark.parametrize("filled", [["price"], ["crates", "price"]])
@pytest.mark.parametrize("how", ["mean", "median"])
def test_a_row_whose_blanks_were_filled_with_averages_is_data(row, filled, how):
    frame = sales()
    frame.loc[row, filled] = frame.drop(row)[filled].agg(how)
    assert len(engine.read_table(frame).frame) == len(frame)


@pytest.mark.parametrize("shares", [[1.1], [1, 0.25, 1.25]], ids=["edited since", "with tax"])
def test_a_false_total_among_named_rows_is_asked_about(shares):
    frame = named(sales(26)).drop(columns="price").assign(crates=np.resize([20, 27, 31], 26))
    frame["value"] = (200 + frame["value"].abs() / 10).round(2)
    rows = [{"fruit": f"sum {share}", **(share * frame[NUMBERS].sum())} for share in shares]
    with pytest.raises(Ambiguous, match="looks like a total"):
        read(pd.concat([frame, pd.DataFrame(rows)]))


def test_a_far_off_row_is_predicted_without_a_question():
    model = engine.run({"method": "tree"}, read(sales())).model
    rows = sales(12)
    rows.loc[11] = ["quince", 900, 400, 0]
    assert len(model.predict(rows.to_csv(index=False).encode())) == 12


def test_a_header_of_two_rows_may_group_its_names_under_a_year():
    book = openpyxl.Workbook()
    for row in (
        ["fruit", 2023, None, "value"],
        [None, "crates", "price"],
        *sales().to_numpy().tolist(),
    ):
        book.active.append(row)
    for area in "A1:A2", "B1:C1", "D1:D2":
        book.active.merge_cells(area)
    book.save(file := io.BytesIO())
    pd.testing.assert_frame_equal(engine.read_table(file.getvalue()).frame, read(sales()).frame)
