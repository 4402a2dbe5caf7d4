import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine import runner
from engine.bits.hill_climbing import random_loci
from engine.bits.packing import pack_bits
from engine.problems.bit_problem import BIT_PROBLEMS
from engine.randomness import VARIATION, stream
from engine.records import pack, unpack
from engine.replay import ReplayMismatch
from engine.runner import Runner, join_histories
from engine.spec import parse_spec
from tests.histories import assert_same_history

TIES = {"method": "ga", "seed": 7, "problem": "royal_road", "elites": 2, "generations": 40}
ENDLESS = {"method": "ga", "seed": 1, "target_fitness": None}


@pytest.mark.parametrize("problem", BIT_PROBLEMS.built_in)
@pytest.mark.parametrize("method", ["ga", "hill_climbing"])
def test_a_filled_spec_is_json_and_repeats_its_run(method, problem):
    result = engine.run({"method": method, "problem": problem, "generations": 5})
    again = engine.run(json.loads(json.dumps(result.spec, allow_nan=False)))
    assert json.loads(json.dumps(result.summary, allow_nan=False)) == again.summary
    assert_same_history(result.history, again.history)


@given(
    st.sampled_from([2, 3, 7, 101]),
    st.sampled_from([1, 2, 63, 64, 65]),
    st.sampled_from(["single_point", "two_point", "uniform"]),
    st.sampled_from([0, 0.01, 1]),
    st.data(),
)
def test_awkward_sizes_keep_the_population_whole(size, length, crossover, rate, data):
    elites = data.draw(st.sampled_from([0, 1, size - 1]))
    sizes = {"population": size, "elites": elites, "problem": {"length": length}, "generations": 6}
    result = engine.run(ENDLESS | sizes | {"crossover": crossover, "mutation": {"rate": rate}})
    last, best = result.at(6), result.history["best_fitness"]
    assert last.parents.shape == (size, 2)
    assert [text.count("1") for text in last.genomes] == list(last.fitness)
    assert result.summary["best"].count("1") == result.summary["best_fitness"] == best.max()
    assert not elites or (np.diff(best) >= 0).all()


def test_children_are_made_of_their_named_parents():
    result = engine.run(ENDLESS | {"generations": 2, "elites": 3, "mutation": {"name": "one_bit"}})
    before, after = result.at(1), result.at(2)
    first, second = (before.bits()[side] for side in after.parents.T)
    foreign = ((after.bits() != first) & (after.bits() != second)).sum(axis=1)
    assert (foreign <= after.mutated).all()
    assert after.origins == ["kept"] * 3 + ["crossover"] * 66 + ["copy"] * 31
    assert sorted(after.fitness[:3]) == sorted(before.fitness)[-3:]


@pytest.mark.parametrize(
    ("keys", "reason", "generation"),
    [
        ({"generations": 0}, "generations", 0),
        ({"generations": 7}, "generations", 7),
        ({"max_evaluations": 300, "elites": 0}, "max_evaluations", 2),
        ({"target_fitness": 10}, "target_fitness", 0),
    ],
)
def test_the_first_rule_reached_ends_the_run(keys, reason, generation):
    summary = engine.run(ENDLESS | keys).summary
    assert (summary["stop_reason"], summary["generation"]) == (reason, generation)
    assert not summary["solved"]


def test_a_run_stops_at_the_optimum_unless_told_to_go_on():
    stopped, endless = engine.run({"method": "ga", "seed": 1}), engine.run(ENDLESS)
    assert stopped.summary["stop_reason"] == "target_fitness"
    assert stopped.summary["generation"] < endless.summary["generation"] == 100
    assert stopped.summary["solved"] and endless.summary["solved"]


@pytest.mark.parametrize(
    ("keys", "goal", "solved"),
    [
        ({"target_fitness": 40}, ["best_fitness", 64], False),
        ({"problem": "nk", "target_fitness": 0.6}, ["best_fitness", 0.6], True),
        ({"problem": "nk"}, None, False),
        ({"method": "gabil"}, ["best_accuracy", 1], True),
        ({"method": "baldwin", "generations": 1}, ["best_learned_accuracy", 1], False),
    ],
)
def test_the_summary_names_the_column_and_level_that_count_as_solved(keys, goal, solved):
    result = engine.run(ENDLESS | keys)
    assert (result.summary["goal"], result.summary["solved"]) == (goal, solved)
    assert not goal or (result.history[goal[0]][-1] >= goal[1]) == solved


