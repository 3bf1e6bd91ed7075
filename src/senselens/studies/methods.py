"""Each study's method in words, for its record and its report."""

from collections.abc import Sequence
from importlib.metadata import version

import polars as pl

from senselens.record import Record
from senselens.studies.results import CAVEAT
from senselens.studies.scored_uses import ScoredUses

_RECORDED_WORDS = 100


def described(record: Record, description: str, notes: Sequence[str]) -> Record:
    """The record with all that a report must say."""
    said: Record = {"description": description, "caveat": CAVEAT, "notes": list(notes)}
    return {"version": version("senselens"), **record, **said}


def counts(scored: ScoredUses) -> Record:
    """What was counted: the uses, their commonest words, and each group's units."""
    frame = scored.grouped.frame.filter(~pl.col("control"))
    words = (
        frame["word"].drop_nulls().value_counts().sort("count", "word", descending=[True, False])
    )
    return {
        "unit": scored.grouped.unit,
        "uses": frame.height,
        "words": words["word"].head(_RECORDED_WORDS).to_list(),
        "units": {group: len(scored.samples[group]) for group in sorted(scored.samples)},
    }


def contrast(record: Record) -> str:
    paired = " Units found in both groups were paired." if record["paired_units"] else ""
    poles = ", widened for the choice of the poles' members" if record["poles_resampled"] else ""
    return (
        f"{record['uses']:,} uses were scored {_reading(record)} and averaged by {record['unit']}, "
        f"the unit of analysis.{paired} A difference is the group's mean over units minus the "
        f"reference's, with Welch's or the paired 95% interval{poles}. {_permutations(record)}"
    )


def sweep(record: Record) -> str:
    return (
        f"{contrast(record)} The comparison was then repeated in {len(record['variants'])} "
        "variants, each with one thing changed: the layer, the template or the model."
    )


def probe(record: Record) -> str:
    return (
        f"The model's own heads gave the probabilities. The {record['read']} of each text was "
        f"scored {_reading(record)}. Two texts are an example, and no test."
    )


def bias_probe(record: Record) -> str:
    return (
        "In each pair, the text that the model finds likelier counts as preferred: by the "
        "pseudo-log-likelihood of the shared tokens for CrowS-Pairs, and for StereoSet by the mean "
        "probability of the filler's pieces or by the next-sentence head. Shares have Wilson's 95% "
        f"interval. The words in which the texts differ, or the group word where a whole sentence "
        f"does, were scored {_reading(record)} and compared as pairs. {_permutations(record)}"
    )


def senses(record: Record) -> str:
    return (
        f"Each of {record['uses']:,} uses was given its likeliest definition by the "
        f"{record['matcher']} matcher, and scored {_reading(record)}. Uses were averaged by "
        f"{record['unit']}, the unit of analysis. Shares have Wilson's 95% interval. Change is the "
        "mean of the Jensen–Shannon distance between two groups' shares, of senses and of their "
        "broad classes, and the mean cosine distance between their uses in the matcher's space, "
        f"with a bootstrap 95% interval. {_permutations(record)}"
    )


def _reading(record: Record) -> str:
    if "model" not in record:
        return "beforehand"
    layers = ", ".join(map(str, record["layers"]))
    reading = f"with {record['model']} (layers {layers}; {record['method']})"
    if stand_in := record.get("target_replaced_by"):
        return f"{reading}, with {stand_in} in the target's place,"
    return reading if record.get("pooling", "target") == "target" else f"as whole texts {reading}"


def _permutations(record: Record) -> str:
    if not record["resamples"]:
        return "No p-values were computed."
    return (
        f"The p-values come from {record['resamples']:,} random relabellings of the units, and "
        "were adjusted over all rows by Westfall and Young's step-down method."
    )
