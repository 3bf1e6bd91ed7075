"""What a user can get without senselens. Each baseline maps uses to vectors."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from senselens.encoder.hardware import DTYPES
from senselens.settings import DEFAULT_MODEL
from senselens.text.uses import Use

Embed = Callable[[Sequence[Use]], np.ndarray]


def cut_model(model: str, layers: Sequence[int], dtype: torch.dtype):
    """The model without the layers after the last one wanted."""
    network = AutoModel.from_pretrained(model, dtype=dtype).eval()
    depth = network.config.num_hidden_layers
    if max(layers) < depth:
        for part in list(network.modules()):
            if isinstance(part, torch.nn.ModuleList) and len(part) == depth:
                del part[max(layers) :]
        for name in ("norm", "final_norm", "ln_f"):  # it belongs to the model's own last layer
            if hasattr(network, name):
                setattr(network, name, torch.nn.Identity())
    return network


def tuned_transformers(
    layers: Sequence[int],
    *,
    model: str = DEFAULT_MODEL,
    precision: str = "bf16",
    device: str = "cpu",
    batch_size: int | None = None,
) -> Embed:
    """Batches sorted by token count, of 32 texts (256 on a GPU), up to the last layer wanted."""
    tokenizer = AutoTokenizer.from_pretrained(model)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    network = cut_model(model, layers, DTYPES[precision]).to(device)
    network.config.use_cache = False
    size = batch_size or (32 if device == "cpu" else 256)

    @torch.inference_mode()
    def embed(uses: Sequence[Use]) -> np.ndarray:
        texts = [use.text for use in uses]
        order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]], kind="stable")
        vectors = np.empty((len(uses), network.config.hidden_size), np.float32)
        for first in range(0, len(uses), size):
            indices = order[first : first + size]
            batch = tokenizer(
                [texts[index] for index in indices],
                padding=True,
                truncation=True,
                return_offsets_mapping=True,
                return_tensors="pt",
            ).to(device)
            offsets = batch.pop("offset_mapping")
            spans = torch.tensor([(uses[i].start, uses[i].end) for i in indices], device=device)
            inside = (offsets[..., 0] < spans[:, 1:]) & (offsets[..., 1] > spans[:, :1])
            hidden = network(**batch, output_hidden_states=True).hidden_states
            mixed = sum(hidden[layer].float() for layer in layers) / len(layers)
            weights = inside / inside.sum(dim=1, keepdim=True)
            vectors[indices] = (weights[:, None] @ mixed)[:, 0].cpu().numpy()
        return vectors

    return embed


def one_at_a_time(layers: Sequence[int], *, device: str = "cpu") -> Embed:
    """One sentence a pass in fp32, as SensePOLAR's own code runs."""
    return tuned_transformers(layers, precision="fp32", device=device, batch_size=1)


def minicons(layers: Sequence[int], *, device: str = "cpu") -> Embed:
    """minicons with its defaults, in batches of 32. It needs `pip install minicons`."""
    from minicons.cwe import CWE

    model = CWE(DEFAULT_MODEL, device=device)

    def embed(uses: Sequence[Use]) -> np.ndarray:
        batches = []
        for first in range(0, len(uses), 32):
            batch = [(use.text, (use.start, use.end)) for use in uses[first : first + 32]]
            found = model.extract_representation(batch, layer=list(layers))
            batches.append(torch.stack(found).mean(dim=0).cpu().numpy())
        return np.concatenate(batches)

    return embed
