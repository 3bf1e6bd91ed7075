"""Tables of natural uses, and a small model for the runs in which the model does not matter."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import polars as pl

from benchmarks.data import natural_uses
from senselens.settings import DEFAULT_MODEL
from senselens.text.uses import Use

SENSELENS = [sys.executable, "-m", "senselens"]


def short_uses(data: Path, count: int) -> list[Use]:
    """Sentences that repeat get a number, or the encoder would read them only once."""
    seen: set[str] = set()
    uses = []
    for number, use in enumerate(natural_uses(data, count)):
        uses.append(replace(use, text=f"{use.text} {number}") if use.text in seen else use)
        seen.add(use.text)
    return uses


def long_uses(data: Path, count: int, tokenizer, tokens: int, targets: int = 1) -> list[Use]:
    """Texts of nearly `tokens` tokens, each with `targets` words spread evenly over it."""
    sentences = cycle(use.text for use in natural_uses(data, 30_000))
    uses: list[Use] = []
    while len(uses) < count:
        text = " ".join(islice(sentences, tokens // 12))
        text = text[: tokenizer.encode(text, add_special_tokens=False).offsets[:tokens][-1][1]]
        words = list(re.finditer(r"[A-Za-z]{3,}", text))
        picks = (words[len(words) * (2 * n + 1) // (2 * targets)] for n in range(targets))
        uses += [Use(text, *word.span()) for word in picks]
    return uses[:count]


def write_uses(uses: Sequence[Use], path: Path) -> Path:
    rows = [(f"{number:08}", use.text, use.start, use.end) for number, use in enumerate(uses)]
    pl.DataFrame(rows, ["id", "text", "start", "end"], orient="row").write_csv(path)
    return path


def small_model(folder: Path) -> Path:
    """BERT's tokenizer before one random layer, 32 wide."""
    import torch
    from transformers import AutoTokenizer, BertConfig, BertModel

    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 32}
    BertModel(BertConfig(hidden_size=32, **sizes)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(DEFAULT_MODEL).save_pretrained(folder)
    return folder
