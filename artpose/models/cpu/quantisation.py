"""Eight-bit arithmetic for a converted net's linear layers and logits of attention: most of its work on a CPU."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from artpose.models.cpu.attention import Attention
from artpose.models.cpu.graphs import insert_after
from artpose.models.cpu.quiet_openvino import openvino
from artpose.models.nets.backbone import HEAD_WIDTH
from artpose.skeleton import Floats

BALANCE = 0.5
"""How much of the channels' unevenness is moved from a layer's inputs to its weights (SmoothQuant's alpha)."""
HEADROOM = 1.2
"""Inputs may range this much further than they did on the samples."""

_ops = openvino.opset13
ONE_CORE = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}


def quantise(model: Any, samples: Sequence[Floats], bits: int, skip_narrowing: bool = False) -> None:
    """Change the OpenVINO model in place, taking its layers' ranges from sample inputs.

    `skip_narrowing` spares the layers with more inputs than outputs: a third of the work and most of the error.
    """
    layers: dict[str, list[Any]] = {}
    for node in model.get_ordered_ops():
        if _is_linear_layer(node) and not (skip_narrowing and _narrows(node)):
            layers.setdefault(node.input_value(0).get_node().get_name(), []).append(node)
    sources = [products[0].input_value(0) for products in layers.values()]
    for products, ranges in zip(layers.values(), _ranges(model, sources, samples), strict=True):
        _quantise_layer(products, ranges, bits)
    model.validate_nodes_and_infer_types()


def quantise_logits(model: Any, layers: Sequence[Attention], samples: Sequence[Floats]) -> None:
    """Multiply queries by keys as signed bytes, in place.

    The weights that result stay floats: among hundreds of tokens, most of them would round to nothing.
    """
    ranges = _ranges(model, [source for layer in layers for source in (layer.queries, layer.keys)], samples)
    for layer, of_queries, of_keys in zip(layers, ranges[::2], ranges[1::2], strict=True):
        # Moving every key alike moves a query's logits alike, which the softmax undoes.
        centre = (of_keys[0] + of_keys[2]) / 2
        key_reach = np.maximum(of_keys[2] - centre, 1e-3).reshape(-1, HEAD_WIDTH)
        query_reach = np.maximum(np.abs(of_queries).max(0), 1e-3).reshape(-1, HEAD_WIDTH)
        # A head's channels must share the product of their two steps.
        reach = key_reach * query_reach
        room = HEADROOM * np.sqrt(reach.max(1, keepdims=True) / reach) / 127
        insert_after(layer.queries, partial(_to_signed_bytes, centre=0 * centre, step=(room * query_reach).ravel()))
        insert_after(layer.keys, partial(_to_signed_bytes, centre=centre, step=(room * key_reach).ravel()))
        units = reach.max(1) * (HEADROOM / 127) ** 2
        insert_after(layer.logits, partial(_ops.multiply, right=_constant(units[None, :, None, None])))
    model.validate_nodes_and_infer_types()


def _to_signed_bytes(values: Any, centre: Floats, step: Floats) -> Any:
    levels = _ops.add(_ops.multiply(values, _constant(1 / step[None, None])), _constant(-(centre / step)[None, None]))
    return _ops.fake_quantize(levels, *map(_constant, (-128, 127, -128, 127)), 256)


def _is_linear_layer(node: Any) -> bool:
    return (
        node.get_type_name() == "MatMul"
        and node.get_attributes()["transpose_b"]
        and node.input_value(1).get_node().get_type_name() == "Constant"
        and len(node.get_output_partial_shape(0)) == 3
    )


def _narrows(layer: Any) -> bool:
    outputs, inputs = layer.get_input_shape(1)
    return bool(inputs > outputs)


def _ranges(model: Any, sources: list[Any], samples: Sequence[Floats]) -> list[Floats]:
    """Return (3, channels) for each source: the lowest, mean and highest value."""
    probe = openvino.Model(sources, model.get_parameters()).clone()
    run = openvino.Core().compile_model(probe, "CPU", ONE_CORE | {"INFERENCE_PRECISION_HINT": "f32"})
    by_sample = []
    for sample in samples:
        outputs = [output[0] for output in run(sample).to_tuple()]
        by_sample.append([_summary(tokens, tokens, tokens) for tokens in outputs])
    return [_summary(*np.stack(of_one_source, 1)) for of_one_source in zip(*by_sample, strict=True)]


def _summary(lowest: Floats, mean: Floats, highest: Floats) -> Floats:
    return np.stack([lowest.min(0), mean.mean(0), highest.max(0)])


def _quantise_layer(products: list[Any], ranges: Floats, bits: int) -> None:
    """Quantise the matrix products that share one input."""
    lowest, mean, highest = ranges
    weights = [product.input_value(1).get_node().data for product in products]
    spread = np.maximum(highest - lowest, 1e-3)
    balanced = spread**BALANCE / np.maximum(np.abs(np.vstack(weights)).max(0), 1e-5) ** (1 - BALANCE)
    step = HEADROOM * balanced * (spread / balanced).max() / 255
    level_of_mean = 255 * (mean - lowest) / spread
    # Scaled apart, since OpenVINO 2026.5 gives wrong results for a FakeQuantize with limits along the last axis.
    scaled = _ops.multiply(products[0].input_value(0), _constant(1 / step[None, None]))
    levels = as_bytes(_ops.add(scaled, _constant((level_of_mean - mean / step)[None, None])))
    for product, weight in zip(products, weights, strict=True):
        unit = np.maximum(np.abs(weight * step).max(1, keepdims=True), 1e-12) / (2 ** (bits - 1) - 1)
        rounded = np.rint(weight * step / unit)
        # With this offset, rounded weights err only on an input's departure from its mean.
        offset = weight @ mean - (rounded * unit) @ level_of_mean
        quantised = _ops.add(
            _ops.matmul(levels, as_signed_bytes(rounded, unit), False, True), _constant(offset[None, None])
        )
        product.output(0).replace(quantised.output(0))


def as_bytes(values: Any) -> Any:
    """Round the values to bytes."""
    return _ops.fake_quantize(values, *map(_constant, (0, 255, 0, 255)), 256)


def as_signed_bytes(rounded: Floats, unit: Floats) -> Any:
    """Express weights as signed bytes times a unit for each output, which OpenVINO multiplies in integers."""
    return _ops.multiply(_ops.convert(_ops.constant(rounded.astype(np.int8)), "f32"), _constant(unit))


def _constant(values: Floats | float) -> Any:
    return _ops.constant(np.array(values, np.float32))
