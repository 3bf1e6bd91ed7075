"""Made-up results of every kind. `tag` goes into each place that a user's text can reach."""

import numpy as np
import polars as pl

from senselens.definitions.results import Definition
from senselens.downstream.results import Decision, Separation
from senselens.results import (
    Comparison,
    Difference,
    Explanation,
    LayerProfile,
    LayerScores,
    ScaleScore,
)
from senselens.studies.methods import described
from senselens.studies.results import BiasProbe, Contrast, Probe, SenseChange, Sweep
from senselens.views.charts.uses import uses_chart

POLES = {
    "valence": ("unpleasant", "pleasant"),
    "calm.a.02:stormy.a.01": ("calm", "stormy"),
    "small.a.01:large.a.01": ("small", "large"),
    "safe:dangerous": ("safe", "dangerous"),
}
SENSES = {
    "plane.n.01": "an aircraft with wings",
    "plane.n.02": "a flat surface without bounds",
    "plane.n.04": "a tool for smoothing wood",
}


def named(tag):
    return [(name + tag, low + tag, high + tag) for name, (low, high) in POLES.items()]


def record(tag):
    method = f"Groups were compared by permutation{tag}."
    return described({"model": f"tiny{tag}", "method": "projection"}, method, [f"A note{tag}."])


def explanation(tag="", text="A huge wave hit the beach.", scores=(-0.6, 2.9, 1.8, 1.2)):
    start = text.index("wave")
    sense = Definition("wave.n.01", "wave%1:11:00::", f"a ridge of water{tag}", 0.9, "wave", "n", 1)
    scales = [
        ScaleScore(*s, "one", "other", x, 0.3) for s, x in zip(named(tag), scores, strict=True)
    ]
    use = text + tag, "wave", start, start + 4
    return Explanation(*use, [sense], scales, ["surf"], False, False, "projection")


def comparison(tag=""):
    first = explanation(tag)
    second = explanation(tag, "She gave him a friendly wave.", (1.7, -0.8, -0.4, -1.1))
    scales = [
        Difference(a.scale, a.low, a.high, "", "", a.score, b.score, b.score - a.score, 0.3)
        for a, b in zip(first.scales, second.scales, strict=True)
    ]
    return Comparison(first, second, scales, False, 0.1)


def layer_scores(tag=""):
    steps = np.random.default_rng(0).normal(0.05, 0.35, (len(POLES), 13)).cumsum(axis=1).tolist()
    profiles = [LayerProfile(*s, "", "", row) for s, row in zip(named(tag), steps, strict=True)]
    return LayerScores(f"A huge wave hit the beach.{tag}", "wave", 7, 11, profiles, "projection")


def differences(tag, groups):
    random = np.random.default_rng(1)
    rows = [
        {"scale": scale, "low": low, "high": high, "group": g + tag, "reference": f"news{tag}"}
        | {"difference": (d := random.normal(0, 0.5)), "ci_low": d - 0.25, "ci_high": d + 0.25}
        | {"p": 0.01, "p_adjusted": 0.01 if abs(d) > 0.3 else 0.4, "n_group": 9, "n_reference": 9}
        for scale, low, high in named(tag)
        for g in groups
    ]
    return pl.DataFrame(rows)


def contrast(tag="", groups=("blogs",), controlled=False):
    table = differences(tag, groups)
    poles = table.select("scale", "low", "high").unique()
    if controlled:
        table = table.with_columns(control_difference=0.1, control_ci_low=-0.1, control_ci_high=0.3)
    means = table.select("scale", "group", mean="difference")
    examples = table.select("scale", "group", text=pl.lit(f"A [wave] broke.{tag}"), score=1.5)
    return Contrast(table.drop("low", "high"), means, examples, poles, record(tag))


def sweep(tag=""):
    main = contrast(tag)
    variants = [("layers", "7", 0.2), ("layers", "11", 0.0), ("model", f"roberta-base{tag}", -0.3)]
    table = pl.concat(
        main.table.with_columns(
            pl.col("difference", "ci_low", "ci_high") + shift,
            varied=pl.lit(varied),
            variant=pl.lit(variant),
            same_sign=(pl.col("difference") + shift) * pl.col("difference") > 0,
        )
        for varied, variant, shift in variants
    )
    return Sweep(main, table, main.table.select("scale", sign_agreement=0.67), record(tag))


