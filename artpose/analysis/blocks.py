"""Work through many figures a block at a time.

A block stays in the processor's cache from one NumPy call to the next, and intermediate arrays stay small.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import NDArray

BLOCK_ROWS = 4096

_P = ParamSpec("_P")


def in_blocks(function: Callable[_P, NDArray[Any]]) -> Callable[_P, NDArray[Any]]:
    """Decorate a function of which each row of the result depends on that row of the arguments alone.

    The first argument, and any other that is an array, must have a row for each figure.
    """

    @wraps(function)
    def blockwise(*arguments: Any, **keywords: Any) -> NDArray[Any]:
        if not arguments or len(arguments[0]) <= BLOCK_ROWS:
            return function(*arguments, **keywords)
        figures, *others = arguments
        call: Callable[..., NDArray[Any]] = function

        def of_block(start: int) -> NDArray[Any]:
            rows = slice(start, start + BLOCK_ROWS)
            named = {name: _part(value, rows) for name, value in keywords.items()}
            return call(figures[rows], *(_part(value, rows) for value in others), **named)

        first = of_block(0)
        result = np.empty((len(figures), *first.shape[1:]), first.dtype)
        result[:BLOCK_ROWS] = first
        for start in range(BLOCK_ROWS, len(figures), BLOCK_ROWS):
            result[start : start + BLOCK_ROWS] = of_block(start)
        return result

    return blockwise


def _part(argument: Any, rows: slice) -> Any:
    return argument[rows] if isinstance(argument, np.ndarray) else argument
