import numpy as np
import pytest

import engine
from engine.islands import archipelago, relay
from engine.islands.relay import Relay, sail
from engine.islands.settings import Islands
from engine.records import pack, unpack
from engine.runner import Runner, join_histories
from engine.spec import parse_spec
from tests.histories import assert_same_history

GA = {"method": "ga", "seed": 3, "problem": "knapsack", "population": 101, "target_fitness": None}
RING = {"generations": 11, "islands": {"count": 3, "interval": 4, "migrants": 2}}
GRID = {"generations": 11, "islands": {"count": 6, "interval": 3, "topology": "grid"}}
SPECS = [
    GA | RING,
    GA | GRID | {"survival": "best"},
    GA | RING | {"max_evaluations": 600},
    GA | RING | {"target_fitness": 1400},
]


def relayed(spec):
    """Each stretch in a process of its own, last island first, with everything through bytes."""
    spec, saved, populations, parts = parse_spec(spec), None, {}, []
    while not (runner := Relay(spec, None, saved and unpack(saved))).stop_reason:
        logs = []
        for number, orders in reversed(list(enumerate(runner.orders()))):
            home = populations.get(number)
            home, log = sail(spec.bind(None), number, home and unpack(home), unpack(pack(orders)))
            populations[number] = pack(home)
            logs.insert(0, unpack(pack(log)))
        parts.append(runner.absorb(logs).history)
        saved = pack(runner.checkpoint())
    return join_histories(parts), runner.outcome().summary


def test_a_ring_sends_one_way_and_a_grid_to_its_four_sides():
    assert [Islands(count=3).senders(i) for i in range(3)] == [[2], [0], [1]]
    assert Islands(count=12, topology="grid").senders(0) == [1, 3, 4, 8]
    assert Islands(count=2, topology="grid").senders(0) == [1]
    assert Islands(count=1).senders(0) == []


@pytest.mark.parametrize("seconds", [0, 1000])  # a generation at a time, or whole intervals
@pytest.mark.parametrize("spec", SPECS)
def test_stretches_of_any_length_done_anywhere_give_the_same_run(spec, seconds, monkeypatch):
    monkeypatch.setattr(relay, "STRETCH_SECONDS", seconds)
    monkeypatch.setattr(relay, "LEAST_ISLAND_SECONDS", 0)
    monkeypatch.setattr(archipelago, "DELEGATES", 30)
    history, summary = relayed(spec)
    result = engine.run(spec)
    assert_same_history(result.history, history)
    assert result.summary == summary


@pytest.mark.parametrize("spec", SPECS)
def test_a_run_restored_at_every_generation_is_undisturbed(spec):
    parsed, saved, parts = parse_spec(spec), None, []
    while not (resumed := Runner(parsed, None, saved and unpack(saved))).stop_reason:
        parts.append(resumed.advance(0).history)
        saved = pack(resumed.checkpoint())
    assert_same_history(engine.run(spec).history, join_histories(parts))


@pytest.mark.parametrize("spec", SPECS)
def test_price_terms_with_migration_sum_to_the_change_in_the_whole(spec):
    history = engine.run(spec).history
    traits = [name.removeprefix("price_migration") for name in history if "migration" in name]
    assert traits == [name[15:] for name in history if name.startswith("price_selection")]
    for trait in traits:
        count = history.get(f"schema_count{trait}")
        level = (
            history[f"mean_{trait[1:-1] or 'fitness'}"]
            if count is None
            else count / spec["population"]
        )
        terms = ["selection", "crossover", "mutation", "survival", "migration", "learning"]
        total = sum(history.get(f"price_{term}{trait}", 0) for term in terms)
        assert np.nanmax(np.abs(total[1:] - np.diff(level)), initial=0) < 1e-9


def test_the_history_describes_the_united_population():
    result = engine.run(GA | RING)
    history, step, schema = result.history, result.at(7), result.spec["schemata"][1]
    member = np.array(
        [all(a in "*" + b for a, b in zip(schema, t, strict=True)) for t in step.genomes]
    )
    assert np.bincount(step.islands).tolist() == [34, 34, 33]
    expected = {
        "evaluations": 101 + 7 * 98,
        "best_fitness": step.fitness.max(),
        "mean_fitness": step.fitness.mean(),
        "fitness_sd": step.fitness.std(),
        "island_mean_fitness[2]": step.fitness[step.islands == 1].mean(),
        f"schema_count[{schema}]": member.sum(),
        f"schema_fitness[{schema}]": step.fitness[member].mean(),
    }
    assert {name: history[name][7] for name in expected} == pytest.approx(expected)
    assert len({step.genomes[first] for first in (0, 34, 68)}) > 1


def test_only_after_a_migration_do_parents_come_from_the_neighbour():
    result = engine.run(GA | RING)
    for generation in range(1, 12):
        before, after = result.at(generation - 1), result.at(generation)
        hops = (after.islands[:, None] - before.islands[after.parents].astype(int)) % 3
        assert set(hops.ravel()) == ({0, 1} if generation in (5, 9) else {0})
        assert np.array_equal(before.fitness[after.parents], after.parent_fitness)
        assert (result.history["price_migration"][generation] > 0) == (generation in (5, 9))


def test_the_pooled_prediction_is_as_sure_as_it_says():
    """Islands of clones of one string differ in nothing but their probes' luck."""
    spec = GA | {"problem": "onemax", "population": 80, "islands": {"count": 8}, "schemata": []}
    process = parse_spec(spec).bind(None)
    record = process.save(process.start()[0])
    record |= {"genomes": 0 * record["genomes"], "scores": 0 * record["scores"]}
    rows = [process.step(process.load(record | {"index": index}))[1] for index in range(100)]
    column = dict(zip(process.columns, np.array(rows).T, strict=True))
    stated = column["predicted_bias_error"].mean()
    assert column["predicted_bias"].std() == pytest.approx(stated, rel=0.25)


def test_one_island_is_the_plain_run():
    plain, alone = engine.run(GA).history, engine.run(GA | {"islands": {"count": 1}}).history
    assert alone["mean_fitness"] == pytest.approx(plain["mean_fitness"], rel=1e-14)


def test_a_generation_that_was_not_kept_is_replayed():
    spec = GA | RING | {"generations": 410}
    assert engine.run(spec).at(15).genomes == engine.run(spec | {"generations": 15}).at(15).genomes


@pytest.mark.parametrize(
    ("islands", "field"), [({"count": 60}, "islands.count"), ({"migrants": 25}, "islands.migrants")]
)
def test_islands_too_small_for_their_work_are_refused(islands, field):
    with pytest.raises(engine.InputError) as caught:
        engine.run(GA | {"islands": islands})
    assert caught.value.field == field