def test_a_run_that_the_clock_ended_can_be_repeated_exactly():
    timed = engine.run(ENDLESS | {"generations": 10**6, "max_seconds": 0.05})
    assert timed.summary["stop_reason"] == "max_seconds"
    assert_same_history(timed.history, engine.run(timed.repeatable_spec).history)


@pytest.mark.parametrize(
    ("less", "left_out"), [({"schemata": []}, "schema_"), ({"probes": False}, "predicted_")]
)
def test_measuring_more_or_less_never_changes_a_run(less, left_out):
    history, whole = engine.run(TIES | less).history, engine.run(TIES).history
    assert not [name for name in history if name.startswith(left_out)]
    assert_same_history(history, {name: whole[name] for name in history})


@pytest.mark.parametrize("method", [TIES, {"method": "hill_climbing", "seed": 1, "tries": 9}])
def test_a_run_restored_from_bytes_at_every_step_is_undisturbed(method):
    spec, saved, parts = parse_spec(method), None, []
    while not (resumed := Runner(spec, None, saved and unpack(saved))).stop_reason:
        parts.append(resumed.advance(0).history)
        saved = pack(resumed.checkpoint())
    assert len(parts) > 10
    assert_same_history(engine.run(method).history, join_histories(parts))


def test_an_extended_run_equals_one_that_was_long_at_once():
    short = Runner(parse_spec(ENDLESS | {"generations": 90}), None)
    first = short.advance(60).history
    rest = Runner(parse_spec(ENDLESS | {"generations": 250}), None, short.checkpoint()).advance(60)
    whole = engine.run(ENDLESS | {"generations": 250}).history
    assert_same_history(whole, join_histories([first, rest.history]))


def test_a_long_run_keeps_evenly_spread_generations_and_replays_the_rest():
    result = engine.run(ENDLESS | {"generations": 1001})
    assert list(result.kept) == [*range(0, 1001, 8), 1001]
    assert result.at(333).genomes == engine.run(ENDLESS | {"generations": 333}).at(-1).genomes
    result.history["mean_fitness"][332] += 1
    with pytest.raises(ReplayMismatch, match="mean_fitness at generation 332"):
        result.at(333)
    with pytest.raises(engine.InputError, match="0 to 1001"):
        result.at(1002)


def test_kept_generations_stay_within_their_budget_of_bytes(monkeypatch):
    monkeypatch.setattr(runner, "MAX_KEPT_BYTES", 50_000)
    assert list(engine.run(ENDLESS).kept) == [0, 16, 32, 48, 64, 80, 96, 100]


def test_sharing_slows_crowding_without_changing_reported_fitness():
    crowded = ENDLESS | {"generations": 60, "mutation": {"rate": 0}}
    shared = engine.run(crowded | {"sharing_radius": 0.3})
    assert engine.run(crowded).history["largest_clone_share"][-1] > 0.9
    assert shared.history["largest_clone_share"][-1] < 0.2
    assert [text.count("1") for text in shared.at(-1).genomes] == list(shared.at(-1).fitness)


def test_hill_climbing_on_the_royal_road_takes_the_time_that_theory_gives():
    spec = {"method": "hill_climbing", "problem": "royal_road", "tries": 5000}
    runs = [engine.run(spec | {"seed": seed}).summary for seed in range(60)]
    evaluations = [summary["evaluations"] for summary in runs]
    assert all(summary["solved"] for summary in runs)
    assert abs(np.mean(evaluations) - 6549) < 3 * np.std(evaluations) / 60**0.5


