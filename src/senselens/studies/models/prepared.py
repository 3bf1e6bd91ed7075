"""All that a model's first use builds, as one file that spares another machine the work."""

from dataclasses import replace
from pathlib import Path

from senselens import store
from senselens.encoder import read_vectors
from senselens.errors import InputError, StoreError
from senselens.explainer import Explainer
from senselens.pipeline import Pipeline
from senselens.scales.files.saved import SUFFIX
from senselens.scales.layer_check import check_layers
from senselens.settings import FilePath
from senselens.tables import check_not_input
from senselens.text.targets import marked_uses

KIND = "prepared model"


def check_path(path: FilePath, lens: Pipeline) -> None:
    """Refuse what cannot be written, before the work."""
    file = Path(path).expanduser()
    if file.suffix.lower() != SUFFIX or not file.parent.is_dir():
        raise InputError(f"Cannot write {path}; name a {SUFFIX} file in a folder that exists.")
    check_not_input(lens.settings.inputs, [file])


def save(lens: Pipeline, path: FilePath) -> None:
    """The file holds only what is built from shipped data, and none of the user's scales."""
    check_path(path, lens)
    encoder = lens.encoder
    plain = Pipeline(replace(lens.settings, scales=None, matcher=None, dictionary=None))
    plain.encoder, plain.layers = encoder, lens.layers
    entries = encoder.entries = []
    try:
        _use_once(plain)
    finally:
        encoder.entries = None
    # Terms are cached by request, and another user's requests would differ, so they go in as one.
    entries = [entry for entry in entries if entry[0] != "terms"]
    terms = plain.builder().terms
    entries.append(
        ("composites", terms.source, terms.stored(plain.catalogue.built_in, fresh=False))
    )
    arrays = {
        f"{number}/{name}": array
        for number, (_, _, stored) in enumerate(entries)
        for name, array in stored.arrays.items()
    }
    listed = [{"kind": kind, "source": source, "info": s.info} for kind, source, s in entries]
    source = {"model": encoder.fingerprint, "layers": lens.layers}
    store.save(Path(path).expanduser(), KIND, source, store.Stored(arrays, {"entries": listed}))


def load(lens: Pipeline, path: FilePath) -> None:
    """Fill the cache from a file of this very model. What the cache has already stays."""
    whole = store.load(Path(path).expanduser(), KIND, {"model": lens.encoder.fingerprint})
    for number, entry in enumerate(whole.info["entries"]):
        if not entry["kind"].replace("-", "").isalnum():  # it becomes part of a file's name
            raise StoreError(f"{path} is damaged; save it again.")
        prefix = f"{number}/"
        arrays = {
            n.removeprefix(prefix): a for n, a in whole.arrays.items() if n.startswith(prefix)
        }
        stored = store.Stored(arrays, entry["info"])
        lens.encoder.cached(entry["kind"], entry["source"], lambda: stored)  # noqa: B023


def _use_once(lens: Pipeline) -> None:
    """Ask for every part that the commands need with default options."""
    check_layers(lens.encoder)
    for scale in lens.catalogue.built_in:
        lens.builder().agreement(scale)
    uses = marked_uses("A huge [wave] hit the beach.")
    for reading in ("word", "framing"):
        explainer = Explainer.of(lens, reading=reading)
        explainer.explain(uses, read_vectors(lens.encoder, uses, explainer.layers).vectors)
