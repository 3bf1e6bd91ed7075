"""The fast pass, without padding, for models built of BERT's layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional as F

from senselens.encoder import attention
from senselens.encoder.batch import Batch, rounded_up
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
        self._dtype = dtype
        self._head_width = config["hidden_size"] // config["num_attention_heads"]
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
            attending = linear(*qkv), linear(out), norm(out_norm)
            feed_forward = linear(up, gelu=True), linear(down), norm(last_norm)
            self._layers.append(_Layer(*attending, *feed_forward))

    def __call__(self, batch: Batch, layers: Sequence[int]) -> torch.Tensor:
        """The states of the batch's rows: (rows, layers, width)."""
        attend = attention.for_batch(batch, self._dtype, self._head_width)
        hidden, rows = rounded_up(self._embed(batch)), rounded_up(batch.rows)
        states = {0: hidden[rows]}
        last = max(layers)
        for number, layer in enumerate(self._layers[:last], start=1):
            qkv = layer.query_key_value(hidden).view(len(hidden), 3, -1, self._head_width)
            context = attend(qkv).flatten(1)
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

    def _normalise(self, hidden: torch.Tensor, norm: Norm) -> torch.Tensor:
        return F.layer_norm(hidden, hidden.shape[-1:], *norm, self._epsilon)
