"""How well the scales that `explain` shows describe a word.

python -m benchmarks.top_scales properties DATA [--unseen]
python -m benchmarks.top_scales sentences FILE [--unseen]
python -m benchmarks.top_scales labels
python -m benchmarks.top_scales rebuilt

`--unseen` first fits the core again without the test words.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import typer

from benchmarks.unseen import lens_without
from senselens import Lens, stats
from senselens.results import Explanation
from senselens.scales.core.labels import read_labels
from senselens.scales.directions import between, borrowed
from senselens.scales.scale import Pole, Scale, Term
from senselens.text.targets import find_uses

MIN_NOUNS = 3
LIST_WORDS = 5

app = typer.Typer(help=__doc__)


def words_shown(explanation: Explanation) -> list[str]:
    """The pole on the side of each score."""
    return [scale.high if scale.score > 0 else scale.low for scale in explanation.scales]


@app.command()
def properties(data: Path, unseen: bool = False) -> None:
    """The share of McRae's "is X" and "tastes X" properties that are shown, in that very word."""
    norms = pl.read_csv(data / "properties" / "mcrae_half.csv")
    nouns = {concept: concept.split("_(")[0].replace("_", " ") for concept in norms["concept"]}
    lens = lens_without(nouns.values()) if unseen else Lens()
    found = lens.explain_all([f"They talked about the [{n}] for a while." for n in nouns.values()])
    shown = dict(zip(nouns, map(words_shown, found), strict=True))
    hits = defaultdict(list)
    for concept, feature in norms.select("concept", "feature").iter_rows():
        verb, _, quality = feature.partition("_")
        if verb in ("is", "tastes"):
            hits[feature].append(quality.replace("_", " ") in shown[concept])
    shares = [np.mean(each) for each in hits.values() if len(each) >= MIN_NOUNS]
    print(f"{np.mean(shares):.1%} of {len(shares)} properties, over {len(nouns)} nouns")


@app.command()
def sentences(file: Path, unseen: bool = False) -> None:
    """Print the scales shown for each line's [target], for a reader to grade."""
    lens, lines = Lens(), file.read_text("utf-8").strip().splitlines()
    uses = find_uses(lines, lens.dictionary.forms)
    if unseen:
        lens = lens_without(use.target for use in uses)
    counts = []
    for use, found in zip(uses, lens.explain_all(uses), strict=True):
        sides = [(s.high, s.low) if s.score > 0 else (s.low, s.high) for s in found.scales]
        poles = [
            word if other.startswith("not ") else f"{word} (not {other})" for word, other in sides
        ]
        print(f"{use.marked} | {', '.join(poles) or 'none'}")
        counts.append(len(poles))
    print(f"{sum(counts)} scales; {np.mean(np.array(counts) >= 3):.1%} of words have three or more")


@app.command()
def labels() -> None:
    """The size of the core's tables, and its scales' agreement on words left out."""
    grades, agreement = read_labels().grades, Lens().builder().core.agreement
    counts = np.isfinite(grades).sum(axis=0)
    print(f"{len(grades):,} senses, {len(counts)} scales, {counts.sum():,} grades")
    print("Grades a scale: least, median, most:", np.quantile(counts, [0, 0.5, 1]))
    print("Agreement: least, median, most:", np.quantile(list(agreement.values()), [0, 0.5, 1]))
    print("Lowest:", *(f"{n} {agreement[n]:.2f}" for n in sorted(agreement, key=agreement.get)[:8]))


@app.command()
def rebuilt() -> None:
    """Each two-sided core scale from its pole words alone, with and without the other scales.

    The other scales were fitted to the same senses, though not to this scale's grades.
    """
    lens, table = Lens(), read_labels()
    builder, vectors = lens.builder(), lens.embed(table.sentences)
    core, rng = lens.space("core").weights, np.random.default_rng(0)
    lemmas = np.array([sense.lemma for sense in table.senses])
    found = defaultdict(list)
    for row, scale in enumerate(lens.catalogue.core):
        if scale.low.is_negated:
            continue
        grades = table.grades[:, row]
        lists = [
            rng.permutation(np.flatnonzero(side * grades >= 2))[:LIST_WORDS] for side in (-1, 1)
        ]
        pair = Scale("", *(replace(pole, core="") for pole in scale.poles.values()))
        short = Scale("", *(Pole("", tuple(Term.of(table.senses[at]) for at in p)) for p in lists))
        for kind, made in (("Two pole words", pair), (f"{LIST_WORDS} words a pole", short)):
            if not (made.low.terms and made.high.terms):
                continue
            own = between(builder.members(made).poles)
            lent = borrowed(own, np.delete(core, row, axis=0), builder.reference)
            rows = np.isfinite(grades) & ~np.isin(lemmas, [term.word for term in made.terms])
            scores = (vectors[rows] @ axis for axis in (own, lent))
            found[kind].append([stats.correlation(each, grades[rows]).value for each in scores])
    for kind, values in found.items():
        alone, helped = np.mean(values, axis=0)
        print(f"{kind}: {alone:.3f} alone, {helped:.3f} with the core, over {len(values)} scales")


if __name__ == "__main__":
    app()
