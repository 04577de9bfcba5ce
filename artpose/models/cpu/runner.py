"""Run a net on the CPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from artpose.models.cpu.compilation import compiled
from artpose.models.cpu.conversion import converted
from artpose.models.cpu.processor import weight_bits
from artpose.models.nets.backbone import PATCH
from artpose.skeleton import Floats

MOST_SIZES = 5
"""Compiled nets held at once. Each takes about 90 MB, and 0.4 s to load."""


class OpenVinoRunner:
    """One item on each core at a time. What is not in eight bits is in bfloat16 or, lacking that, float32.

    An item is never split between cores, so its output is the same however many there are.
    """

    def __init__(
        self, net: type[nn.Module], weights: Sequence[Path], threads: int, eight_bit: bool, least_patches: int = 0
    ) -> None:
        file = converted(net, weights, weight_bits() if eight_bit else 0)
        self._compiled = lru_cache(MOST_SIZES)(partial(compiled, file, threads=threads))
        self._threads = threads
        self._least_patches = least_patches

    def __call__(self, batches: list[Tensor]) -> list[Tensor]:
        sizes = [batch.shape[2] * batch.shape[3] // PATCH**2 for batch in batches]
        nets = [self._compiled(max(patches, self._least_patches)) for patches in sizes]
        # With items waiting, no core's thread sleeps between two of them and wakes up on another's core.
        with ThreadPoolExecutor(2 * self._threads if self._threads > 1 else 1) as threads:
            outputs = []
            for net, batch in zip(nets, batches, strict=True):
                outputs.append(threads.map(partial(_infer, net), batch.contiguous().numpy()))
            return [torch.from_numpy(np.concatenate(list(own))) for own in outputs]


def _infer(net: Any, item: Floats) -> Floats:
    request = net.create_infer_request()
    # On the net's own threads. A plain call would run on this one, which may wait for a core that is taken.
    request.start_async(item[None], share_inputs=True)
    request.wait()
    output: Floats = request.get_output_tensor().data.copy()
    return output
