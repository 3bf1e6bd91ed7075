"""Every architecture, tiny and with each kind of change, against its own forward pass."""

import copy
from functools import cache

import numpy as np
import pytest
import torch
import transformers
from torch.nn.utils import prune

from senselens.encoder import Encoder, Window
from tests.conftest import make_tokenizer

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
PLAIN = SIZES | {"intermediate_size": 64, "max_position_embeddings": 128}
GROUPED = PLAIN | {"num_key_value_heads": 1, "head_dim": 16}
TOKENS = {"vocab_size": 400, "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
ARCHITECTURES = {
    "bert": PLAIN,
    "distilbert": SIZES | {"hidden_dim": 64},
    "roberta": PLAIN,
    "xlm-roberta": PLAIN,
    "modernbert": PLAIN | {"cls_token_id": 0, "sep_token_id": 2},
    "deberta": PLAIN | {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    "convbert": PLAIN | {"embedding_size": 32},
    "fnet": PLAIN,
    "gpt2": SIZES,
    "llama": GROUPED,
    "opt": SIZES | {"ffn_dim": 64, "word_embed_proj_dim": 16, "do_layer_norm_before": False},
    "gemma3": {
        "text_config": GROUPED | TOKENS,
        "vision_config": PLAIN | {"image_size": 8, "patch_size": 4},
        "mm_tokens_per_image": 4,
    },
    "t5": {"d_model": 32, "num_layers": 2, "num_heads": 2, "d_ff": 64, "d_kv": 16},
}
DECODERS = ("gpt2", "llama", "opt", "gemma3")
TEXTS = ["banks lend money", "she sat by the bank of the river", "he sat by a bank", "a hot day"]
tokenizer = cache(lambda: make_tokenizer("wordpiece"))


@cache
def stock(architecture):
    shared = {} if architecture == "gemma3" else TOKENS
    config = transformers.AutoConfig.for_model(
        architecture, **ARCHITECTURES[architecture], **shared
    )
    torch.manual_seed(0)
    auto = "AutoModelForTextEncoding" if architecture == "t5" else "AutoModel"
    model = getattr(transformers, auto).from_config(config).eval()
    with torch.no_grad():  # biases and norms start at 0 and 1, which would hide a mix-up
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    return model


def first_layer(model):
    text = getattr(model, "language_model", model)
    return next(module for name, module in text.named_modules() if name.endswith(".0"))


def product(model):
    """The parent and the name of the first layer's last matrix."""
    layer = first_layer(model)
    path = [name for name, p in layer.named_parameters() if p.ndim == 2][-1].split(".")
    return layer.get_submodule(".".join(path[:-2])), path[-2]


def hooked(model):
    """Projects a direction out of a layer's states, as debiasing does."""
    direction = torch.eye(32)[3]

    def project(module, inputs, output):
        states = output[0] if isinstance(output, tuple) else output
        states = states - (states @ direction)[..., None] * direction
        return (states, *output[1:]) if isinstance(output, tuple) else states

    first_layer(model).register_forward_hook(project)
    return model


def pre_hooked(model):
    getattr(*product(model)).register_forward_pre_hook(lambda module, inputs: inputs[0] * 2)
    return model


def patched(model):
    part = getattr(*product(model))
    forward = part.forward
    part.forward = lambda inputs: forward(inputs).flip(-1)
    return model


def pruned(model):
    prune.l1_unstructured(getattr(*product(model)), "weight", 0.5)
    return model


class LowRank(torch.nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base, self.weight = base, base.weight
        self.up = torch.nn.Parameter(torch.linspace(-1, 1, 2).reshape(2, 1))

    def forward(self, inputs):
        return self.base(inputs) + inputs[..., :2] @ self.up


def adapted(model):
    parent, name = product(model)
    setattr(parent, name, LowRank(getattr(parent, name)))
    return model


class EightBit(torch.nn.Module):
    """Like bitsandbytes' layers, it keeps integers under the name of the weights."""

    def __init__(self, base):
        super().__init__()
        self.step = base.weight.abs().max().item() / 7
        weight = base.weight if isinstance(base, torch.nn.Linear) else base.weight.T
        self.weight = torch.nn.Parameter((weight / self.step).round().to(torch.int8), False)
        self.bias = base.bias

    def forward(self, inputs):
        return torch.nn.functional.linear(inputs, self.weight * self.step, self.bias)


def quantised(model):
    parent, name = product(model)
    setattr(parent, name, EightBit(getattr(parent, name)))
    return model


class Prompted(torch.nn.Module):
    """Like peft's prompt tuning, it wraps the model and puts learned tokens in front."""

    def __init__(self, model):
        super().__init__()
        self.base_model, self.config = model, model.config
        width = model.get_input_embeddings().weight.shape[1]
        self.prompt = torch.nn.Parameter(torch.linspace(-1, 1, 3 * width).reshape(1, 3, width))

    def forward(self, input_ids, attention_mask=None, **options):
        words = self.base_model.get_input_embeddings()(input_ids)
        tokens = torch.cat([self.prompt.expand(len(words), -1, -1), words], dim=1)
        if attention_mask is not None:
            options["attention_mask"] = torch.nn.functional.pad(attention_mask, (3, 0), value=1)
        return self.base_model(inputs_embeds=tokens, **options)


CHANGES = [None, hooked, pre_hooked, patched, pruned, adapted, quantised, Prompted]


def own_states(model, ids):
    """(tokens, layers, width), of one text alone."""
    with torch.no_grad():
        hidden = model(input_ids=torch.tensor([ids]), output_hidden_states=True).hidden_states
    widened = [torch.nn.functional.pad(each[0], (0, 32 - each.shape[-1])) for each in hidden]
    return torch.stack(widened, dim=1)[-len(ids) :].float().numpy()


def read(encoder):
    windows = [Window(ids, range(len(ids))) for ids in tokenizer()(TEXTS).input_ids]
    found = {}
    for indices, states in encoder.run(windows, encoder.layers("all")):
        found.update(
            zip(indices, states.split([len(windows[i].ids) for i in indices]), strict=True)
        )
    return np.concatenate([found[index] for index in range(len(TEXTS))])


def expected(model):
    return np.concatenate([own_states(model, ids) for ids in tokenizer()(TEXTS).input_ids])


@cache
def original(architecture):
    return Encoder(stock(architecture), tokenizer=tokenizer(), precision="fp32")


def saved(model, folder):
    model.save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: getattr(change, "__name__", "none"))
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_model_is_read_as_its_own_forward_pass_reads_it(architecture, change, tmp_path):
    unchanged = original(architecture)
    model = change(copy.deepcopy(stock(architecture))) if change else stock(architecture)
    if change:
        encoder = Encoder(model, tokenizer=tokenizer())
    else:
        encoder = Encoder(saved(model, tmp_path), precision="fp32")
    np.testing.assert_allclose(read(encoder), expected(model), atol=2e-4)
    assert encoder.causal == (architecture in DECODERS)
    assert encoder.is_modified == (encoder.fingerprint != unchanged.fingerprint) == bool(change)
    assert encoder.packed == (not change and architecture in [*list(ARCHITECTURES)[:5], "llama"])


@pytest.mark.parametrize("stored", [torch.float16, torch.float32])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_any_weights_run_in_sixteen_bits(architecture, stored):
    model = copy.deepcopy(stock(architecture)).to(stored)
    found = read(Encoder(model, tokenizer=tokenizer(), precision="bf16"))
    wanted = expected(model.float())
    errors = np.linalg.norm(found - wanted, axis=-1) / np.linalg.norm(wanted, axis=-1)
    assert errors.max() < 0.06
