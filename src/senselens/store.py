"""The stored format, atomic writes and the cache."""

import atexit
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import platformdirs
import xxhash
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from senselens.errors import StoreError, first_line
from senselens.progress import notice
from senselens.version import __version__

FORMAT = 1
PACKAGE_DATA = Path(__file__).parent / "data"

Source = Mapping[str, Any]
"""What a stored thing was built from, as JSON values: model, layers, dictionary and so on."""


class Fingerprint(str):
    """A model's hash, with the `earlier` hashes by which files of version 0.1 name that model."""

    earlier: tuple[str, ...]

    def __new__(cls, text: str, earlier: Iterable[str] = ()) -> Self:
        made = super().__new__(cls, text)
        made.earlier = tuple(earlier)
        return made

    def accepts(self, stored: object) -> bool:
        return stored == self or stored in self.earlier

    def varied(self, change: Any) -> "Fingerprint":
        """For the same model under a change that no earlier version knew."""
        return Fingerprint(digest([self, change])[:16])


@dataclass(frozen=True)
class Stored:
    """Arrays, and JSON values that describe them."""

    arrays: dict[str, np.ndarray]
    info: dict[str, Any] = field(default_factory=dict)


def cache_dir() -> Path:
    """The cache folder, which `SENSELENS_CACHE` moves, or a temporary one if that is read-only."""
    folder = _configured_cache()
    probe = folder / f".{uuid.uuid4().hex}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        return Path(_temporary_cache(folder, error.strerror).name)
    return folder


def _configured_cache() -> Path:
    return Path(os.environ.get("SENSELENS_CACHE") or platformdirs.user_cache_dir("senselens"))


@cache
def _temporary_cache(folder: Path, cause: str | None) -> TemporaryDirectory[str]:
    notice(
        f"Cannot write to the cache {folder} ({cause}), so nothing is kept for later runs; "
        "set SENSELENS_CACHE to a folder that you can write to."
    )
    temporary = TemporaryDirectory(prefix="senselens-", ignore_cleanup_errors=True)
    atexit.register(temporary.cleanup)
    return temporary


def digest(value: Any) -> str:
    """A short name for a JSON value."""
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block succeeds."""
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        draft.touch()
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        raise StoreError(f"Cannot write {path} ({cause}); check the folder and disk.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def save(path: Path, kind: str, source: Source, stored: Stored) -> None:
    """Write a safetensors file that records its format, kind, source and checksum."""
    arrays = {name: np.asarray(array, order="C") for name, array in stored.arrays.items()}
    header = json.dumps({"format": FORMAT, "kind": kind, "source": source, "info": stored.info})
    with atomic(path) as draft:
        mode = draft.stat().st_mode
        save_file(arrays, draft, {"senselens": header, "checksum": _checksum(header, arrays)})
        draft.chmod(mode)  # safetensors makes its files private, whatever the umask


def load(path: Path, kind: str, source: Source) -> Stored:
    """Read what `save` wrote, provided that it was built from every entry of `source`."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            header = json.loads(metadata["senselens"])
            _check_header(path, header, kind, source)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["checksum"] != _checksum(metadata["senselens"], arrays):
            raise ValueError("wrong checksum")
    except FileNotFoundError as error:
        raise StoreError(f"There is no file {path}; check the path.") from error
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise StoreError(f"{path} is damaged or is no senselens {kind}; build it again.") from error
    return Stored(arrays, header["info"])


def source_of(path: Path) -> Source:
    """What a stored file was built from. Empty for a file that `load` will refuse."""
    faults = OSError, SafetensorError, KeyError, TypeError, ValueError
    with suppress(*faults), safe_open(path, "numpy") as file:
        return dict(json.loads((file.metadata() or {})["senselens"])["source"])
    return {}


def shipped_path(kind: str) -> Path:
    return PACKAGE_DATA / f"{kind}.safetensors"


def shipped(kind: str, source: Source) -> Stored | None:
    """The package's own arrays of this kind, if they were built from `source`."""
    with suppress(StoreError):
        return load(shipped_path(kind), kind, source)
    return None


def at_hand(kind: str, source: Source, *, key: Any = None) -> Stored | None:
    """What `cached` can give without building anything."""
    with suppress(StoreError):  # Even a read-only cache may hold it.
        path = _configured_cache() / _cache_name(kind, source, key)
        return shipped(kind, source) or load(path, kind, source)
    return None


def _cache_name(kind: str, source: Source, key: Any) -> str:
    return f"{kind}-{digest([__version__, source, key])}.safetensors"


def cached(kind: str, source: Source, build: Callable[[], Stored], *, key: Any = None) -> Stored:
    """Take arrays from the package or the cache, or build them once among all processes.

    `key` tells cache entries of one source apart, as a precision does. Shipped arrays serve all.
    """
    if found := at_hand(kind, source, key=key):
        return found
    path = cache_dir() / _cache_name(kind, source, key)
    with ExitStack() as stack:
        with suppress(StoreError):  # The lock may be another user's, and only spares work.
            stack.enter_context(locked(path))
        if path.exists():
            with suppress(StoreError):
                return load(path, kind, source)
            notice(f"The cached file {path.name} is damaged, so it is being built again.")
        stored = build()
        try:
            save(path, kind, source, stored)
        except StoreError as error:
            notice(f"{error} The run goes on without caching it.")
        return stored


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other process is building `path`."""
    lock = FileLock(path.with_name(path.name + ".lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise StoreError(
            f"Cannot write in {path.parent} ({error.strerror}); check the folder and disk."
        ) from error
    try:
        yield
    finally:
        lock.release()


def _check_header(path: Path, header: dict[str, Any], kind: str, source: Source) -> None:
    if header["format"] > FORMAT:
        raise StoreError(f"{path} was written by a newer senselens; upgrade to open it.")
    if header["kind"] != kind:
        raise StoreError(f"{path} holds a {header['kind']}, not a {kind}; name another file.")
    for name, wanted in json.loads(json.dumps(source)).items():
        built, given = header["source"].get(name), source[name]
        if not (given.accepts(built) if isinstance(given, Fingerprint) else built == wanted):
            raise StoreError(
                f"{path} was built for {name} {built}, not {wanted}; "
                "use the settings that it was built with, or build it again."
            )


def _checksum(header: str, arrays: Mapping[str, np.ndarray]) -> str:
    checksum = xxhash.xxh3_64(header.encode())
    for name in sorted(arrays):
        checksum.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        checksum.update(arrays[name].reshape(-1).view(np.uint8).data)
    return checksum.hexdigest()
