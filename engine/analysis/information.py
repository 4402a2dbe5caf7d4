"""What a set of models' outputs Z says about a target Y, in bits (Card and Mohan, 2006).

    sufficiency = I(Y;Z) / I(Y;X)        necessity = I(Y;Z) / H(Z)
    NI = I(Y;Z) / (I(Y;X) + H(Z) - I(Y;Z))

`available` is I(Y;X), what the inputs know. It defaults to H(Y), which is right unless input rows
repeat; `available_information` computes it when they do.
"""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from engine.analysis.binning import bins_for_pairs, rank_bins
from engine.analysis.cells import (
    as_codes,
    entropy,
    joint_cells,
    refine,
    shuffled_information,
    sizes,
)
from engine.analysis.pair_counts import pair_entropies
from engine.errors import InputError
from engine.kernels import in_place, kernel

MAX_MODELS = 10_000  # two matrices of this side take 1.6 GB
_NOISE = 1e-12  # bits that are only rounding


@dataclass(frozen=True)
class Information:
    mutual_information: float  # I(Y;Z)
    entropy: float  # H(Z)
    target_entropy: float  # H(Y)
    available: float  # I(Y;X)
    chance: float  # the mean I(Y;Z) if the target were shuffled
    cells: int  # distinct tuples of outputs
    rows: int

    @property
    def sufficiency(self) -> float:
        return _share(self.mutual_information, self.available)

    @property
    def necessity(self) -> float:
        return _share(self.mutual_information, self.entropy)

    @property
    def ni(self) -> float:
        return _share(self.mutual_information, self._union)

    @property
    def adjusted_ni(self) -> float:
        """NI beyond chance, for comparing sets of different sizes. Below 0 is worse than chance."""
        return _share(self.mutual_information - self.chance, self._union - self.chance)

    @property
    def residual_entropy(self) -> float:
        """H(Y|Z): what the outputs leave unexplained."""
        return max(self.target_entropy - self.mutual_information, 0.0)

    @property
    def excess_entropy(self) -> float:
        """H(Z|Y): what the outputs say that is beside the point."""
        return max(self.entropy - self.mutual_information, 0.0)

    @property
    def saturated(self) -> bool:
        """Too few rows a cell: even noise would look sufficient."""
        return self.cells > self.rows / 5

    @property
    def _union(self) -> float:
        return max(self.available, self.mutual_information) + self.excess_entropy


@dataclass(frozen=True)
class PairwiseInformation:
    mutual_information: np.ndarray  # I(Zi;Zj); the diagonal is each model's entropy
    joint_ni: np.ndarray  # NI of the pair (Zi, Zj); the diagonal is each model's own NI


def information(
    outputs: ArrayLike, target: ArrayLike, available: float | None = None, *, complete: bool = False
) -> Information:
    """Measure (models, rows) outputs together; one model may be given as (rows,).

    Labels and whole numbers are codes. Other numbers, such as probabilities, are binned by rank.
    `complete` says that the rows are a whole truth table, not a sample, so nothing is chance.
    """
    codes, labels = checked_codes(outputs, target)
    return measure_cells(joint_cells(codes), labels, available, complete=complete)


def measure_cells(
    cells: np.ndarray, target: np.ndarray, available: float | None = None, *, complete: bool = False
) -> Information:
    """`information` for one row of int32 codes from 0 up, without conversion or checks."""
    own, wanted, joint, chance, filled = _count_bits(cells, target, complete)
    shared = min(own + wanted - joint, own, wanted) if own + wanted - joint > _NOISE else 0.0
    available = wanted if available is None else available
    return Information(shared, own, wanted, available, chance, filled, len(cells))


