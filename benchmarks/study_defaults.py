"""How often `contrast`, with default options, finds a difference in real texts that have none.

python -m benchmarks.study_defaults DATA [--word god] [--runs 400]
"""

import argparse
import json
import logging
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
import sentencex

from senselens import Lens
from senselens.progress import logger

SENTENCES = 1500
SCALES = ["valence", "warmth", "arousal"]

Design = Callable[[np.random.Generator], pl.DataFrame]


def sentences(data: Path, word: str) -> pl.DataFrame:
    """The sentences with the word, from whole posts, without quoted lines."""
    with (data / "newsgroups.jsonl").open(encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    rows: list[tuple[str, int, str]] = []
    for number in np.random.default_rng(0).permutation(len(posts)).tolist():
        header, _, body = posts[number]["text"].partition("\n\n")
        writer = re.search(r"(?m)^From: (.*)", header)
        own = " ".join(line for line in body.splitlines() if not re.match(r"\s*\w*[>|:#]", line))
        rows += [
            (writer[1], number, sentence)
            for sentence in sentencex.segment("en", " ".join(own.split()))
            if writer and len(sentence) < 300 and re.search(rf"(?i)\b{word}\b", sentence)
        ]
        if len(rows) >= SENTENCES:
            break
    return pl.DataFrame(rows, ["writer", "post", "text"], orient="row")


def assigned(scored: pl.DataFrame, column: str, rng: np.random.Generator) -> pl.DataFrame:
    codes = scored[column].rank("dense").to_numpy()
    return scored.with_columns(group=rng.integers(2, size=codes.max() + 1)[codes])


def retweeted(scored: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Five texts are each reposted forty times, by new accounts of the same group."""
    copies = scored[np.repeat(rng.choice(scored.height, 5), 40)]
    fan = pl.int_range(copies.height) + 10**6
    prefix = pl.format("RT @fan{}: ", fan)
    shift = prefix.str.len_chars()
    copies = copies.with_columns(
        writer=fan.cast(str),
        post=fan,
        text=prefix + pl.col("text"),
        start=pl.col("start") + shift,
        end=pl.col("end") + shift,
    )
    return pl.concat([scored, copies], how="vertical_relaxed")


def independent(scored: pl.DataFrame, levels: int, nested: bool) -> Design:
    """One text a writer, a planted effect, and a repeating column that means nothing."""
    texts = scored.unique("writer", keep="first", maintain_order=True).drop("writer", "post")

    def design(rng: np.random.Generator) -> pl.DataFrame:
        group, batch = rng.integers(2, size=texts.height), rng.integers(levels, size=texts.height)
        effect = 5.5 * texts["valence"].to_numpy().std() / texts.height**0.5
        return texts.with_columns(
            group=group,
            batch=batch // 2 * 2 + group if nested else batch,
            valence=texts["valence"] + pl.Series(effect * group),
        )

    return design


def rate(lens: Lens, design: Design, runs: int, unit: str | None = None) -> float:
    found = (
        lens.contrast(
            design(np.random.default_rng(run)), by="group", unit=unit, resamples=199, seed=run
        )
        for run in range(runs)
    )
    return float(np.mean([each.table["p_adjusted"].min() <= 0.05 for each in found]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--word", default="god")
    parser.add_argument("--runs", type=int, default=400)
    options, lens = parser.parse_args(), Lens()
    logger.setLevel(logging.ERROR)
    table = sentences(options.data, options.word)
    scored = lens.score(table, SCALES, word=options.word, reading="framing").filter(status="ok")
    print(f"{scored.height:,} sentences by {scored['writer'].n_unique():,} writers")
    print("False positives | default | unit='text'")
    null: dict[str, Design] = {
        "writers at random": lambda rng: assigned(scored, "writer", rng),
        "posts at random": lambda rng: assigned(scored, "post", rng),
        "writers, with retweets": lambda rng: retweeted(assigned(scored, "writer", rng), rng),
    }
    planted = {
        f"{levels} {'nested' if nested else 'crossed'} values": independent(scored, levels, nested)
        for levels, nested in ((20, False), (12, True), (40, True))
    }
    for name, design in (null | planted).items():
        if name == next(iter(planted)):
            print("Power, beside a harmless column | default | unit='text'")
        rates = (rate(lens, design, options.runs, unit) for unit in (None, "text"))
        print(name, *(f"{each:.1%}" for each in rates), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
