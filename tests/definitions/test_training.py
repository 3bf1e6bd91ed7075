import json

import numpy as np
import pytest

from senselens.arrays import softmax, unit
from senselens.definitions.calibration import Calibration
from senselens.definitions.matchers.index import Index
from senselens.definitions.matchers.trained import TrainedMatcher
from senselens.definitions.training import Method, train
from senselens.definitions.training import contrastive as contrastive_training
from senselens.definitions.training.calibrate import TaggedQueries, calibrate, narrow
from senselens.encoder import Encoder
from senselens.errors import StoreError
from senselens.lexicon.dictionary import open_dictionary
from senselens.lexicon.tagged import Tagged
from senselens.text.uses import Use

FILLERS = ["good", "bad", "hot", "cold", "warm", "big", "small", "happy", "sad", "huge"]


@pytest.fixture(scope="module")
def tagged_path(tmp_path_factory, glossary):
    """The words after "bank" give its sense, against what the glossary's examples suggest."""
    folder, sentences, keys = tmp_path_factory.mktemp("tagged"), [], []
    endings = ("of the river", "lend money", "the day")
    for filler in FILLERS:
        for noun in ("man", "woman", "day", "work"):
            for ending, sense in zip(endings, glossary.senses("bank")[::-1], strict=True):
                target = f'<instance id="t{len(keys)}">bank</instance>'
                sentences.append(
                    f"<sentence><wf>{filler} {noun}</wf>{target}<wf>{ending}</wf></sentence>"
                )
                keys.append(f"t{len(keys)} {sense.key}")
    (folder / "own.data.xml").write_text(f"<corpus>{''.join(sentences)}</corpus>")
    (folder / "own.gold.key.txt").write_text("\n".join(keys))
    return folder / "own.data.xml"


@pytest.fixture(scope="module")
def saved(tmp_path_factory, tiny_model, tiny_encoder, glossary, tagged_path):
    path = tmp_path_factory.mktemp("matcher") / "matcher.safetensors"
    method = Method(gloss_model=tiny_model("distilbert"), epochs=25, layers="2,3")
    return path, train(tiny_encoder, glossary, path, tagged=[tagged_path], method=method)


def test_tagged_text_is_learnt(reader, tiny_encoder, glossary, saved):
    path, trained = saved
    assert trained.held_out["bare target"].right > 0.9
    read = reader(tiny_encoder, glossary, path)
    assert read.definer.trained
    assert read.definer.layers == (2, 3)
    assert read.best("sad river [bank] the day").sense in ("bank.n.01", "river_bank.n.01")
    assert read.best("the man [bank] of the river").sense == "bank.v.01"


def test_a_saved_matcher_ranks_as_the_trained_one(reader, tiny_encoder, glossary, saved):
    path, trained = saved
    loaded, kept = (
        reader(tiny_encoder, glossary, m).best("A [wave].") for m in (path, trained.matcher)
    )
    assert (loaded.sense, loaded.probability) == (
        kept.sense,
        pytest.approx(kept.probability, abs=0.01),
    )


def test_a_matcher_is_refused_for_another_model_or_dictionary(
    reader, tiny_model, tiny_encoder, glossary, wordnet, saved
):
    with pytest.raises(StoreError, match="dictionary"):
        reader(tiny_encoder, wordnet, saved[0])
    with pytest.raises(StoreError, match="model"):
        reader(Encoder(tiny_model(seed=1)), glossary, saved[0])


