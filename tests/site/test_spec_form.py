"""The form is generated from settings classes, so these tests bring classes of their own."""

from html.parser import HTMLParser
from typing import Annotated, Literal

import pytest
from django.template.loader import render_to_string
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from engine.evolution.selection import SELECTIONS, Rank, Selection, Tournament
from engine.settings import BASIC, MULTILINE, Choice, Settings
from evoweb.experiments.spec_form.layout import Control, controls
from evoweb.experiments.spec_form.reading import read_settings


class Islands(Settings):
    count: int = 4


class Everything(Settings):
    whole: int = Field(3, json_schema_extra=BASIC)
    real: float = 0.25
    limit: float | None = 10.0
    flag: bool = False
    goal: Literal["low", "high"] = "low"
    text: str = Field("x", json_schema_extra=MULTILINE)
    words: list[str] = ["add", "sub"]
    weights: dict[str, float] = {}
    islands: Islands = Islands()
    spare: Islands | None = None
    one: Annotated[Selection, Choice(SELECTIONS)] = Tournament()
    many: list[Annotated[Selection, Choice(SELECTIONS)]] = [Tournament(size=5), Rank()]


class Inputs(HTMLParser):
    """What a browser would post for a page that nobody has touched."""

    def __init__(self, page):
        super().__init__()
        self.posted, self.placeholders, self.open = {}, {}, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name = attributes.get("name")
        if "placeholder" in attributes:
            self.placeholders[name] = attributes["placeholder"]
        if tag in ("select", "textarea"):
            self.open, self.posted[name] = (tag, name), ""
        elif tag == "option" and "selected" in attributes:
            self.posted[self.open[1]] = attributes["value"]
        elif tag == "input" and attributes.get("type") in ("checkbox", "radio"):
            if "checked" in attributes:
                self.posted[name] = attributes.get("value", "on")
        elif tag == "input":
            self.posted[name] = attributes.get("value", "")

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.posted[self.open[1]] += data

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


def shown(spec):
    filled = Everything.model_validate(spec).model_dump(mode="json")
    group = Control("", "page", children=controls(Everything, spec, filled))
    return Inputs(render_to_string("experiments/form/settings.html", {"group": group}))


def after(edits, spec=None):
    return read_settings(Everything, shown(spec or {}).posted | edits)


def test_an_untouched_form_sets_nothing_and_shows_defaults_as_placeholders():
    assert after({}) == {}
    expected = {"whole": "3", "real": "0.25", "limit": "10", "words": "add\nsub", "one.size": "2"}
    assert expected.items() <= shown({}).placeholders.items()


selections = st.just({"name": "rank"}) | st.fixed_dictionaries(
    {"name": st.just("tournament")}, optional={"size": st.integers(1, 9)}
)
reals = st.floats(allow_nan=False, allow_infinity=False)
specs = st.fixed_dictionaries(
    {},
    optional={
        "whole": st.integers(),
        "real": reals,
        "limit": st.none() | reals,
        "flag": st.booleans(),
        "goal": st.sampled_from(["low", "high"]),
        "text": st.text("a<>&\"' \n", min_size=1).map(lambda text: f"x{text}"),
        "words": st.lists(st.text("01*<&", min_size=1)),
        "weights": st.dictionaries(st.text("ab"), reals),
        "islands": st.fixed_dictionaries({"count": st.integers()}),
        "spare": st.none() | st.fixed_dictionaries({}, optional={"count": st.integers()}),
        "one": selections,
        "many": st.lists(selections, max_size=3),
    },
)


@given(specs)
def test_any_spec_survives_being_shown_and_posted(spec):
    assert Everything(**after({}, spec)) == Everything(**spec)
    assert after({}, spec).keys() <= spec.keys()


def test_none_differs_from_left_out():
    assert after({"limit": ""}) == {}
    assert after({"limit:none": "on"}) == {"limit": None}


def test_a_list_that_cannot_be_empty_has_no_box_for_none():
    class Needy(Settings):
        words: list[str] = Field(["add"], min_length=1)
        spare: list[str] = ["add"]

    assert [control.is_none for control in controls(Needy, {}, {})] == [None, False]


def test_a_setting_of_the_default_choice_brings_that_choices_name():
    assert after({"one.size": "7"}) == {"one": {"name": "tournament", "size": 7}}


def test_choosing_another_option_leaves_the_old_ones_settings_behind():
    assert after({"one.size": "7", "one.name": "rank"}) == {"one": {"name": "rank"}}


def test_items_can_be_added_to_and_removed_from_a_default_list():
    first, second = {"name": "tournament", "size": 5}, {"name": "rank"}
    assert after({"edit": "add many"}) == {"many": [first, second, {"name": "tournament"}]}
    assert after({"edit": "remove many.0"}) == {"many": [second]}


@pytest.mark.parametrize("typed", ["1,500", "many", "nan", "1e999", "--3", "9" * 5000])
def test_text_that_is_no_number_is_passed_on_as_typed(typed):
    assert after({"real": typed}) == {"real": typed}
