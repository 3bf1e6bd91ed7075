"""`senses`' graded change against people's judgements of 46 words, in DWUG EN.

python -m benchmarks.meaning_change DATA [--model NAME] [--sample N]
"""

import argparse
from pathlib import Path

from senselens import Lens, stats, studies
from senselens.settings import DEFAULT_MODEL
from senselens.tables import read_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--sample", type=int, help="uses of each word in each period")
    options = parser.parse_args()
    folder = options.data / "dwug_en"
    found = studies.senses(
        Lens(options.model), folder / "data", by="grouping", scales="valence", sample=options.sample
    )
    gold = read_table(folder / "stats" / "opt" / "stats_groupings.csv", expect=["lemma"])
    truth = dict(zip(gold.cells("lemma"), gold.floats("change_graded"), strict=True))
    lemmas, changes = found.table.select("lemma", "change")
    print(f"{found.record['uses']:,} uses, {found.record['matcher']} matcher")
    print("Spearman:", stats.correlation(changes, [truth[lemma] for lemma in lemmas]))
    print("Most changed:", ", ".join(lemmas.head(5)))
    print("Least changed:", ", ".join(lemmas.tail(5)))


if __name__ == "__main__":
    main()
