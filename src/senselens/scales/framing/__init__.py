"""The framing reading: what a sentence says of its target, on any scale.

`vectors` reads a use with its target hidden. `sentences` holds the model-labelled examples, from
which `fit` learns one linear map. `builder` takes every scale's direction through that map, and
`ranking` chooses the scales that a sentence speaks to.
"""
