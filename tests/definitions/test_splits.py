import numpy as np
import pytest

from senselens.definitions.evaluation import calibration_error, precision
from senselens.definitions.splits import split_uses, word_of
from senselens.lexicon.tagged import Tagged
from senselens.text.uses import Use


@pytest.fixture(scope="module")
def uses(wordnet):
    senses = [s for word in ("bank", "wave", "run", "light", "oboe") for s in wordnet.senses(word)]
    drawn = np.random.default_rng(0).integers(len(senses), size=3000)
    return [
        Tagged(Use(f"It's text {row}.", 0, 2), (senses[number],), str(row))
        for row, number in enumerate(drawn)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_parts_keep_their_promises(wordnet, uses, seed):
    split = split_uses(uses, wordnet, unseen_words=2, seed=seed)
    parts = split.train, split.dev, split.seen, split.unseen
    assert all(map(len, parts))
    assert sorted(np.concatenate(parts)) == list(range(len(uses)))
    unseen = set(map(word_of, split.part(split.unseen)))
    assert len(unseen - {"oboe"}) == 2
    assert unseen.isdisjoint(map(word_of, split.part(np.concatenate(parts[:3]))))
    assert {t.senses for t in split.part(split.seen)} <= {t.senses for t in split.part(split.train)}


def test_barred_sentences_are_kept_out_however_they_are_spaced(wordnet, uses):
    split = split_uses(uses, wordnet, without=["it 's Text 7 ."])
    assert set(range(len(uses))) - {*split.train, *split.dev} == {7}


def test_precision_is_averaged_by_word_or_by_definition(wordnet):
    senses = list(map(wordnet.sense, ["bank.n.01", "bank.n.01", "bank.n.02", "wave.n.01"]))
    tagged = [Tagged(Use("a", 0, 1), (sense,), "") for sense in senses]
    retrieved = np.array([[s.concept, 0] for s in senses])
    retrieved[2] = retrieved[2, ::-1]
    assert precision(retrieved, tagged, 1) == pytest.approx((2 / 3 + 1) / 2)
    assert precision(retrieved, tagged, 1, by="definition") == pytest.approx(2 / 3)
    assert precision(retrieved, tagged, 2) == 1


def test_calibration_error_is_the_gap_between_claim_and_outcome():
    right = np.array([1, 1, 1, 0, 1, 0, 0, 0], bool)
    assert calibration_error(np.repeat([0.75, 0.25], 4), right) == pytest.approx(0)
    assert calibration_error(np.repeat([1.0, 0.0], 4), right) == pytest.approx(0.25)
