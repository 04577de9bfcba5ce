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

_ASPECT = 0.03
"""How far the logarithms of width over height may differ."""
_LEAST_DETAIL = 1.5
"""Grey levels of fine detail without which a picture is blank or monochrome, and like too many others."""
_DETAIL_LEFT = 0.45
"""The share of the fine detail that may differ. Between different works, more than all of it does."""
_NOISE, _WORST_CELL = 4, 1.4
"""No cell may differ by more than these grey levels and this multiple of the detail: a figure added is another work."""
_COLOUR = 7

_BANDS, _BAND_BITS, _MOST_FLIPS, _NEIGHBOURS = 24, 24, 26, 3
_AT_ONCE = 4096


def as_array(fingerprints: Sequence[bytes]) -> Fingerprints:
    return np.frombuffer(b"".join(fingerprints), np.uint8).reshape(-1, SIZE)


def same_work(one: bytes, other: bytes, one_aspect: float, other_aspect: float) -> bool:
    """Aspects are width over height."""
    return bool(abs(np.log(one_aspect / other_aspect)) < _ASPECT and alike(as_array([one]), as_array([other]))[0])


def alike(ones: Fingerprints, others: Fingerprints) -> NDArray[np.bool_]:
    """(n,): whether each pair agrees in its fine detail, in every cell and in colour, once exposure is evened out."""
    a, b = (each[:, SKETCH : SKETCH + SIDE**2].reshape(-1, SIDE, SIDE).astype(np.float32) for each in (ones, others))
    gain = np.sqrt((a.std((1, 2), keepdims=True) + 1) / (b.std((1, 2), keepdims=True) + 1))
    a, b = _detail(a / gain), _detail(b * gain)
    # The rim holds the frame, mount or page's edge, which a whole series shares.
    inner = np.s_[:, 3:-3, 3:-3]
    detail = np.minimum(a[inner].std((1, 2)), b[inner].std((1, 2)))
    difference = a - b
    colour = np.abs(ones[:, SKETCH + SIDE**2 :].astype(np.int16) - others[:, SKETCH + SIDE**2 :]).max(1)
    found: NDArray[np.bool_] = (
        (detail >= _LEAST_DETAIL)
        & (np.abs(np.log(gain.ravel())) < 0.15)
        & (difference[inner].std((1, 2)) <= _DETAIL_LEFT * detail)
        & (np.abs(difference[inner]).max((1, 2)) <= _NOISE + _WORST_CELL * detail)
        & (colour <= _COLOUR)
    )
    return found


def _detail(brightness: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each inner cell against its four neighbours."""
    around = brightness[:, :-2, 1:-1] + brightness[:, 2:, 1:-1] + brightness[:, 1:-1, :-2] + brightness[:, 1:-1, 2:]
    return brightness[:, 1:-1, 1:-1] - around / np.float32(4)


def works(
    sketches: NDArray[np.uint64], aspects: NDArray[np.floating], fetch: Callable[[Places], Fingerprints]
) -> Places:
    """(n,): for each picture, the place of the first that shows the same work.

    `sketches` is (n, 2), the beginning of each fingerprint. Whole fingerprints are fetched only for
    likely pairs, so time and memory grow with n.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n = len(sketches)
    first = np.arange(n)
    tried = np.empty(0, np.int64)
    for a, b in _likely_pairs(sketches, np.log(aspects)):
        pairs = (a * n + b)[first[a] != first[b]]
        pairs = np.setdiff1d(pairs, tried)
        tried = np.concatenate([tried, pairs])
        found = [np.empty(0, np.int64)]
        for start in range(0, len(pairs), _AT_ONCE):
            some = pairs[start : start + _AT_ONCE]
            places, which = np.unique(np.concatenate(np.divmod(some, n)), return_inverse=True)
            found.append(some[alike(*np.split(fetch(places)[which], 2))])
        a, b = np.divmod(np.concatenate(found), n)
        if len(a):
            graph = coo_array((np.ones(len(a), bool), (first[a], first[b])), shape=(n, n))
            group = connected_components(graph, directed=False)[1][first]
            _, firsts, which = np.unique(group, return_index=True, return_inverse=True)
            first = firsts[which]
    return first


def _likely_pairs(sketches: NDArray[np.uint64], shapes: NDArray[np.floating]) -> Iterator[tuple[Places, Places]]:
    """Two sketches that differ in few bits agree wholly in one of many random handfuls of them."""
    random = np.random.default_rng(0)
    by_shape = np.argsort(shapes, kind="stable")
    sketches, shapes = sketches[by_shape], shapes[by_shape]
    for _ in range(_BANDS):
        mask = np.packbits(random.permutation(8 * SKETCH) < _BAND_BITS).view(np.uint64)
        # Sorting one number for each picture orders them by band and, within it, by shape.
        bands = ((sketches & mask) * np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)).sum(1)
        bands = (bands ^ (bands >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(28)
        keys = np.sort(bands << np.uint64(28) | np.arange(len(bands), dtype=np.uint64))
        bands, order = keys >> np.uint64(28), (keys & np.uint64(2**28 - 1)).astype(np.intp)
        steps = [(step, np.flatnonzero(bands[step:] == bands[:-step])) for step in range(1, _NEIGHBOURS + 1)]
        a = np.concatenate([order[at] for _, at in steps])
        b = np.concatenate([order[at + step] for step, at in steps])
        near = (np.bitwise_count(sketches[a] ^ sketches[b]).sum(1) <= _MOST_FLIPS) & (shapes[b] - shapes[a] < _ASPECT)
        yield by_shape[a[near]], by_shape[b[near]]
