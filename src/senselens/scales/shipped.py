"""Rebuild the default model's shipped arrays: `python -m senselens.scales.shipped [KIND]...`.

Each kind is built from those before it in `KINDS`.
"""

import sys
from collections.abc import Sequence

from senselens import store
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import open_dictionary
from senselens.scales.builder import SpaceBuilder
from senselens.scales.catalogue import Catalogue
from senselens.scales.core import fitted
from senselens.scales.embedder import Embedder
from senselens.scales.framing import fit as framing
from senselens.scales.reference import measure
from senselens.settings import Settings

KINDS = (
    "reference",
    "poles",
    "composites",
    fitted.KIND,
    fitted.SENSES_KIND,
    fitted.LAYERS_KIND,
    framing.KIND,
)


def rebuild(kinds: Sequence[str] = KINDS) -> None:
    encoder, catalogue = Encoder(precision="bf16"), Catalogue(open_dictionary(), Settings())
    for kind in sorted(kinds, key=KINDS.index):
        builder = SpaceBuilder(Embedder(encoder, encoder.layers()), catalogue, "projection")
        store.save(store.shipped_path(kind), kind, *_built(kind, builder))


def _built(kind: str, builder: SpaceBuilder) -> tuple[store.Source, store.Stored]:
    embedder, catalogue = builder.embedder, builder.catalogue
    if kind == "reference":
        source = embedder.source | {"dictionary": catalogue.dictionary.identity}
        return source, measure(embedder, catalogue.dictionary)
    if kind == "poles":
        return builder.source, builder.terms.stored(catalogue.pairs)
    if kind == "composites":
        stored = builder.terms.stored(catalogue.built_in, compress=True)
        builder.terms.take(stored)
        agreement = {scale.name: builder.measure_agreement(scale) for scale in catalogue.built_in}
        return builder.source, store.Stored(stored.arrays, stored.info | {"agreement": agreement})
    if kind == fitted.KIND:
        return builder.core.source, builder.core.fit()
    if kind == fitted.SENSES_KIND:
        return fitted.senses_source(), fitted.fit_senses()
    if kind == framing.KIND:
        examples = framing.FramingExamples.read(embedder.encoder, [embedder.layers])
        return framing.source(embedder.encoder, embedder.layers), examples.fit(0)
    with builder.by_layer(embedder.encoder.layers("all")) as builders:
        stored = fitted.stored_by_layer([each.core for each in builders])
    return builder.core.source | {"layers": "each"}, stored


if __name__ == "__main__":
    rebuild(sys.argv[1:] or KINDS)
