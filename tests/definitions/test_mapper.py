import numpy as np
import pytest
import torch

from senselens.definitions.mapper import INPUTS, load_mapper, train_mapper, training, words
from senselens.definitions.mapper.features import Contexts, piece_readings
from senselens.definitions.mapper.network import Network, NetworkShape
from senselens.definitions.mapper.training import RATE, nearest, plateau_rate
from senselens.definitions.splits import dictionary_examples, split_uses
from senselens.encoder import Encoder, read_vectors
from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary
from senselens.text.uses import Use

GLOSSARY = """word,definition,example
bank,by the river,she sat on the bank of the river
bank,money work,the bank is not for money
wave,big cold beach,a wave hit the beach
wave,happy woman,he was sad to wave
florp,small warm day,they florp at work
"""
COPIES = 60


@pytest.fixture(scope="module")
def encoder(tiny_model):
    return Encoder(tiny_model(), precision="fp32")


@pytest.fixture(scope="module")
def split_glossary(tmp_path_factory):
    path = tmp_path_factory.mktemp("mapper") / "glossary.csv"
    path.write_text(GLOSSARY)
    glossary = open_dictionary(path)
    return glossary, split_uses(dictionary_examples(glossary) * COPIES, glossary)


@pytest.fixture(scope="module")
def uses(split_glossary):
    return [tagged.use for tagged in split_glossary[1].uses[:5]]


@pytest.fixture
def train(encoder, split_glossary, tiny_model, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 20)  # more steps in an epoch

    def trained(**options):
        options = {"epochs": 3, "gloss_model": tiny_model(seed=1)} | options
        return train_mapper(encoder, *split_glossary, **options)

    return trained


def queries(mapper, uses):
    return mapper(uses, read_vectors(mapper.encoder, uses, mapper.layers).vectors)


def test_the_ragged_convolutions_equal_plain_ones():
    torch.manual_seed(0)
    network = Network(NetworkShape(inputs="pieces", layers=2, width=8, word_width=4, length=6))
    torch.nn.init.normal_(network.mix)
    vectors = np.random.default_rng(0).normal(size=(6, 2, 8)).astype(np.float32)
    rows = np.array([[0, -1, -1], [1, 2, 3], [4, 5, -1]])
    for found, own in zip(network.transform(Contexts(vectors, rows)), rows, strict=True):
        pieces = torch.tensor(vectors[own[own >= 0]]).permute(1, 2, 0)
        padded = torch.nn.functional.pad(pieces, (0, 3 - pieces.shape[2]))
        both = torch.cat([network.narrow(pieces).relu().amax(2), network.wide(padded)[..., 0]], 1)
        torch.testing.assert_close(found, network.mix.softmax(0) @ both)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_the_first_three_pieces_are_read(tiny_model, family):
    text = "the bank florp"
    long, short = piece_readings(Encoder(tiny_model(family)), [Use(text, 9, 14), Use(text, 4, 8)])
    assert [text[slice(*piece.part)] for piece in long] == ["f", "l", "o"]
    assert [piece.part for piece in short] == [(4, 8)]


@pytest.mark.parametrize("inputs", INPUTS)
def test_only_context_tells_a_words_senses_apart(train, encoder, uses, inputs):
    mapper, keys = train(inputs=inputs)
    found = queries(mapper, uses)
    if inputs == "word":
        np.testing.assert_allclose(found[0], found[1], atol=1e-6)
    else:
        assert nearest(found, keys, 1).ravel().tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_array_equal(queries(load_mapper(mapper.stored(), encoder), uses), found)
    np.testing.assert_allclose(queries(mapper, uses[4:]), found[4:], atol=1e-4)


def test_an_unreadable_use_gets_no_query(train, uses):
    mapper, _ = train()
    states = read_vectors(mapper.encoder, uses, mapper.layers).vectors
    states[4] = np.nan
    assert np.isnan(mapper(uses, states)).all(axis=1).tolist() == [False] * 4 + [True]


def test_reverse_mapping_ranks_words_by_equation_2(train, uses):
    mapper, keys = train(inputs="layers")
    states = read_vectors(mapper.encoder, uses[:1], mapper.layers).vectors
    cosines = {
        word: (mapper([Use(word, 0, len(word))], states) @ keys[0]).item()
        for word in ("bank", "wave", "florp")
    }
    (found,) = mapper.reverse(mapper.contexts(uses[:1], states), keys[:1], 3)
    assert list(found) == sorted(cosines, key=cosines.get, reverse=True)


def test_the_ablation_ignores_the_static_word(train, uses):
    mapper, keys = train(inputs="layers", context_only=True, epochs=1)
    states = read_vectors(mapper.encoder, uses[:1], mapper.layers).vectors
    np.testing.assert_array_equal(mapper(uses[:1], states), mapper(uses[4:], states))
    assert mapper.reverse(Contexts.of(states), keys[:1], 3) == [()]


def test_precomputed_layers_train_a_mapper_that_asks_for_them(train, uses):
    states = np.tile(np.random.default_rng(0).normal(size=(5, 3, 10)), (COPIES, 1, 1))
    mapper, keys = train(inputs="layers", states=states)
    assert nearest(mapper(uses, states[:5]), keys, 1).ravel().tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(InputError, match=r"\(uses, 3, 10\)"):
        queries(mapper, uses)


def test_a_word_vector_file_travels_with_the_mapper(train, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(words, "COMMON_WORDS", 1)
    path = tmp_path / "words.vec"
    path.write_text("5 2\nthe 1 2\nbank of x 0 0\nof 0 1\nBank 3 4 \r\nbank 9 9\n")
    mapper = load_mapper(train(word_vectors=path, epochs=1)[0].stored(), encoder)
    assert mapper.static(["bank", "The bank", "of"]).tolist() == [[3, 4], [2, 3], [0, 0]]
    path.write_text("the 1 2\nbank 3\n")
    with pytest.raises(InputError, match="Line 2"):
        train(word_vectors=path)


def test_the_rate_is_halved_after_each_five_epochs_without_gain():
    assert plateau_rate([1, 2, 2, 2, 2, 2]) == RATE
    assert plateau_rate([1, 2] + [2] * 5 + [3]) == RATE / 2
    assert plateau_rate([2] + [1] * 10) == RATE / 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": "elmo"}, "choose from pieces"),
        ({"inputs": "word", "context_only": True}, "has no context"),
        ({"states": np.zeros((300, 1, 2))}, "choose the input 'layers'"),
        ({"inputs": "layers", "states": np.zeros((3, 1, 2))}, r"need \(300, layers"),
    ],
)
def test_options_that_do_not_fit_are_refused(train, options, message):
    with pytest.raises(InputError, match=message):
        train(**options)
