"""What a comparison offers first: its button, its curves and the order of its settings."""

import pytest

from evoweb.experiments import actions
from tests.site.test_comparing import RATES, TINY, batch, get
from tests.site.test_conclusions import FORMULA, page_of, rows_of

__all__ = ["batch"]


@pytest.mark.parametrize(("sweep", "needed"), [({}, 6), ({"elites": [0, 2]}, 7)])
def test_the_button_also_adds_what_the_baseline_s_tests_lack(
    batch, api, owner_client, work, sweep, needed
):
    experiment = batch(sweep=sweep, replicates=3, baseline=True)
    assert get(api, experiment)["replicates_needed"] == needed
    assert f"Add {needed - 3} replicates</button>" in page_of(owner_client, experiment)
    actions.add_replicates(experiment, needed - 3)
    work()
    assert "too few" not in get(api, experiment)["baseline"]


def test_the_curves_of_unlike_problems_begin_with_a_column_that_the_drawn_arms_have(batch, api):
    formula = batch(TINY | {"problem": FORMULA}, name="formula", replicates=2)
    lone, swept = batch(name="lone", replicates=2), batch(sweep={"elites": [0, 2]}, replicates=2)
    for others, on, drawn in [(lone, "", 2), (swept, "onemax", 2), (swept, "formula", 1)]:
        assert (
            len({row["arm"] for row in rows_of(api, [formula, others], "curves", on=on)}) == drawn
        )


def test_the_swept_key_comes_before_the_settings_that_only_a_baseline_lacks(batch, api):
    experiment = batch(sweep=RATES, replicates=1, baseline=True)
    assert list(rows_of(api, experiment, "settings")[0])[:2] == ["arm", "mutation.rate"]
