"""Load a model's weights and tokenizer from the hub, a folder or an object."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
import xxhash
from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from safetensors.torch import load_file
from tokenizers import Tokenizer

from senselens.errors import ModelError, SenselensError, first_line
from senselens.settings import DEFAULT_MODEL

T = TypeVar("T")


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

    def fingerprint(self) -> str:
        """Names the weights and the tokenizer by content, wherever they were loaded from."""
        probe = self.tokenizer.encode("Naïve CAFÉ owners can't re-read 2,048 antonyms.").ids
        content = xxhash.xxh3_64(str([probe, self.tokenizer.get_vocab_size()]).encode())
        for name in sorted(self.weights):
            content.update(self.weights[name].cpu().reshape(-1).view(torch.uint8).numpy().data)
        return content.hexdigest()


def load_default() -> Checkpoint:
    """The default model straight from its files: importing transformers takes seconds."""

    def read(local_only: bool) -> Checkpoint:
        config, weights, tokenizer = (
            Path(hf_hub_download(DEFAULT_MODEL, file, local_files_only=local_only))
            for file in ("config.json", "model.safetensors", "tokenizer.json")
        )
        renamed = {
            name.removeprefix("bert.").replace("gamma", "weight").replace("beta", "bias"): tensor
            for name, tensor in load_file(weights).items()
            if name.startswith(("bert.embeddings.", "bert.encoder."))
        }
        return Checkpoint(
            name=DEFAULT_MODEL,
            revision=config.parent.name,
            config=json.loads(config.read_bytes()),
            weights=renamed,
            tokenizer=Tokenizer.from_file(str(tokenizer)),
            mask_token="[MASK]",
        )

    return _fetch(DEFAULT_MODEL, read)


def load_checkpoint(model: Any, tokenizer: Any = None) -> Checkpoint:
    """Any model that transformers can load, or one that it has loaded."""
    if isinstance(model, str | os.PathLike):
        name = os.fspath(model)
        model = load_model(name)
    elif hasattr(model, "base_model") and hasattr(model, "config"):
        name = model.config.name_or_path
    else:
        raise ModelError(
            f"A model is a name, a folder or a transformers model, not a {type(model).__name__}."
        )
    if tokenizer is None and not name:
        raise ModelError("This model object has no name to find its tokenizer by; pass tokenizer=.")
    tokenizer = load_tokenizer(name) if tokenizer is None else tokenizer
    if not getattr(tokenizer, "is_fast", False):
        raise ModelError(f"The tokenizer of {name} gives no offsets; use one with tokenizer.json.")
    base = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
    return Checkpoint(
        name=name or type(model).__name__,
        revision=_revision(name),
        config=base.config.to_dict() | _shape(base.config),
        weights={n: p.detach() for n, p in base.named_parameters() if "pooler." not in n},
        tokenizer=Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()),
        mask_token=tokenizer.mask_token,
        max_length=tokenizer.model_max_length,
        module=base,
    )


def load_model(name: str, auto_class: str = "AutoModel") -> Any:
    """Load through one of transformers' Auto classes: safetensors only, and no remote code."""
    import transformers

    def read(local_only: bool) -> Any:
        return getattr(transformers, auto_class).from_pretrained(
            name,
            local_files_only=local_only,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )

    with _quiet_transformers():
        model, report = _fetch(name, read)
    # transformers fills missing weights at random, which would give numbers that mean nothing.
    unread = ("pooler.",) if auto_class == "AutoModel" else ()
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unread)):
        raise ModelError(f"The model {name} has no weights for {missing[0]}; use one that has.")
    return model


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    def read(local_only: bool) -> Any:
        tokenizer = AutoTokenizer.from_pretrained(
            name, local_files_only=local_only, trust_remote_code=False
        )
        # Without its files, transformers makes up a tokenizer that knows no word.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise OSError("it has no tokenizer files")
        return tokenizer

    with _quiet_transformers():
        return _fetch(name, read)


def _fetch(name: str, read: Callable[[bool], T]) -> T:
    """Read from disk if possible, so that a downloaded model needs no network."""
    try:
        try:
            return read(True)
        except OSError:
            if Path(name).exists():
                raise
            # One question first: without a network, a download retries for half a minute.
            get_hf_file_metadata(hf_hub_url(name, "config.json"))
            return read(False)
    except SenselensError:
        raise
    except Exception as error:  # the hub, safetensors and tokenizers share no narrower base
        raise ModelError(_why_not(name, error)) from error


def _why_not(name: str, error: BaseException) -> str:
    causes: list[BaseException] = [error]
    while (cause := causes[-1].__cause__) is not None:
        causes.append(cause)
    if Path(name).exists():
        return f"Cannot load the model in {name} ({first_line(error)}); check the folder's files."
    if any(isinstance(cause, RepositoryNotFoundError | HFValidationError) for cause in causes):
        return f"There is no model or folder {name!r}; check the name, or log in if it is private."
    if _revision(name) is None:
        return (
            f"The model {name!r} is not on this machine and could not be downloaded; "
            "check its name and the network, or give a folder that holds it."
        )
    return (
        f"Cannot load the model {name} ({first_line(error)}); "
        "check the network, or delete it from the Hugging Face cache to download it again."
    )


def _revision(name: str) -> str | None:
    """The commit of a model that came from the hub."""
    try:
        config = try_to_load_from_cache(name, "config.json")
    except HFValidationError:
        return None
    return Path(config).parent.name if isinstance(config, str) else None


def _shape(config: Any) -> dict[str, Any]:
    """The sizes under their common names, which each architecture maps to its own."""
    names = ("hidden_size", "num_hidden_layers", "num_attention_heads", "max_position_embeddings")
    return {name: getattr(config, name, None) for name in names}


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
