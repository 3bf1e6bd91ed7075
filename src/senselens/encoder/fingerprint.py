"""A name for all that a model computes, wherever it was loaded from."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
import xxhash
from tokenizers import Tokenizer

from senselens import store
from senselens.encoder.modifications import content

DEFAULT_WEIGHTS = "b0e1377f8767d511"
"""The hash of the default model's weights and tokenizer."""

_PROBE = "Naïve CAFÉ owners can't re-read 2,048 antonyms."
# These settings belong to training, generation, heads and storage, and change no state.
_IDLE = re.compile(
    r"^_|dropout|drop$|^initializer|^output_|^summary_|^classifier|^is_encoder_decoder$"
    r"|label|_token_id$|^use_cache$|^return_dict$|dtype$|^architectures$|^problem_type$"
    r"|^transformers_version$|^tie_|^chunk_size|^vocab_size$|checkpointing|^reference_compile$"
    r"|^num_decoder_layers$|^decoder_"
)


def fingerprint(
    weights: Mapping[str, torch.Tensor],
    tokenizer: Tokenizer,
    settings: Mapping[str, Any],
    modifications: Sequence[str] = (),
) -> store.Fingerprint:
    """Files of version 0.1 name a model by its weights and tokenizer alone.

    That hash stays the default model's fingerprint, and is accepted for any unmodified model.
    """
    plain = Tokenizer.from_str(tokenizer.to_str())
    plain.no_padding()
    plain.no_truncation()
    hashed = _weights_hash(weights, plain)
    if modifications or (hashed == DEFAULT_WEIGHTS and settings):
        return store.Fingerprint(store.digest([hashed, settings, modifications])[:16])
    if hashed == DEFAULT_WEIGHTS:
        return store.Fingerprint(hashed)
    is_padded = tokenizer.encode(_PROBE).ids != plain.encode(_PROBE).ids
    earlier = [hashed, _weights_hash(weights, tokenizer)] if is_padded else [hashed]
    return store.Fingerprint(store.digest([hashed, settings])[:16], earlier)


def own_settings(config: Any) -> dict[str, Any]:
    """The settings that bear on the states and differ from the architecture's defaults.

    Leaving out the defaults keeps a fingerprint the same when transformers adds a setting.
    """
    given = _spelled(config.to_dict())
    try:
        defaults = _spelled(type(config)().to_dict())
    except Exception:  # some configurations have no defaults
        defaults = dict.fromkeys(given, "")
    return {
        name: given.get(name)
        for name, default in defaults.items()
        if given.get(name) != default and not _IDLE.search(name)
    }


def _spelled(settings: Mapping[str, Any]) -> dict[str, str]:
    """One spelling for a value, whether it was set in Python or read from a file."""
    return {
        name: json.dumps(json.loads(json.dumps(value, default=str)), sort_keys=True)
        for name, value in settings.items()
    }


def _weights_hash(weights: Mapping[str, torch.Tensor], tokenizer: Tokenizer) -> str:
    probe = [tokenizer.encode(_PROBE).ids, tokenizer.get_vocab_size()]
    hashed = xxhash.xxh3_64(str(probe).encode())
    for name in sorted(weights):
        hashed.update(content(weights[name]))
    return hashed.hexdigest()
