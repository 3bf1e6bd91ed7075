"""Load a model's weights and tokenizer from the hub, a folder or an object."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

from senselens.encoder.fingerprint import own_settings
from senselens.encoder.hub import CONFIG, ModelFiles
from senselens.encoder.modifications import modifications
from senselens.errors import ModelError, SenselensError, first_line
from senselens.settings import DEFAULT_MODEL

_CASED_SHARE = 0.01


@dataclass(frozen=True)
class Checkpoint:
    """A model without its heads. `weights` has the names of transformers' base model."""

    name: str
    revision: str | None
    config: dict[str, Any]
    weights: dict[str, torch.Tensor]
    tokenizer: Tokenizer
    mask_token: str | None
    max_length: int | None = None
    module: Any = None
    """The base model or, if there are `modifications`, the whole object that the user gave."""
    word_vectors: torch.Tensor | None = None
    start_token: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """Where the configuration differs from its architecture's defaults."""
    modifications: list[str] = field(default_factory=list)


def load_default(files: ModelFiles) -> Checkpoint:
    """The default model straight from its files: importing transformers takes seconds."""
    with _reading(files):
        weights = load_file(files.with_weights() / "model.safetensors")
        renamed = {
            name.removeprefix("bert.").replace("gamma", "weight").replace("beta", "bias"): tensor
            for name, tensor in weights.items()
            if name.startswith(("bert.embeddings.", "bert.encoder."))
        }
        return Checkpoint(
            name=DEFAULT_MODEL,
            revision=files.commit,
            config=json.loads((files.folder / CONFIG).read_bytes()),
            weights=renamed,
            tokenizer=Tokenizer.from_file(str(files.file("tokenizer.json"))),
            mask_token="[MASK]",
        )


def load_checkpoint(model: Any, tokenizer: Any = None, revision: str | None = None) -> Checkpoint:
    """Any model that transformers can load, or one that it has loaded."""
    if isinstance(model, str | os.PathLike):
        files = ModelFiles.find(model, revision)
        name, revision = files.name, files.commit
        model = load_model(name, revision=revision)
    elif hasattr(model, "base_model") and hasattr(model, "config"):
        name = model.config.name_or_path
        # An object does not always know its commit, and the cache's latest may be another.
        revision = getattr(model.config, "_commit_hash", None) or revision
    else:
        raise ModelError(
            f"A model is a name, a folder or a transformers model, not a {type(model).__name__}."
        )
    if tokenizer is None and not name:
        raise ModelError("This model object has no name to find its tokenizer by; pass tokenizer=.")
    if tokenizer is None or isinstance(tokenizer, str | os.PathLike):
        tokenizer = load_tokenizer(tokenizer) if tokenizer else load_tokenizer(name, revision)
    name = name or type(model).__name__
    if not getattr(tokenizer, "is_fast", False):
        raise ModelError(f"The tokenizer of {name} gives no offsets; use one with tokenizer.json.")
    base = _text_body(model)
    _check_positions(name, base)
    word_vectors = _word_vectors(name, base)
    if tokenizer.backend_tokenizer.get_vocab_size(with_added_tokens=False) > len(word_vectors):
        raise ModelError(f"The tokenizer does not fit the model {name}; use its own.")
    with _quiet_transformers():
        changes, settings = modifications(model, base), own_settings(base.config)
    new_line = tokenizer.backend_tokenizer.encode(".\n", add_special_tokens=False).ids
    starts = tokenizer.bos_token_id, tokenizer.eos_token_id, *new_line[::-1]
    return Checkpoint(
        name=name,
        revision=revision,
        config=base.config.to_dict() | _shape(base.config),
        weights={n: p.detach() for n, p in base.named_parameters() if "pooler." not in n},
        tokenizer=Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()),
        mask_token=tokenizer.mask_token,
        max_length=_max_length(base, tokenizer),
        module=model if changes else base,
        word_vectors=word_vectors,
        start_token=next((token for token in starts if token is not None), None),
        settings=settings,
        modifications=changes,
    )


def load_model(
    name: str | os.PathLike[str], auto_class: str = "AutoModel", revision: str | None = None
) -> Any:
    """Load through one of transformers' Auto classes: safetensors only, and no remote code."""
    import transformers

    files = ModelFiles.find(name, revision)
    is_body = auto_class == "AutoModel"
    with _quiet_transformers(), _reading(files):
        folder = files.with_weights()
        saved_as = json.loads((folder / CONFIG).read_bytes()).get("architectures") or [""]
        if is_body and saved_as[0].endswith("T5EncoderModel"):  # AutoModel would want a decoder
            auto_class = "AutoModelForTextEncoding"
        model, report = getattr(transformers, auto_class).from_pretrained(
            folder,
            local_files_only=True,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    model.config.name_or_path = files.name
    # transformers fills missing weights at random, which would give numbers that mean nothing.
    unread = ("pooler.",) if is_body else ()
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unread)):
        raise ModelError(f"The model {name} has no weights for {missing[0]}; use one that has.")
    if dropped := _dropped(model.base_model, report["unexpected_keys"]):
        raise ModelError(
            f"transformers would run {name} without its weights {dropped[0]}, and so as another "
            "model; load it with the code that it was made with, and pass that object."
        )
    return model


