import json

import numpy as np
import pytest

from senselens import Lens, Scale, SenselensError
from senselens.scales.pairs import has_examples

WAVE = "A huge [wave] hit the beach."
HELLO = "She gave us a friendly [wave]."


def words_toward(explanation):
    return [scale.high if scale.score > 0 else scale.low for scale in explanation.scales]


def test_brackets_word_and_offsets_give_one_explanation(lens):
    plain = "A huge wave hit the beach."
    explanation = lens.explain(WAVE)
    assert explanation == lens.explain(plain, word="WAVE") == lens.explain(plain, span=(7, 11))
    assert (explanation.text, explanation.target) == (plain, "wave")


def test_the_context_picks_the_definition(lens):
    river = lens.explain("We fished from the [bank] of the river.").definitions
    money = lens.explain("The [bank] raised its interest rates.").definitions
    assert (river[0].sense, money[0].sense) == ("bank.n.01", "bank.n.02")
    chances = [definition.probability for definition in river]
    assert chances == sorted(chances, reverse=True) and sum(chances) <= 1.0001


def test_the_scales_shown_describe_the_word(lens):
    assert {"cold", "frozen"} & set(words_toward(lens.explain("The water was [icy].")))


def test_a_scale_of_another_sense_is_not_shown(lens):
    assert "wave theory" not in words_toward(lens.explain(HELLO))
    assert "light" not in words_toward(lens.explain("He lit the [light] in the hall.", top=3))[1:]


def test_a_word_in_no_dictionary_gets_no_more_than_a_few_scales(lens):
    explanation = lens.explain("We [blorfed] the router.")
    assert len(explanation.scales) < 5


def test_a_score_is_the_same_alone_among_all_and_swapped(lens):
    (shown,) = lens.explain(WAVE, top=1).scales
    swapped = ":".join(reversed(shown.scale.split(":")))
    named = lens.explain(WAVE, scales=[shown.scale, swapped]).scales
    assert [s.score for s in named] == pytest.approx([shown.score, -shown.score], abs=1e-4)


def test_every_antonym_pair_is_a_scale(lens):
    scales = lens.builder().whole.scales
    assert (len(scales), sum(map(has_examples, scales))) == (3802, 1852)
    assert len(lens.explain(WAVE, scales="all").scales) == 3802


def test_compare_tells_senses_apart(lens):
    different = lens.compare(WAVE, HELLO)
    alike = lens.compare(WAVE, "The [waves] crashed on the shore.")
    assert not different.same_sense
    assert alike.same_sense_probability > different.same_sense_probability
    assert all(
        s.difference == pytest.approx(s.second - s.first, abs=1e-5) for s in different.scales
    )
    assert different.first.definitions[0].sense == lens.explain(WAVE).definitions[0].sense


def test_embed_gives_a_row_for_each_target(tiny_lens):
    vectors = tiny_lens.embed(["the [bank] of the [river]", "a [wave]"])
    assert (vectors.shape, vectors.dtype) == ((3, 32), np.float32)
    by_word = tiny_lens.embed(["the bank of the river", "a wave"], ["river", "wave"])
    np.testing.assert_allclose(by_word, vectors[1:], atol=1e-5)
    assert tiny_lens.embed([]).shape == (0, 32)


def test_basis_coordinates_give_the_vector_back(tiny_model):
    lens = Lens(tiny_model(), method="basis", precision="fp32")
    space, vectors = lens.space(), lens.embed([WAVE, HELLO])
    assert (lens.layers, len(space.scales)) == ((2,), 1852)
    rebuilt = space.scores(vectors) @ space.axes + space.reference.mean
    np.testing.assert_allclose(rebuilt, vectors, atol=1e-3)
    shown = [abs(scale.score) for scale in lens.explain(WAVE).scales]
    assert shown == pytest.approx(np.sort(np.abs(space.scores(vectors[0])))[::-1][:5], abs=1e-5)
    (column,) = lens.space("good.a.01:bad.a.01").scores(vectors).T
    whole = space.scores(vectors)[:, space.names.index("bad.a.01:good.a.01")]
    np.testing.assert_allclose(column, -whole, atol=1e-6)


def test_a_left_to_right_model_says_so(tiny_model, caplog):
    lens = Lens(tiny_model("gpt2"), precision="fp32", decoder_reading="plain")
    assert "words after the target have no effect" in caplog.text
    np.testing.assert_allclose(*lens.embed(["the [bank] of", "the [bank] is"]), atol=1e-5)


def test_scores_across_layers_match_a_lens_on_one_layer(tiny_lens, tiny_model):
    (course,) = tiny_lens.across_layers(WAVE, scales="bad.a.01:good.a.01").scales
    one = Lens(tiny_model(), layers=2, precision="fp32")
    (score,) = one.space("bad.a.01:good.a.01").scores(one.embed(WAVE))[0]
    assert len(course.scores) == 4 and course.scores[2] == pytest.approx(score, abs=0.02)


@pytest.mark.parametrize("options", [{"method": "cosine"}, {"precision": "int4"}, {"model": 7}])
def test_bad_settings_are_refused(options):
    with pytest.raises(SenselensError):
        Lens(**options)


def test_results_are_json(lens):
    assert json.loads(json.dumps(lens.compare(WAVE, HELLO).to_dict()))["second"]["start"] == 23


def test_a_use_gets_the_same_scales_alone_and_among_others(lens):
    text = "Before the 1996 ban, as many as 400 wolves were killed in Alaska each [year]."
    alone, (among, _) = lens.explain(text, top=10), lens.explain_all([text, WAVE], top=10)
    assert [scale.scale for scale in alone.scales] == [scale.scale for scale in among.scales]


def test_a_dictionary_without_antonyms_still_gives_definitions(tiny_model, tmp_path):
    glossary = tmp_path / "glossary.csv"
    glossary.write_text("word,definition\nBank,Sitz\nBank,Geldinstitut\n")
    lens = Lens(tiny_model(), dictionary=glossary, language="de")
    explanation = lens.explain("Die [Bank].")
    assert (len(explanation.definitions), explanation.scales) == (2, [])
    with pytest.raises(SenselensError, match="scales="):
        lens.across_layers("Die [Bank].")


def test_a_scale_asked_for_again_keeps_its_direction_and_its_swap_flips_it(lens):
    (size,) = lens.catalogue.named("size")
    first = lens.space(["valence", size]).weights
    again = lens.space([Scale("swapped", size.high, size.low), "bad:good", "Valence"]).weights
    np.testing.assert_allclose(again[[2, 0]], [first[0], -first[1]], atol=1e-4)
