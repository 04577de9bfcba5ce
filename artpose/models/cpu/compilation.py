"""Compile a converted net for this processor and for one number of patches.

With that number fixed, OpenVINO's kernels for the transformer are a tenth faster. Pictures of any shape that have
so many patches or fewer share one compiled net.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from artpose.atomic import atomic_path
from artpose.models.cpu.attention import ignore_padding
from artpose.models.cpu.graphs import insert_after
from artpose.models.cpu.processor import identity, precision
from artpose.models.cpu.quiet_openvino import openvino
from artpose.models.nets.backbone import WIDTH

_ops = openvino.opset13


def compiled(file: Path, patches: int, threads: int) -> Any:
    """Compile a model file to run one item on each of `threads`. The result is cached beside the file."""
    core = openvino.Core()
    blob_file = file.with_name(f"{patches}-{identity()}.blob")
    settings = {
        "NUM_STREAMS": threads,
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_PRECISION_HINT": precision(),
    }
    # A cached net that is missing or damaged is compiled again.
    with suppress(OSError, ValueError, RuntimeError):
        blob = openvino.Tensor(np.memmap(blob_file, mode="c"), shared_memory=True)
        net = core.import_model(blob, "CPU", settings)
        net.blob = blob  # The net reads from it, and OpenVINO does not keep it alive.
        return net
    model = core.read_model(file)
    _fix_tokens(model, 1 + patches)
    if precision() == "f32":
        _spell_out_group_norms(model)
    net = core.compile_model(model, "CPU", settings)
    # A cache that is full or read-only costs half a second at each start.
    with suppress(OSError), atomic_path(blob_file) as draft:
        draft.write_bytes(net.export_model().getbuffer())
    return net


def _fix_tokens(model: Any, count: int) -> None:
    """Pad what enters the first layer, whose first step is a normalisation, to `count` tokens."""
    tokens = next(node for node in model.get_ordered_ops() if node.get_type_name() == "MVN").input_value(0)
    shape = np.array([1, count, WIDTH])

    def padded(tokens: Any) -> Any:
        lacking = _ops.subtract(shape, _ops.shape_of(tokens))
        return _ops.reshape(_ops.pad(tokens, 0 * shape, lacking, "constant"), shape, False)

    insert_after(tokens, padded)
    given = _ops.gather(_ops.shape_of(tokens), 1, 0)
    ignore_padding(model, _ops.greater_equal(np.arange(count), given))
    model.validate_nodes_and_infer_types()


def _spell_out_group_norms(model: Any) -> None:
    """Replace each group normalisation by simpler operations.

    OpenVINO 2026.5's own kernel ends in a segmentation fault with AVX2, on maps of the finder's size.
    """
    for node in model.get_ordered_ops():
        if node.get_type_name() == "GroupNormalization":
            maps, scale, shift = node.input_values()
            attributes = node.get_attributes()
            scale = _ops.reshape(scale, np.array([1, -1, 1, 1]), False)
            shift = _ops.reshape(shift, np.array([1, -1, 1, 1]), False)
            groups = _ops.reshape(maps, np.array([1, attributes["num_groups"], -1]), False)
            normalised = _ops.mvn(groups, np.array([2]), True, attributes["epsilon"], "inside_sqrt")
            scaled = _ops.multiply(_ops.reshape(normalised, _ops.shape_of(maps), False), scale)
            node.output(0).replace(_ops.add(scaled, shift).output(0))
