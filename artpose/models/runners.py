"""Run a net of one input and one output on CUDA, on OpenVINO or in plain torch."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import torch
from torch import Tensor, nn

from artpose.models.interface import Runtime
from artpose.models.nets.adapters import build
from artpose.tensors import torch_threads

Runner: TypeAlias = Callable[[list[Tensor]], list[Tensor]]
"""Takes batches of (n, 3, h, w) float32, each of one shape and none empty, and returns the net's output for each.

An item's output does not depend on the other items.
"""


def runner(
    net: type[nn.Module], weights: Sequence[Path], runtime: Runtime, gpu_chunk: int, least_patches: int = 0
) -> Runner:
    """Load a net for the runtime's backend.

    `gpu_chunk` is the number of items that a GPU takes at a time. On a CPU, items of up to `least_patches` patches
    share one compiled net.
    """
    if runtime.backend == "torch":
        return PlainRunner(build(net, weights).to(runtime.device), runtime.threads)
    if runtime.device == "cuda":
        return HalfPrecisionRunner(build(net, weights), gpu_chunk, "cuda")
    from artpose.models.cpu.runner import OpenVinoRunner

    return OpenVinoRunner(net, weights, runtime.threads, runtime.eight_bit, least_patches)


class PlainRunner:
    """Float32, one item at a time: what the faster runners are compared with."""

    def __init__(self, net: nn.Module, threads: int) -> None:
        self._net = net
        self._threads = threads

    @torch.inference_mode()
    def __call__(self, batches: list[Tensor]) -> list[Tensor]:
        with torch_threads(self._threads):
            return [self._run(batch) for batch in batches]

    def _run(self, batch: Tensor) -> Tensor:
        return torch.cat([self._net(item) for item in batch.split(1)])


class HalfPrecisionRunner:
    """How a GPU runs a net: in float16, on chunks of a fixed size.

    A chunk that is not full is padded. So the same kernels see an item whatever its batch, and round it the same way.
    All but the CUDA graphs also works on a CPU, where the tests run it.
    """

    def __init__(self, net: nn.Module, chunk: int, device: str) -> None:
        self._net = net.to(device, torch.float16)
        self._chunk = chunk
        self._device = device
        self._graphs = _CudaGraphs(self._net) if device == "cuda" else None
        self._inputs: dict[torch.Size, Tensor] = {}

    @torch.inference_mode()
    def __call__(self, batches: list[Tensor]) -> list[Tensor]:
        return [self._run(batch) for batch in batches]

    def _run(self, batch: Tensor) -> Tensor:
        shape = batch.shape[1:]
        if shape not in self._inputs:
            self._inputs[shape] = torch.zeros(self._chunk, *shape, device=self._device, dtype=torch.float16)
        inputs = self._inputs[shape]
        forward = self._graphs or self._net
        outputs = []
        for items in batch.split(self._chunk):
            inputs[: len(items)] = items
            outputs.append(forward(inputs)[: len(items)].clone())
        return torch.cat(outputs)


class _CudaGraphs:
    """A net replayed from a CUDA graph for each shape.

    A shape must always come in the same tensor, and the output is overwritten by the next call.
    """

    def __init__(self, net: nn.Module) -> None:
        self._net = net
        self._memory = torch.cuda.graph_pool_handle()
        self._recorded: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def __call__(self, inputs: Tensor) -> Tensor:
        if inputs.shape not in self._recorded:
            # Libraries choose their kernels at the first call, which they cannot do while a graph is recorded.
            self._net(inputs)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=self._memory, capture_error_mode="thread_local"):
                outputs = self._net(inputs)
            self._recorded[inputs.shape] = (graph, outputs)
        graph, outputs = self._recorded[inputs.shape]
        graph.replay()
        return outputs
