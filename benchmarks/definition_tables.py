"""Chang and Chen's tables 1 to 4 on WordNet and SemCor, for their mapper and for our matcher."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import sacrebleu
import typer
from rouge_score.rouge_scorer import RougeScorer

from benchmarks.held_out import held_out_split
from benchmarks.wic import read_wic
from senselens.definitions import Definer
from senselens.definitions.evaluation import precision
from senselens.definitions.mapper import train_mapper
from senselens.definitions.mapper.features import read_contexts
from senselens.definitions.mapper.training import GLOSS_MODEL, nearest
from senselens.definitions.matchers.trained import load_matcher
from senselens.definitions.splits import Split, split_uses, word_of
from senselens.encoder import Encoder, resumable_vectors
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.lexicon.tagged import Tagged, read_tagged
from senselens.text.targets import fold
from senselens.text.uses import Use

LARGE = "google-bert/bert-large-uncased"
VARIANTS = ("word", "sentence", "layers", "pieces", "pieces-alone")
TEST_USES_A_SENSE = 3
DEV_USES = 500
SUBSET_UNSEEN_WORDS = 200
REVERSE_USES, REVERSE_TOP = 100, 20

embed = partial(resumable_vectors, label="Embedding")


@dataclass(frozen=True)
class System:
    name: str
    keys: np.ndarray
    retrieve: Callable[[Sequence[Use]], tuple[np.ndarray, np.ndarray]]
    """Each use's query, and its ten best concepts in the whole dictionary."""
    words: Callable[[Sequence[Tagged]], Sequence[Sequence[str]]]
    """Reverse mapping: the best `REVERSE_TOP` words for each use."""


def papers(
    variant: str, encoder: Encoder, dictionary: Dictionary, split: Split, epochs: int
) -> System:
    inputs, alone = variant.split("-")[0], variant.endswith("-alone")
    mapper, keys = train_mapper(
        encoder, dictionary, split, inputs=inputs, context_only=alone, epochs=epochs
    )
    reader = Encoder(GLOSS_MODEL) if inputs == "sentence" else encoder
    contexts = partial(read_contexts, inputs, reader, layers=mapper.layers, embed=embed)

    def retrieve(uses: Sequence[Use]) -> tuple[np.ndarray, np.ndarray]:
        queries = mapper.predict(uses, contexts(uses))
        return queries, nearest(queries, keys, 10)

    def words(tagged: Sequence[Tagged]) -> list[tuple[str, ...]]:
        right = keys[[item.senses[0].concept for item in tagged]]
        return mapper.reverse(contexts(uses_of(tagged)), right, REVERSE_TOP)

    return System(variant, keys, retrieve, words)


def ours(path: Path, encoder: Encoder, dictionary: Dictionary) -> System:
    matcher = load_matcher(path, encoder, dictionary)
    definer = Definer(encoder, dictionary, layers=matcher.layers, matcher=matcher)

    def retrieve(uses: Sequence[Use], top: int = 10) -> tuple[np.ndarray, np.ndarray]:
        bare = [replace(use, lemma=None, pos=None) for use in uses]
        states = embed(encoder, bare, matcher.layers).astype(np.float32)
        rankings = definer.rank(bare, states, top=top, open=True)
        hits = [[found.concept for found in ranking.definitions] for ranking in rankings]
        return matcher.queries(bare, states), np.array(hits)

    def words(tagged: Sequence[Tagged]) -> list[list[str]]:
        """From the use alone: the right definition's own key would give its words away."""
        _, hits = retrieve(uses_of(tagged), REVERSE_TOP)
        lemmas = ([fold(s.lemma) for c in row for s in dictionary.members(c)] for row in hits)
        return [list(dict.fromkeys(own))[:REVERSE_TOP] for own in lemmas]

    return System("contrastive matcher", matcher.concepts.keys(slice(None)), retrieve, words)


def uses_of(tagged: Sequence[Tagged]) -> list[Use]:
    return [item.use for item in tagged]


def thinned(split: Split, train_uses_a_sense: int) -> Split:
    """A random few uses of each sense. The averages are by word and sense in any case."""

    def few(rows: np.ndarray, limit: int) -> np.ndarray:
        counts, kept = Counter(), []
        for row in np.random.default_rng(0).permutation(rows).tolist():
            counts[key := split.uses[row].senses[0].key] += 1
            if counts[key] <= limit:
                kept.append(row)
        return np.sort(kept)

    tests = {name: few(getattr(split, name), TEST_USES_A_SENSE) for name in ("seen", "unseen")}
    dev = np.random.default_rng(0).permutation(split.dev)[:DEV_USES]
    return replace(split, train=few(split.train, train_uses_a_sense), dev=dev, **tests)


