import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.data.options import Ambiguous

quick = settings(derandomize=True, deadline=None, max_examples=60)


def read(text, *args, **options):
    return engine.read_table(text.encode(), *args, **options)


def plants(rows):
    random = np.random.default_rng(rows)
    return pd.DataFrame(
        {
            "height": random.normal(40, 30, rows).round(2),
            "leaves": random.integers(0, 3000, rows).astype(float),
            "soil": np.resize(["clay", "sandy, dry", "löss"], rows),
            "thrives": np.resize(["yes", "no"], rows),
        }
    )


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def with_line(frame, position, line):
    lines = csv(frame).splitlines()
    lines.insert(position % len(lines), line)
    return "\n".join(lines)


RESAVINGS = {
    "as it is": csv,
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "thousands separators": lambda f: csv(f, float_format="{:,.2f}".format),
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "runs of spaces": lambda f: csv(f, sep=" ").replace(" ", "   ").replace(",   ", ", "),
    "a space after each comma": lambda f: (
        csv(f, sep="|").replace("|", ", ").replace("sandy, dry", '"sandy, dry"')
    ),
    "everything quoted": lambda f: csv(f, quoting=1),
    "byte-order mark": lambda f: csv(f).encode("utf-8-sig"),
    "UTF-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "Windows-1252": lambda f: csv(f).encode("cp1252"),
    "accents as separate characters": lambda f: csv(f).replace("ö", "o\u0308", 1),
    "Windows line ends": lambda f: csv(f, lineterminator="\r\n"),
    "old Mac line ends": lambda f: csv(f, lineterminator="\r"),
    "a title": lambda f: "Plants, spring trial\n\n" + csv(f),
    "a padded title": lambda f: "Plants,,,\nExported:,2024-03-01,,\n,,,\n" + csv(f),
    "a comment": lambda f: "# from the greenhouse\n" + csv(f),
    "Excel's separator hint": lambda f: "sep=;\n" + csv(f, sep=";"),
    "units": lambda f: with_line(f, 1, "cm,count,,"),
    "group names": lambda f: "Size,,Site,\n" + csv(f),
    "an empty line": lambda f: with_line(f, -2, ""),
    "empty rows": lambda f: with_line(f, -2, ",,,") + "\n,,,\n,,,\n",
    "empty columns": lambda f: "".join(f",{line},\n" for line in csv(f).splitlines()),
    "a repeated header": lambda f: with_line(f, -3, ",".join(f)),
    "totals and a footnote": lambda f: csv(f) + "Total,99999,,\nSource: our own trial\n",
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "bzip2": lambda f: bz2.compress(csv(f).encode(), compresslevel=1),
    "xz": lambda f: lzma.compress(csv(f).encode()),
    "zip": lambda f: zipped(plants=csv(f)),
}


@pytest.mark.parametrize("rows", [12, 300])
@pytest.mark.parametrize("resave", RESAVINGS.values(), ids=RESAVINGS)
def test_a_resaved_file_gives_the_same_table(resave, rows):
    frame = plants(rows)
    saved = resave(frame)
    table = engine.read_table(saved if isinstance(saved, bytes) else saved.encode())
    assert table.frame.to_dict("list") == frame.to_dict("list")
    assert (table.target, table.set_aside) == ("thrives", {})


@quick
@given(
    numbers=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=8),
    labels=st.lists(st.text("abé,;\"\t\n|' ", max_size=5), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
    rows=st.sampled_from([16, 200]),
)
def test_whatever_pandas_writes_is_read_back_exactly(numbers, labels, separator, rows):
    frame = pd.DataFrame(
        {
            "x": np.resize([*numbers, 0.5], rows),
            "label": np.resize([f"<{label}>" for label in labels], rows),
            "y": np.resize(["p", "q"], rows),
        }
    )
    assert read(csv(frame, sep=separator)).frame.to_dict("list") == frame.to_dict("list")


@settings(quick, max_examples=250)
@given(
    st.lists(
        st.sampled_from([*',,;\t\n\n\n "#?ab012.-', "1,5", "NA", "2024-01-01", "\0"]), max_size=60
    )
)
def test_any_text_gives_a_table_or_an_input_error(pieces):
    try:
        table = read("".join(pieces))
    except engine.InputError:
        return
    assert table.inputs and table.frame[table.target].notna().all()


def test_a_file_without_a_header_loses_no_row():
    frame = plants(30)
    table = read(csv(frame, header=False))
    assert list(table.frame) == ["column 1", "column 2", "column 3", "column 4"]
    assert table.frame["column 1"].tolist() == frame["height"].tolist()


def test_a_file_of_labels_without_a_header_loses_no_row():
    assert len(read(csv(plants(30)[["soil", "thrives"]], header=False)).frame) == 30


@pytest.mark.parametrize("names", [["2019", "2020", "2021", "kind"], ["0", "1", "2", "3"]])
def test_names_that_are_numbers_are_still_names(names):
    frame = pd.DataFrame(np.random.default_rng(1).random((30, 4)).round(2), columns=names)
    if "kind" in names:
        frame["kind"] = ["a", "b"] * 15
    assert list(read(csv(frame)).frame) == names


