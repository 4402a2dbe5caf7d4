import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster._expected_mutual_info_fast import expected_mutual_information

import engine
from engine.analysis.binning import bins_for_pairs, rank_bins
from engine.analysis.ensemble_search import EnsembleSearch
from engine.analysis.information import available_information

A, B, C = np.array(list(itertools.product([0, 1], repeat=3))).T
Y = A ^ B


def bits(left, right):
    return mutual_info_score(left, right) / np.log(2)


@pytest.mark.parametrize(
    ("outputs", "shared", "entropy", "ni"),
    [
        ([A], 0, 1, 0),
        ([A, B], 1, 2, 1 / 2),
        ([A, B, C], 1, 3, 1 / 3),
        ([A & B], 0.311278, 0.811278, 0.207519),
        ([A & B, A | B], 1, 1.5, 2 / 3),
        ([Y], 1, 1, 1),
        ([1 - Y], 1, 1, 1),
        ([Y, Y], 1, 1, 1),
        ([0 * Y], 0, 0, 0),
    ],
)
def test_measures_of_xor_match_the_hand_computed_ones(outputs, shared, entropy, ni):
    found = engine.information(outputs, Y)
    assert (found.mutual_information, found.entropy, found.ni) == pytest.approx(
        (shared, entropy, ni), abs=1e-6
    )
    assert found.sufficiency == pytest.approx(shared, abs=1e-6)
    assert found.necessity == pytest.approx(shared / entropy if entropy else 0, abs=1e-6)
    assert found.residual_entropy == pytest.approx(1 - shared, abs=1e-6)
    assert found.excess_entropy == pytest.approx(entropy - shared, abs=1e-6)


def test_two_halves_of_a_target_score_a_half_each_and_one_together():
    joint = engine.pairwise_information([A, B], 2 * A + B).joint_ni
    assert joint == pytest.approx(np.array([[0.5, 1], [1, 0.5]]))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    rows=st.sampled_from([1, 2, 63, 64, 65, 700]),
    levels=st.sampled_from([1, 2, 3, 8, 40]),
    classes=st.integers(1, 5),
    seed=st.integers(0, 99),
)
def test_matrices_equal_scikit_learns(rows, levels, classes, seed):
    random = np.random.default_rng(seed)
    outputs, target = random.integers(levels, size=(3, rows)), random.integers(classes, size=rows)
    found = engine.pairwise_information(outputs, target)
    for i, j in itertools.product(range(3), repeat=2):
        pair = outputs[i] * levels + outputs[j]
        union = bits(target, target) + bits(pair, pair) - bits(pair, target)
        ni = bits(pair, target) / union if union > 1e-9 else 0
        assert found.mutual_information[i, j] == pytest.approx(bits(*outputs[[i, j]]), abs=1e-9)
        assert found.joint_ni[i, j] == pytest.approx(ni, abs=1e-9)


@pytest.mark.parametrize("labels", [["no", "yes"], [-7, 10**12], [0.5, np.nan], [False, True]])
def test_any_labels_serve_as_codes(labels):
    labels = np.array(labels)
    assert engine.information(labels[np.array([A, B])], labels[Y]).ni == pytest.approx(0.5)


@pytest.mark.parametrize(("outputs", "target"), [([A], Y[:3]), ([[1], [1, 2]], Y), ([[]], [])])
def test_badly_shaped_codes_are_refused(outputs, target):
    with pytest.raises(engine.InputError):
        engine.pairwise_information(outputs, target)


def test_a_constant_target_gives_zero_everywhere():
    found = engine.information([A], 0 * Y)
    assert (found.sufficiency, found.necessity, found.ni, found.adjusted_ni) == (0, 0, 0, 0)


def test_the_shuffle_expectation_matches_fixtures_and_scikit_learn():
    assert engine.information([0, 0, 1, 1], [0, 1, 0, 1]).chance == pytest.approx(1 / 3)
    assert engine.information(A, 2 * B + C).chance == pytest.approx(3 / 7)
    outputs, target = np.random.default_rng(0).geometric(0.4, size=(2, 3000))
    table = np.histogram2d(outputs, target, bins=np.arange(40))[0].astype(int)
    table = table[table.any(1)][:, table.any(0)]
    expected = expected_mutual_information(table, 3000) / np.log(2)
    assert engine.information(outputs, target).chance == pytest.approx(expected)


def test_noise_looks_sufficient_but_is_saturated_and_adjusts_to_nothing():
    noise = np.random.default_rng(0).integers(8, size=(4, 200))
    found = engine.information(noise[:3], noise[3])
    assert found.sufficiency > 0.85
    assert found.saturated
    assert abs(found.adjusted_ni) < 0.02


def test_inputs_know_less_than_the_target_only_where_rows_repeat():
    assert available_information([[0.1], [0.1001], [5], [6]], [0, 1, 0, 1]) == pytest.approx(1)
    repeated = [[np.nan, 0.0], [np.nan, -0.0], [5, 1], [6, 1]]
    assert available_information(repeated, [0, 1, 0, 1]) == pytest.approx(0.5)


def test_bins_follow_ranks_and_keep_ties_together():
    y = np.random.default_rng(0).normal(size=1000)
    assert bins_for_pairs(1000) == bins_for_pairs(625) == 5
    for mapped in (y, np.exp(5 * y), -y, y * 1e-200):
        assert engine.information(rank_bins(mapped, 5), rank_bins(y, 5)).ni == pytest.approx(1)
    assert rank_bins([1, 1, 1, 2, 3, 4], 2).tolist() == [0, 0, 0, 1, 1, 1]
    assert rank_bins([7, 3, np.nan, 3, np.inf], 3).tolist() == [1, 0, 3, 0, 2]


def test_rounding_noise_is_constant_but_a_rare_value_is_not():
    assert not rank_bins([0.3, 0.1 + 0.2, 0.3], 4).any()
    assert len(set(rank_bins([0] * 990 + list(range(1, 11)), 4))) == 2


def test_the_search_finds_noisy_xor_among_decoys():
    random = np.random.default_rng(0)
    a, b = random.integers(2, size=(2, 2000))
    target = a ^ b ^ (random.random(2000) < 0.05)
    decoy = target ^ (random.random(2000) < 0.25)
    outputs = [*(decoy ^ (random.random((10, 2000)) < 0.03)), a, b]
    search = EnsembleSearch(outputs, target)
    assert sorted(search.best().members) == [10, 11]
    assert [len(chosen.members) for chosen in search.path(3)] == [1, 2, 3]
    assert EnsembleSearch([target, target, a], target).best().members == (0,)


@pytest.mark.parametrize("levels", [2, 3, 8, 40])
def test_matrices_are_right_across_blocks_of_models_and_in_cells_of_many_rows(levels):
    random = np.random.default_rng(levels)
    outputs, target = random.integers(levels, size=(140, 1500)), random.integers(2, size=1500)
    outputs[::3, :1200] = 0
    found = engine.pairwise_information(outputs, target)
    for i, j in [(0, 0), (0, 3), (139, 0), *random.integers(140, size=(12, 2))]:
        shared = mutual_info_score(outputs[i], outputs[j]) / np.log(2)
        assert found.mutual_information[i, j] == pytest.approx(shared)
        assert found.joint_ni[i, j] == pytest.approx(engine.information(outputs[[i, j]], target).ni)
