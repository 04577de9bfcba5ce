"""Running a net on the CPU."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from artpose.models.conversion import converted
from artpose.models.processor import precision, weight_bits
from artpose.models.quiet_openvino import openvino


class OpenVinoRunner:
    """One item on each core at a time. What is not in eight bits is in bfloat16 or, lacking that, float32.

    An item is never split between cores, so its output is the same however many there are.
    """

    def __init__(self, net: type[nn.Module], weights: Path | None, threads: int, eight_bit: bool) -> None:
        settings = {"NUM_STREAMS": threads, "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        core, floats = openvino.Core(), precision()
        model = core.read_model(converted(net, weights, weight_bits() if eight_bit else 0))
        if floats == "f32":
            _spell_out_group_norms(model)
        compiled = core.compile_model(model, "CPU", settings | {"INFERENCE_PRECISION_HINT": floats})
        self._requests = openvino.AsyncInferQueue(compiled, threads)
        self._requests.set_callback(_keep_output)

    def __call__(self, batches: list[Tensor]) -> list[Tensor]:
        outputs: list[list[Any]] = [[None] * len(batch) for batch in batches]
        try:
            for batch, slots in zip(batches, outputs, strict=True):
                for place, item in enumerate(batch.contiguous().numpy()):
                    self._requests.start_async(item[None], (slots, place))
        finally:
            self._requests.wait_all()
        return [torch.from_numpy(np.concatenate(slots)) for slots in outputs]


def _spell_out_group_norms(model: Any) -> None:
    """OpenVINO's own group normalisation ends in a segmentation fault with AVX2, on maps of the finder's size."""
    ops = openvino.opset13
    for node in model.get_ordered_ops():
        if node.get_type_name() == "GroupNormalization":
            (maps, *affine), attributes = node.input_values(), node.get_attributes()
            scale, shift = (ops.reshape(each, np.array([1, -1, 1, 1]), False) for each in affine)
            groups = ops.reshape(maps, np.array([1, attributes["num_groups"], -1]), False)
            normalised = ops.mvn(groups, np.array([2]), True, attributes["epsilon"], "inside_sqrt")
            scaled = ops.multiply(ops.reshape(normalised, ops.shape_of(maps), False), scale)
            node.output(0).replace(ops.add(scaled, shift).output(0))


def _keep_output(request: Any, slot: tuple[list[Any], int]) -> None:
    slots, place = slot
    slots[place] = request.get_output_tensor().data.copy()
