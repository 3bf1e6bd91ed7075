import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from senselens.encoder import Encoder, Reading, VectorCache, read_vectors, resumable_vectors
from senselens.encoder import vectors as vectors_module
from senselens.settings import DEFAULT_MODEL
from senselens.text.targets import marked_uses

FAMILIES = ["bert", "distilbert", "roberta", "xlm-roberta", "albert", "gpt2", "t5"]
USES = [
    use
    for text in (
        "[Banks] lend money.",
        "Well, she sat by the [bank] of the [river].",
        "A well-known cafe\u0301 🌊 faces the [zebra crossing]",
        "He [sat] by the [bank]",
    )
    for use in marked_uses(text)
]


def through_transformers(name, uses, layers):
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    vectors = []
    for use in uses:
        if model.config.model_type == "gpt2":  # a left-to-right model reads the text twice
            shift = len(use.text) + 2
            use = type(use)(f" {use.text}" * 2, use.start + shift, use.end + shift)
        inputs = tokenizer(use.text, return_offsets_mapping=True, return_tensors="pt")
        starts, ends = inputs.pop("offset_mapping")[0].T
        with torch.no_grad():
            states = torch.cat(model(**inputs, output_hidden_states=True).hidden_states)
        vectors.append(states[layers][:, (starts < use.end) & (ends > use.start)].mean(dim=1))
    return torch.stack(vectors).numpy()


def lowest_cosine(a, b):
    return torch.cosine_similarity(torch.tensor(a), torch.tensor(b), dim=-1).min()


@pytest.fixture(scope="module")
def encoder(tiny_model):
    return Encoder(tiny_model(), precision="fp32")


@pytest.mark.parametrize("family", FAMILIES)
def test_vectors_equal_those_of_transformers(tiny_model, family):
    encoder = Encoder(tiny_model(family), precision="fp32")
    assert encoder.packed == (family in FAMILIES[:4])
    assert encoder.causal == (family == "gpt2")
    for layers in ([0], [1, 2], [0, 3]):
        expected = through_transformers(tiny_model(family), USES, layers)
        np.testing.assert_allclose(read_vectors(encoder, USES, layers).vectors, expected, atol=2e-4)


@pytest.mark.parametrize("family", ["bert", "gpt2"])
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_sixteen_bits_stay_close(tiny_model, family, precision):
    uses = USES + marked_uses("the river " * (25 if family == "gpt2" else 55) + "[bank]")
    vectors = read_vectors(Encoder(tiny_model(family), precision=precision), uses, [3]).vectors
    assert lowest_cosine(vectors, through_transformers(tiny_model(family), uses, [3])) > 0.995


def test_the_default_model_is_read_as_transformers_reads_it(lens):
    expected = through_transformers(DEFAULT_MODEL, USES, [7, 12])
    assert lowest_cosine(read_vectors(lens.encoder, USES, [7, 12]).vectors, expected) > 0.999
    assert Encoder(AutoModel.from_pretrained(DEFAULT_MODEL)).fingerprint == lens.encoder.fingerprint


def test_robertas_padding_token_in_a_text_takes_no_position(tiny_model):
    (use,) = marked_uses("the [bank]")
    uses = [use, type(use)("a [PAD] bank", 8, 12)]
    vectors = read_vectors(Encoder(tiny_model("roberta"), precision="fp32"), uses, [3]).vectors
    expected = through_transformers(tiny_model("roberta"), uses, [3])
    np.testing.assert_allclose(vectors, expected, atol=2e-4)


@given(st.lists(st.sampled_from(USES), min_size=1, max_size=12))
def test_a_vector_does_not_depend_on_its_batch(encoder, uses):
    alone = read_vectors(encoder, uses[:1], [3]).vectors
    np.testing.assert_allclose(read_vectors(encoder, uses, [3]).vectors[:1], alone, atol=1e-5)


