import itertools

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from engine.analysis import replicates, significance

small = st.lists(st.integers(-4, 4), min_size=1, max_size=9).map(lambda x: np.array(x, float))


@given(small)
def test_the_signed_rank_p_is_the_share_of_sign_flips_as_extreme(gaps):
    moved = gaps[gaps != 0]
    ranks = stats.rankdata(abs(moved))
    flips = [abs(ranks @ signs) for signs in itertools.product([-1, 1], repeat=len(moved))]
    found = significance.signed_rank(gaps, np.zeros(len(gaps)))
    assert found.p == pytest.approx(np.mean(np.array(flips) >= abs(ranks @ np.sign(moved))))
    walsh = [(a + b) / 2 for a, b in itertools.combinations_with_replacement(gaps, 2)]
    assert found.estimate == np.median(walsh)
    assert found.p >= found.least_p


@given(small, small.filter(lambda values: len(values) < 6))
def test_the_rank_sum_p_is_twice_the_lesser_share_of_all_regroupings(first, second):
    ranks = stats.rankdata([*first, *second])
    sums = np.array([sum(group) for group in itertools.combinations(ranks, len(first))])
    own = ranks[: len(first)].sum()
    found = significance.rank_sum(first, second)
    assert found.p == pytest.approx(min(1, 2 * np.mean(sums <= own), 2 * np.mean(sums >= own)))
    assert found.p >= found.least_p * (1 - 1e-9)


@pytest.mark.parametrize(
    ("runs", "solved"), [(7, (6, 2)), (10, (10, 6)), (100, (4, 0)), (3000, (40, 24))]
)
def test_arms_that_only_solve_or_fail_get_fisher_s_exact_p(runs, solved):
    first, second = (1.0 * (np.arange(runs) < count) for count in solved)
    exact = stats.fisher_exact([[count, runs - count] for count in solved]).pvalue
    assert significance.rank_sum(first, second).p == pytest.approx(exact)
    assert exact > 0.05


def test_the_normal_curve_allows_for_the_step_between_tied_sums():
    first, second = (1.0 * (np.arange(5000) < count) for count in (2550, 2450))
    exact = stats.fisher_exact([[2550, 2450], [2450, 2550]]).pvalue
    assert significance.rank_sum(first, second).p == pytest.approx(exact, rel=0.002)
    signs = np.where(np.arange(9000) < 4593, 1.0, -1.0)
    exact = stats.binomtest(4593, 9000).pvalue
    assert significance.signed_rank(signs, 0 * signs).p == pytest.approx(exact, rel=0.002)


@pytest.mark.parametrize("test", [significance.signed_rank, significance.rank_sum])
def test_arms_from_one_distribution_with_many_ties_are_seldom_called_different(test):
    random, trials, called = np.random.default_rng(0), 1000, 0
    for _ in range(trials):
        chances = random.dirichlet(np.ones(random.integers(2, 6)))
        first, second = 1.0 * random.choice(len(chances), (2, random.integers(5, 31)), p=chances)
        called += test(first, second).p < 0.05
    assert called <= stats.binom.ppf(0.99, trials, 0.05)


@pytest.mark.parametrize("test", [significance.signed_rank, significance.rank_sum])
@pytest.mark.parametrize("decimals", [0, 9])
def test_an_interval_leaves_out_zero_just_when_the_difference_is_significant(test, decimals):
    random, seen = np.random.default_rng(decimals), set()
    for _ in range(200):
        found = test(*random.normal([[0.7], [0]], size=(2, random.integers(6, 25))).round(decimals))
        if np.isnan(found.low):
            assert found.p < 0.05 and not decimals  # only ties can leave it without an interval
        else:
            assert (found.low <= 0 <= found.high) == (found.p >= 0.05)
            assert found.low <= found.estimate <= found.high
            seen.add(found.p < 0.05)
    assert seen == {True, False}


def test_the_ends_of_an_interval_are_where_the_test_begins_to_reject():
    a, b = np.random.default_rng(0).normal([[1], [0]], size=(2, 12))
    tests = {significance.signed_rank: stats.wilcoxon, significance.rank_sum: stats.mannwhitneyu}
    for ours, theirs in tests.items():
        found = ours(a, b)
        for end, outward in [(found.low, -1e-7), (found.high, 1e-7)]:
            inside, outside = (theirs(a - end + e, b, method="exact") for e in (outward, -outward))
            assert outside.pvalue < 0.05 <= inside.pvalue


