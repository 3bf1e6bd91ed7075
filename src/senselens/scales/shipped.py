"""Rebuild the default model's arrays in the package: `python -m senselens.scales.shipped`."""

from senselens import store
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import open_dictionary
from senselens.scales.builder import SpaceBuilder
from senselens.scales.catalogue import Catalogue
from senselens.scales.embedder import Embedder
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
    builder.terms.ship("poles", catalogue.pairs)
    builder.terms.ship("composites", catalogue.composites)


if __name__ == "__main__":
    rebuild()