@pytest.mark.parametrize("problem", BIT_PROBLEMS.built_in)
def test_looking_ahead_climbs_exactly_as_one_try_at_a_time_does(problem):
    result = engine.run(
        {"method": "hill_climbing", "problem": problem, "seed": 3, "generations": 5}
    )
    length, score = result.settings.problem.bits, result.settings.problem.scorer()
    bits, tries, target = result.at(0).bits(), 0, result.spec["target_fitness"] or np.inf
    for generation in result.steps[1:]:
        for locus in random_loci(100, length, stream(3, VARIATION, generation)):
            flipped = bits ^ (np.arange(length) == locus)
            old, new = score(pack_bits(np.vstack([bits, flipped])))[0]
            if old < target:
                bits, tries = flipped if new >= old else bits, tries + 1
        assert (result.at(generation).bits() == bits).all()
    assert result.summary["evaluations"] == 1 + tries


def test_the_royal_road_preset_takes_about_as_long_as_was_published():
    spec = {"method": "ga", "problem": "royal_road", "schemata": []}
    evaluations = [engine.run(spec | {"seed": seed}).summary["evaluations"] for seed in range(40)]
    assert abs(np.mean(evaluations) - 61_334) < 3 * np.std(evaluations) / 40**0.5


def test_a_baseline_spends_the_same_budget_on_the_same_problem():
    result = engine.run(
        {"method": "ga", "problem": {"name": "nk", "instance": 5}, "generations": 9}
    )
    baseline = engine.run(result.settings.baseline(result.summary["evaluations"]))
    assert baseline.summary["evaluations"] == result.summary["evaluations"]
    assert baseline.spec["problem"] == result.spec["problem"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"method": "gaa"}, "method: 'gaa' is not a method. Did you mean 'ga'?"),
        ({"popultion": 5}, "popultion: unknown key. Did you mean 'population'?"),
        ({"population": "many"}, "population: should be a whole number"),
        ({"population": 10**9}, "population: should be less than or equal to 1000000"),
        ({"population": 10**6, "problem": {"length": 10**5}}, "population: population × length"),
        ({"population": 5, "elites": 5}, "elites: keep fewer elites"),
        ({"seed": 2**53}, "seed: should be less than"),
        ({"mutation": {"rate": 2}}, "mutation.rate: should be less than or equal to 1"),
        ({"mutation": {"rate": float("nan")}}, "mutation.rate: should be a finite number"),
        ({"selection": "roulette"}, "selection.name: 'roulette' is not offered here"),
        ({"selection": {"name": "rank", "size": 3}}, "selection.size: unknown key"),
        ({"crossover": 0.7}, "crossover: write it as"),
        ({"mutation": 0.1}, 'mutation: write it as {"name": "per_bit", "rate": ...}'),
        ({"replicates": 3}, "replicates: a spec is one run. Give this beside it"),
        ({"problem": None}, "problem: write it as"),
        ({"problem": {"name": ["onemax"]}}, "problem.name:"),
        ({"problem": {"name": "nk", "length": 3, "k": 3}}, "problem.k: K must be less"),
        ({"problem": {"name": "trap", "blocks": 10**9}}, "problem.blocks: these make"),
        (
            {"schemata": ["1*0"]},
            "schemata: '1*0' has 3 symbols, but this problem's strings have 64",
        ),
        ({"schemata": ["1#0"]}, "schemata: '1#0' holds '#'"),
        ({"sharing_radius": 0.1, "population": 20_000}, "sharing_radius: sharing works for"),
    ],
)
def test_a_bad_spec_gets_one_message_that_names_the_field(keys, message):
    with pytest.raises(engine.InputError) as caught:
        engine.run({"method": "ga"} | keys)
    assert str(caught.value).startswith(message)


def test_a_path_in_place_of_a_table_is_told_how_to_be_read():
    with pytest.raises(engine.InputError, match=r"table: read it first, with engine\.read_table"):
        engine.run({"method": "bagging"}, "wine.csv")


def test_the_engine_runs_without_the_web_stack_or_table_libraries():
    program = (
        "import sys, engine; engine.run({'method': 'ga'});"
        "print(*sys.modules.keys() & {'django', 'celery', 'plotly', 'pandas', 'sklearn'})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
