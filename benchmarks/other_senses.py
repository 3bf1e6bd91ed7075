"""Definitions beyond common WordNet senses: rare ones, phrases, and Oxford's dictionary."""

import csv
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from benchmarks.definition_sets import oxford_uses, phrase_uses, rare_uses, todays_uses
from senselens import Lens
from senselens.definitions import Definer, Ranking
from senselens.definitions.evaluation import accuracy, hits
from senselens.definitions.training.calibrate import bare
from senselens.encoder import resumable_vectors
from senselens.lexicon.dictionary import open_dictionary
from senselens.lexicon.tagged import Tagged
from senselens.settings import DEFAULT_MODEL, SUPPLEMENT, WORDNET


def rank(lens: Lens, definer: Definer, tagged: Sequence[Tagged]) -> list[Ranking]:
    uses = [item.use for item in tagged]
    states = resumable_vectors(lens.encoder, uses, definer.layers, label="Embedding")
    return definer.rank(uses, states, top=1)


def without_right_senses(lens: Lens, glossary: Path, uses: Sequence[Tagged]) -> list[Ranking]:
    """Each use's ranking by a glossary that lacks its sense.

    A glossary lacks one sense of each word, so there are as many as a word has senses.
    """
    with glossary.open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    found: dict[int, Ranking] = {}
    for number in sorted({tagged.senses[0].number for tagged in uses}):
        some = {at: tagged for at, tagged in enumerate(uses) if tagged.senses[0].number == number}
        removed = {(tagged.id, tagged.senses[0].definition) for tagged in some.values()}
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "glossary.csv")).open("w", encoding="utf-8") as file:
                kept = (row for row in rows if (row[0], " ".join(row[1].split())) not in removed)
                csv.writer(file).writerows([header, *kept])
            definer = Definer(lens.encoder, open_dictionary(path), layers=lens.layers)
            found.update(zip(some, rank(lens, definer, list(some.values())), strict=True))
    return [found[at] for at in range(len(uses))]


def main(
    data: Path,
    model: str = DEFAULT_MODEL,
    half: str = typer.Option("dev", help="Which half of the Oxford uses: dev or test."),
) -> None:
    lens = Lens(model, dictionary=[WORDNET, SUPPLEMENT])
    rare, phrases = rare_uses(lens.dictionary.base), phrase_uses(lens.dictionary.base)
    for name, uses in {"Rare senses": rare, "Rare senses, bare": list(map(bare, rare))}.items():
        print(f"{name}: {hits(rank(lens, lens.definer, uses), uses).mean():.1%} of {len(uses)}")
    for uses in (phrases, todays_uses(lens.dictionary)):
        right = hits(rank(lens, lens.definer, uses), uses)
        for meant in sorted({tagged.id for tagged in uses}):
            own = right[[tagged.id == meant for tagged in uses]]
            print(f"Meant as {meant}: {own.sum()} of {len(own)}")

    glossary = data / "dictionaries" / "oxford_glossary.csv"
    oxford = open_dictionary(glossary)
    uses = oxford_uses(data, oxford, half)
    listed = rank(lens, Definer(lens.encoder, oxford, layers=lens.layers), uses)
    print("Oxford:", accuracy(listed, uses))
    unlisted = [
        [r.unlisted for r in own] for own in (listed, without_right_senses(lens, glossary, uses))
    ]
    area = roc_auc_score(np.repeat([False, True], len(uses)), np.ravel(unlisted))
    print(f"Unlisted: area under the curve {area:.3f}; means", np.mean(unlisted, axis=1).round(3))


if __name__ == "__main__":
    typer.run(main)
