"""Attention in a converted net, spelt out as the operations that OpenVINO fuses best."""

from typing import Any, NamedTuple

import numpy as np

from artpose.models.cpu.quiet_openvino import openvino
from artpose.models.nets.backbone import HEAD_WIDTH

_ops = openvino.opset13
_IGNORED = -1e4
"""Added to the logit of a token that nothing is to attend to."""


class Attention(NamedTuple):
    """The outputs of one layer's steps."""

    queries: Any
    """(1, tokens, width)."""
    keys: Any
    """(1, tokens, width)."""
    logits: Any
    """(1, heads, tokens, tokens)."""


def spell_out_attention(model: Any) -> list[Attention]:
    """Give queries, keys and values a linear layer each, in place. Taking one layer's output apart is slow."""
    layers = []
    for node in model.get_ordered_ops():
        if node.get_type_name() == "ScaledDotProductAttention":
            queries, keys, values = _split(_upstream(node, "Add"))
            logits = _ops.matmul(_by_head(queries, [0, 2, 1, 3]), _by_head(keys, [0, 2, 3, 1]), False, False)
            attended = _ops.matmul(_ops.softmax(logits, 3), _by_head(values, [0, 2, 1, 3]), False, False)
            node.output(0).replace(attended.output(0))
            layers.append(Attention(queries.output(0), keys.output(0), logits.output(0)))
    model.validate_nodes_and_infer_types()
    return layers


def ignore_padding(model: Any, is_padding: Any) -> None:
    """Keep every layer from attending to the tokens where the (tokens,) node `is_padding` is true."""
    offsets = _ops.select(is_padding, np.float32(_IGNORED), np.float32(0))
    offsets = _ops.unsqueeze(offsets, np.array([0, 1, 2]))
    for node in model.get_ordered_ops():
        if node.get_type_name() == "Softmax" and len(node.get_output_partial_shape(0)) == 4:
            node.input(0).replace_source_output(_ops.add(node.input_value(0), offsets).output(0))


def _upstream(node: Any, kind: str) -> Any:
    """Return the nearest node of a kind, following first inputs."""
    while node.get_type_name() != kind:
        node = node.input_value(0).get_node()
    return node


def _split(linear_layer: Any) -> list[Any]:
    """Return the three layers that one holds. The first takes on the scale of the logits."""
    product, bias = (value.get_node() for value in linear_layer.input_values())
    tokens, weight = product.input_values()
    weights = np.split(weight.get_node().data, 3)
    biases = np.split(bias.data, 3, axis=-1)
    return [
        _ops.add(_ops.matmul(tokens, _ops.constant(scale * weight), False, True), _ops.constant(scale * bias))
        for scale, weight, bias in zip((HEAD_WIDTH**-0.5, 1, 1), weights, biases, strict=True)
    ]


def _by_head(tokens: Any, order: list[int]) -> Any:
    heads = tokens.get_output_partial_shape(0)[2].get_length() // HEAD_WIDTH
    return _ops.transpose(_ops.reshape(tokens, np.array([0, 0, heads, HEAD_WIDTH]), True), np.array(order))
