import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional as F

from senselens.encoder import Encoder, VectorCache, Window, read_vectors
from senselens.encoder.batch import Batch, rounded_up
from senselens.encoder.int8 import calibration, products
from senselens.encoder.int8.steps import Int8Linear, Int8Steps, Sums
from senselens.text.uses import Use

TEXTS = [
    "She sat by the bank of the river.",
    "Banks lend money.",
    "A huge wave hit the beach, and the small man was not happy with the cold day at work.",
    "The bank was closed, so he went home and cooked a meal for the two of them. " * 4,
]
USES = [Use(text, 0, text.index(" ")) for text in TEXTS] + [Use(TEXTS[0], 15, 19)]


def random(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(sum(shape)))


def as_sums(values):
    """Sums that rescale to `values`."""
    tokens, width = values.shape
    token_scales, channel_scales = random(tokens).exp(), random(width).exp()
    sums = (values - random(width)) / token_scales[:, None] / channel_scales
    return Sums(sums, token_scales, channel_scales, random(width))


def rescaled(product):
    return product.sums * product.token_scales[:, None] * product.channel_scales + product.bias


def relative_error(found, expected):
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


@pytest.fixture(scope="module")
def bert():
    return Encoder(device="cpu", precision="int8")


@pytest.mark.parametrize("width", [16, 96, 1280])
@pytest.mark.parametrize("gelu", [False, True])
def test_a_linear_layer_undoes_any_calibration(width, gelu):
    inputs, weight, bias = 3 * random(5, width), random(48, width), random(48)
    centre, balance = random(width), random(width).sign() * (1 + 0.2 * random(width).tanh())
    linear = Int8Linear(weight, bias, torch.stack([centre, balance]))
    found = rescaled(linear(as_sums(inputs) if gelu else inputs))
    assert relative_error(found, F.linear(F.gelu(inputs) if gelu else inputs, weight, bias)) < 0.02


def test_a_row_of_zeros_gives_the_bias():
    found = Int8Linear(random(16, 32), random(16))(torch.zeros(1, 32))
    torch.testing.assert_close(rescaled(found)[0], random(16))


@settings(max_examples=25)
@given(st.lists(st.integers(1, 70), min_size=1, max_size=4), st.sampled_from([16, 64]))
def test_attention_equals_torchs_within_each_window(lengths, head_width):
    batch = Batch.of([Window([0] * length, [0]) for length in lengths], torch.device("cpu"))
    qkv = 2 * random(sum(lengths), 3, 2, head_width)
    expected = [
        F.scaled_dot_product_attention(*window.permute(1, 2, 0, 3)).transpose(0, 1).flatten(1)
        for window in qkv.split(lengths)
    ]
    found = Int8Steps({}).attention(batch, head_width)(as_sums(rounded_up(qkv).flatten(1)))
    torch.testing.assert_close(found, rounded_up(torch.cat(expected)), atol=2e-4, rtol=0)


def test_the_layer_norm_equals_torchs():
    hidden, added, norm = random(3, 48) + 5, 2 * random(3, 48).flip(0), tuple(random(2, 48))
    expected = F.layer_norm(hidden + added, (48,), *norm, 0.1)
    torch.testing.assert_close(Int8Steps({}).normalise(hidden, as_sums(added), norm, 0.1), expected)


def test_products_are_exact_at_the_extremes():
    weight = (127 * random(32, 3072).sign()).to(torch.int8)
    codes = (weight[:16].long() + products.ZERO).to(torch.uint8)
    expected = (weight[:16].long() @ weight.long().T).float()
    for kind in [products.PlainProduct] + [products.NativeProduct] * products.is_native():
        product = kind(weight)
        assert all(torch.equal(product(codes), expected) for _ in range(12))


def test_missing_private_operations_are_noticed(monkeypatch):
    monkeypatch.setattr(torch.ops, "onednn", object())
    assert not products.is_native.__wrapped__()


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_other_models_of_berts_kind_are_calibrated(tiny_model, family):
    rounded, exact = (Encoder(tiny_model(family), precision=name) for name in ("int8", "fp32"))
    assert rounded.precision == "int8"
    found, expected = (read_vectors(each, USES, range(4)).vectors for each in (rounded, exact))
    assert 0 < relative_error(found, expected) < 0.04


def test_a_model_that_int8_does_not_serve_says_so(tiny_model, caplog):
    assert Encoder(tiny_model("gpt2"), precision="int8").precision != "int8"
    assert "cannot run in int8" in caplog.text


def test_a_model_that_rounds_badly_is_not_run_in_int8(tiny_model, monkeypatch, caplog):
    class Unbalanced(dict):
        def get(self, name):
            width = 64 if name.endswith("output.dense") and "attention" not in name else 32
            return torch.stack([torch.zeros(width), (3 * random(width)).exp()])

    monkeypatch.setattr(calibration, "calibrated_steps", lambda *_: Int8Steps(Unbalanced()))
    assert Encoder(tiny_model(), precision="int8").precision != "int8"
    assert "rounds too coarsely" in caplog.text


def test_the_default_model_stays_close_to_fp32_with_its_shipped_calibration(bert, session_cache):
    assert not any(bert.fingerprint.encode() in f.read_bytes() for f in session_cache.glob("cali*"))
    exact = Encoder(device="cpu", precision="fp32")
    found, expected = (read_vectors(each, USES, (7, 9, 11)).vectors for each in (bert, exact))
    assert relative_error(found, expected) < 0.02


def test_a_text_gets_the_same_digits_alone_in_any_batch_and_from_kept_tokens(bert):
    def read(uses, **options):
        return read_vectors(bert, uses, (2, 4), **options).vectors

    together = read(USES)
    np.testing.assert_array_equal(np.concatenate([read([use]) for use in USES]), together)
    np.testing.assert_array_equal(read(USES[::-1])[::-1], together)
    np.testing.assert_array_equal(read(USES, cache=VectorCache(tokens=True)), together)
    np.testing.assert_array_equal(read_vectors(bert, USES, (2, 4, 5)).vectors[:, :2], together)


def test_a_processor_with_only_avx2_gets_the_same_digits(bert, tmp_path):
    """There oneDNN's own products would saturate."""
    script = f"""
import numpy
from senselens.encoder import Encoder, Window
from senselens.encoder.int8 import products, simd
if simd.binding.get_host_cpu_features().get("avx2"):
    simd.binding.get_host_cpu_name = lambda: "haswell"
    simd.binding.get_host_cpu_features = simd.binding.FeatureMap
assert not products.is_native() and Encoder(device="cpu").precision != "int8"
window = Window(range(2000, 2020), range(20))
states = Encoder(device="cpu", precision="int8").states([window], [3])
numpy.save({str(tmp_path / "states")!r}, states)
"""
    limits = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | limits, check=True)
    expected = bert.states([Window(range(2000, 2020), range(20))], [3])
    np.testing.assert_array_equal(np.load(tmp_path / "states.npy"), expected)
