"""Tiny models with random weights, and the real default model."""

import os
import re
import string
from dataclasses import dataclass
from functools import cache

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

TEXT = """
the a of and to in is was he she it they we you not on at by for with from as that this
bank river money wave beach good bad hot cold warm big small happy sad man woman work day
She sat by the bank of the river, and a huge wave hit the beach. Banks lend money.
"""


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Tests never read or fill the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSELENS_CACHE", os.fspath(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def small_core():
    """Tiny models fit their core to a tenth of the labels. The default model's core is shipped."""
    from senselens.scales.core import fitted, labels

    def read(core):
        whole = labels.read_labels()
        return labels.embed_labels(core.embedder, whole.take(range(0, len(whole.senses), 10)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitted.FittedCore, "read", read)
        yield


def make_tokenizer(kind):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
    words = sorted(set(re.findall("[a-z]+", TEXT.lower())))
    letters = string.ascii_lowercase + string.digits + string.punctuation

    def numbered(tokens):
        return {token: index for index, token in enumerate(dict.fromkeys(special + tokens))}

    if kind == "wordpiece":
        vocabulary = numbered([*words, *letters, *(f"##{letter}" for letter in letters)])
        tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "unigram":
        pieces = numbered(["▁", *letters, *(f"▁{word}" for word in words)])
        tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
        tokenizer.normalizer = normalizers.NFKC()
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    else:
        merges = [("Ġ" + word[:n], word[n]) for word in words for n in range(len(word))]
        merges = list(dict.fromkeys(merges))
        alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
        tokenizer = Tokenizer(models.BPE(numbered(alphabet + [a + b for a, b in merges]), merges))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    if kind != "bare-bpe":
        tokenizer.post_processor = processors.TemplateProcessing(
            single="[CLS] $A [SEP]",
            pair="[CLS] $A [SEP] $B:1 [SEP]:1"
            if kind == "wordpiece"
            else "[CLS] $A [SEP] $B [SEP]",
            special_tokens=[("[CLS]", 0), ("[SEP]", 2)],
        )
    names = ["cls_token", "pad_token", "sep_token", "unk_token", "mask_token"]
    inputs = ["input_ids", "attention_mask"] + ["token_type_ids"] * (kind == "wordpiece")
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_input_names=inputs,
        **dict(zip(names, special, strict=True)),
    )


_SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
_ENCODER = _SIZES | {"intermediate_size": 64, "max_position_embeddings": 128}
FAMILIES = {
    "bert": ("wordpiece", _ENCODER),
    "distilbert": ("wordpiece", _SIZES | {"hidden_dim": 64, "max_position_embeddings": 128}),
    "roberta": ("bpe", _ENCODER),
    "xlm-roberta": ("unigram", _ENCODER),
    "albert": ("unigram", _ENCODER | {"embedding_size": 16}),
    "gpt2": ("bare-bpe", _SIZES | {"n_positions": 128, "bos_token_id": 0, "eos_token_id": 2}),
    "t5": ("unigram", {"d_model": 32, "num_layers": 3, "num_heads": 2, "d_ff": 64, "d_kv": 16}),
}


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Makes the folder of a three-layer model, 32 wide: `tiny_model("roberta")`."""

    @cache
    def make(family="bert", auto_class="AutoModel", seed=0):
        import torch
        import transformers

        kind, sizes = FAMILIES[family]
        tokenizer = make_tokenizer(kind)
        config = transformers.AutoConfig.for_model(
            family, vocab_size=len(tokenizer), pad_token_id=1, initializer_range=0.2, **sizes
        )
        torch.manual_seed(seed)
        model = getattr(transformers, auto_class).from_config(config)
        with torch.no_grad():  # biases and norms start at 0 and 1, which would hide a mix-up
            for parameter in model.parameters():
                if parameter.ndim == 1:
                    parameter.add_(0.1 * torch.randn_like(parameter))
        folder = tmp_path_factory.mktemp(family)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return os.fspath(folder)

    return make


@pytest.fixture(scope="session")
def tiny_lens(tiny_model):
    from senselens import Lens

    return Lens(tiny_model(), precision="fp32")


@pytest.fixture(scope="session")
def lens():
    """The real default model."""
    from senselens import Lens

    return Lens()


@pytest.fixture
def texts_read(monkeypatch):
    """Every reading that reaches a model during the test."""
    from senselens.encoder.windows import Windower

    readings, plan = [], Windower.plan
    monkeypatch.setattr(Windower, "plan", lambda self, new: readings.extend(new) or plan(self, new))
    return readings


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def run(capsys, caplog):
    """Runs the command line in this process. Notices count as standard error."""
    from senselens.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        caplog.clear()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return Ran(ended.value.code, out, "".join(f"{line}\n" for line in caplog.messages) + err)

    return run