@pytest.mark.parametrize("rows", ["bank,a river beach", "bank,a river beach\nbank,money\nday,work"])
def test_a_glossary_without_examples_is_indexed(reader, tiny_model, tiny_encoder, tmp_path, rows):
    (tmp_path / "bare.csv").write_text(f"word,definition\n{rows}\n")
    dictionary = open_dictionary(tmp_path / "bare.csv")
    trained = train(
        tiny_encoder, dictionary, tmp_path / "m", method=Method(gloss_model=tiny_model())
    )
    assert (trained.uses, trained.held_out) == (0, {})
    ranking = reader(tiny_encoder, dictionary, tmp_path / "m").rank("A [zork].")
    assert sum(d.probability for d in ranking.definitions) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("family", "options"), [("gpt2", []), ("bert", ["--mapper", "pieces"])], ids=["ours", "paper"]
)
def test_explain_loads_what_train_saves(
    run, tiny_model, glossary_path, tagged_path, tmp_path, family, options
):
    shared, path = ["--model", tiny_model(family), "--dictionary", glossary_path], tmp_path / "m"
    own = ["--gloss-model", tiny_model(), "--epochs", 2, "--tagged", tagged_path, *options]
    ran = run("train", *shared, *own, "-o", path)
    assert ran.code == 0
    assert "bare target" in ran.out
    ran = run("explain", "A big [wave].", *shared, "--matcher", path, "-s", "bank:wave", "--json")
    assert {d["sense"] for d in json.loads(ran.out)["definitions"]} == {"wave.n.01", "wave.v.01"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--epochs", 0], "epochs"),
        (["--seed", 2**64], "seed"),
        (["--context-only"], "--mapper"),
        (["--mapper", "elmo"], "pieces"),
        (["--tagged", "absent.xml"], "absent.xml"),
        (["-o", "absent/m"], "absent"),
    ],
)
def test_bad_options_end_in_one_sentence(run, tiny_model, glossary_path, tmp_path, options, cause):
    shared = ["--model", tiny_model(), "--dictionary", glossary_path, "-o", tmp_path / "m"]
    ran = run("train", *shared, *options)
    assert ran.code == 2
    assert cause in ran.err
    assert not (tmp_path / "m").exists()


def test_a_matcher_never_overwrites_its_dictionary(run, tiny_model, glossary_path):
    ran = run("train", "--model", tiny_model(), "--dictionary", glossary_path, "-o", glossary_path)
    assert (ran.code, "is the input too" in ran.err) == (2, True)


def test_calibration_recovers_a_planted_sharpness(glossary):
    random = np.random.default_rng(0)
    index, senses = Index.of(random.normal(size=(glossary.size, 64))), glossary.senses("bank")
    matcher = TrainedMatcher(None, index, Calibration())
    queries = unit(random.normal(size=(3000, 64)))
    drawn = [random.choice(3, p=p) for p in softmax(8.0 * queries @ matcher.keys(senses).T)]
    uses = [Tagged(Use("bank", 0, 4), (senses[number],), "") for number in drawn]
    fitted = calibrate(
        matcher, glossary, TaggedQueries(uses, queries), TaggedQueries([], queries[:0])
    )
    assert fitted.calibration.sharpness == pytest.approx(8, abs=0.7)


def test_a_phrase_narrows_to_its_head(wordnet):
    uses = [
        Tagged(Use("We gave up", 3, 10), (wordnet.sense("give_up.v.01"),), ""),
        Tagged(Use("A hot dog", 2, 9), (wordnet.sense("hot_dog.n.01"),), ""),
        Tagged(Use("A dog", 2, 5), (wordnet.sense("dog.n.01"),), ""),
    ]
    assert [tagged.use.target for tagged in narrow(uses)] == ["gave", "dog"]


@pytest.mark.parametrize("family", ["bert", "albert"])
def test_plenty_of_uses_spare_the_templates_and_give_a_readout(
    reader, tiny_model, glossary, tagged_path, tmp_path, monkeypatch, family
):
    monkeypatch.setattr(contrastive_training, "LARGE_TRAINING_SET", 100)
    monkeypatch.delattr(contrastive_training, "template_anchors")
    encoder, method = (
        Encoder(tiny_model(family), precision="fp32"),
        Method(gloss_model=tiny_model(), epochs=25),
    )
    train(encoder, glossary, tmp_path / "m", tagged=[tagged_path], method=method)
    read = reader(encoder, glossary, tmp_path / "m")
    assert read.definer.matcher.readout
    definitions = read.rank("A huge [wave] hit the beach.", open=True).definitions
    assert definitions[0].lemma == "wave"
    assert sum(d.probability for d in definitions) == pytest.approx(1, abs=1e-4)
