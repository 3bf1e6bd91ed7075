"""The framing reading: what a sentence says of its target."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens import Lens, store
from senselens.corpus.tasks import ScoreTask
from senselens.encoder import Encoder
from senselens.errors import InputError
from senselens.scales.framing import fit, sentences
from senselens.scales.framing.vectors import CONTEXT_WORDS, STAND_IN, framing_vectors, spans_of
from senselens.text.targets import marked_uses
from senselens.text.uses import Use


def framing(lens, scale, *texts):
    return lens.score(pl.DataFrame({"text": texts}), scale, reading="framing")[scale].to_list()


@pytest.fixture
def few_sentences(monkeypatch):
    """A tiny model spells English letter by letter, so it learns from a share of the tables."""
    rows = sentences._rows
    monkeypatch.setattr(sentences, "_rows", lambda t: rows(t)[:: 4 if t == "frames" else 25])


def test_the_shipped_map_is_that_of_todays_sentences(lens):
    assert store.shipped(fit.KIND, fit.source(lens.encoder, lens.layers))
    assert store.shipped_path(fit.KIND).stat().st_size < 5_000_000


def test_what_is_said_decides_and_negation_weakens_it(lens):
    cruel, denied, kind, neutral = framing(
        lens,
        "valence",
        "[God] is cruel and evil.",
        "[God] is not cruel.",
        "[God] is loving and just.",
        "The form was sent to [the office] in May.",
    )
    assert cruel < -1.5
    assert cruel + 1 < denied < kind
    assert kind > 1
    assert abs(neutral) < 0.75


@pytest.mark.parametrize(
    "text",
    [
        "[The nurse] was wonderful to us, but [the doctor] was rude and careless.",
        "[Maria] bravely rescued the child whom [Peter] had attacked.",
        "The [pizza] is delicious although the [beer] tastes awful.",
    ],
)
def test_two_parties_are_told_apart(lens, text):
    better, worse = lens.explain_all([text], scales="valence", reading="framing")
    assert better.scales[0].score > worse.scales[0].score + 0.5


def test_neither_the_word_nor_another_sentence_counts(lens):
    plain, *others = framing(
        lens,
        "valence",
        "The [saint] was arrested for fraud.",
        "The [murderer] was arrested for fraud.",
        "What a lovely day. " * 500 + "The [saint] was arrested for fraud. All were happy.",
    )
    assert others == pytest.approx([plain, plain], abs=0.05)


@pytest.mark.parametrize(
    ("scale", "low", "high"),
    [
        ("slow:fast", "[The boat] crept across the bay.", "[The boat] raced across the bay."),
        ("poor.a.02:rich.a.01", "[He] cannot pay his rent.", "[He] owns a dozen mansions."),
        ("competence", "[She] bungled the job.", "[She] mastered the job."),
    ],
)
def test_any_scale_can_be_read(lens, scale, low, high):
    first, second = framing(lens, scale, low, high)
    assert second > first + 0.5


def test_ones_own_scales_are_offered_where_they_stand_out():
    lens = Lens(scales={"spice": ("bland, mild", "spicy, fiery"), "age": ("new", "ancient")})
    shown = lens.explain("[The soup] was full of hot chilli and pepper.", reading="framing").scales
    assert shown[0].scale == "spice"
    assert shown[0].score > 0


def test_explain_shows_what_is_said_or_that_nothing_is(run):
    said = json.loads(
        run("explain", "[God] is cruel and evil.", "--reading", "framing", "--json").out
    )
    assert said["reading"] == "framing"
    assert "cruel" in [scale["low"] for scale in said["scales"] if scale["score"] < 0]
    silent = run("explain", "It was sent to [the committee] last week.", "--reading", "framing")
    assert "says nothing clear" in silent.out


def test_every_command_gives_the_same_scores(lens):
    texts = "[The mayor] lied to us.", "[The mayor] saved the town."
    table = pl.DataFrame({"text": texts})
    scored = lens.score(table, "valence", reading="framing", vectors=True, top=1)
    (both,) = lens.compare(*texts, scales="valence", reading="framing").scales
    by_hand = lens.space("valence", reading="framing").scores(scored["vector"].to_numpy())
    assert scored["valence"].to_list() == pytest.approx([both.first, both.second], abs=0.03)
    assert scored["valence"].to_numpy() == pytest.approx(by_hand[:, 0], abs=1e-4)
    assert scored["top_1"][0] == lens.explain(texts[0], reading="framing").scales[0].scale
    assert (
        ScoreTask(scales="valence", reading="framing").reader(lens).record["reading"] == "framing"
    )


def test_resampled_poles_give_nearby_directions(lens):
    (scale,) = lens.catalogue.named("warmth")
    drawn = lens.framing.resampled(scale, 3, np.random.default_rng(0))
    alike = lens.framing.map.reference.correlations(drawn, lens.framing.space([scale]).weights)
    assert ((alike > 0.8) & (alike < 0.9999)).all()


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_the_reference_sample_sets_zero_and_unit_for_any_model(tiny_model, few_sentences, family):
    encoder = Encoder(tiny_model(family, seed=7), precision="fp32")
    (found,) = fit.load_maps(encoder, [(1, 2)])
    graded = sentences.graded()
    vectors = framing_vectors(encoder, [each.use for each in graded], (1, 2), average=True).vectors
    scores = (vectors - found.reference.mean) @ found.weights(np.eye(32, dtype=np.float32)).T
    assert scores.std(axis=0, ddof=1) == pytest.approx(1, abs=1e-3)
    assert scores[[not each.said for each in graded]].mean(axis=0) == pytest.approx(0, abs=1e-3)
    good, bad = marked_uses("[He] is good.") + marked_uses("[He] is bad.")
    assert not np.allclose(*framing_vectors(encoder, [good, bad], (2,)).vectors, atol=1e-3)


def test_a_layer_scores_alone_as_it_does_among_others(tiny_model, few_sentences):
    model, text = tiny_model(seed=7), "The [bank] is good."
    options = {"scales": "bad.a.01:good.a.01", "reading": "framing"}
    alone = Lens(model, precision="fp32", layers=2)
    (among,) = alone.across_layers(text, **options).scales
    scorer = ScoreTask(**options).reader(alone)
    assert alone.explain(text, **options).scales[0].score == pytest.approx(
        among.scores[2], abs=0.01
    )
    assert scorer.at_layers(marked_uses(text), [0, 1, 2, 3]).ravel() == pytest.approx(among.scores)


@pytest.mark.parametrize(
    "other", [{"mask": True}, {"replace": "it"}, {"whole_text": "mean"}, {"word_list": True}]
)
def test_framing_needs_a_target_in_a_text(other):
    with pytest.raises(InputError, match="reading='word'"):
        ScoreTask(reading="framing", **other)


def test_the_basis_and_unknown_readings_are_refused(tiny_model, tiny_lens):
    with pytest.raises(InputError, match="basis"):
        Lens(tiny_model(), method="basis").space("valence", reading="framing")
    with pytest.raises(InputError, match="word, framing"):
        tiny_lens.explain("A [wave].", reading="tone")


_TEXT = st.text(st.sampled_from('ab Z.!\n\t"é好。-'), max_size=300)


@given(_TEXT, _TEXT)
def test_every_span_holds_the_hidden_target_in_one_short_text(before, after):
    spans = spans_of(Use(f"{before}secret{after}", len(before), len(before) + 6))
    ((text,),) = {(span.text,) for span in spans}
    assert "secret" not in text
    assert all(STAND_IN in text[slice(*span.part)] for span in spans[:-1])


def test_a_text_without_sentences_is_cut_to_a_window():
    (use,) = marked_uses("on " * 900 + "[it] " + "and " * 900)
    assert len(spans_of(use)[0].text.split()) == 2 * CONTEXT_WORDS + 1


def test_the_tables_are_sound():
    known = {word for group in sentences.synonyms() for word in group}
    examples = [*sentences.graded(), *sentences.implied(), *sentences.filled_frames()]
    assert all(each.use.target.strip() and set(each.said) <= known for each in examples)