@kernel
def _count_bits(
    cells: np.ndarray, target: np.ndarray, complete: bool
) -> tuple[float, float, float, float, int]:
    """H(Z), H(Y), H(Z, Y), the information that chance gives, and the cells that have rows."""
    cell_sizes, class_sizes, filled = sizes(cells), sizes(target), 0
    for size in cell_sizes:
        filled += size > 0
    chance = 0.0 if complete else shuffled_information(cell_sizes, class_sizes)
    joint = entropy(sizes(refine(cells, target)))
    return entropy(cell_sizes), entropy(class_sizes), joint, chance, filled


def pairwise_information(
    outputs: ArrayLike, target: ArrayLike, available: float | None = None
) -> PairwiseInformation:
    """Two (models, models) matrices for (models, rows) outputs, taken as by `information`."""
    codes, labels = checked_codes(outputs, target)
    if len(codes) > MAX_MODELS:
        raise InputError(f"at most {MAX_MODELS:,} models, not {len(codes):,}.", "outputs")
    return pairwise_codes(codes, labels, available)


def pairwise_codes(
    codes: np.ndarray, labels: np.ndarray, available: float | None = None
) -> PairwiseInformation:
    """`pairwise_information` without conversion or checks. Zeros and ones may be bytes."""
    matrices, wanted = pair_entropies(codes, labels), entropy(sizes(labels))
    own = matrices[0].diagonal().copy()
    _as_information(matrices, own, wanted, wanted if available is None else float(available))
    return PairwiseInformation(*matrices)


@in_place
def _as_information(matrices: np.ndarray, own: np.ndarray, wanted: float, available: float) -> None:
    """Turn the lower triangles of `pair_entropies` into the two whole matrices."""
    for i in range(len(own)):
        pairs, triples = matrices[0, i], matrices[1, i]
        for j in range(np.uint64(i + 1)):
            between, shared = own[i] + own[j] - pairs[j], pairs[j] + wanted - triples[j]
            shared = shared if shared >= _NOISE else 0.0
            triples[j] = min(shared / max(available + pairs[j] - shared, _NOISE), 1.0)
            pairs[j] = between if between >= _NOISE else 0.0
    for matrix in matrices:
        for first in range(0, len(own), 32):  # a few columns at a time, which stay in the cache
            for i in range(first, len(own)):
                for j in range(np.uint64(first), np.uint64(min(first + 32, i))):
                    matrix[j, np.uint64(i)] = matrix[np.uint64(i), j]


def available_information(inputs: ArrayLike, target: ArrayLike) -> float:
    """I(Y;X) for (rows, columns) inputs. Only exactly equal rows are grouped, never bins."""
    rows = np.asarray(inputs, np.float64)
    rows = np.ascontiguousarray(np.where(np.isnan(rows), np.nan, rows + 0.0))  # one NaN, one zero
    whole_rows = rows.view(f"V{8 * rows.shape[1]}").ravel()
    return information(whole_rows, target, complete=True).mutual_information


def checked_codes(outputs: ArrayLike, target: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    codes, labels = as_codes(_binned(outputs)), as_codes(_binned(target))
    if labels.shape != (1, codes.shape[1]):
        raise InputError(
            f"needs one code for each of the outputs' {codes.shape[1]} rows, but its shape is "
            f"{np.shape(target)}. Give the outputs as (models, rows).",
            "target",
        )
    return codes, labels[0]


def _binned(values: ArrayLike) -> ArrayLike:
    """Labels and whole numbers stay. Fractions would each be a code, and so seem to know all."""
    try:
        numbers = np.atleast_2d(values)
    except ValueError:
        return values  # `as_codes` says what is wrong
    if numbers.dtype == object and all(isinstance(each, Real) for each in numbers.flat):
        numbers = numbers.astype(float)
    if numbers.dtype.kind != "f" or not numbers.size:
        return numbers
    has_fractions = (np.modf(numbers)[0] != 0).any(axis=-1, keepdims=True, where=~np.isnan(numbers))
    return np.where(has_fractions, rank_bins(numbers, bins_for_pairs(numbers.shape[-1])), numbers)


def _share(part: float, whole: float) -> float:
    return min(part / whole, 1.0) if whole > 1e-9 else 0.0
