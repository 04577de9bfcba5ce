"""Round numbers for an axis."""

import math

import numpy as np

from artpose.skeleton import Floats

_TOLERANCE = 1e-9


def _round_step(least: float) -> float:
    """Return the smallest of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - _TOLERANCE))


def ticks_around(low: float, high: float, steps: int, least_step: float = 0) -> Floats:
    """Return two or more round ticks from `low` or below to `high` or above, which lie at most `steps` apart."""
    if high <= low:
        high = low + (abs(low) or 1) / 10
    step = _round_step(max((high - low) / steps, least_step))
    first = math.floor(low / step + _TOLERANCE)
    last = math.ceil(high / step - _TOLERANCE)
    return step * np.arange(first, last + 1)


def year_label(year: float) -> str:
    return f"{-year:.0f} BC" if year < 0 else f"{year:z.0f}"
