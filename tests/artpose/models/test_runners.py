import numpy as np
import pytest
import torch

from artpose.models.appearance import AppearanceNet
from artpose.models.runners import build
from artpose.models.streamlining import streamlined


@torch.no_grad()
def test_a_streamlined_net_computes_the_same():
    torch.manual_seed(0)
    backbone, rgb = build(AppearanceNet, None).backbone, torch.rand(2, 3, 42, 70)
    before = backbone(rgb)
    assert torch.allclose(streamlined(backbone)(rgb), before, atol=1e-3)


@pytest.mark.parametrize(("most_bits", "error"), [(7, 0.03), (8, 0.02)])
def test_quantised_layers_stay_close_although_their_channels_differ_a_hundredfold(most_bits, error):
    from artpose.models.processor import weight_bits
    from artpose.models.quantising import quantise
    from artpose.models.quiet_openvino import openvino

    random, ops = np.random.default_rng(0), openvino.opset13
    weight, spreads = random.normal(size=(48, 64)).astype("f4"), np.geomspace(0.1, 10, 64)
    *samples, fresh = ((random.normal(size=(5, 1, 100, 64)) + 3) * spreads).astype("f4")
    inputs = ops.parameter([1, -1, 64], np.float32)
    model = openvino.Model([ops.relu(ops.matmul(inputs, ops.constant(weight), False, True))], [inputs])
    quantise(model, samples, min(most_bits, weight_bits() or 7))
    assert "FakeQuantize" in {node.get_type_name() for node in model.get_ops()}
    exact = np.maximum(fresh @ weight.T, 0)
    assert np.abs(openvino.Core().compile_model(model, "CPU")(fresh)[0] - exact).mean() < error * exact.mean()
