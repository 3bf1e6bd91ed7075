"""Framing `valence` against people's judgements of how a sentence treats a target.

python -m benchmarks.framing DATA [--development] [--reading word] [--model NAME] [--texts N]

A third of the sentences, by a hash of their text, is for development. The rest is reported.
"""

import argparse
import zlib
from pathlib import Path

import polars as pl

from senselens import Lens

SETS = {"news": "news.csv", "reviews": "laptops.csv"}


def judged(path: Path, *, development: bool, texts: int | None = None) -> pl.DataFrame:
    """The targets of one part. With `texts`, only those of so many sentences."""
    rows = pl.read_csv(path)
    hashes = pl.Series([zlib.crc32(text.encode()) for text in rows["text"]])
    rows = rows.with_columns(hash=hashes).filter((pl.col("hash") % 3 == 0) == development)
    return rows.filter(pl.col("hash").rank("dense") <= (texts or len(rows))).drop("hash")


def in_right_order(scored: pl.DataFrame) -> pl.Series:
    """For each two targets of one sentence that were judged differently. A tie is wrong."""
    pairs = scored.join(scored, on="text").filter(pl.col("polarity") > pl.col("polarity_right"))
    return pairs["valence"] > pairs["valence_right"]


def report_other_scales(lens: Lens, reading: str) -> None:
    """On model-labelled pairs that show a pole without naming it, and that nothing is fitted to."""
    pairs = pl.read_csv(Path(__file__).with_name("framing_pairs.csv"))
    ordered = shown = 0
    for scale, *texts in pairs.iter_rows():
        low, high = (e.scales[0] for e in lens.explain_all(texts, scales=scale, reading=reading))
        ordered += high.score > low.score
        for sign, chosen in zip((-1, 1), lens.explain_all(texts, reading=reading), strict=True):
            shown += any(each.scale == scale and sign * each.score > 0 for each in chosen.scales)
    print(
        f"other scales: {ordered} of {len(pairs)} pairs in the right order; "
        f"explain shows the pole for {shown} of {2 * len(pairs)} sentences"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--reading", default="framing")
    parser.add_argument("--model")
    parser.add_argument("--texts", type=int, help="How many sentences of each set.")
    given = parser.parse_args()
    lens, orders = Lens(given.model), []
    for name, file in SETS.items():
        rows = judged(
            given.data / "framing" / file, development=given.development, texts=given.texts
        )
        # Naming the word confirms the offsets in sentences that have editorial brackets.
        word = pl.col("text").str.slice("start", pl.col("end") - pl.col("start"))
        scored = lens.score(rows.with_columns(word=word), "valence", reading=given.reading)
        scored = scored.drop_nulls("valence")
        spearman = scored.select(pl.corr("valence", "polarity", method="spearman")).item()
        orders.append(order := in_right_order(scored))
        print(
            f"{name}: Spearman {spearman:.3f} over {len(scored):,} of {len(rows):,} targets; "
            f"right order in {order.mean():.1%} of {len(order)} pairs"
        )
    both = pl.concat(orders)
    print(f"both: right order in {both.mean():.1%} of {len(both)} pairs")
    report_other_scales(lens, given.reading)


if __name__ == "__main__":
    main()