def load_tokenizer(name: str | os.PathLike[str], revision: str | None = None) -> Any:
    from transformers import AutoTokenizer

    files = ModelFiles.find(name, revision)
    with _quiet_transformers(), _reading(files):
        folder = files.with_tokenizer()
        tokenizer = AutoTokenizer.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False
        )
        # Without its files, transformers makes up a tokenizer that knows no word.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise OSError("it has no tokenizer files")
        if tokenizer.is_fast:
            _keep_case(tokenizer.backend_tokenizer, folder)
        return tokenizer


def unwrapped(model: Any) -> Any:
    """The transformers model inside wrappers such as peft's and `torch.compile`'s."""
    from transformers import PreTrainedModel

    return next((each for each in model.modules() if isinstance(each, PreTrainedModel)), model)


def _text_body(model: Any) -> Any:
    """The part that reads text: without heads, a decoder, or towers for images and sound."""
    model = unwrapped(model)
    body = model.base_model
    if model.config.is_encoder_decoder or type(model).__name__.endswith("EncoderModel"):
        body = model.get_encoder()
    return getattr(body, "language_model", None) or getattr(body, "text_model", None) or body


def _dropped(body: Any, unexpected: Any) -> list[str]:
    """The unused weights that belong inside a layer of the body. Unused heads do not matter."""
    layers = tuple(f"{name}." for name, _ in body.named_modules() if re.search(r"\.\d+$", name))
    names = (key.removeprefix(f"{body.base_model_prefix}.") for key in unexpected)
    return sorted(name for name in names if name.startswith(layers) and name.endswith(".weight"))


def _check_positions(name: str, body: Any) -> None:
    """transformers 5 builds BERT and its kin with absolute positions, whatever they ask for."""
    asked = getattr(body.config, "position_embedding_type", None) or ""
    if asked.startswith("relative_key") and not any(
        "distance_embedding" in part for part, _ in body.named_modules()
    ):
        raise ModelError(
            f"{name} has relative position embeddings, which this version of transformers "
            "drops; load it with code that has them, and pass that object."
        )


def _keep_case(tokenizer: Tokenizer, folder: Path) -> None:
    """Where no setting says otherwise, BERT's tokenizer class lower-cases whatever it loads."""
    settings, saved = folder / "tokenizer_config.json", folder / "tokenizer.json"
    if not getattr(tokenizer.normalizer, "lowercase", False):
        return
    if settings.is_file() and "do_lower_case" in json.loads(settings.read_bytes()):
        return
    if saved.is_file():
        tokenizer.normalizer = Tokenizer.from_file(str(saved)).normalizer
    else:
        words = tokenizer.get_vocab()
        if sum(word.isalpha() and word.istitle() for word in words) > _CASED_SHARE * len(words):
            tokenizer.normalizer.lowercase = False


def _word_vectors(name: str, body: Any) -> torch.Tensor:
    try:
        return body.get_input_embeddings().weight.detach()
    except (AttributeError, NotImplementedError) as error:
        raise ModelError(f"{name} does not read text; name a language model.") from error


def _max_length(body: Any, tokenizer: Any) -> int | None:
    positions = getattr(body.config, "max_position_embeddings", None)
    embeddings = getattr(getattr(body, "embeddings", None), "position_embeddings", None)
    # RoBERTa and its kin keep the positions up to their padding id for padding.
    if positions and (padding_id := getattr(embeddings, "padding_idx", None)) is not None:
        positions -= padding_id + 1
    return min((n for n in (positions, tokenizer.model_max_length) if n and n > 0), default=None)


def _shape(config: Any) -> dict[str, Any]:
    """The sizes under their common names, which each architecture maps to its own."""
    names = ("hidden_size", "num_hidden_layers", "num_attention_heads", "max_position_embeddings")
    return {name: getattr(config, name, None) for name in names}


@contextmanager
def _reading(files: ModelFiles) -> Iterator[None]:
    """Turn whatever a damaged or unknown file raises into one sentence."""
    try:
        yield
    except SenselensError:
        raise
    except Exception as error:  # transformers, safetensors and tokenizers share no narrower base
        fix = (
            "check the folder's files"
            if files.commit is None
            else "if its files are damaged, delete it from the Hugging Face cache"
        )
        raise ModelError(
            f"Cannot load the model {files.name} ({first_line(error)}); {fix}."
        ) from error


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hide the report on unused heads and the loading bar, and restore the user's settings."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)