def test_a_batch_for_each_core_changes_no_vector_and_no_setting(encoder):
    uses = [marked_uses(f"the [bank] {number} " + "a " * (number % 50))[0] for number in range(300)]
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(1)
        expected = read_vectors(encoder, uses, [3]).vectors
        torch.set_num_threads(2)
        np.testing.assert_allclose(read_vectors(encoder, uses, [3]).vectors, expected, atol=1e-5)
        assert any("senselens-stream" in thread.name for thread in threading.enumerate())
        with ThreadPoolExecutor(1) as later:
            assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_chunks_keep_the_order(encoder, monkeypatch):
    whole = read_vectors(encoder, USES, [2]).vectors
    monkeypatch.setattr(vectors_module, "_CHUNK_CHARACTERS", 1)
    np.testing.assert_allclose(read_vectors(encoder, USES, [2]).vectors, whole, atol=1e-5)


@pytest.mark.parametrize("family", ["bert", "albert"])
def test_pairs_and_whole_texts(tiny_model, family):
    name = tiny_model(family)
    inputs = AutoTokenizer.from_pretrained(name)("the bank", "a river", return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(name)(**inputs).last_hidden_state[0]
    readings = [Reading("the bank", part, "a river") for part in ("first", "mean", (4, 8))]
    vectors = read_vectors(Encoder(name, precision="fp32"), readings, [3], average=True).vectors
    expected = torch.stack([states[0], states[1:3].mean(dim=0), states[2]])
    np.testing.assert_allclose(vectors, expected, atol=2e-4)


def test_an_unreadable_target_keeps_its_place(encoder):
    readings = [Reading("a \ufffd bank", (2, 3)), Reading("a bank", (2, 6)), Reading("", "mean")]
    pooled = read_vectors(encoder, readings, [1], average=True)
    assert sorted(pooled.problems) == [0, 2]
    assert np.isnan(pooled.vectors).all(axis=1).tolist() == [True, False, True]


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_a_users_model_is_left_as_it_was(tiny_model, family):
    model = AutoModel.from_pretrained(tiny_model(family), dtype=torch.bfloat16).train()
    before = copy.deepcopy(model.state_dict())
    encoder = Encoder(model, precision="fp32")
    np.testing.assert_array_equal(
        read_vectors(encoder, USES, [3]).vectors, read_vectors(encoder, USES, [3]).vectors
    )
    assert all(module.training for module in model.modules())
    assert all(parameter.requires_grad for parameter in model.parameters())
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS out of memory")])
def test_batches_shrink_when_memory_runs_out(tiny_model, error):
    encoder = Encoder(tiny_model(), precision="fp32")
    expected, roomy = read_vectors(encoder, USES, [3]).vectors, encoder._pass

    def cramped(batch, layers):
        if len(batch.lengths) > 1:
            raise error
        return roomy(batch, layers)

    encoder._pass = cramped
    np.testing.assert_allclose(read_vectors(encoder, USES, [3]).vectors, expected, atol=1e-5)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("family", FAMILIES)
def test_a_gpu_agrees_with_the_processor(tiny_model, family):
    on_gpu = read_vectors(Encoder(tiny_model(family), device="cuda"), USES, [3]).vectors
    assert lowest_cosine(on_gpu, through_transformers(tiny_model(family), USES, [3])) > 0.995


def test_no_cache_serves_another_precision(tiny_model):
    cache, layers = VectorCache(), [3]
    rough, exact = (Encoder(tiny_model(), precision=name) for name in ("bf16", "fp32"))
    expected = read_vectors(exact, USES, layers).vectors
    read_vectors(rough, USES, layers, cache=cache)
    resumable_vectors(rough, USES, layers, label="")
    np.testing.assert_array_equal(read_vectors(exact, USES, layers, cache=cache).vectors, expected)
    saved = resumable_vectors(exact, USES, layers, label="")
    np.testing.assert_array_equal(saved, expected.astype(np.float16))
