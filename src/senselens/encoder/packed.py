"""The fast pass, without padding, for models built of BERT's layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from torch.nn import functional as F

from senselens.encoder.batch import Batch
from senselens.encoder.linear import Linear
from senselens.encoder.loading import Checkpoint

# A layer's parts by their names in a checkpoint, in the order that they run.
_BERT = (
    "encoder.layer.{}.",
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    ("attention.output.dense", "attention.output.LayerNorm"),
    ("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = (
    "transformer.layer.{}.",
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    ("attention.out_lin", "sa_layer_norm"),
    ("ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_FAMILIES = {"bert": _BERT, "distilbert": _DISTILBERT} | dict.fromkeys(_ROBERTAS, _BERT)

_LONG_WINDOW = 96

Norm = tuple[torch.Tensor, torch.Tensor]


def is_packable(config: dict[str, Any]) -> bool:
    return (
        config["model_type"] in _FAMILIES
        and config.get("hidden_act", config.get("activation")) == "gelu"
        and config.get("position_embedding_type") in (None, "absolute")
        and not config.get("is_decoder")
    )


@dataclass(frozen=True)
class _Layer:
    query_key_value: Linear
    attention_out: Linear
    attention_norm: Norm
    up: Linear
    down: Linear
    norm: Norm


class PackedPass:
    """Products run in `dtype`. The residual stream stays in fp32, which keeps the accuracy."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        config, weights = checkpoint.config, checkpoint.weights
        self._heads = config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._padding_id = config["pad_token_id"] if config["model_type"] in _ROBERTAS else None

        def take(*names: str, dtype: torch.dtype = torch.float32) -> torch.Tensor:
            return torch.cat([weights[name].to(device, dtype) for name in names])

        def norm(name: str) -> Norm:
            return take(f"{name}.weight"), take(f"{name}.bias")

        def linear(*names: str, gelu: bool = False) -> Linear:
            weight = take(*(f"{name}.weight" for name in names), dtype=dtype)
            return Linear(weight, take(*(f"{n}.bias" for n in names), dtype=dtype), gelu=gelu)

        self.word_vectors = take("embeddings.word_embeddings.weight")
        self._positions = take("embeddings.position_embeddings.weight")
        types = "embeddings.token_type_embeddings.weight"
        self._types = take(types) if types in weights else None
        self._norm = norm("embeddings.LayerNorm")
        self._layers = []
        prefix, *parts = _FAMILIES[config["model_type"]]
        for index in range(config["num_hidden_layers"]):
            qkv, (out, out_norm), (up, down, last_norm) = (
                [prefix.format(index) + name for name in names] for names in parts
            )
            attention = linear(*qkv), linear(out), norm(out_norm)
            feed_forward = linear(up, gelu=True), linear(down), norm(last_norm)
            self._layers.append(_Layer(*attention, *feed_forward))

    def __call__(self, batch: Batch, layers: Sequence[int]) -> torch.Tensor:
        """The states of the batch's rows: (rows, layers, width)."""
        runs = [(len(list(same)), length) for length, same in groupby(batch.lengths)]
        hidden, rows = _rounded_up(self._embed(batch)), _rounded_up(batch.rows, axis=-1)
        states = {0: hidden[rows]}
        last = max(layers)
        for number, layer in enumerate(self._layers[:last], start=1):
            context = self._attend(layer.query_key_value(hidden), runs)
            if number == last:  # nothing reads the other tokens any more
                hidden, context = hidden[rows], context[rows]
            hidden = self._normalise(
                hidden.add_(layer.attention_out(context)), layer.attention_norm
            )
            hidden = self._normalise(hidden.add_(layer.down(layer.up(hidden))), layer.norm)
            if number in layers:
                states[number] = hidden if number == last else hidden[rows]
        return torch.stack([states[number] for number in layers], dim=1)[: len(batch.rows)]

    def _embed(self, batch: Batch) -> torch.Tensor:
        positions = batch.positions
        if self._padding_id is not None:  # RoBERTa counts from its padding id, skipping padding
            real = batch.ids != self._padding_id
            seen = real.cumsum(0)
            starts = torch.arange(len(real), device=real.device) - positions
            positions = (seen - (seen - real.long())[starts]) * real + self._padding_id
        hidden = F.embedding(batch.ids, self.word_vectors) + F.embedding(positions, self._positions)
        if self._types is not None:
            hidden += F.embedding(batch.types.clamp(max=len(self._types) - 1), self._types)
        return self._normalise(hidden, self._norm)

    def _attend(self, qkv: torch.Tensor, runs: list[tuple[int, int]]) -> torch.Tensor:
        """Windows come sorted by length, so each run of one length needs no mask."""
        context = qkv.new_empty(len(qkv), qkv.shape[1] // 3)
        sizes = [count * length for count, length in runs]
        sizes.append(len(qkv) - sum(sizes))
        context[len(qkv) - sizes[-1] :] = 0
        for run, source, target in zip(runs, qkv.split(sizes), context.split(sizes), strict=False):
            query, key, value = source.view(*run, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            attended = _attention(query, key, value)
            target.view(*run, self._heads, -1).copy_(attended.transpose(1, 2))
        return context

    def _normalise(self, hidden: torch.Tensor, norm: Norm) -> torch.Tensor:
        return F.layer_norm(hidden, hidden.shape[-1:], *norm, self._epsilon)


def _attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """All are (windows, heads, tokens, head width)."""
    if query.is_cpu and query.dtype == torch.bfloat16 and query.shape[2] >= _LONG_WINDOW:
        return torch.stack(list(map(_plain_attention, query, key, value)))
    return F.scaled_dot_product_attention(query, key, value)


def _plain_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """For one window. A processor's fused kernel is no faster in bf16; this takes half as long."""
    length = query.shape[1]
    scores = _rounded_up(query) @ _rounded_up(key).mT
    scores[..., length:] = -torch.inf
    weights = scores.mul_(query.shape[2] ** -0.5).softmax(dim=-1)
    return (weights @ _rounded_up(value))[:, :length]


def _rounded_up(rows: torch.Tensor, axis: int = -2) -> torch.Tensor:
    """With a few rows of zeros. oneDNN compiles, and keeps, a kernel for every count of rows."""
    return F.pad(rows, (0, 0) * (-axis - 1) + (0, -rows.shape[axis] % 16))
