"""Each study's method in words, for its record and its report."""

from collections.abc import Sequence
from importlib.metadata import version

import polars as pl

from senselens.record import Record
from senselens.studies.results import CAVEAT
from senselens.studies.scored_uses import ScoredUses

_RECORDED_WORDS = 100
_NAMED = 12
_READINGS = {
    "word": "The scores are the word reading: the target as it is meant in its text.",
    "framing": "The scores are the framing reading: what the target's sentence says of it, read "
    "with a neutral name in the target's place.",
}


def described(record: Record, description: str, notes: Sequence[str]) -> Record:
    """The record with all that a report must say."""
    said: Record = {"description": description, "caveat": CAVEAT, "notes": list(notes)}
    return {"version": version("senselens"), **record, **said}


def counts(scored: ScoredUses, *, by_group: bool = True) -> Record:
    """What was counted: the uses, their commonest words, and each group's units."""
    frame = scored.grouped.frame.filter(~pl.col("control"))
    words = (
        frame["word"].drop_nulls().value_counts().sort("count", "word", descending=[True, False])
    )
    return {
        "unit": scored.grouped.unit,
        "uses": frame.height,
        "words": words["word"].head(_RECORDED_WORDS).to_list(),
        "units": {group: len(scored.samples[group]) for group in sorted(scored.samples)}
        if by_group
        else {"all": frame["unit"].n_unique()},
    }


def provenance(record: Record) -> str:
    """The sentences that every study of scores starts with: what was read, how, and on what."""
    words, scales = record.get("words", []), record["scales"]
    origins: dict[str, list[str]] = {}
    for scale in scales:
        origins.setdefault(record.get("origins", {}).get(scale, ""), []).append(scale)
    named = "; ".join(
        _some(names) + f" ({origin})" * bool(origin) for origin, names in origins.items()
    )
    templates = record.get("templates")
    return sentences(
        f"{record['uses']:,} uses{f' of {_some(words)}' if words else ''} from "
        f"{record['input']['name']} were scored {_reading(record)} on the "
        f"{'scale' if len(scales) == 1 else 'scales'} {named}.",
        templates and f"The words were set into the templates {_some(templates)}.",
        _READINGS.get(record.get("reading", "")),
        f"The software was senselens {version('senselens')}, whose scales follow SensePOLAR "
        "(Engler, Sikdar, Lutz and Strohmaier 2022).",
    )


def contrast(record: Record) -> str:
    unit, control = record["unit"], record.get("control")
    sizes = _some([f"{group} {size:,}" for group, size in record["units"].items()], quoted=False)
    poles = ", widened for the choice of the poles' members" if record["poles_resampled"] else ""
    return sentences(
        provenance(record),
        f"Uses were grouped by {record['by']} and averaged by {unit}, the unit of analysis "
        f"(units: {sizes}).",
        not record.get("templates") and "Copies of a text counted once.",
        record["paired_units"] and "Units found in both groups were paired.",
        record["mix_held_fixed"] and "The mix of words was held fixed, by a fixed effect for each.",
        control and f"The control words {_some(control)} went through the same comparison.",
        "A difference is the group's mean over units minus the reference's, with Welch's or the "
        f"paired 95% interval, corrected for skewness{poles}.",
        "The effect size is Hedges' g over units.",
        _permutations(record),
    )


def sweep(record: Record) -> str:
    return (
        f"{contrast(record)} The comparison was then repeated in {len(record['variants'])} "
        "variants, each with one thing changed: the layer, template, model or reading."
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
    others = len(record["control"])
    return sentences(
        f"Each of {record['uses']:,} uses was given its likeliest definition by the "
        f"{record['matcher']} matcher (after Chang and Chen 2019), and scored {_reading(record)}.",
        "Uses with one definition, and similar uses that fit none, formed clusters, and clusters "
        "with similar vectors were merged into senses.",
        record["edited"] and "The senses were then regrouped or renamed by hand.",
        f"Uses were averaged by {record['unit']}, the unit of analysis. Shares have Wilson's 95% "
        "interval. Change is the mean of the Jensen–Shannon distance between two groups' shares, "
        "of clusters and of senses, and the mean cosine distance between their uses in the "
        "matcher's space, with a bootstrap 95% interval.",
        _permutations(record),
        "A word counted as changed if its adjusted p was at most 0.05, and its change beyond "
        f"chance exceeded that of nine in ten of {others} other words in the same texts or, where "
        "fewer than ten could be compared, a fixed drift.",
    )


def sentences(*parts: object) -> str:
    """Joins those that are text, and passes over those whose condition failed."""
    return " ".join(each for each in parts if each and isinstance(each, str))


def _some(names: Sequence[str], *, quoted: bool = True) -> str:
    shown = ", ".join(f"“{name}”" if quoted else name for name in names[:_NAMED])
    return shown + " and others" * (len(names) > _NAMED)


def _reading(record: Record) -> str:
    if "model" not in record:
        return "beforehand"
    layers = ", ".join(map(str, record["layers"]))
    revision = f"revision {record['revision']}; " if record.get("revision") else ""
    reading = f"with {record['model']} ({revision}layers {layers}; {record['method']})"
    if stand_in := record.get("target_replaced_by"):
        return f"{reading}, with {stand_in} in the target's place,"
    return reading if record.get("pooling", "target") == "target" else f"as whole texts {reading}"


def _permutations(record: Record) -> str:
    if not record["resamples"]:
        return "No p-values were computed."
    return (
        f"The p-values come from {record['resamples']:,} random relabellings of the units, and "
        "were adjusted over all rows by Westfall and Young's (1993) step-down method."
    )
