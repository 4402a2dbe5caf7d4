import itertools
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.analysis.price import price_terms
from engine.spec import parse_spec

TERMS = ["selection", "crossover", "mutation", "survival"]
RUGGED = {"name": "nk", "length": 10, "k": 3, "neighbours": "random"}


def test_the_four_terms_of_a_worked_example():
    parents = np.array([(3, 3), (2, 2), (3, 1), (1, 3), (3, 2)])
    before, crossed, mutated = (
        np.array([row], float) for row in ([1, 2, 3, 6], [6, 3, 7, 2, 4], [6, 2, 7, 3, 5])
    )
    survivors, chances = np.array([0, 2, 3, 4]), np.full(4, 0.25)
    terms = price_terms(before, parents, crossed, mutated, mutated, survivors, 0, chances)
    assert terms[0, :4] == pytest.approx([1.30, 0.10, 0.20, 0.65])


@pytest.mark.parametrize(
    ("selection", "crossover", "mutation"),
    list(
        itertools.product(
            ["proportionate", {"name": "proportionate", "scaling": "sigma"}, "rank", "tournament"],
            ["single_point", "two_point", "uniform"],
            ["per_bit", "one_bit"],
        )
    ),
)
@pytest.mark.parametrize("more", [{"elites": 3}, {"survival": "best"}, {"sharing_radius": 0.3}])
def test_terms_sum_to_the_observed_change(selection, crossover, mutation, more):
    operators = {"selection": selection, "crossover": crossover, "mutation": mutation}
    spec = {"method": "ga", "seed": 1, "problem": "knapsack", "population": 31, "generations": 12}
    result = engine.run(spec | operators | more | {"target_fitness": None})
    history, schema = result.history, result.spec["schemata"][0]
    for suffix, mean in [
        ("", history["mean_fitness"]),
        (f"[{schema}]", history[f"schema_count[{schema}]"] / 31),
    ]:
        total = sum(history[f"price_{term}{suffix}"] for term in TERMS)
        assert np.isnan(total[0])
        assert np.abs(total[1:] - np.diff(mean)).max() < 1e-9
    split = history["price_expected_selection"] + history["price_drift"]
    assert np.abs(split - history["price_selection"])[1:].max() < 1e-9


def test_each_term_can_be_recomputed_from_the_published_lineage():
    spec = {"method": "ga", "seed": 5, "problem": RUGGED, "selection": "proportionate", "elites": 0}
    result = engine.run(spec | {"generations": 3})
    before, after = result.at(2), result.at(3)
    offspring = np.bincount(after.parents.ravel(), minlength=100) / 2
    expected = {
        "selection": np.cov(offspring, before.fitness, bias=True)[0, 1],
        "expected_selection": before.fitness.var() / before.fitness.mean(),
        "crossover": np.mean(after.crossed_fitness - before.fitness[after.parents].mean(axis=1)),
        "mutation": np.mean(after.fitness - after.crossed_fitness),
        "survival": 0,
    }
    assert {term: result.history[f"price_{term}"][3] for term in expected} == pytest.approx(
        expected
    )


def test_crossover_moves_no_mean_on_an_additive_problem():
    history = engine.run({"method": "ga", "seed": 1, "generations": 10}).history
    assert not history["price_crossover"][1:].any()


def test_probe_matings_predict_the_mean_of_many_steps_within_their_stated_error():
    raw = {"method": "ga", "problem": RUGGED, "population": 50, "elites": 0, "crossover": "uniform"}
    state = engine.run(raw | {"seed": 1, "generations": 4, "selection": "rank"}).kept[4]
    rows = []
    for seed in range(400):
        process = parse_spec(raw | {"seed": seed, "mutation": {"rate": 0.1}}).process(None)
        rows.append(process.step(replace(process.load(state), index=0))[1])
    column = dict(zip(process.columns, np.array(rows).T, strict=True))
    gap = column["predicted_change"] - column["observed_change"]
    assert abs(gap.mean()) < 3.5 * gap.std() / 20
    without_bias = column["predicted_covariance"] - column["observed_change"]
    assert without_bias.mean() > 3.5 * without_bias.std() / 20
    for name in ("covariance", "bias", "change"):
        stated = column[f"predicted_{name}_error"].mean()
        assert column[f"predicted_{name}"].std() == pytest.approx(stated, rel=0.2)


def test_without_variation_phi_is_the_mid_parent():
    spec = {"method": "ga", "seed": 1, "crossover": {"rate": 0}, "mutation": {"rate": 0}}
    history = engine.run(spec | {"elites": 0, "generations": 1}).history
    assert history["predicted_bias"][1] == 0
    assert history["predicted_covariance"][1] == pytest.approx(
        history["price_expected_selection"][1]
    )
    assert history["predicted_phi_variance"][1] == pytest.approx(
        history["fitness_sd"][0] ** 2 / 2, rel=0.3
    )


@pytest.mark.parametrize(
    "operators",
    [
        {"selection": "proportionate", "crossover": "single_point", "mutation": "per_bit"},
        {"selection": "rank", "crossover": "uniform", "mutation": {"name": "one_bit", "rate": 0.5}},
        {"selection": {"size": 3}, "crossover": "two_point", "elites": 40_000},
    ],
)
def test_a_huge_population_follows_the_infinite_one(operators):
    spec = {"method": "ga", "seed": 1, "problem": RUGGED, "population": 200_000, "generations": 5}
    result = engine.run(spec | {"elites": 0, "schemata": []} | operators)
    path = result.report["infinite_mean_fitness"]
    assert path[-1] - path[0] > 0.01
    assert path == pytest.approx(result.history["mean_fitness"], abs=0.0015)


def test_long_strings_have_no_infinite_path():
    assert "infinite_mean_fitness" not in engine.run({"method": "ga", "generations": 1}).report
