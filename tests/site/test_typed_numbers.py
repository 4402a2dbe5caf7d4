"""A number that is typed into a form is read as it was meant, or refused."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from evoweb.experiments.batch_form import values_from_text
from evoweb.experiments.models import Run
from evoweb.typed_numbers import read_count, read_number

STYLES = st.sampled_from([",.", ".,", " ,", "\u202f,", "\xa0.", "'.", "’."])  # thousands, decimal


def written(text, style):
    return text.translate(str.maketrans(",.", style))


@given(st.integers(-(10**12), 10**12), STYLES)
def test_a_whole_number_is_read_in_every_style(number, style):
    assert read_count(written(f"{number:,}", style), "count") == number


@given(st.integers(-(10**9), 10**9), st.integers(1, 6), STYLES)
def test_a_fraction_is_read_right_or_not_at_all(digits, places, style):
    number = digits / 10**places
    read = read_number(written(f"{number:,.{places}f}", style))
    is_ambiguous = style[1] == "," and places == 3 and 1 <= abs(number) < 1000
    assert read == (None if is_ambiguous else number)


@pytest.mark.parametrize("typed", ["1,5", "0,001", "1,00,0", "1 2", "1.000.00", "nan", "9" * 5000])
def test_anything_else_is_no_count(typed):
    with pytest.raises(InputError, match="whole number"):
        read_count(typed, "count")


def test_the_form_takes_them(owner_client):
    typed = {"method": "ga", "population": "1,000", "generations": "2.000", "max_seconds": "1,5"}
    owner_client.post("/new", typed | {"mutation:shown": "per_bit", "mutation.rate": "0,001"})
    spec = Run.objects.get().spec
    assert (spec["population"], spec["generations"], spec["max_seconds"]) == (1000, 2000, 1.5)
    assert spec["mutation"]["rate"] == 0.001


def test_the_form_asks_where_a_comma_could_mean_either(owner_client):
    page = owner_client.post("/new", {"method": "ga", "max_seconds": "1,500"})
    assert "written like 1500 or 1.5" in page.text
    assert not Run.objects.exists()


@pytest.mark.parametrize("typed", ["1.000, 2.000", "1 000 2 000", "1,000", "1.000 to 5.000"])
def test_thousands_in_a_sweep_are_not_taken_for_small_numbers(typed):
    with pytest.raises(InputError, match="1000"):
        values_from_text(typed, "sweep.generations")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("1,00,000", 100_000), ("５００", 500), ("5%", 0.05), (str(2**62 + 1), 2**62 + 1)],
)
def test_a_field_takes_what_a_cell_would(typed, meant):
    assert read_number(typed) == meant
