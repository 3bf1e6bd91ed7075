"""Left-to-right models, and outsized states."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

from senselens import Lens
from senselens.encoder import Encoder, Reading, VectorCache, read_vectors
from senselens.errors import StoreError
from senselens.text.targets import marked_uses

SCALE = "bad.a.01:good.a.01"


@pytest.fixture(scope="module")
def decoders(tiny_model):
    return {
        reading: Encoder(tiny_model("gpt2"), precision="fp32", decoder_reading=reading)
        for reading in (None, "plain")
    }


def vector(encoder, text, layers=(3,), **options):
    return read_vectors(encoder, marked_uses(text), layers, **options).vectors[0]


def test_only_the_default_reading_sees_the_words_after_the_target(decoders):
    for reading, encoder in decoders.items():
        one, other = (vector(encoder, f"the [bank] {end}") for end in ("lend", "river"))
        assert np.allclose(one, other, atol=1e-5) == (reading == "plain")
    assert decoders[None].identity != decoders["plain"].identity


@given(st.sampled_from([None, "plain"]), st.integers(0, 300), st.integers(0, 300))
def test_windows_fit_and_hold_the_target_after_their_first_token(decoders, reading, before, after):
    windower = decoders[reading].windower
    text = "the " * before + "bank" + " of" * after
    plan = windower.plan([Reading(text, (4 * before, 4 * before + 4)), Reading(text, "mean")])
    assert all(len(window.ids) <= 128 and min(window.rows) > 0 for window in plan.windows)
    ids = [
        window.ids[row]
        for window, owners in zip(plan.windows, plan.owners, strict=True)
        for row, owner in zip(window.rows, owners, strict=True)
        if owner == 0
    ]
    assert windower.tokenizer.decode(ids).replace(" ", "").lstrip("Ġ") == "bank"


def test_a_saved_space_keeps_its_reading_and_layers(tiny_model, tmp_path):
    path, text = tmp_path / "space.safetensors", "the [bank] was good"
    first = Lens(tiny_model("gpt2"), decoder_reading="plain", layers=3)
    first.builder().save(first.catalogue.named(SCALE), path)
    again = Lens(tiny_model("gpt2"), scales=path)
    assert (again.record["decoder_reading"], again.layers) == ("plain", (3,))
    np.testing.assert_allclose(
        again.space().scores(again.embed(text)), first.space(SCALE).scores(first.embed(text))
    )
    with pytest.raises(StoreError, match="was built for model"):
        Lens(tiny_model("gpt2"), scales=path, decoder_reading="repeated")


@pytest.mark.parametrize("cache", [None, VectorCache(tokens=True)])
def test_an_outsized_state_is_replaced_and_no_other(tiny_model, decoders, cache):
    plain = decoders["plain"]
    model = AutoModel.from_pretrained(tiny_model("gpt2"))
    (sink,) = plain.windower.tokenizer.encode(" bank").ids
    seen = {}
    model.wte.register_forward_pre_hook(lambda module, inputs: seen.update(ids=inputs[0]))
    model.h[1].register_forward_hook(
        lambda module, inputs, states: (
            states + 1e3 * (seen["ids"] == sink)[..., None] * torch.eye(32)[0]
        )
    )
    encoder, layers = Encoder(model, decoder_reading="plain"), [1, 2, 3]
    mended, usual = (
        vector(e, "he sat by the [bank]", layers, cache=cache) for e in (encoder, plain)
    )
    np.testing.assert_allclose(mended[0], usual[0], atol=1e-5)
    assert (np.linalg.norm(mended, axis=1) < 2 * np.linalg.norm(usual, axis=1)).all()
    assert abs(mended[2, 0]) < 4  # the last layer's norm would give the sink 5.6 there
    ordinary = (vector(e, "he [sat] by the bank", layers, cache=cache) for e in (encoder, plain))
    np.testing.assert_allclose(*ordinary, atol=1e-5)
