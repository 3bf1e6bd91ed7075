"""A fine-tuned model's head as plain tensors: one linear layer, or two around an activation."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from senselens.errors import ModelError

ACTIVATIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "none": torch.positive,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "gelu": functional.gelu,
}
# Where the model families keep a head's first and last layer.
_LAYOUTS = (
    ("base_model.pooler.dense", "classifier"),  # BERT
    ("classifier.dense", "classifier.out_proj"),  # RoBERTa, ELECTRA, MPNet
    ("pre_classifier", "classifier"),  # DistilBERT
    ("pooler.dense", "classifier"),  # DeBERTa
    ("base_model.pooler", "classifier"),  # ALBERT
)


@dataclass(frozen=True)
class Head:
    """`activation(inputs @ weight.T + bias) @ out_weight.T + out_bias`, in float64."""

    weight: torch.Tensor
    """(units, inputs)"""
    bias: torch.Tensor
    activation: str
    out_weight: torch.Tensor
    """(outputs, units); the identity for a linear head."""
    out_bias: torch.Tensor

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        """(n, inputs) -> (n, outputs)"""
        return self.finish(self._units(inputs)).numpy()

    def finish(self, units: torch.Tensor) -> torch.Tensor:
        """All that follows the first layer: (n, units) -> (n, outputs)."""
        active = ACTIVATIONS[self.activation](units)
        return functional.linear(active, self.out_weight.to(units), self.out_bias.to(units))

    def after(self, matrix: np.ndarray, offset: np.ndarray) -> "Head":
        """The head that gives for `z` what this one gives for `z @ matrix + offset`."""
        return replace(
            self, weight=self.weight @ _tensor(matrix).T, bias=self._units(offset[None])[0]
        )

    def mean_gradient(self, start: np.ndarray, end: np.ndarray, mix: np.ndarray) -> np.ndarray:
        """The gradient of `logits @ mix`, averaged along the straight line: (inputs,).

        Each unit moves linearly along the line, so its mean slope is its rise over its run. That
        gives integrated gradients exactly, with no steps to choose.
        """
        activation = ACTIVATIONS[self.activation]
        before, after = self._units(np.stack([start, end]))
        run = torch.where((after - before).abs() > 1e-9, after - before, 1e-9)
        slopes = (activation(before + run) - activation(before)) / run
        return ((_tensor(mix) @ self.out_weight * slopes) @ self.weight).numpy()

    def _units(self, inputs: np.ndarray) -> torch.Tensor:
        return functional.linear(_tensor(inputs), self.weight, self.bias)


def find_head(model: Any, tokenizer: Any) -> Head:
    """The head inside `model` that gives the model's own logits for a trial text.

    The trial means that an unfamiliar head is refused, not misread.
    """
    state, logits = _trial(model, tokenizer)
    misses = [(np.abs(head.logits(state) - logits).max(), head) for head in _candidates(model)]
    miss, head = min(misses, key=lambda candidate: candidate[0], default=(np.inf, None))
    rounding = max(1e-3, 8 * torch.finfo(model.dtype).eps)
    if head is None or not miss <= rounding * max(0.1, np.abs(logits).max()):
        raise ModelError(
            f"The head of this {type(model).__name__} is not one or two layers on the first "
            "token; use a model of the BERT, RoBERTa or DistilBERT kind."
        )
    return head


def _trial(model: Any, tokenizer: Any) -> tuple[np.ndarray, np.ndarray]:
    """The first token's last state (1, width), and the model's logits for it (1, outputs)."""
    inputs = tokenizer("A good day.", return_tensors="pt").to(model.device)
    modes = {module: module.training for module in model.modules()}
    try:
        with torch.no_grad():
            output = model.eval()(**inputs, output_hidden_states=True, return_dict=True)
    finally:
        for module, training in modes.items():
            module.training = training
    if "start_logits" in output:
        logits = torch.stack([output.start_logits[:, 0], output.end_logits[:, 0]], dim=1)
    else:
        logits = output.logits
    return output.hidden_states[-1][:, 0].cpu().double().numpy(), logits.cpu().double().numpy()


def _candidates(model: Any) -> Iterator[Head]:
    for path in ("qa_outputs", "classifier"):
        with suppress(AttributeError):
            weight, bias = _linear(model.get_submodule(path))
            if weight.shape[1] == model.config.hidden_size:
                yield Head(weight, bias, "none", _tensor(np.eye(len(bias))), 0 * bias)
    for paths in _LAYOUTS:
        with suppress(AttributeError):
            first, last = (_linear(model.get_submodule(path)) for path in paths)
            yield from (Head(*first, activation, *last) for activation in ACTIVATIONS)


def _linear(layer: Any) -> tuple[torch.Tensor, torch.Tensor]:
    return _copy(layer.weight), _copy(layer.bias)


def _copy(parameter: torch.Tensor) -> torch.Tensor:
    return parameter.detach().to("cpu", torch.float64, copy=True)


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float64)
