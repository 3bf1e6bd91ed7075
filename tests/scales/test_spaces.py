import numpy as np
import pytest

from senselens import Lens
from senselens import reference_sample as sample
from senselens.errors import InputError, StoreError
from senselens.scales import ranking
from senselens.scales.scale import Scale
from senselens.scales.terms import TermVectors
from senselens.scales.words import word_vectors

TEXTS = ["A [good] day.", "The [cold] river.", "She sat by the [bank]."]
OWN = {
    "mood": (["sad", "gloomy", "angry", "bitter"], ["happy", "glad", "calm", "merry"]),
    "heat": ({"word": "cold", "example": "A cold day."}, "hot"),
}

LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource><Lexicon id="nl" label="" language="nl" email="" license="" version="1">
  <LexicalEntry id="a"><Lemma writtenForm="nat" partOfSpeech="a"/>
    <Sense id="nat-1" synset="wet"><SenseRelation relType="antonym" target="droog-1"/></Sense>
  </LexicalEntry>
  <LexicalEntry id="b"><Lemma writtenForm="droog" partOfSpeech="a"/>
    <Sense id="droog-1" synset="dry"/></LexicalEntry>
  <Synset id="wet" ili=""><Definition>vol water</Definition></Synset>
  <Synset id="dry" ili=""><Definition>zonder water</Definition></Synset>
