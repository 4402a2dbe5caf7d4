"""What a run leaves in the database."""

import pytest

from engine.spec import METHODS
from evoweb.experiments import actions, stored
from tests.site.runs import only_run

DEFAULTS = [{"method": name} for name in METHODS.built_in]
ON_TABLES = [{"method": "gp", "problem": "friedman1"}, {"method": "gabil", "problem": "iris"}]


@pytest.mark.parametrize("spec", DEFAULTS + ON_TABLES, ids=lambda spec: "-".join(spec.values()))
def test_a_default_run_stores_under_5_mb_and_keeps_every_fourth_generation(spec, owner, work):
    experiment = actions.create(owner, spec | {"seed": 1})
    work()
    run = only_run(experiment)
    assert run.status == "finished"
    assert 0 < run.stored_bytes < 5e6
    if METHODS[spec["method"]].step_name == "generation":
        assert set(stored.kept_steps(run)) >= set(range(0, run.step + 1, 4))
