"""List the numbers of many ranges without a loop."""

import numpy as np
from numpy.typing import NDArray


def expand_ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """List all numbers in the given ranges. Return, for each, the index of its range, and the number itself."""
    range_index = np.repeat(np.arange(len(starts)), lengths)
    numbers_before = np.cumsum(lengths) - lengths
    return range_index, np.arange(len(range_index)) + (starts - numbers_before)[range_index]