def tables_1_and_2(system: System, dictionary: Dictionary, split: Split) -> None:
    rouge = RougeScorer(["rougeL"])
    for name, tagged in {
        "seen": split.part(split.seen),
        "unseen": split.part(split.unseen),
    }.items():
        queries, hits = system.retrieve(uses_of(tagged))
        cells = [
            " / ".join(
                f"{100 * precision(hits, tagged, k, by=by):.1f}" for by in ("word", "definition")
            )
            for k in (1, 5, 10)
        ]
        right = [item.senses[0] for item in tagged]
        distance = (
            1 - (queries * system.keys[[sense.concept for sense in right]]).sum(axis=1).mean()
        )
        found = [dictionary.members(concept)[0].definition for concept in hits[:, 0]]
        wanted = [sense.definition for sense in right]
        bleu = sacrebleu.corpus_bleu(found, [wanted]).score
        overlaps = [
            rouge.score(*pair)["rougeL"].fmeasure for pair in zip(wanted, found, strict=True)
        ]
        cells += [f"{distance:.3f}", f"{bleu:.1f}", f"{100 * np.mean(overlaps):.1f}"]
        print("|", " | ".join([name, system.name, *cells]), "|", flush=True)


def table_3(system: System, dictionary: Dictionary, split: Split) -> None:
    """The first three senses met of the unseen word that has the most."""
    by_sense = {item.senses[0].key: item for item in split.part(split.unseen)[::-1]}
    ((word, _),) = Counter(map(word_of, by_sense.values())).most_common(1)
    shown = [item for item in by_sense.values() if word_of(item) == word][-3:]
    for item, hits in zip(shown, system.retrieve(uses_of(shown))[1][:, :3], strict=True):
        print(f"  {item.use.marked}\n    right: {item.senses[0].definition}")
        for rank, concept in enumerate(hits, 1):
            print(f"    {rank}: {dictionary.members(concept)[0].definition}")


def table_4(system: System, data: Path) -> None:
    """Two uses have the same sense if their ten nearest definitions share one."""
    pairs = read_wic(data, "train")
    (_, first), (_, second) = map(system.retrieve, pairs[:2])
    same = (first[:, :, None] == second[:, None, :]).any(axis=(1, 2))
    print(f"  WiC training split, top-ten rule: {100 * np.mean(same == pairs.same):.1f}")


def reverse_recall(system: System, dictionary: Dictionary, split: Split) -> None:
    seen = split.part(np.random.default_rng(0).permutation(split.seen))
    tagged = [t for t in seen if len(dictionary.members(t.senses[0].concept)) > 1][:REVERSE_USES]
    recalls = []
    for item, found in zip(tagged, system.words(tagged), strict=True):
        synonyms = {fold(sense.lemma) for sense in dictionary.members(item.senses[0].concept)}
        both = synonyms, synonyms - {word_of(item)}
        recalls.append([len(wanted.intersection(found)) / len(wanted) for wanted in both])
    counted, uncounted = 100 * np.mean(recalls, axis=0)
    print(f"  Reverse recall: {counted:.1f} counting the target, {uncounted:.1f} without it")


def print_header(split: Split) -> None:
    print(f"{len(split.train):,} training, {len(split.seen):,} seen, {len(split.unseen):,} unseen")
    print("| Task | System | P@1 | P@5 | P@10 | Cosine distance | BLEU-4 | ROUGE-L |")


def main(
    data: Path,
    matcher: Annotated[Path | None, typer.Option(help="From benchmarks.held_out.")] = None,
    variants: Annotated[
        str, typer.Option(help="INPUT, INPUT-alone (context only), INPUT-large.")
    ] = ",".join(VARIANTS),
    epochs: int = 8,
    uses_a_sense: Annotated[int, typer.Option(help="At most, for the mapper's training.")] = 5,
    subset: Annotated[int, typer.Option(help="Only tables 1 and 2, on SemCor's first N uses.")] = 0,
) -> None:
    dictionary, encoder = open_dictionary(), Encoder()
    if subset:
        uses = read_tagged(data / "semcor", dictionary)[:subset]
        split = split_uses(uses, dictionary, unseen_words=SUBSET_UNSEEN_WORDS)
    else:
        split = held_out_split(data, dictionary)
    split = thinned(split, uses_a_sense)
    print_header(split)
    for variant in filter(None, [*variants.split(","), matcher]):
        if variant is matcher:
            system = ours(matcher, encoder, dictionary)
        else:
            model = Encoder(LARGE) if variant.endswith("-large") else encoder
            system = papers(variant, model, dictionary, split, epochs)
        tables_1_and_2(system, dictionary, split)
        if variant in ("pieces", matcher) and not subset:
            table_3(system, dictionary, split)
            table_4(system, data)
            reverse_recall(system, dictionary, split)


if __name__ == "__main__":
    typer.run(main)
