"""The joint matcher's weights, which `python -m benchmarks.joint_weights` fits.

Counts and sense numbers enter as logarithms.
"""

SENSE_WEIGHTS = {
    # The cosines with WordNet's keys. The more often SemCor tags a sense, the more its trained key
    # is believed, and the less its gloss key.
    "trained": 9.14,
    "gloss": 6.59,
    "trained by count": 1.08,
    "gloss by count": -0.88,
    # A key that is near all of a word's senses is near every use of it, which is no evidence.
    "centrality": -4.06,
    # A key that blends several words is further from the uses of each.
    "synonyms": 0.26,
    # Training has already made frequent senses likelier, so these mostly correct it.
    "count": -0.11,
    "untagged": 0.59,
    "number": -0.18,
    "first": -0.23,
    # A name, where the target has no capital.
    "capital": -1.2,
    # Senses that WordNet lacks, whose keys were made from their definitions and examples.
    "made": 1.35,
    "made trained": 13.91,
    "all made trained": 4.18,
    "made gloss": 2.66,
    "made centrality": -2.52,
    "made number": -0.15,
    "made with examples": -2.57,
    "supplement": 0.37,
    # Senses of a listed phrase around the target.
    "phrase": 1.8,
    "phrase length": 0.33,
    # In "kicked the bucket" and "hot dog" the target keeps a nearly literal vector, so "handicap"
    # gives back some of the lead that the best sense has over the phrase. A phrase is compositional
    # if its key is like the word's own ("likeness") or its definition holds the word ("literal").
    "idiom": 1.83,
    "idiom handicap": 1.68,
    "idiom likeness": -2.78,
    "idiom literal": -3.5,
    "modifier": 5.29,
    "modifier handicap": -2.18,
    "modifier likeness": -17.63,
    "modifier literal": -2.78,
}
"""The softmax over a use's listed senses."""

UNLISTED_SHARE = 0.03
"""The share of uses that is assumed to have a sense that WordNet lacks."""

UNLISTED_WEIGHTS = {
    "bias": 4.61,
    # These five are means over the listed senses, weighted by their probabilities.
    "fit": -10.7,
    "made fit": -9.1,
    "made": -1.28,
    "count": -0.29,
    "phrase": -2.51,
    # How many senses are listed.
    "senses": -0.78,
    # Whether WordNet has other senses of the word, and by how much the best of them fits better.
    "rivals": -0.28,
    "rival's lead": 6.71,
    # The same again where only one sense is listed and WordNet has several, as in most glossaries.
    "lone sense": 0.0,
    "lone sense's deficit": 0.0,
}
"""The log-odds that no listed sense fits."""
