"""The joint matcher on the real default model: rare senses, other dictionaries and `unlisted`."""

from dataclasses import replace

import numpy as np
import pytest

from senselens import store
from senselens.definitions.matchers import keys
from senselens.definitions.templates import read_templates
from senselens.encoder import read_vectors
from senselens.lexicon.dictionary import open_dictionary
from senselens.lexicon.examples import concept_examples
from senselens.lexicon.senses import SUPPLEMENT_SOURCE

GLOSSARY = """word,definition
goat,the greatest of all time
crane,a tall wading bird with a long neck
crane,a machine that lifts heavy loads
zib,a hot drink made from roasted barley
"""


@pytest.fixture(scope="module")
def read(reader, lens):
    return reader(lens.encoder, lens.dictionary)


@pytest.fixture(scope="module")
def own_path(tmp_path_factory):
    (path := tmp_path_factory.mktemp("own") / "own.csv").write_text(GLOSSARY)
    return path


@pytest.fixture(scope="module")
def on_glossary(reader, lens, own_path):
    return reader(lens.encoder, open_dictionary(own_path))


def cosines(one, other):
    return (one * other).sum(axis=-1)


def test_the_shipped_keys_agree_with_what_the_model_gives_now(lens, wordnet):
    matcher = lens.definer.matcher
    shipped, projection = matcher.sense_keys.shipped, matcher.projection
    concepts = shipped.gloss_concepts[::1100]
    templates = read_templates(lens.encoder, list(map(wordnet.members, concepts)), matcher.layers)
    stored = shipped.gloss.keys(shipped.gloss_rows(concepts))
    assert cosines(projection.gloss_keys(templates), stored).min() > 0.97
    assert cosines(projection.trained_keys(templates), shipped.trained.keys(concepts)).mean() > 0.75
    assert shipped.sizes[concepts].tolist() == [len(wordnet.members(c)) for c in concepts]

    senses, uses = zip(*(e for c in concepts for e in concept_examples(wordnet, c)), strict=True)
    queries = matcher.queries(uses, read_vectors(lens.encoder, uses, matcher.layers).vectors)
    assert cosines(queries, matcher.keys(senses)).mean() > 0.65


def test_the_supplements_shipped_keys_are_current(lens):
    part, matcher = lens.dictionary.parts[1], lens.definer.matcher
    assert store.shipped(keys.SUPPLEMENT_KIND, {"dictionary": part.identity})
    concepts = part.concepts[::200]
    fresh = keys.make_keys(lens.encoder, lens.dictionary, matcher.projection, concepts)
    senses = [lens.dictionary.members(concept)[0] for concept in concepts]
    stored = matcher.sense_keys.keys(senses, np.ones(len(senses), bool))
    assert cosines(fresh, np.stack(stored, axis=1)).min() > 0.97


def test_common_words_and_the_supplement_need_no_further_pass(reader, lens, monkeypatch):
    monkeypatch.delattr(keys, "read_templates")
    assert reader(lens.encoder, lens.dictionary).best("Store it in the [cloud].")


@pytest.mark.parametrize(
    ("text", "sense"),
    [
        ("The emitter, collector and [base] of the transistor are labelled.", "base.n.20"),
        ("Dentists remove [calculus] from the teeth.", "calculus.n.02"),
    ],
)
def test_a_rare_sense_wins_on_the_evidence(read, text, sense):
    assert read.best(text).sense == sense


@pytest.mark.parametrize(
    ("text", "is_new"),
    [
        ("She posted a [tweet] about it.", True),
        ("We heard the [tweet] of a sparrow.", False),
        ("Don't feed the [troll] in the comments.", True),
        ("All my photos are stored in the [cloud].", True),
        ("A dark [cloud] covered the sun.", False),
        ("He [ghosted] me after two dates.", True),
        ("I milked the [goat].", False),
    ],
)
def test_todays_senses_win_where_they_are_meant(read, text, is_new):
    assert read.best(text).source == (SUPPLEMENT_SOURCE if is_new else "wordnet")


def test_a_glossary_is_served_at_once(on_glossary):
    assert on_glossary.definer.trained
    assert "bird" in on_glossary.best("The [crane] spread its wings and flew off.").definition
    assert "machine" in on_glossary.best("The [crane] hoisted the beam to the roof.").definition
    assert on_glossary.rank("A [heron] stood there.").definitions[0].definition.endswith("neck")


def test_a_glossary_extends_wordnet(reader, lens, own_path):
    read = reader(lens.encoder, open_dictionary(["wordnet", own_path]))
    assert read.best("She poured me a cup of [zib].").source == "own.csv"
    assert read.best("I milked the [goat].").sense == "goat.n.01"
    assert read.definer.matcher.index(build=False).codes.shape[0] == read.dictionary.size


def test_a_missing_sense_is_noticed(reader, lens, wordnet, on_glossary):
    milked = on_glossary.rank("I milked the [goat].")
    assert milked.poor_fit
    assert milked.unlisted > 0.5 > on_glossary.rank("Messi is the [goat], no question.").unlisted
    read = reader(lens.encoder, wordnet)
    assert read.rank("She posted a [tweet] about it.").unlisted > 0.5
    assert read.rank("We heard the [tweet] of a sparrow.").unlisted < 0.1
    assert not read.rank("[immigrant]").poor_fit


def test_the_probabilities_leave_room_for_an_unlisted_sense_alone_and_in_bulk(read):
    random = np.random.default_rng(0)
    words = ["bank", "hot", "dog", "tweet", "gave", "up", "sepal", "shingles", "cloud", "ran"]
    texts = ["{} [{}] {}.".format(*random.choice(words, 3)) for _ in range(30)]
    uses, states = read.read(*texts)
    states[0] = np.nan
    unread, *rankings = read.definer.rank(uses, states, top=None)
    assert (unread.definitions, unread.unlisted) == ((), None)
    for row, ranking in enumerate(rankings, 1):
        assert sum(d.probability for d in ranking.definitions) + ranking.unlisted == pytest.approx(
            1
        )
        (alone,) = read.definer.rank([uses[row]], states[[row]], top=1)
        assert alone.unlisted == pytest.approx(ranking.unlisted, abs=1e-4)


def test_a_saved_matcher_keeps_its_own_probabilities(reader, lens, wordnet):
    read = reader(lens.encoder, wordnet, store.shipped_path("matcher"))
    ranking = read.rank("I ate a [hot] dog.")
    assert ranking.unlisted is None
    assert "hot dog" not in {d.lemma for d in ranking.definitions}
    assert sum(d.probability for d in ranking.definitions) == pytest.approx(1)


def test_a_later_wordnet_gets_the_shipped_keys_by_its_sense_keys(on_glossary, wordnet):
    sense, matcher = wordnet.sense("bank.n.02"), on_glossary.definer.matcher
    later = replace(sense, source="oewn.xml", concept=0)
    assert matcher.keys([later]) == pytest.approx(matcher.keys([sense]))
