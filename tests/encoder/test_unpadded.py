import numpy as np
import pytest
import torch
import transformers

from senselens.encoder import Encoder, Window, unpadded
from tests.conftest import make_tokenizer

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 64, "vocab_size": 400, "initializer_range": 0.2}
SIZES |= {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
GROUPED = {"num_key_value_heads": 1, "head_dim": 16}
SLIDING = {"use_sliding_window": True, "sliding_window": 14, "max_window_layers": 1}
FAMILIES = {
    "modernbert": {"local_attention": 28, "cls_token_id": 0, "sep_token_id": 2},
    "llama": GROUPED,
    "mistral": GROUPED | {"sliding_window": 14},
    "qwen2": GROUPED | SLIDING,
    "qwen3": GROUPED | SLIDING,
}
WINDOWS = [Window(range(5 + at, 5 + at + n), range(n)) for at, n in enumerate([40, 16, 16, 15, 3])]


def made(family):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **SIZES, **FAMILIES[family])
    model = transformers.AutoModel.from_config(config).eval()
    return model, Encoder(model, tokenizer=make_tokenizer("bpe"), device="cpu", precision="fp32")


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_windows_laid_end_to_end_are_read_as_the_model_reads_each(family):
    model, encoder = made(family)
    assert encoder.packed
    for layers in ([0, 1, 2, 3], [1]):
        found = {}
        for indices, states in encoder.run(WINDOWS, layers):
            found |= zip(indices, states.split([len(WINDOWS[n].ids) for n in indices]), strict=True)
        for index, window in enumerate(WINDOWS):
            own = model(torch.tensor([window.ids]), output_hidden_states=True).hidden_states
            expected = torch.stack([own[layer][0] for layer in layers], dim=1)
            np.testing.assert_allclose(found[index], expected, atol=2e-4)


def test_no_layer_runs_after_the_last_one_wanted(monkeypatch):
    _, encoder = made("llama")
    calls, runs_of = [], unpadded.runs_of
    monkeypatch.setattr(unpadded, "runs_of", lambda lengths: calls.append(1) or runs_of(lengths))
    list(encoder.run(WINDOWS, [2]))
    assert len(calls) == 2


def test_a_pass_that_differs_from_the_models_own_is_not_used(monkeypatch):
    monkeypatch.setattr(unpadded, "runs_of", lambda lengths: [])
    assert not made("llama")[1].packed
