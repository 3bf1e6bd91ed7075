"""Rebuild the default model's arrays in the package: `python -m senselens.scales.shipped`."""

from senselens import store
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import open_dictionary
from senselens.scales.builder import SpaceBuilder, term_key
from senselens.scales.catalogue import Catalogue
from senselens.scales.embedder import Embedder
from senselens.scales.poles import quantise
from senselens.scales.reference import measure
from senselens.settings import Settings


def rebuild() -> None:
    encoder = Encoder()
    embedder = Embedder(encoder, encoder.layers())
    catalogue = Catalogue(open_dictionary(), Settings())
    source = embedder.source | {"dictionary": catalogue.dictionary.identity}
    reference = measure(embedder, catalogue.dictionary)
    store.save(store.shipped_path("reference"), "reference", source, reference)

    builder = SpaceBuilder(embedder, catalogue, "projection")
    poles = [pole for scale in catalogue.pairs for pole in (scale.low, scale.high)]
    terms = {term_key(term): term for pole in poles for term in pole.terms}
    stored = store.Stored(quantise(builder.embed(list(terms.values()))), {"terms": list(terms)})
    store.save(store.shipped_path("poles"), "poles", builder.source, stored)


if __name__ == "__main__":
    rebuild()
