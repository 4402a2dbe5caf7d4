"""Slatkin's recursion over all genotypes: the path that an infinite population would take."""

import numpy as np

from engine.kernels import kernel


@kernel
def recombine(shares: np.ndarray, masks: np.ndarray, mask_chances: np.ndarray) -> np.ndarray:
    """Genotype shares after crossover: under each mask, the product of two marginals."""
    children, marginals = np.zeros(len(shares)), np.empty((2, len(shares)))
    for m in range(len(masks)):
        mask = masks[m]
        marginals.fill(0.0)
        for genotype in range(len(shares)):
            marginals[0, genotype & mask] += shares[genotype]
            marginals[1, genotype & ~mask] += shares[genotype]
        for genotype in range(len(shares)):
            both = marginals[0, genotype & mask] * marginals[1, genotype & ~mask]
            children[genotype] += mask_chances[m] * both
    return children


def with_locus_flipped(shares: np.ndarray, locus: int) -> np.ndarray:
    return shares.reshape(-1, 2, 1 << locus)[:, ::-1].ravel()


def fittest_share(shares: np.ndarray, fitness: np.ndarray, share: float) -> np.ndarray:
    """The part of the population that is its fittest `share`; ties contribute in proportion."""
    _, level = np.unique(-fitness, return_inverse=True)
    at_level = np.bincount(level, shares)
    taken = np.clip(share - (at_level.cumsum() - at_level), 0, at_level)
    return shares * (taken / np.maximum(at_level, 1e-300))[level]
