"""Tell from fingerprints whether two pictures are photographs of one work.

Two different works taken for one would vanish from the statistics, so every doubt is settled as "different".
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from artpose.pictures.fingerprints import SIDE, SIZE, SKETCH

Fingerprints = NDArray[np.uint8]
"""(n, `SIZE`)."""
Places = NDArray[np.intp]

_MAX_ASPECT_DIFFERENCE = 0.03
"""How far the logarithms of width over height may differ."""
_MIN_DETAIL = 1.5
"""Grey levels of fine detail without which a picture is blank or monochrome, and like too many others."""
_MAX_DETAIL_DIFFERENCE = 0.45
"""The share of the fine detail that may differ. Between different works, more than all of it does."""
_CELL_NOISE = 4
_MAX_CELL_DIFFERENCE = 1.4
"""As a multiple of the detail, on top of `_CELL_NOISE` grey levels: a figure added makes another work."""
_MAX_COLOUR_DIFFERENCE = 7
_MAX_LOG_GAIN = 0.15

# Locality-sensitive hashing: each round sorts the pictures by a random handful of their sketches' bits.
_HASH_ROUNDS = 24
_BITS_PER_ROUND = 24
_NEIGHBOURS = 3
_MAX_FLIPPED_BITS = 26
_INDEX_BITS = np.uint64(28)
_PAIRS_PER_FETCH = 4096

_BRIGHTNESS = slice(SKETCH, SKETCH + SIDE**2)
_COLOUR = slice(SKETCH + SIDE**2, SIZE)


def as_array(fingerprints: Sequence[bytes]) -> Fingerprints:
    """Stack stored fingerprints into one array."""
    return np.frombuffer(b"".join(fingerprints), np.uint8).reshape(-1, SIZE)


def same_shape(one_aspect: float, other_aspect: float) -> bool:
    """Return whether two pictures have nearly the same proportions. Aspects are width over height."""
    return bool(abs(np.log(one_aspect / other_aspect)) < _MAX_ASPECT_DIFFERENCE)


def same_work(one: bytes, other: bytes, one_aspect: float, other_aspect: float) -> bool:
    """Return whether two fingerprints show one work. Aspects are width over height."""
    return same_shape(one_aspect, other_aspect) and bool(alike(as_array([one]), as_array([other])).item())


def alike(ones: Fingerprints, others: Fingerprints) -> NDArray[np.bool_]:
    """Return (n,): whether each pair agrees in fine detail, in every cell and in colour, at equal exposure."""
    a = ones[:, _BRIGHTNESS].reshape(-1, SIDE, SIDE).astype(np.float32)
    b = others[:, _BRIGHTNESS].reshape(-1, SIDE, SIDE).astype(np.float32)
    gain = np.sqrt((a.std((1, 2), keepdims=True) + 1) / (b.std((1, 2), keepdims=True) + 1))
    # The rim holds the frame, mount or page's edge, which a whole series shares.
    inner = np.s_[:, 3:-3, 3:-3]
    a_detail = _detail(a / gain)[inner]
    b_detail = _detail(b * gain)[inner]
    detail = np.minimum(a_detail.std((1, 2)), b_detail.std((1, 2)))
    difference = a_detail - b_detail
    colour_difference = np.abs(ones[:, _COLOUR].astype(np.int16) - others[:, _COLOUR]).max(1)
    agree: NDArray[np.bool_] = (
        (detail >= _MIN_DETAIL)
        & (np.abs(np.log(gain.ravel())) < _MAX_LOG_GAIN)
        & (difference.std((1, 2)) <= _MAX_DETAIL_DIFFERENCE * detail)
        & (np.abs(difference).max((1, 2)) <= _CELL_NOISE + _MAX_CELL_DIFFERENCE * detail)
        & (colour_difference <= _MAX_COLOUR_DIFFERENCE)
    )
    return agree


def _detail(brightness: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return each inner cell less the mean of its four neighbours."""
    around = brightness[:, :-2, 1:-1] + brightness[:, 2:, 1:-1] + brightness[:, 1:-1, :-2] + brightness[:, 1:-1, 2:]
    return brightness[:, 1:-1, 1:-1] - around / np.float32(4)


