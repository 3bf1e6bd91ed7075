"""The folder in which a run keeps its finished shards until the output is whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from senselens.corpus.shards import Shard
from senselens.errors import StoreError, first_line
from senselens.progress import notice
from senselens.store import atomic
from senselens.tables import record_path


@dataclass(frozen=True)
class RunCheckpoint:
    """One run's results, in a file per shard that is named by the shard's rows."""

    folder: Path

    def save(self, shard: Shard, result: pl.DataFrame) -> None:
        with (
            atomic(self._path(shard.first, shard.inputs.height)) as draft,
            draft.open("wb") as file,
        ):
            try:
                result.write_parquet(file, compression="lz4")
            except pl.exceptions.ComputeError as error:
                raise OSError(first_line(error)) from error

    def load(self, first: int, height: int, columns: list[str] | None = None) -> pl.DataFrame:
        path = self._path(first, height)
        try:
            return pl.read_parquet(path.read_bytes(), columns=columns)
        except (OSError, pl.exceptions.PolarsError) as error:
            path.unlink(missing_ok=True)
            raise StoreError(f"The saved work in {path} is damaged; run this again.") from error

    def finished(self) -> dict[int, int]:
        """The height of each saved shard, by its first row."""
        names = (path.stem.split("+") for path in self.folder.glob("[0-9]*+*.parquet"))
        return dict(sorted((int(first), int(height)) for first, height in names))

    def resumed(self) -> dict[int, int]:
        """`finished`, once any shard that can no longer be read is thrown away."""
        for first, height in self.finished().items():
            with suppress(StoreError):
                self.load(first, height)
        return self.finished()

    def _path(self, first: int, height: int) -> Path:
        return self.folder / f"{first}+{height}.parquet"


def checkpoint_folder(out: Path) -> Path:
    return out.absolute().with_name(f".{out.name}.work")


@contextmanager
def resumable(out: Path, identity: str) -> Iterator[RunCheckpoint]:
    """The work of the run with this identity. It is removed once the block has succeeded."""
    root = checkpoint_folder(out)
    lock = FileLock(root / "lock", timeout=0)
    try:
        lock.acquire()
        _clear_leftovers(out, root / identity)
        (root / identity).mkdir(exist_ok=True)
    except Timeout as error:
        raise StoreError(f"Another run is writing {out}; wait, or name another file.") from error
    except OSError as error:
        raise StoreError(
            f"Cannot write {out} ({error.strerror}); check the folder and disk."
        ) from error
    checkpoint, whole = RunCheckpoint(root / identity), False
    try:
        yield checkpoint
        whole = True
    except KeyboardInterrupt:
        if checkpoint.finished():
            notice("Interrupted. The same command goes on from here.")
        raise
    finally:
        if whole or not checkpoint.finished():
            shutil.rmtree(root, ignore_errors=True)
        lock.release()


def _clear_leftovers(out: Path, keep: Path) -> None:
    """Remove the work of other runs, and the drafts that a kill left beside the output."""
    for other in keep.parent.iterdir():
        if other.is_dir() and other != keep:
            notice("The input or the settings have changed, so the run starts from the beginning.")
            shutil.rmtree(other)
    for draft in out.parent.glob("." + "[0-9a-f]" * 12 + ".*"):
        if draft.name[14:] in (out.name, record_path(out).name):
            draft.unlink()