</Lexicon></LexicalResource>"""


@pytest.fixture(scope="module")
def own_lens(tiny_model):
    return Lens(tiny_model(), scales=OWN, precision="fp32")


def scores(lens, scales=None):
    return lens.space(scales).scores(lens.embed(TEXTS))


@pytest.mark.parametrize("name", ["bad:good", "mood", "potency"])
def test_swapping_poles_flips_the_sign(own_lens, name):
    (scale,) = own_lens.catalogue.named([name])
    both = scores(own_lens, [scale, Scale("swapped", scale.high, scale.low)])
    assert np.abs(both).min() > 1e-3
    np.testing.assert_allclose(both[:, 0], -both[:, 1], atol=1e-4)


def test_adding_a_scale_changes_no_other_score(tiny_model, own_lens):
    fewer = Lens(tiny_model(), scales={"mood": OWN["mood"]}, precision="fp32")
    more = scores(own_lens, ["wet:dry", "mood", "heat", "sad:happy"])
    np.testing.assert_allclose(more[:, 1], scores(fewer)[:, 0], atol=1e-4)


def test_the_reference_sample_has_mean_zero_and_unit_spread(own_lens):
    uses, _ = sample.reference_sample(own_lens.encoder, own_lens.catalogue.dictionary)
    found = own_lens.space().scores(own_lens.builder().embedder(uses))
    np.testing.assert_allclose(np.nanmean(found, axis=0), 0, atol=1e-3)
    np.testing.assert_allclose(np.nanstd(found, axis=0), 1, atol=1e-3)


def test_a_saved_space_needs_no_building_and_refuses_other_settings(
    tiny_model, own_lens, tmp_path, monkeypatch
):
    path = tmp_path / "mine.safetensors"
    own_lens.builder().save(own_lens.catalogue.own, path)
    expected = scores(own_lens)
    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path / "empty"))
    again = Lens(tiny_model(), scales=path, precision="fp32")
    assert again.catalogue.own == own_lens.catalogue.own
    np.testing.assert_array_equal(scores(again), expected)
    assert not list(tmp_path.glob("empty/*"))
    with pytest.raises(StoreError, match="built for model"):
        Lens(tiny_model(seed=1), scales=path).space()
    with pytest.raises(StoreError, match="built for layers"):
        Lens(tiny_model(), scales=path, layers=3).space()


def test_spaces_at_layers_equal_those_of_single_layers_and_take_one_pass(
    tiny_model, own_lens, tmp_path, monkeypatch, texts_read
):
    monkeypatch.setattr(sample, "EXAMPLES", 600)
    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path / "together"))
    spaces = own_lens.builder().at_layers(own_lens.catalogue.own, [0, 1, 3])
    assert len(texts_read) == len(set(texts_read)) > 600
    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path / "alone"))
    alone = Lens(tiny_model(), scales=OWN, layers=3, precision="fp32").space()
    np.testing.assert_allclose(spaces[2].weights, alone.weights, atol=1e-4)


def test_a_word_known_only_by_its_example_is_steadied_by_its_bare_reading(own_lens):
    builder, (_, heat) = own_lens.builder(), own_lens.catalogue.own
    both = own_lens.embed(["A [cold] day."]) + word_vectors(builder, ["cold"])
    pole = builder.build([heat]).poles[0, 0] + builder.reference.mean
    np.testing.assert_allclose(pole, both[0] / 2, atol=1e-4)


def test_only_lists_are_drawn_again(own_lens):
    builder, rng = own_lens.builder(), np.random.default_rng(0)
    mood, heat = own_lens.catalogue.own
    assert builder.resampled(heat, 20, rng) is None
    weights = builder.resampled(mood, 20, rng)
    np.testing.assert_allclose(builder.reference.spread(weights), 1, atol=1e-4)
    assert weights.std(axis=0).min() > 0


def test_a_basis_finds_its_column_through_synonyms_and_in_either_direction(tiny_model):
    lens = Lens(
        tiny_model(), scales=[("incorrect.a.01", "correct.a.01"), ("wet", "dry")], method="basis"
    )
    np.testing.assert_allclose(
        scores(lens, ["right.a.02:wrong.a.01"]), -scores(lens)[:, :1], atol=1e-5
    )
    with pytest.raises(InputError, match="no axis"):
        lens.space("bad:good")


def test_a_wordnet_without_examples_gives_scales(tiny_model, write, monkeypatch):
    monkeypatch.setattr(sample, "WORDS", 200)
    lens = Lens(tiny_model(), dictionary=write(LMF, "nl.xml"))
    space = lens.space(["all", "nat:droog"])
    assert space.names == ["droog.a.01:nat.a.01", "nat:droog"]
    first, second = space.scores(lens.embed(["De [natte] hond."]))[0]
    assert first == pytest.approx(-second) != 0


def test_the_default_models_built_in_scales_are_shipped(lens):
    fresh = TermVectors(lens.builder().embedder, lens.catalogue.dictionary, "projection")
    assert fresh.is_ready(lens.catalogue.composites)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("valence", "massacre", "delicacy"),
        ("arousal", "linoleum", "stampede"),
        ("dominance", "infirmity", "prowess"),
        ("concreteness", "plausibility", "teapot"),
        ("size", "tadpole", "metropolis"),
        ("gender", "petticoat", "bulldozer"),
        ("warmth", "scornful", "neighborly"),
        ("competence", "witless", "adept"),
        ("evaluation", "dreadful", "splendid"),
        ("potency", "wispy", "titanic"),
        ("activity", "torpid", "frenetic"),
    ],
)
def test_built_in_scales_order_words_that_they_do_not_hold(lens, name, low, high):
    space = lens.space(name)
    assert not {low, high} & {term.word for term in space.scales[0].terms}
    below, above = space.scores(word_vectors(lens.builder(), [low, high]))[:, 0]
    assert above - below > 1


def test_scores_follow_the_sense_and_not_the_spelling(lens):
    texts = ["The [mouse] hid from the cat.", "They crossed the vast [plain].", "A [plain] truth."]
    size, concreteness = lens.space(["size", "concreteness"]).scores(lens.embed(texts)).T
    assert size[0] < 0 < size[1]
    assert concreteness[2] < 0 < concreteness[1]


def test_a_dictionary_with_only_definitions_offers_no_scales(tiny_model, write, caplog):
    glossary = write("word,definition\nBank,Sitzmöbel\nBank,Geldinstitut\n")
    lens = Lens(tiny_model(), dictionary=glossary, language="de")
    vectors = lens.embed(["Die [Banken] schließen."])
    assert ranking.ScaleRanker(lens.builder().offered, vectors, "projection").telling(0, 5) == []
    assert "no scales are shown" in caplog.text
    with pytest.raises(InputError, match="scales="):
        lens.space("all")
