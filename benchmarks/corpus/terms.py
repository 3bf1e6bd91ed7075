"""How fast 1,000 terms are found in raw text, before the model.

The first pass meets every word for the first time. The second shows the rate that a large corpus
approaches, once its vocabulary is known.
"""

import json
import random
import re
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import typer

from senselens.corpus import Finding, open_corpus
from senselens.corpus.uses import Corpus, UseFinder
from senselens.lexicon.dictionary import open_dictionary
from senselens.text.cleaning import addresses, clean


def common_terms(texts: list[str], count: int, phrases: int) -> list[str]:
    """Words and two-word phrases, drawn from those ranked 100 to 5,000 in frequency."""
    words = re.findall("[a-z]+", " ".join(texts).lower())
    pairs = map(" ".join, pairwise(words))
    rng = random.Random(0)
    return [
        term
        for found, share in ((words, count - phrases), (pairs, phrases))
        for term, _ in rng.sample(Counter(found).most_common(5000)[100:], share)
    ]


def main(data: Path, terms: int = 1000, phrases: int = 100) -> None:
    with (data / "newsgroups.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    finding, table = Finding(terms=common_terms(texts, terms, phrases)), open_corpus(texts)
    started = time.process_time()
    corpus = Corpus(
        table, finding, UseFinder(finding, open_dictionary(), lemmas=False, whole_text=False)
    )
    for name in ("first pass", "second pass"):
        found = (corpus.finder.places(shard) for shard in corpus.shards(corpus.shard_size("cpu")))
        uses = sum(frame["term"].count() for frame in found)
        took, started = time.process_time() - started, time.process_time()
        print(
            f"{name}: {uses:,} uses in {megabytes:.1f} MB, {megabytes / took:.1f} MB a CPU second"
        )
    for text in texts:
        addresses(clean(text).text)
    print(f"of each pass, cleaning and URLs: {time.process_time() - started:.3f} s of {took:.3f} s")

    sentences = [each for sense in open_dictionary().all_senses() for each in sense.examples]
    started = time.process_time()
    for sentence in dict.fromkeys(sentences):
        clean(sentence)
    took = (time.process_time() - started) / len(set(sentences))
    print(f"cleaning a clean sentence: {took * 1e6:.1f} microseconds")


if __name__ == "__main__":
    typer.run(main)
