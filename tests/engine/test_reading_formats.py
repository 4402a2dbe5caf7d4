import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import engine
from engine.data.options import Ambiguous
from engine.data.storage import table_from_bytes, table_to_bytes

ROWS = [["size", "kind"], *([1.234 + n, "ab"[n % 2]] for n in range(12))]

ARFF = """% A comment, with a comma
@RELATION 'two words'

@ATTRIBUTE\t'leaf size'\tREAL  % in cm
@attribute legs INTEGER [0,9]
@Attribute seen DATE "yyyy-MM-dd"
@attribute grade { 3, 1, 2 }
@ATTRIBUTE class {'dry, warm', wet, "50% shade" }

@DATA
1.5, 4, 2024-01-05, 1, 'dry, warm'
% between rows
?,2,2024-01-06,2,wet % after a row
{0 2.5, 2 2024-01-07, 4 "50% shade"}
{1 6, 2 2024-01-08}
"""


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def parquet(columns):
    pq.write_table(pa.table(columns), saved := io.BytesIO())
    return saved.getvalue()


def test_arff_with_comments_quotes_and_sparse_rows_is_read_right():
    table = engine.read_table(ARFF.replace("\n", "\r\n").encode())
    np.testing.assert_array_equal(table.frame["leaf size"], [1.5, np.nan, 2.5, 0])
    assert table.frame["legs"].tolist() == [4, 2, 0, 6]
    assert table.frame["grade"].tolist() == ["1", "2", "3", "3"]
    assert table.frame["class"].tolist() == ["dry, warm", "wet", "50% shade", "dry, warm"]
    assert table.set_aside == {"seen": "dates"}


def test_an_undeclared_arff_label_is_named_with_its_line():
    with pytest.raises(engine.InputError, match=r"Line 13 .*damp"):
        engine.read_table(ARFF.replace("2,wet", "2,damp").encode())


def test_sparse_rows_that_unpack_past_the_limit_are_refused():
    header = "".join(f"@attribute a{n} real\n" for n in range(4000))
    with pytest.raises(engine.InputError, match="200 MB"):
        engine.read_table(f"@relation r\n{header}@data\n".encode() + b"{0 1}\n" * 30_000)


def test_a_workbook_s_table_is_found_among_notes_titles_and_empty_sheets():
    framed = [["Spring trial"], [], *([None, *row] for row in ROWS), [], [None, None, None]]
    table = engine.read_table(workbook(notes=[["Read me"], ["Twice"]], data=framed, blank=[]))
    assert table.frame.to_numpy().tolist() == ROWS[1:]


def test_two_sheets_of_data_are_asked_about():
    book = workbook(train=ROWS, test=ROWS[:11])
    with pytest.raises(Ambiguous, match=r"'train'.*'test'"):
        engine.read_table(book)
    assert len(engine.read_table(book, sheet="test").frame) == 10
    with pytest.raises(engine.InputError, match="Did you mean 'test'"):
        engine.read_table(book, sheet="tst")


def test_stored_numbers_keep_their_value_beside_typed_decimal_commas():
    day = datetime.date(2024, 1, 31)
    rows = [["a", "b", "day", "y"], [1.234, "0,5", day, 1], [2.345, "1,5", day.replace(day=2), 2]]
    frame = engine.read_table(workbook(data=rows)).frame
    assert frame.to_numpy().tolist() == [
        [1.234, 0.5, "2024-01-31", 1],
        [2.345, 1.5, "2024-01-02", 2],
    ]


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_allocated():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(saved := io.BytesIO())
    with pytest.raises(engine.InputError, match="column XFD and row 1,048,576"):
        engine.read_table(saved.getvalue())


def test_parquet_keeps_its_own_types():
    columns = {
        "n": pa.array([1, None, 3], pa.int16()),
        "code": pa.array(["1", "2", "1"]).dictionary_encode(),
        "nested": [[1], [2], [3]],
        "blob": [b"\xff", b"\xfe", b"\xff"],
        "when": pd.date_range("2024-01-01", periods=3, tz="UTC"),
        "y": [True, False, True],
    }
    table = engine.read_table(parquet(columns))
    np.testing.assert_array_equal(table.frame["n"], [1, np.nan, 3])
    assert table.frame["code"].tolist() == ["1", "2", "1"]
    assert table.frame["y"].tolist() == [True, False, True]
    assert table.set_aside == {"when": "dates"}
    assert "'nested'" in str(table.notices) and "'blob'" in str(table.notices)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (lambda: {"a": np.zeros(2_000_001, bool)}, "2,000,000 rows"),
        (lambda: {"a": pa.DictionaryArray.from_arrays([0] * 300, ["x" * 2**20 * 1])}, "200 MB"),
    ],
)
def test_a_small_parquet_file_that_unpacks_past_a_limit_is_refused(columns, message):
    with pytest.raises(engine.InputError, match=message):
        engine.read_table(parquet(columns()))


@pytest.mark.parametrize(
    "data", [parquet({"a": [1, 2]}), workbook(data=ROWS)], ids=["parquet", "xlsx"]
)
def test_a_file_that_was_cut_short_is_called_damaged(data):
    with pytest.raises(engine.InputError, match="damaged"):
        engine.read_table(data[:-30])


def test_a_dataframe_of_any_types_is_read_and_left_unchanged():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3, 4], dtype="Int64"),
            "mixed": [1, "a", 1, None],
            "flag": [True, False, True, True],
            "band": pd.cut([1, 2, 3, 4], 2),
            "y": pd.Categorical([10, 2, 10, 2]),
        },
        index=[7, 5, 3, 1],
    )
    before = frame.copy()
    table = engine.read_table(frame)
    assert table.inputs == ["0", "mixed", "flag", "band"]
    assert table.frame["mixed"].cat.categories.tolist() == ["1", "a"]
    assert table.frame["y"].tolist() == [10, 2, 10, 2]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("target", [[True, False, True], [3, 1, 3], ["a", "b", "a"], [0.1, 2, 3]])
def test_a_stored_table_comes_back_exactly(target):
    frame = pd.DataFrame({"a.b": [0.1, None, 1e300], "c": ["x", None, "y"], "k": 1, "y": target})
    table = engine.read_table(frame)
    loaded = table_from_bytes(table_to_bytes(table))
    pd.testing.assert_frame_equal(loaded.frame, table.frame)
    assert (loaded.outline, loaded.set_aside) == (table.outline, {"k": "constant"})


def test_a_long_list_of_arff_labels_may_hold_spaces_and_apostrophes():
    labels = ",".join(f"kind{n}" for n in range(100)) + ",sea lion,o'clock"
    text = f"@attribute x real\n@attribute y {{{labels}}}\n@data\n1,sea lion\n2,o'clock\n"
    assert engine.read_table(text.encode()).frame["y"].tolist() == ["sea lion", "o'clock"]


def test_each_row_carries_its_number_in_the_file_through_storage():
    text = b"Trial\n\nx,y\n1.5,a\n\n2.5,?\n0.5,b\n4.5,a\n"
    for source, numbers in (text, [4, 7, 8]), (workbook(data=[[], *ROWS[:4]]), [3, 4, 5]):
        stored = table_from_bytes(table_to_bytes(engine.read_table(source)))
        assert stored.row_numbers.tolist() == numbers
