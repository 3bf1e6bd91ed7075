from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest

from senselens.definitions import Ranking
from senselens.definitions.matchers import adapter, untrained
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import open_dictionary
from senselens.reference_sample import sample_examples
from senselens.text.uses import Use

TEXTS = ["The [bank] is big.", "They [waved] at the man.", "A cold [bank].", "Good [money]."]


@pytest.fixture(scope="module")
def on_wordnet(reader, tiny_encoder, wordnet):
    return reader(tiny_encoder, wordnet)


def by_key(ranking):
    return {d.sense_key: pytest.approx(d.probability, abs=2e-3) for d in ranking.definitions}


def test_a_form_gets_the_senses_of_every_lemma_and_part_of_speech(on_wordnet):
    definitions = on_wordnet.rank("We [saw] it.").definitions
    assert {(d.lemma, d.pos) for d in definitions} == {("saw", "n"), ("saw", "v"), ("see", "v")}
    probabilities = [d.probability for d in definitions]
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1)


def test_lemma_and_part_of_speech_narrow_the_senses(on_wordnet):
    definitions = on_wordnet.rank(Use("We saw it.", 3, 6, "saw", "v")).definitions
    assert [(d.sense, d.probability) for d in definitions] == [("saw.v.01", 1)]


def test_top_cuts_the_list_and_leaves_the_probabilities(on_wordnet):
    whole, cut = (on_wordnet.rank(TEXTS[0], top=top).definitions for top in (None, 2))
    assert cut == whole[:2]


def test_a_use_ranks_alike_alone_in_bulk_and_among_threads(reader, tiny_encoder, on_wordnet):
    alone = [on_wordnet.rank(text) for text in TEXTS]
    fresh = reader(tiny_encoder, on_wordnet.dictionary)
    with ThreadPoolExecutor(4) as threads:
        threaded = list(threads.map(fresh.rank, TEXTS))
    for rankings in (fresh.definer.rank(*fresh.read(*TEXTS), top=None), threaded):
        for ranking, expected in zip(rankings, alone, strict=True):
            assert {d.sense_key: d.probability for d in ranking.definitions} == by_key(expected)


def test_an_unreadable_use_gets_nothing_and_spoils_no_other(reader, tiny_encoder, glossary):
    read = reader(tiny_encoder, glossary)
    uses, states = read.read(TEXTS[0], TEXTS[2], "A [zork].")
    states[[0, 2]] = np.nan
    for open in (False, True):
        first, second, third = read.definer.rank(uses, states, top=1, open=open)
        assert first == third == Ranking()
        assert second.definitions
    assert read.synonyms(uses, states)[0] == ()


def test_an_unlisted_word_starts_no_index_of_a_large_dictionary(
    reader, tiny_encoder, wordnet, caplog
):
    read = reader(tiny_encoder, wordnet)
    assert read.rank("A [zorkle].") == read.rank("A [blorp].") == Ranking(unlisted=1.0)
    assert [message for message in caplog.messages if "`open`" in message] == caplog.messages[:1]
    assert "zorkle" in caplog.text


def test_open_retrieval_builds_the_index_once(reader, tiny_encoder, glossary, monkeypatch):
    monkeypatch.setattr(untrained, "SMALL_DICTIONARY", 0)
    ranking = reader(tiny_encoder, glossary).rank(TEXTS[0], open=True)
    assert ranking.open
    assert len({d.concept for d in ranking.definitions}) == glossary.size
    assert sum(d.probability for d in ranking.definitions) == pytest.approx(1, abs=1e-4)
    monkeypatch.setattr(untrained.UntrainedMatcher, "_make", lambda _, concepts: 1 / 0)
    assert reader(tiny_encoder, glossary).rank("A [zork].", open=True).open


def test_a_small_glossary_serves_unlisted_words_unasked(reader, tiny_encoder, glossary):
    ranking = reader(tiny_encoder, glossary).rank("A [zork].", top=3)
    assert ranking.open
    assert len(ranking.definitions) == 3


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_sense_is_likelier_in_its_own_example(reader, tiny_model, glossary, family):
    read = reader(Encoder(tiny_model(family), precision="fp32"), glossary)
    texts = ["She sat by the [bank] of the river.", "They [bank] the money by day."]
    river, money = ({d.sense: d.probability for d in read.rank(t).definitions} for t in texts)
    assert river["bank.n.01"] > money["bank.n.01"]
    assert river["bank.v.01"] < money["bank.v.01"]


def test_a_left_to_right_model_reads_the_definition_before_the_word(reader, tiny_model, tmp_path):
    (tmp_path / "bare.csv").write_text("word,definition\nbank,a river beach\nbank,money\n")
    encoder = Encoder(tiny_model("gpt2"), decoder_reading="plain")
    read = reader(encoder, open_dictionary(tmp_path / "bare.csv"))
    assert read.best("a river beach : [bank]").definition == "a river beach"
    assert read.best("money : [bank]").definition == "money"


def test_an_empty_dictionary_gives_no_definitions(reader, tiny_encoder):
    read = reader(tiny_encoder, open_dictionary(language="de"))
    assert read.rank("Die [Bank].") == read.rank("Die [Bank].", open=True) == Ranking()
    assert read.synonyms(*read.read("Die [Bank].")) == [()]
    assert read.same("Die [Bank].", "Die [Bank].") > 0.5


def test_no_uses_give_no_results(on_wordnet):
    nothing = on_wordnet.read()
    assert on_wordnet.definer.rank(*nothing, top=1) == on_wordnet.synonyms(*nothing) == []
    assert on_wordnet.definer.same_sense(*nothing, *nothing).shape == (0,)


def test_sameness_is_symmetric_and_highest_for_one_use(on_wordnet):
    one, other = TEXTS[0], TEXTS[2]
    assert on_wordnet.same(one, other) == pytest.approx(on_wordnet.same(other, one))
    assert on_wordnet.same(one, other) < on_wordnet.same(one, one)


@pytest.mark.parametrize("family", ["roberta", "gpt2"])
def test_another_model_reaches_the_shipped_keys_through_a_cached_adapter(
    reader, tiny_model, wordnet, monkeypatch, family
):
    for name, value in {"MIN_WIDTH": 0, "EXAMPLES": 60, "TEMPLATES": 10}.items():
        monkeypatch.setattr(adapter, name, value)
    encoder = Encoder(tiny_model(family), precision="fp32")
    read = reader(encoder, wordnet)
    ranking = read.rank(TEXTS[0])
    assert read.definer.trained
    assert sum(d.probability for d in ranking.definitions) + ranking.unlisted == pytest.approx(1)
    assert read.rank("A [zork].").open

    matcher = read.definer.matcher
    senses, uses = zip(*islice(sample_examples(encoder, wordnet), 60), strict=True)
    cosines = matcher.queries(*read.read(*uses)) @ matcher.keys(senses).T
    assert cosines.diagonal().mean() > cosines.mean() + 0.05

    monkeypatch.delattr(adapter, "_fit")
    assert reader(encoder, wordnet).rank(TEXTS[0]) == ranking