@given(st.lists(st.floats(1e-4, 0.1), min_size=1, max_size=8), st.integers(0, 3))
def test_one_level_gives_all_of_holm_s_verdicts(p, not_made):
    p, family = np.array(p), len(p) + not_made
    adjusted = significance.holm(p, family)
    assume(not np.isclose(adjusted, 0.05).any())
    assert list(p < significance.holm_level(adjusted, family)) == list(adjusted < 0.05)


@pytest.mark.parametrize(("n", "method"), [(6, "exact"), (30, "exact"), (500, "asymptotic")])
def test_the_rank_tests_agree_with_scipy(n, method):
    a, b = np.random.default_rng(n).normal([[0.4], [0]], size=(2, n))
    paired = stats.wilcoxon(a, b, correction=True, method=method).pvalue
    assert significance.signed_rank(a, b).p == pytest.approx(paired)
    apart = significance.rank_sum(a, b)
    assert apart.p == pytest.approx(stats.mannwhitneyu(a, b, method=method).pvalue)
    assert apart.effect == pytest.approx(np.sign(np.subtract.outer(a, b)).mean())


@pytest.mark.parametrize("test", [significance.signed_rank, significance.rank_sum])
def test_the_interval_holds_the_true_shift_19_times_in_20(test):
    samples = np.random.default_rng(0).exponential(size=(400, 2, 15))
    found = [test(a + 2, b) for a, b in samples]
    assert 0.92 <= np.mean([each.low <= 2 <= each.high for each in found]) <= 0.99


def test_a_shift_among_thousands_of_runs_is_close_to_the_exact_one():
    a, b = np.random.default_rng(0).normal([[1], [0]], size=(2, 2000))
    exact = np.median(np.subtract.outer(a, b))
    assert significance.rank_sum(a, b).estimate == pytest.approx(exact, abs=0.002)


def test_three_runs_a_side_never_look_conclusive():
    high, low = np.full(3, 2.0), np.ones(3)
    assert significance.rank_sum(high, low).p == pytest.approx(0.1)
    assert significance.signed_rank(high, low).p == 0.25
    assert significance.corrected_t(high, low, 0.5).p == 0.25
    assert np.isnan(significance.signed_rank(high, low).low)


def test_equal_samples_and_single_values_give_p_of_one():
    same, one = np.full(8, 0.3), np.ones(1)
    for test in (significance.signed_rank, significance.rank_sum):
        assert test(same, same).p == test(one, 2 * one).p == 1
    assert significance.signed_rank(same, same - 0.1 + 0.1).p == 1
    assert significance.corrected_t(same, same, 0.1).p == 1
    assert significance.corrected_welch(one, same, (0.1, 0.1)).p == 1


def test_the_corrected_t_is_the_paired_t_with_a_wider_error():
    a, b = np.random.default_rng(1).normal([[0.5], [0]], size=(2, 30))
    t = stats.ttest_rel(a, b).statistic * np.sqrt((1 / 30) / (1 / 30 + 1 / 9))
    assert significance.corrected_t(a, b, 1 / 9).p == pytest.approx(2 * stats.t.sf(abs(t), 29))
    plain, welch = (
        significance.corrected_welch(a, b, (0, 0)),
        stats.ttest_ind(a, b, equal_var=False),
    )
    assert (plain.p, plain.low) == pytest.approx((welch.pvalue, welch.confidence_interval().low))


def test_holm_steps_down_and_counts_the_comparisons_that_were_not_made():
    p = np.array([0.01, 0.04, 0.03, 0.005])
    assert significance.holm(p, 4) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert significance.holm(p, 100) == pytest.approx([0.99, 1, 1, 0.5])


@given(st.integers(1, 5000))
def test_the_replicates_asked_for_are_just_enough(family):
    n = significance.pairs_needed(family)
    assert family * 2.0 ** (1 - n) < 0.05 <= family * 2.0 ** (2 - n)


def test_quartiles_and_means_skip_what_is_missing():
    curves = np.random.default_rng(0).normal(size=(9, 40))
    curves[2:][np.random.default_rng(1).random((7, 40)) < 0.4] = np.nan
    found, counts = replicates.quartiles(curves)
    np.testing.assert_allclose(found, np.nanquantile(curves, [0.25, 0.5, 0.75], axis=0))
    mean, error, _ = replicates.mean_and_error(curves)
    reach = stats.t.interval(0.95, counts - 1, scale=error)[1]
    np.testing.assert_allclose(replicates.margin(error, counts), reach)
    np.testing.assert_allclose(mean, np.nanmean(curves, axis=0))
    np.testing.assert_allclose(error, np.nanstd(curves, axis=0, ddof=1) / np.sqrt(counts))
