"""The fast pass, without padding, for models built of BERT's layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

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
Step = Callable[[Any], Any]


def is_packable(config: dict[str, Any]) -> bool:
    return (
        config["model_type"] in _FAMILIES
        and config.get("hidden_act", config.get("activation")) == "gelu"
        and config.get("position_embedding_type") in (None, "absolute")
        and not config.get("is_decoder")
    )


class Steps(Protocol):
    """A layer's arithmetic in one precision. What a linear layer returns is for the next step."""

    def linear(self, name: str, weight: torch.Tensor, bias: torch.Tensor, gelu: bool) -> Step: ...

    def attention(self, batch: Batch, head_width: int) -> Step:
        """From the product of queries, keys and values to the context: (tokens, width)."""

    def normalise(
        self, hidden: torch.Tensor, added: Any, norm: Norm, epsilon: float
    ) -> torch.Tensor:
        """A layer norm, after adding a product unless that is None. It may overwrite `hidden`."""


@dataclass(frozen=True)
class FloatSteps:
    dtype: torch.dtype

    def linear(self, name: str, weight: torch.Tensor, bias: torch.Tensor, gelu: bool) -> Step:
        return Linear(weight.to(self.dtype, copy=True), bias.to(self.dtype), gelu=gelu)

    def attention(self, batch: Batch, head_width: int) -> Step:
        attend = attention.for_batch(batch, self.dtype, head_width)
        return lambda qkv: attend(qkv.view(len(qkv), 3, -1, head_width)).flatten(1)

    def normalise(
        self, hidden: torch.Tensor, added: Any, norm: Norm, epsilon: float
    ) -> torch.Tensor:
        total = hidden if added is None else hidden.add_(added)
        return F.layer_norm(total, total.shape[-1:], *norm, epsilon)


@dataclass(frozen=True)
class _Layer:
    query_key_value: Step
    attention_out: Step
    attention_norm: Norm
    up: Step
    down: Step
    norm: Norm


class PackedPass:
    """Products run in the precision of `steps`. The residual stream stays in fp32."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device, steps: Steps) -> None:
        config, weights = checkpoint.config, checkpoint.weights
        self._steps = steps
        self._head_width = config["hidden_size"] // config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._padding_id = config["pad_token_id"] if config["model_type"] in _ROBERTAS else None

        def take(*names: str) -> torch.Tensor:
            return torch.cat([weights[name].to(device, torch.float32) for name in names])

        def norm(name: str) -> Norm:
            return take(f"{name}.weight"), take(f"{name}.bias")

        def linear(*names: str, gelu: bool = False) -> Step:
            parts = [weights[f"{name}.weight"].to(device).contiguous() for name in names]
            weight = torch.cat(parts) if len(parts) > 1 else parts[0]
            return steps.linear(names[0], weight, take(*(f"{n}.bias" for n in names)), gelu)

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
        if not len(batch.rows):
            return self._positions.new_empty(0, len(layers), self._positions.shape[1])
        attend = self._steps.attention(batch, self._head_width)
        hidden, rows = rounded_up(self._embed(batch)), rounded_up(batch.rows)
        states = {0: hidden[rows]}
        last = max(layers)
        for number, layer in enumerate(self._layers[:last], start=1):
            context = attend(layer.query_key_value(hidden))
            if number == last:  # nothing reads the other tokens any more
                hidden, context = hidden[rows], context[rows]
            hidden = self._normalise(hidden, layer.attention_out(context), layer.attention_norm)
            hidden = self._normalise(hidden, layer.down(layer.up(hidden)), layer.norm)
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
        return self._normalise(hidden, None, self._norm)

    def _normalise(self, hidden: torch.Tensor, added: Any, norm: Norm) -> torch.Tensor:
        return self._steps.normalise(hidden, added, norm, self._epsilon)
