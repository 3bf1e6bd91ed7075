"""The joint matcher's weights, which `python -m benchmarks.joint_weights` fits.

Counts and sense numbers enter as logarithms.
"""

SENSE_WEIGHTS = {
    # The cosines with WordNet's keys. The more often SemCor tags a sense, the more its trained key
    # is believed, and the less its gloss key.
    "trained": 10.05,
    "gloss": 7.21,
    "trained by count": 1.19,
    "gloss by count": -0.96,
    # A key that is near all of a word's senses is near every use of it, which is no evidence.
    "centrality": -4.43,
    # A key that blends several words is further from the uses of each.
    "synonyms": 0.29,
    # Training has already made frequent senses likelier, so these mostly correct it.
    "count": -0.12,
    "untagged": 0.65,
    "number": -0.21,
    "first": -0.25,
    # A name, where the target has no capital.
    "capital": -1.28,
    # Senses that WordNet lacks, whose keys were made from their definitions and examples.
    "made": 1.64,
    "made trained": 14.49,
    "all made trained": 3.39,
    "made gloss": 3.09,
    "made centrality": -2.39,
    "made number": -0.15,
    "made with examples": -2.7,
    "supplement": 0.1,
    # Senses of a listed phrase around the target.
    "phrase": 1.66,
    "phrase length": 0.46,
    # In "kicked the bucket" and "hot dog" the target keeps a nearly literal vector, so "handicap"
    # gives back some of the lead that the best sense has over the phrase. A phrase is compositional
    # if its key is like the word's own ("likeness") or its definition holds the word ("literal").
    "idiom": 1.59,
    "idiom handicap": 2.35,
    "idiom likeness": -2.53,
    "idiom literal": -3.31,
    "modifier": 5.24,
    "modifier handicap": -1.48,
    "modifier likeness": -17.55,
    "modifier literal": -2.89,
}
"""The softmax over a use's listed senses."""

ADAPTER_SHIFTS = {"count": 0.1, "number": -0.25}
"""An adapter's cosines are less sure, so the priors weigh more. Set on SemEval-2007 for RoBERTa."""

UNLISTED_SHARE = 0.03
"""The share of uses that is assumed to have a sense that WordNet lacks."""

UNLISTED_WEIGHTS = {
    "bias": 4.67,
    # These five are means over the listed senses, weighted by their probabilities.
    "fit": -10.75,
    "made fit": -6.22,
    "made": -3.07,
    "count": -0.28,
    "phrase": -2.87,
    # How many senses are listed.
    "senses": -0.79,
    # Whether WordNet has other senses of the word, and by how much the best of them fits better.
    "rivals": 0.1,
    "rival's lead": 5.05,
    # The same again where only one sense is listed and WordNet has several, as in most glossaries.
    "lone sense": 1.43,
    "lone sense's deficit": 4.08,
}
"""The log-odds that no listed sense fits."""