def works(
    sketches: NDArray[np.uint64], aspects: NDArray[np.floating], fetch: Callable[[Places], Fingerprints]
) -> Places:
    """Return (n,): for each picture, the index of the first that shows the same work.

    `sketches` is (n, 2), the beginning of each fingerprint. `fetch` returns whole fingerprints; it is
    called only for likely pairs, so time and memory grow with n.
    """
    n = len(sketches)
    first = np.arange(n)
    # The pair (a, b) is coded as a * n + b.
    tried = np.empty(0, np.int64)
    for a, b in _likely_pairs(sketches, np.log(aspects)):
        still_apart = first[a] != first[b]
        pairs = np.setdiff1d((a * n + b)[still_apart], tried)
        tried = np.concatenate([tried, pairs])
        a, b = np.divmod(_confirm_pairs(pairs, n, fetch), n)
        if len(a):
            first = _join(first, a, b)
    return first


def _join(first: Places, a: Places, b: Places) -> Places:
    """Return the first picture of each one's work, once each picture in `a` is known to show that of `b`."""
    # These take a fifth of a second to import, and most runs find no pair.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(a), bool), (first[a], first[b])), shape=(len(first), len(first)))
    _, components = connected_components(graph, directed=False)
    _, first_of_group, group = np.unique(components[first], return_index=True, return_inverse=True)
    return first_of_group[group]


def _confirm_pairs(pairs: NDArray[np.int64], n: int, fetch: Callable[[Places], Fingerprints]) -> NDArray[np.int64]:
    """Return those of the coded pairs whose whole fingerprints are alike."""
    confirmed = [np.empty(0, np.int64)]
    for start in range(0, len(pairs), _PAIRS_PER_FETCH):
        batch = pairs[start : start + _PAIRS_PER_FETCH]
        pictures, inverse = np.unique(np.concatenate(np.divmod(batch, n)), return_inverse=True)
        ones, others = np.split(fetch(pictures)[inverse], 2)
        confirmed.append(batch[alike(ones, others)])
    return np.concatenate(confirmed)


def _likely_pairs(sketches: NDArray[np.uint64], log_aspects: NDArray[np.floating]) -> Iterator[tuple[Places, Places]]:
    """Yield, round by round, pairs of pictures that have similar sketches and shapes.

    Two sketches that differ in few bits agree wholly in one of many random handfuls of them.
    """
    random = np.random.default_rng(0)
    by_aspect = np.argsort(log_aspects, kind="stable")
    sketches = sketches[by_aspect]
    log_aspects = log_aspects[by_aspect]
    for _ in range(_HASH_ROUNDS):
        chosen_bits = np.packbits(random.permutation(8 * SKETCH) < _BITS_PER_ROUND).view(np.uint64)
        # Sorting one number for each picture orders them by bucket and, within it, by shape.
        keys = np.sort(_hash(sketches & chosen_bits) << _INDEX_BITS | np.arange(len(sketches), dtype=np.uint64))
        buckets = keys >> _INDEX_BITS
        order = (keys - (buckets << _INDEX_BITS)).astype(np.intp)
        ones = []
        others = []
        for step in range(1, _NEIGHBOURS + 1):
            same_bucket = np.flatnonzero(buckets[step:] == buckets[:-step])
            ones.append(order[same_bucket])
            others.append(order[same_bucket + step])
        a = np.concatenate(ones)
        b = np.concatenate(others)
        flipped_bits = np.bitwise_count(sketches[a] ^ sketches[b]).sum(1)
        near = (flipped_bits <= _MAX_FLIPPED_BITS) & (log_aspects[b] - log_aspects[a] < _MAX_ASPECT_DIFFERENCE)
        yield by_aspect[a[near]], by_aspect[b[near]]


def _hash(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Hash (n, 2) words to (n,) numbers that leave `_INDEX_BITS` of 64 free."""
    mixed = (words * np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)).sum(1)
    mixed ^= mixed >> np.uint64(29)
    hashes: NDArray[np.uint64] = mixed * np.uint64(0xBF58476D1CE4E5B9) >> _INDEX_BITS
    return hashes
