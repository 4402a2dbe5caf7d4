"""Whether two sets of results differ: a two-sided test, an effect size and an interval.

The rank tests are permutation tests on midranks, so ties do not make them too eager.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import scipy  # its stats load on first use, which takes a second

ALPHA = 0.05
MOST_ADDITIONS = 40_000_000  # to count every permutation; past it, the normal curve stands in
MOST_VALUES_PAIRED_UP = 1000  # a shift is the median of n x n numbers

Shift = tuple[float, float, float]  # an estimate, and the ends of its interval
PValue = Callable[[float], float]  # of a statistic: twice the lesser tail


@dataclass(frozen=True)
class Difference:
    """Of the first sample less the second. What the values cannot give is NaN.

    The interval leaves out 0 exactly when p < alpha.
    """

    test: str
    shift: Callable[[float], Shift]  # for a given alpha
    effect: float  # rank-biserial correlation, or for a t-test the standardised difference
    p: float
    least_p: float = 0.0  # the smallest that so many values could have given
    alpha: float = ALPHA

    @property
    def estimate(self) -> float:
        return self._shift[0]

    @property
    def low(self) -> float:
        return self._shift[1]

    @property
    def high(self) -> float:
        return self._shift[2]

    @cached_property
    def _shift(self) -> Shift:
        """Intervals are worked out as if nothing were tied, so ties can set one against p."""
        estimate, low, high = self.shift(self.alpha)
        if self.p >= self.alpha:
            return estimate, float(np.minimum(low, 0)), float(np.maximum(high, 0))
        agrees = low > 0 if self.effect > 0 else high < 0
        return (estimate, low, high) if agrees else (estimate, math.nan, math.nan)


def signed_rank(first: np.ndarray, second: np.ndarray) -> Difference:
    """Wilcoxon's test on pairs, with the Hodges-Lehmann shift. Tied pairs do not vote."""
    gaps = _gaps(first, second)
    moved = gaps[gaps != 0]
    ranks = _doubled_ranks(np.abs(moved))
    effect = float(ranks @ np.sign(moved) / ranks.sum()) if len(moved) else 0.0
    p = _sum_of_any(tuple(np.sort(ranks)))(ranks[moved > 0].sum()) if len(moved) else 1.0

    def shift(alpha: float) -> Shift:
        few, n = _few(gaps) / 2, len(gaps)
        averages = np.add.outer(few, few)[np.triu_indices(len(few))]
        untied = _sum_of_any(tuple(range(1, n + 1)))
        return _shift(averages, untied, n * (n + 1) // 2, alpha)

    return Difference("Wilcoxon signed-rank", shift, effect, p, 2.0 ** (1 - len(gaps)))


def rank_sum(first: np.ndarray, second: np.ndarray) -> Difference:
    """Mann and Whitney's test on independent samples, with the Hodges-Lehmann shift."""
    n, m = len(first), len(second)
    ranks, fewer = _doubled_ranks(np.concatenate([first, second])), min(n, m)
    effect = float(ranks[:n].sum() - n * (n + 1)) / (n * m) - 1
    own = (ranks[:n] if n == fewer else ranks[n:]).sum()
    p = _sum_of_some(tuple(np.sort(ranks)), fewer)(own) if np.ptp(ranks) else 1.0

    def shift(alpha: float) -> Shift:
        gaps = np.subtract.outer(_few(first), _few(second)).ravel()
        untied = _sum_of_some(tuple(range(n + m)), fewer)
        return _shift(gaps, lambda wins: untied(wins + math.comb(fewer, 2)), n * m, alpha)

    return Difference("Mann-Whitney U", shift, effect, p, 2 / math.comb(n + m, n))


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


def holm_level(adjusted: np.ndarray, family: int) -> float:
    """The level at which Holm's procedure stopped: it accepts a difference just where p is less."""
    return ALPHA / max(1, family - int(np.count_nonzero(adjusted < ALPHA)))


def pairs_needed(family: int) -> int:
    """The fewest with which a signed-rank test can show anything."""
    return math.floor(math.log2(family / ALPHA)) + 2


def _t_test(name: str, mean: float, error: float, freedom: float, deviation: float) -> Difference:
    if freedom < 1 or error == 0:  # no spread to judge by, so only the signs count
        least_p = 2.0 ** -max(freedom, 0)
        p = least_p if mean else 1.0
        return Difference(name, lambda _: (float(mean), math.nan, math.nan), math.nan, p, least_p)

    def shift(alpha: float) -> Shift:
        margin = error * scipy.stats.t.isf(alpha / 2, freedom)
        return float(mean), float(mean - margin), float(mean + margin)

    p = 2 * scipy.stats.t.sf(abs(mean) / error, freedom)
    return Difference(name, shift, float(mean / deviation), float(p))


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


def _shift(candidates: np.ndarray, p_of: PValue, count: int, alpha: float) -> Shift:
    """The median, and the shifts that the test would not reject.

    The statistic is how many of `count` candidates lie beyond a shift; `_few` may have left fewer.
    """
    ordered = np.sort(candidates)
    rejected = bisect_left(range(count // 2 + 1), alpha, key=p_of)
    outer = rejected * len(ordered) // count
    ends = (ordered[outer - 1], ordered[-outer]) if outer else (math.nan, math.nan)
    return float(np.median(ordered)), float(ends[0]), float(ends[1])


def _doubled_ranks(values: np.ndarray) -> np.ndarray:
    """Whole numbers, although tied values share the mean of their ranks."""
    ordered = np.sort(values)
    return ordered.searchsorted(values) + ordered.searchsorted(values, "right") + 1


@lru_cache(maxsize=16)
def _sum_of_any(ascending: tuple[int, ...]) -> PValue:
    """For the sum of those scores whose coins fall heads."""
    step = math.gcd(*ascending)
    scores = np.array(ascending) // step
    if len(scores) * scores.sum() > MOST_ADDITIONS:
        return _normal(step * scores.sum() / 2, step * float(np.linalg.norm(scores)) / 2, step)
    chances, reach = np.zeros(scores.sum() + 1), 1
    chances[0] = 1
    for score in scores:
        chances[:reach] /= 2
        chances[score : score + reach] += chances[:reach]
        reach += score
    return _exact(step * np.arange(len(chances)), chances)


@lru_cache(maxsize=16)
def _sum_of_some(ascending: tuple[int, ...], drawn: int) -> PValue:
    """For the sum of so many of the scores, drawn without replacement.

    The commonest score is not enumerated, so thousands of runs that mostly tie are counted too.
    """
    scores, total = np.array(ascending), len(ascending)
    step, commonest = math.gcd(*(scores - scores[0])), np.bincount(scores).argmax()
    others = scores[scores != commonest]
    above, most = (others - others[0]) // step, min(drawn, len(others))
    width = above[-most:].sum() + 1
    overflows = math.comb(len(others), min(most, len(others) // 2)) > 10**300
    if overflows or len(others) * most * width > MOST_ADDITIONS:
        variance = drawn * (total - drawn) / (total - 1) * scores.var()
        return _normal(drawn * scores.mean(), math.sqrt(variance), step)
    ways = np.zeros((most + 1, width))  # by how many of the others are drawn, and by their sum
    ways[0, 0] = 1
    for seen, score in enumerate(above):
        rows = min(seen + 1, most)
        reach = min(above[seen + 1 - rows : seen].sum() + 1, width - score)
        ways[1 : rows + 1, score : score + reach] += ways[:rows, :reach]
    taken = np.arange(most + 1)[:, None]
    shares = scipy.stats.hypergeom.pmf(taken, total, len(others), drawn)
    sums = (drawn - taken) * commonest + taken * others[0] + step * np.arange(width)
    return _exact(sums, ways / ways.sum(1, keepdims=True) * shares)


def _exact(sums: np.ndarray, chances: np.ndarray) -> PValue:
    def p(found: float) -> float:
        return min(1.0, 2 * float(min(chances[sums <= found].sum(), chances[sums >= found].sum())))

    return p


def _normal(mean: float, deviation: float, step: int) -> PValue:
    """The correction for continuity is half the step between possible sums."""
    return lambda found: min(1.0, math.erfc((abs(found - mean) - step / 2) / deviation / 2**0.5))
