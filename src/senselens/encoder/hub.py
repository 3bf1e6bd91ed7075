"""Find a model's files in a folder or on the hub, and download only those that are missing.

transformers is only ever given a folder. Given the name of a repository without safetensors
weights, it would ask the hub to open a pull request there.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import validate_repo_id

from senselens.errors import ModelError, SenselensError, first_line

CONFIG = "config.json"
_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_ADAPTER = "adapter_config.json"
_TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
_SPECIAL_TOKENS = ("special_tokens_map.json", "added_tokens.json")
_VOCABULARIES = (
    *("vocab.txt", "vocab.json", "merges.txt"),
    *("tokenizer.model", "spiece.model", "spm.model", "sentencepiece.bpe.model"),
)


@dataclass(frozen=True)
class ModelFiles:
    """A folder of the user's, or one commit of a repository in the Hugging Face cache."""

    name: str
    folder: Path
    commit: str | None = None

    @classmethod
    def find(cls, model: str | os.PathLike[str], revision: str | None = None) -> "ModelFiles":
        """`model` is a folder, a name on the hub, or `NAME@REVISION`."""
        name, revision = split_revision(model, revision)
        if os.path.exists(folder := os.path.expanduser(name)):  # noqa: PTH110, PTH111
            if revision is not None:
                raise ModelError(f"{name} is a folder, which has no revisions; leave that out.")
            return cls(folder, Path(folder))
        with _hub_errors(name, revision):
            validate_repo_id(name)
            config = _download(name, CONFIG, revision)
            if config is None:
                if _download(name, _ADAPTER, revision):
                    raise _adapter(name)
                at = f" at the revision {revision!r}" if revision else ""
                raise ModelError(f"There is no model or folder {name!r}{at}; check the name.")
        return cls(name, config.parent, config.parent.name)

    def file(self, name: str) -> Path | None:
        """None if the model has no such file."""
        if self.commit is None:
            return path if (path := self.folder / name).is_file() else None
        with _hub_errors(self.name, self.commit):
            return _download(self.name, name, self.commit)

    def with_weights(self) -> Path:
        """The folder, with the configuration and the weights in it."""
        if (self.folder / _ADAPTER).is_file():
            raise _adapter(self.name)
        if not self.file(CONFIG):
            raise ModelError(f"Cannot load the model {self.name}, which lacks {CONFIG}; add it.")
        if not (self.folder / _SHARD_INDEX).is_file() and self.file(_WEIGHTS):
            return self.folder
        if not (index := self.file(_SHARD_INDEX)):
            raise ModelError(
                f"{self.name} has no safetensors weights, and pickled ones can run code; if you "
                "trust them, load the model with transformers and save it to a folder."
            )
        for shard in sorted(set(json.loads(index.read_bytes())["weight_map"].values())):
            self.file(shard)
        return self.folder

    def with_tokenizer(self) -> Path:
        """The folder, with the tokenizer's files in it."""
        if all((self.folder / name).is_file() for name in _TOKENIZER):
            return self.folder
        had_vocabulary = any((self.folder / n).is_file() for n in (_TOKENIZER[0], *_VOCABULARIES))
        try:
            # The two files that mark a complete download come last.
            for name in _SPECIAL_TOKENS:
                self.file(name)
            if not self.file(_TOKENIZER[0]):
                for name in _VOCABULARIES:
                    self.file(name)
            self.file(_TOKENIZER[1])
        except ModelError:
            if not had_vocabulary:  # otherwise a downloaded model works without the network
                raise
        return self.folder


def split_revision(model: str | os.PathLike[str], revision: str | None) -> tuple[str, str | None]:
    """The name and the revision. The name of a folder may hold an `@` of its own."""
    given = os.fspath(model)
    if "@" not in given or os.path.exists(os.path.expanduser(given)):  # noqa: PTH110, PTH111
        return given, revision
    name, _, attached = given.rpartition("@")
    if revision not in (None, attached):
        raise ModelError(f"{given} names another revision than `revision`; give only one.")
    return name, attached


def _download(name: str, file: str, revision: str | None) -> Path | None:
    """The cache is asked first, since it also remembers which files a commit lacks."""
    known = try_to_load_from_cache(name, file, revision=revision)
    if known is not None:
        return Path(known) if isinstance(known, str) else None
    try:
        # One question first: without a network, a download retries for half a minute.
        with suppress(RemoteEntryNotFoundError):  # only a download notes an absence in the cache
            get_hf_file_metadata(hf_hub_url(name, file, revision=revision))
        return Path(hf_hub_download(name, file, revision=revision))
    except (RepositoryNotFoundError, RevisionNotFoundError):
        raise
    except HfHubHTTPError as error:
        if error.response.status_code == HTTPStatus.NOT_FOUND:  # a mirror may not say of what
            return None
        raise


@contextmanager
def _hub_errors(name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except SenselensError:
        raise
    except GatedRepoError as error:
        raise ModelError(
            f"The model {name} is gated; ask for access on its page on the hub, "
            "and log in with hf auth login."
        ) from error
    except RevisionNotFoundError as error:
        raise ModelError(
            f"The model {name} has no revision {revision!r}; name a branch, a tag or a commit."
        ) from error
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise ModelError(
            f"There is no model or folder {name!r}; check the name, or log in if it is private."
        ) from error
    except Exception as error:  # the hub's HTTP client and the disk share no narrower base
        raise ModelError(
            f"The model {name!r} is not on this machine and could not be downloaded "
            f"({first_line(error)}); check its name and the network, or give a folder."
        ) from error


def _adapter(name: str) -> ModelError:
    return ModelError(
        f"{name} holds an adapter; load it onto its model with peft, and pass that object in "
        "Python, or merge it and save the result to a folder."
    )
