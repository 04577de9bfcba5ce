import os
import time

import numpy as np
import pytest

from artpose.models.cpu import conversion
from artpose.models.cpu.attention import ignore_padding, spell_out_attention
from artpose.models.cpu.compilation import compiled
from artpose.models.cpu.conversion import converted
from artpose.models.cpu.processor import weight_bits
from artpose.models.cpu.quantisation import quantise, quantise_logits
from artpose.models.cpu.quiet_openvino import openvino
from artpose.models.nets.appearance import AppearanceNet


@pytest.mark.parametrize(("most_bits", "error"), [(7, 0.03), (8, 0.02)])
def test_quantised_layers_stay_close_although_their_channels_differ_a_hundredfold(most_bits, error):
    random, ops = np.random.default_rng(0), openvino.opset13
    weight = random.normal(size=(48, 64)).astype("f4")
    spreads = np.geomspace(0.1, 10, 64)
    *samples, fresh = ((random.normal(size=(5, 1, 100, 64)) + 3) * spreads).astype("f4")
    inputs = ops.parameter([1, -1, 64], np.float32)
    model = openvino.Model([ops.relu(ops.matmul(inputs, ops.constant(weight), False, True))], [inputs])
    quantise(model, samples, min(most_bits, weight_bits() or 7))
    assert "FakeQuantize" in {node.get_type_name() for node in model.get_ops()}
    exact = np.maximum(fresh @ weight.T, 0)
    assert np.abs(openvino.Core().compile_model(model, "CPU")(fresh)[0] - exact).mean() < error * exact.mean()


@pytest.mark.nets
def test_a_kept_net_answers_as_a_fresh_one_and_a_damaged_one_is_made_again(tmp_path):
    for file in converted(AppearanceNet, (), weight_bits()).parent.glob("net.*"):
        (tmp_path / file.name).symlink_to(file)
    rgb = np.random.default_rng(0).random((1, 3, 224, 224), np.float32)

    def answer():
        return compiled(tmp_path / "net.xml", 256, threads=1)(rgb)[0]

    fresh, (kept,) = answer(), tmp_path.glob("*.blob")
    made = kept.stat()
    np.testing.assert_array_equal(answer(), fresh)
    assert kept.stat().st_ino == made.st_ino
    for length in (0, made.st_size // 2):
        os.truncate(kept, length)
        np.testing.assert_array_equal(answer(), fresh)
        assert kept.stat().st_size > length


def test_a_conversion_removes_the_nets_that_have_gone_unused_for_a_month(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(conversion, "_convert_in_subprocess", lambda *arguments: arguments[-1].mkdir())
    folders = [converted(AppearanceNet, (), bits).parent for bits in (0, 7)]
    for folder in folders:
        os.utime(folder, (0, time.time() - 31 * 24 * 3600))
    converted(AppearanceNet, (), 7)
    converted(AppearanceNet, (), 8)
    assert [folder.exists() for folder in folders] == [False, True]


def test_other_calibration_pictures_give_another_converted_net(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(conversion, "_convert_in_subprocess", lambda *arguments: arguments[-1].mkdir())
    before = converted(AppearanceNet, (), 8)
    (tmp_path / "other.png").write_bytes(b"other")
    monkeypatch.setattr(conversion, "CALIBRATION_PICTURES", tmp_path / "other.png")
    assert converted(AppearanceNet, (), 8) != before


def attention_model(weight, bias):
    """Return one layer of attention with two heads, as the conversion of torch leaves it."""
    ops = openvino.opset13
    tokens = ops.parameter([1, -1, 128], np.float32)
    joined = ops.add(ops.matmul(tokens, ops.constant(weight), False, True), ops.constant(bias))
    heads = ops.transpose(ops.reshape(joined, np.array([1, -1, 3, 2, 64]), False), np.array([2, 0, 3, 1, 4]))
    parts = [ops.squeeze(part, np.array([0])) for part in ops.split(heads, np.array(0), 3).outputs()]
    return openvino.Model([ops.relu(ops.scaled_dot_product_attention(*parts))], [tokens])


def attend(model, tokens):
    return openvino.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(tokens)[0]


@pytest.fixture
def attention():
    """A layer whose queries and keys differ tenfold between channels, and inputs for it."""
    random = np.random.default_rng(0)
    spreads = np.r_[np.geomspace(0.3, 3, 128), np.geomspace(3, 0.3, 128), np.ones(128)]
    weight = (random.normal(size=(384, 128)) * spreads[:, None] / 11).astype("f4")
    bias = (random.normal(size=(1, 1, 384)) * spreads).astype("f4")
    return attention_model(weight, bias), random.normal(size=(6, 1, 50, 128)).astype("f4")


def test_attention_that_is_spelt_out_and_padded_answers_as_before(attention):
    model, (tokens, padding, *_) = attention
    exact = attend(model, tokens)
    spell_out_attention(model)
    ignore_padding(model, np.arange(100) >= 50)
    np.testing.assert_allclose(attend(model, np.hstack([tokens, padding]))[:, :, :50], exact, atol=1e-4)


def test_attention_with_logits_in_bytes_stays_close(attention):
    if weight_bits() < 8:
        pytest.skip("this processor's products of bytes overflow")
    model, (*samples, fresh) = attention
    exact = attend(model, fresh)
    quantise_logits(model, spell_out_attention(model), samples)
    assert 0 < np.abs(attend(model, fresh) - exact).mean() < 0.01 * exact.mean()
