"""Word sense disambiguation on the all-words set. All items are answered, so F1 is accuracy."""

from pathlib import Path

import numpy as np
import typer

from senselens import Lens
from senselens.definitions import Definer
from senselens.definitions.evaluation import accuracy, hits
from senselens.definitions.matchers.untrained import UntrainedMatcher
from senselens.definitions.training.calibrate import bare
from senselens.encoder import resumable_vectors
from senselens.lexicon.tagged import read_tagged
from senselens.settings import DEFAULT_MODEL


def main(
    data: Path,
    model: str = DEFAULT_MODEL,
    matcher: Path | None = None,
    untrained: bool = typer.Option(False, help="Leave the shipped matcher aside."),
    dictionary_names: list[str] | None = typer.Option(None, "--dictionary"),  # noqa: B008
    part: str = typer.Option("", help="One data set, such as semeval2007, the one to tune on."),
) -> None:
    lens = Lens(model, dictionary=dictionary_names, matcher=matcher)
    encoder, dictionary = lens.encoder, lens.dictionary
    chosen = UntrainedMatcher(encoder, dictionary, lens.layers) if untrained else matcher
    definer = Definer(encoder, dictionary, layers=lens.layers, matcher=chosen)
    given = read_tagged(data / "wsd_raganato" / "ALL", dictionary.base)
    given = [tagged for tagged in given if tagged.id.startswith(part)]
    readings = [tagged.use for tagged in given]
    states = resumable_vectors(encoder, readings, definer.layers, label="Embedding")

    sets = np.array([tagged.id.split(".")[0] for tagged in given])
    pos = np.array([tagged.use.pos for tagged in given])
    first = np.array([any(sense.number == 1 for sense in tagged.senses) for tagged in given])
    groups = {name: sets == name for name in np.unique(sets)} | {
        p: pos == p for p in np.unique(pos)
    }
    groups["not the first sense"] = ~first
    groups["nor in SemCor"] = ~first & [not any(s.count for s in tagged.senses) for tagged in given]
    print(f"{len(given):,} items; first sense {100 * first.mean():.1f}")
    for way, uses in {"Lemma and POS given": given, "Bare": list(map(bare, given))}.items():
        rankings = definer.rank([tagged.use for tagged in uses], states, top=1)
        whole, right = accuracy(rankings, uses), hits(rankings, uses)
        print(f"{way}: F1 {100 * whole.right:.1f}, calibration error {whole.calibration_error:.3f}")
        print("  " + ", ".join(f"{name} {100 * right[g].mean():.1f}" for name, g in groups.items()))
        poor = np.array([ranking.poor_fit for ranking in rankings])
        print(f"  poor fit: {poor.sum()} items, of which {right[poor].sum()} were right")


if __name__ == "__main__":
    typer.run(main)