def test_a_first_line_that_could_be_names_or_data_is_asked_about():
    text = "0.5,0.7,0.2,kind\n" + "1.5,2.5,3.5,a\n2.5,1.5,0.5,b\n" * 10
    with pytest.raises(Ambiguous, match=r"Line 1 .* column names or a row of data"):
        read(text)
    assert (len(read(text, header=1).frame), len(read(text, header=0).frame)) == (20, 21)


def test_a_title_as_wide_as_the_table_is_asked_about():
    text = "Survey, wave two, final\nx,z,y\n1,3,a\n2,5,b\n3,1,a\n4,4,b\n"
    with pytest.raises(Ambiguous, match="Either of two lines"):
        read(text)
    assert read(text, header=2).inputs == ["x", "z"]


@pytest.mark.parametrize("header", ['"","x","y"', '"x","y"'])
def test_r_s_row_names_are_set_aside(header):
    table = read(header + '\n"1",0.5,"a"\n"2",0.7,"b"\n"3",0.1,"a"\n"4",0.3,"b"\n')
    assert table.frame["x"].tolist() == [0.5, 0.7, 0.1, 0.3]
    assert table.inputs == ["x"]


def test_names_are_made_unique_and_otherwise_untouched():
    table = read("a,a,a_1,part #2,Y (m/s)\n1,2,3,4,5.5\n2,1,4,3,6.5\n")
    assert list(table.frame) == ["a", "a_2", "a_1", "part #2", "Y (m/s)"]


def test_a_number_that_could_be_one_or_a_thousand_is_asked_about():
    text = "mass;kind\n1,250;a\n2,500;b\n750;a\n"
    with pytest.raises(Ambiguous, match="'1,250' in line 2, column 'mass'") as asked:
        read(text)
    assert set(asked.value.question["choices"]) == {"point", "comma"}
    assert read(text, decimal="comma").frame["mass"].tolist() == [1.25, 2.5, 750]
    assert read(text, decimal="point").frame["mass"].tolist() == [1250, 2500, 750]


def test_other_columns_settle_the_decimal_mark():
    table = read("mass;rate;kind\n1.250;0,5;a\n2.500;1,75;b\n750;2;a\n")
    assert table.frame["mass"].tolist() == [1250, 2500, 750]


def test_money_and_percentages_are_numbers():
    table = read('cost,share,y\n"$1,200.50",12.5%,a\n($3.25),50%,b\n−4,1%,a\n')
    assert table.frame["cost"].tolist() == [1200.5, -3.25, -4]
    assert table.frame["share"].tolist() == [0.125, 0.5, 0.01]


def test_another_encoding_can_be_named():
    data = "цвет,y\nсиний,1\nбелый,2\nсиний,2\n".encode("cp1251")
    assert engine.read_table(data, encoding="cp1251").inputs == ["цвет"]


@pytest.mark.parametrize("rows", [12, 300])
@pytest.mark.parametrize(
    ("line", "message"),
    [("1,2,sandy, dry,no", "Line {} has 5 cells"), ('1,2,clay,"no', "opens in line {} and")],
)
def test_a_broken_line_is_named(rows, line, message):
    frame = plants(rows).assign(soil=np.resize(["clay", "loam"], rows))
    with pytest.raises(engine.InputError, match=message.format(rows - 1)):
        read(with_line(frame, rows - 2, line))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"a,b,c\n", "no rows"),
        (b"a\n1\n2\n", "1 column"),
        (b'[{"a": 1, "b": 2}]', "JSON"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "cut short"),
        (zipped(train="a,b\n1,2", test="a,b\n1,2"), "more than one file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused_with_the_cause(data, message):
    with pytest.raises(engine.InputError, match=message):
        engine.read_table(data)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(engine.InputError, match=r"Cannot read .*nowhere\.csv"):
        engine.read_table(tmp_path / "nowhere.csv")


def test_a_file_past_200_mb_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(200 * 2**20 + 1)
    with pytest.raises(engine.InputError, match="200 MB"):
        engine.read_table(tmp_path / "big.csv")


def test_the_size_limit_holds_after_unpacking():
    with pytest.raises(engine.InputError, match=r"Unpacked.*200 MB"):
        engine.read_table(gzip.compress(b"1,2\n" * 2**18) * 201)


def test_the_row_limit_is_exact():
    text = "a,b\n" + "1,2\n2,1\n" * 1_000_000
    assert len(read(text).frame) == 2_000_000
    with pytest.raises(engine.InputError, match="2,000,000 rows"):
        read(text + "1,2\n")


def test_more_than_5000_columns_are_refused():
    with pytest.raises(engine.InputError, match="5,001 columns"):
        read((",".join("1" * 5001) + "\n") * 3)


@pytest.mark.parametrize("padding", range(3))
def test_utf_8_is_known_wherever_its_sample_ends(padding):
    words = ["語" * 400 + chr(0x4E00 + row) for row in range(1000)]
    text = (
        "é"
        + "x" * padding
        + ",size,y\n"
        + "".join(f"{w},{n % 7},{n % 2}\n" for n, w in enumerate(words))
    )
    assert engine.read_table(text.encode()).frame.iloc[:, 0].tolist() == words
    one_word = "name,size,y\n" + f"{'x' * padding}{'語' * 400_000},1,2\n" + "é,2,1\n" * 3
    assert engine.read_table(one_word.encode(), header=1).frame["name"][1] == "é"
