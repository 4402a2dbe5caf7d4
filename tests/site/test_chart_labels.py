"""Long names in charts stay apart."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import engine
from evoweb import charts
from evoweb.charts.drawing import shortened_apart

PIECES = ["How satisfied were you with the ", "food", "room", " during your stay in ", "19", "20"]
TOPICS = ["food", "room", "staff"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), max_size=30),
    st.integers(12, 45),
)
def test_shortened_labels_fit_and_are_equal_only_if_the_whole_ones_are(labels, limit):
    short = shortened_apart(labels, limit)
    assert all(len(label) <= limit for label in short)
    assert len(set(short)) == len(set(labels)) == len(set(zip(labels, short, strict=True)))
    assert all(a == b for a, b in zip(labels, short, strict=True) if len(a) <= limit)


def test_every_word_that_tells_them_apart_is_kept():
    pairs = [(topic, year) for topic in TOPICS for year in ("2019", "2020")]
    labels = [f"How satisfied were you with the {a} during your stay in {b}" for a, b in pairs]
    for short, (topic, year) in zip(shortened_apart(labels, 24), pairs, strict=True):
        assert short.startswith("How") and topic in short and year in short


def test_a_chart_tells_columns_and_classes_with_one_beginning_apart():
    values = np.random.default_rng(0).normal(size=(120, 3))
    columns = [f"How satisfied were you with the hotel and its {topic}" for topic in TOPICS]
    table = pd.DataFrame(values, columns=columns)
    table["best"] = [columns[place] for place in values.argmax(axis=1)]
    result = engine.run({"method": "tree", "seed": 1}, engine.read_table(table))
    for name in ("importance", "confusion"):
        labels = charts.figure(result, name).layout.yaxis.ticktext
        assert sorted(topic for topic in TOPICS for label in labels if topic in label) == TOPICS
