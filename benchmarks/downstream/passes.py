"""Each encoder pass is made once, and kept in the cache for all heads and later runs."""

from senselens import store
from senselens.downstream import FineTuned
from senselens.downstream.states import HeadInputs


def read_once(model: FineTuned, texts: list) -> HeadInputs:
    def build() -> store.Stored:
        states = model.read(texts)
        names = ("vectors", "edges", "offsets")
        return store.Stored({name: getattr(states, name) for name in names})

    encoder = model.lens.encoder
    source = {
        "model": encoder.fingerprint,
        "precision": encoder.precision,
        "texts": store.digest(texts),
    }
    arrays = store.cached("benchmark-states", source, build).arrays
    return HeadInputs(encoder.fingerprint, texts, **arrays)
