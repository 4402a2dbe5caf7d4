"""Whether two sets of results differ: a two-sided test, an effect size and a 95% interval."""

import math
from dataclasses import dataclass

import numpy as np
import scipy  # its stats load on first use, which takes a second

ALPHA = 0.05
Z = 1.959963984540054  # the normal quantile at 1 - ALPHA / 2
MOST_EXACT_PAIRS = 50
MOST_PERMUTED = 12
MOST_VALUES_PAIRED_UP = 1000  # a shift is the median of n x n numbers


@dataclass(frozen=True)
class Difference:
    """Of the first sample less the second. What too few values cannot give is NaN."""

    test: str
    estimate: float
    low: float
    high: float
    effect: float  # rank-biserial correlation, or for a t-test the standardised difference
    p: float
    least_p: float = 0.0  # the smallest that so many values could have given


def signed_rank(first: np.ndarray, second: np.ndarray) -> Difference:
    """Wilcoxon's test on pairs, with the Hodges-Lehmann shift. Tied pairs do not vote."""
    gaps, n = _gaps(first, second), len(first)
    moved = gaps[gaps != 0]
    ranks = scipy.stats.rankdata(np.abs(moved))
    effect = float(ranks @ np.sign(moved) / ranks.sum()) if len(moved) else 0.0
    few = _few(gaps) / 2
    averages = np.add.outer(few, few)[np.triu_indices(len(few))]
    spread = math.sqrt((2 * n + 1) / (6 * n * (n + 1)))
    shift = _shift(averages, spread)
    return Difference("Wilcoxon signed-rank", *shift, effect, _p(moved, ranks), 2.0 ** (1 - n))


def _p(moved: np.ndarray, ranks: np.ndarray) -> float:
    if len(moved) > MOST_EXACT_PAIRS:
        return float(scipy.stats.wilcoxon(moved, method="asymptotic", correction=True).pvalue)
    # With ties, scipy is exact only by trying all 2^n signs in turn. This counts the same cases.
    doubled = np.rint(2 * ranks).astype(int)
    chances = np.zeros(doubled.sum() + 1)
    chances[0] = 1
    for rank in doubled:
        chances = (chances + np.roll(chances, rank)) / 2
    lesser = min(doubled[moved > 0].sum(), doubled[moved < 0].sum())
    return min(1.0, 2 * float(chances[: lesser + 1].sum()))


def rank_sum(first: np.ndarray, second: np.ndarray) -> Difference:
    """Mann and Whitney's test on independent samples, with the Hodges-Lehmann shift."""
    n, m = len(first), len(second)
    distinct = len(np.unique([*first, *second]))
    least_p = 2 / math.comb(n + m, n)
    effect, p = 0.0, 1.0
    if distinct > 1:
        is_permuted = distinct < n + m <= MOST_PERMUTED and min(n, m) > 1
        method = scipy.stats.PermutationMethod() if is_permuted else "auto"
        wins, p = scipy.stats.mannwhitneyu(first, second, method=method)
        effect = 2 * float(wins) / (n * m) - 1
    gaps = np.subtract.outer(_few(first), _few(second)).ravel()
    shift = _shift(gaps, math.sqrt((n + m + 1) / (12 * n * m)))
    return Difference("Mann-Whitney U", *shift, effect, max(float(p), least_p), least_p)


def corrected_t(first: np.ndarray, second: np.ndarray, test_to_train: float) -> Difference:
    """Nadeau and Bengio's test on the errors of the same splits of one table.

    Splits share rows, so the mean's variance is (1/n + test rows/training rows) s², not s²/n.
    """
    gaps, n = _gaps(first, second), len(first)
    variance = _variance(gaps)
    error = math.sqrt((1 / n + test_to_train) * variance)
    mean = gaps.mean() if abs(gaps.mean()) > 1e-9 * np.abs(gaps).max() else 0.0  # rounding noise
    return _t_test("corrected resampled t", mean, error, n - 1, math.sqrt(variance))


def corrected_welch(
    first: np.ndarray, second: np.ndarray, test_to_train: tuple[float, float]
) -> Difference:
    """The same correction for two samples on different splits."""
    sizes = np.array([len(first), len(second)])
    variances = np.array([_variance(first), _variance(second)])
    parts = (1 / sizes + test_to_train) * variances
    freedom = sizes.min() - 1
    if parts.sum() > 0:
        freedom = 1 / ((parts / parts.sum()) ** 2 / (sizes - 1)).sum()
    error, deviation = math.sqrt(parts.sum()), math.sqrt(variances.mean())
    return _t_test("corrected Welch t", first.mean() - second.mean(), error, freedom, deviation)


def holm(p: np.ndarray, family: int) -> np.ndarray:
    """Adjusted for `family` comparisons. Those that were not made count as p = 1."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * (family - np.arange(len(p))))
    return adjusted.clip(max=1)


def pairs_needed(family: int) -> int:
    """The fewest with which a signed-rank test can show anything."""
    return math.floor(math.log2(family / ALPHA)) + 2


def _t_test(name: str, mean: float, error: float, freedom: float, deviation: float) -> Difference:
    if freedom < 1:
        return Difference(name, float(mean), math.nan, math.nan, math.nan, 1.0, 1.0)
    if error == 0:  # no spread to judge by, so only the signs count
        p = 1.0 if mean == 0 else 2.0**-freedom
        return Difference(name, float(mean), math.nan, math.nan, math.nan, p, 2.0**-freedom)
    margin = error * scipy.stats.t.isf(ALPHA / 2, freedom)
    p = 2 * scipy.stats.t.sf(abs(mean) / error, freedom)
    return Difference(name, *map(float, [mean, mean - margin, mean + margin, mean / deviation, p]))


def _variance(values: np.ndarray) -> float:
    if len(values) < 2:
        return math.nan
    return float(values.var(ddof=1)) if np.ptp(values) else 0.0


def _gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Without rounding noise, so that 0.3 - 0.2 ties with 0.2 - 0.1."""
    gaps = np.where(np.isclose(first, second, rtol=1e-13, atol=0), 0.0, first - second)
    return np.array([float(f"{gap:.10g}") for gap in gaps.tolist()])


def _few(values: np.ndarray) -> np.ndarray:
    if len(values) <= MOST_VALUES_PAIRED_UP:
        return values
    return np.quantile(values, (np.arange(MOST_VALUES_PAIRED_UP) + 0.5) / MOST_VALUES_PAIRED_UP)


def _shift(candidates: np.ndarray, spread: float) -> tuple[float, float, float]:
    """The median, and the shifts that the test would not reject.

    `spread` is the rank statistic's standard deviation as a share of its range.
    """
    ordered = np.sort(candidates)
    outer = math.floor(len(ordered) * (0.5 - Z * spread) + 0.5)
    ends = (ordered[outer - 1], ordered[-outer]) if outer >= 1 else (math.nan, math.nan)
    return float(np.median(ordered)), float(ends[0]), float(ends[1])
