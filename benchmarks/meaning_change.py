"""`senses` against people's judgements of 46 words, in DWUG EN.

python -m benchmarks.meaning_change DATA [--model NAME] [--sample N]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from senselens import Lens, stats
from senselens.settings import DEFAULT_MODEL
from senselens.tables import read_table

NOISE = "-1"


def cluster_agreement(folder: Path, uses: pl.DataFrame) -> float:
    """The mean adjusted Rand index over words, on the uses that people could cluster."""
    names = read_table(folder / "data", expect=["context"]).frame["identifier"]
    scores = []
    for (lemma,), own in uses.group_by("lemma"):
        gold = read_table(folder / "clusters" / "opt" / f"{lemma}.csv", expect=["cluster"]).frame
        both = own.select("sense", identifier=names.gather(own["row"])).join(gold, on="identifier")
        scores.append(
            adjusted_rand_score(*both.filter(pl.col("cluster") != NOISE)["cluster", "sense"])
        )
    return float(np.mean(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--sample", type=int, help="uses of each word in each period")
    options = parser.parse_args()
    folder = options.data / "dwug_en"
    found = Lens(options.model).senses(
        folder / "data", by="grouping", scales="valence", sample=options.sample
    )
    gold = read_table(folder / "stats" / "opt" / "stats_groupings.csv", expect=["lemma"])
    truth = dict(zip(gold.cells("lemma"), gold.floats("change_graded"), strict=True))
    lemmas, changes = found.table.select("lemma", "change")
    print(f"{found.record['uses']:,} uses, {found.record['matcher']} matcher")
    print("Spearman:", stats.correlation(changes, [truth[lemma] for lemma in lemmas]))
    rated = found.table.with_columns(rating=pl.col("lemma").replace_strict(truth))
    for name, words in (
        ("under 0.2", pl.col("rating") < 0.2),
        ("0.5 or more", pl.col("rating") >= 0.5),
    ):
        called = rated.filter(words)["changed"]
        print(f"Called changed, of the {len(called)} words rated {name}: {called.sum()}")
    print(f"Adjusted Rand index: {cluster_agreement(folder, found.uses):.3f}")
    print("Most changed:", ", ".join(lemmas.head(5)))
    print("Least changed:", ", ".join(lemmas.tail(5)))


if __name__ == "__main__":
    main()