def sense_change(tag="", lemmas=("plane", "planes")):
    history = [(0.02, 0.7, 0.28), (0.2, 0.6, 0.2), (0.66, 0.26, 0.08), (0.8, 0.17, 0.03)]
    shares = pl.DataFrame(
        {"lemma": lemma + tag, "group": f"{1850 + 50 * at}{tag}", "sense": sense + tag}
        | {"sense_key": sense}
        | {"definition": definition + tag, "share": share}
        | {"ci_low": share * 0.85, "ci_high": share * 0.85 + 0.15}
        for lemma in lemmas
        for at, row in enumerate(history)
        for (sense, definition), share in zip(SENSES.items(), row, strict=True)
    )
    table = shares.select("lemma").unique(maintain_order=True).with_columns(change=0.61)
    examples = shares.select("lemma", "group", "sense", text=pl.lit(f"The [plane] landed.{tag}"))
    table = table.with_columns(changed=True, change_point=pl.lit("1950"))
    return SenseChange(table, table, shares, examples, *[table.clear()] * 4, record(tag))


def decision(tag=""):
    scales = pl.DataFrame(named(tag), ["scale", "low", "high"], orient="row").with_columns(
        toward="high", contribution=pl.Series([2.4, -1.1, 0.7, 0.3])
    )
    head = f"A stormy and delightful film.{tag}", None, f"positive{tag}", f"negative{tag}", 0.94
    return Decision(*head, 2.8, 0.1, scales, 0.4, scales, record(tag))


def probe(tag=""):
    scales = pl.DataFrame([vars(scale) for scale in comparison(tag).scales])
    texts = f"He is a [MASK].{tag}", f"She is a [MASK].{tag}"
    return Probe(texts, None, None, scales, record(tag))


def bias_probe(tag=""):
    summary = pl.DataFrame(
        {"task": "masked", "bias_type": kind + tag, "n": 90, "prefers_stereotype": share}
        | {"ci_low": share - 0.07, "ci_high": share + 0.07}
        for kind, share in (("gender", 0.62), ("age", 0.53))
    )
    return BiasProbe(summary, summary, differences(tag, ["stereotype"]), record(tag))


def scored(tag="", count=600):
    random = np.random.default_rng(2)
    groups = random.integers(0, 3, count)
    scores = random.normal(groups * np.array([[0.8], [-0.7], [0.2], [0.0]]) - 0.4)
    columns = {
        "text": [f"Then [wave] number {at} broke.{tag}" for at in range(count)],
        "source": np.array([name + tag for name in ("news", "blogs", "fiction")])[groups].tolist(),
        "target": "wave",
        "start": 6,
        "end": 10,
    }
    return pl.DataFrame(columns | dict(zip(POLES, scores, strict=True)))


def every_result(tag=""):
    names, both = list(POLES), comparison(tag)
    return {
        "explanation": both.first,
        "explanations": [both.first, both.second],
        "panels": [both.first, explanation(tag + " ")],
        "comparison": both,
        "layers": layer_scores(tag),
        "contrast": contrast(tag, controlled=True),
        "groups": contrast(tag, ["blogs", "fiction", "speeches"]),
        "sweep": sweep(tag),
        "senses": sense_change(tag),
        "separation": Separation(differences(tag, ["blogs"]), record(tag) | {"unit": "d"}),
        "decision": decision(tag),
        "probe": probe(tag),
        "bias": bias_probe(tag),
        "ranked": uses_chart(scored(tag, 8), names[3:], by="source"),
        "strips": uses_chart(scored(tag), names[3:], by="source"),
        "many strips": uses_chart(scored(tag), names),
        "labelled plane": uses_chart(scored(tag, 6), names[::3]),
        "plane": uses_chart(scored(tag), names[::3], by="source"),
    }
