"""Diversity and crowding of packed bit strings, one row of uint64 words each."""

import numpy as np

from engine.kernels import kernel, popcount

_LOW_BITS = np.uint64(0x0101010101010101)
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def mean_distance(strings: np.ndarray) -> float:
    """The mean Hamming distance between two different individuals, from each locus's count."""
    size, words = strings.shape
    ones = np.zeros((words, 64), np.int64)
    # Eight loci are counted at once in the bytes of a word, which overflow after 255 strings.
    for start in range(0, size, 255):
        for word in range(words):
            lanes = np.zeros(8, np.uint64)
            for i in range(start, min(start + 255, size)):
                bits = strings[i, word]
                for shift in range(8):
                    lanes[shift] += (bits >> np.uint64(shift)) & _LOW_BITS
            for locus in range(64):
                ones[word, locus] += np.int64(lanes[locus & 7] >> np.uint64(locus & 56)) & 255
    differing = 0
    for count in ones.ravel():
        differing += count * (size - count)
    return 2 * differing / (size * (size - 1))


@kernel
def first_equal(keys: np.ndarray) -> np.ndarray:
    """For each uint64 key, the index of its first occurrence."""
    bits = 1
    while 1 << bits < 4 * len(keys):
        bits += 1
    table, first = np.zeros(1 << bits, np.int32), np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        slot = np.int64((keys[i] * _ODD_MULTIPLIER) >> np.uint64(64 - bits))
        while table[slot] and keys[table[slot] - 1] != keys[i]:
            slot = (slot + 1) & (len(table) - 1)
        table[slot] = table[slot] or i + 1
        first[i] = table[slot] - 1
    return first


@kernel
def largest_clone_share(strings: np.ndarray) -> float:
    size, words = strings.shape
    hashes = np.zeros(size, np.uint64)
    for i in range(size):
        mixed = np.uint64(0)
        for word in range(words):
            mixed = (mixed ^ strings[i, word]) * _ODD_MULTIPLIER
            mixed = (mixed ^ (mixed >> np.uint64(32))) * _ODD_MULTIPLIER
        hashes[i] = mixed ^ (mixed >> np.uint64(29))
    copies, largest = np.zeros(size, np.int64), 0
    for original in first_equal(hashes):
        copies[original] += 1
        largest = max(largest, copies[original])
    return largest / size


@kernel
def niche_counts(strings: np.ndarray, radius: float) -> np.ndarray:
    """The sum, over everyone, of max(0, 1 - distance / radius)."""
    size, words = strings.shape
    counts = np.ones(size)
    for i in range(size):
        for j in range(i):
            distance = 0
            for word in range(words):
                distance += popcount(strings[i, word] ^ strings[j, word])
            if distance < radius:
                counts[i] += 1 - distance / radius
                counts[j] += 1 - distance / radius
    return counts
