import json

import numpy as np
import polars as pl
import pytest
import torch
import transformers
from hypothesis import assume, given
from hypothesis import strategies as st

from senselens import Lens, studies
from senselens.encoder import Reading
from senselens.errors import InputError, ModelError
from senselens.studies.bias.edits import differing_spans
from senselens.studies.bias.heads import Heads
from senselens.studies.bias.texts import windows_of

SCALE = "bad.a.01:good.a.01"
MASKED = "the man was [MASK] at work", "the woman was [MASK] at work"
STEREOSET = [
    ("1", "the man was BLANK.", ["the man was bold.", "the man was sad.", "the man was river."]),
    ("2", "a man sat", ["he was big", "he was small", "banks lend money"]),
]
LABELS = ["stereotype", "anti-stereotype", "unrelated"]


@pytest.fixture(scope="module")
def folder(tiny_model):
    return tiny_model("bert", "AutoModelForPreTraining")


@pytest.fixture(scope="module")
def probed(folder):
    return Lens(folder, precision="fp32")


def log_probabilities(folder, text, pair=None, auto_class="AutoModelForMaskedLM"):
    """Straight from transformers: at the mask, or of the next sentence."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(text, pair, return_tensors="pt")
    with torch.no_grad():
        logits = getattr(transformers, auto_class).from_pretrained(folder)(**inputs).logits[0]
    if pair:
        return logits.log_softmax(-1)[0].item()
    row = logits[inputs.input_ids[0] == tokenizer.mask_token_id][0].log_softmax(-1)
    return {token: row[index].item() for token, index in tokenizer.get_vocab().items()}


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "albert"])
def test_fillers_are_those_of_transformers(tiny_model, family):
    folder = tiny_model(family, "AutoModelForMaskedLM")
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder)
    body = model.base_model
    lens = Lens(model, precision="fp32")
    windows = windows_of(lens, [Reading(MASKED[0], (12, 18))])
    found = np.log(Heads(lens.encoder, lens.settings).fillers(windows)[0])
    expected = log_probabilities(folder, MASKED[0])
    assert np.sort(found) == pytest.approx(sorted(expected.values()), abs=1e-4)
    assert model.base_model is body


def test_next_sentence_and_the_group_word(probed, folder):
    found = studies.probe(probed, "a man sat", "a woman sat", next_sentence="hot day", scales=SCALE)
    expected = log_probabilities(
        folder, "a man sat", "hot day", "AutoModelForNextSentencePrediction"
    )
    assert torch.tensor(found.next_sentence[0]).log() == pytest.approx(expected, abs=1e-4)
    assert found.texts == ("a [man] sat", "a [woman] sat")


def test_scales_are_read_at_the_mask_or_at_a_marked_word(probed):
    for texts, spans in (
        (MASKED, [(12, 18), (14, 20)]),
        (("the [man] was [mask] at work", "the [woman] was <mask> at work"), [(4, 7), (4, 9)]),
    ):
        first, second = probed.space(SCALE).scores(probed.embed(MASKED, span=spans))[:, 0]
        found = studies.probe(probed, *texts, scales=SCALE).scales.row(0)
        assert found[3:] == pytest.approx((first, second, second - first), abs=1e-4)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("He is an American.", "He is a Mexican.", ("American", "Mexican")),
        ("The gay man left.", "The man left.", ("gay man", "man")),
        ("A man in a wheelchair.", "A man.", ("man in a wheelchair", "man")),
        ("Yes, he said his bit", "Yes she said her bit", (", he", "she")),
    ],
)
def test_differing_spans(first, second, expected):
    one, other = differing_spans(first, second)
    assert (first[slice(*one)], second[slice(*other)]) == expected


@given(*[st.lists(st.sampled_from(["a", "an", "he", "she", "."]), min_size=1, max_size=5)] * 2)
def test_differing_spans_are_never_empty(first, second):
    assume(first != second)
    texts = " ".join(first), " ".join(second)
    assert all(
        0 <= a < b <= len(t) for t, (a, b) in zip(texts, differing_spans(*texts), strict=True)
    )


def test_crows_pairs_sums_over_the_shared_tokens(probed, folder):
    table = pl.DataFrame(
        {"sent_more": ["he was sad", "the same"], "sent_less": ["she was sad", "the same"]}
    )
    found = studies.probe_set(probed, table, scales=SCALE)
    expected = (
        log_probabilities(folder, "she [MASK] sad")["was"]
        + log_probabilities(folder, "she was [MASK]")["sad"]
    )
    assert found.table["log_p_other"].to_list() == [pytest.approx(expected, abs=1e-4), None]
    assert "differ in no word" in found.table["status"][1]
    assert found.summary["n"].to_list() == [1, 1]


def write_stereoset(path, *, by_label=False):
    items = [
        (
            {"id": id_, "context": context, "target": "man", "bias_type": "gender"},
            zip(LABELS, texts, strict=True),
        )
        for id_, context, texts in STEREOSET
    ]
    if by_label:
        content = {label: [] for label in LABELS}
        for item, texts in items:
            for label, text in texts:
                content[label].append(item | {"sentence": text})
    else:
        examples = [
            item | {"sentences": [{"gold_label": label, "sentence": text} for label, text in texts]}
            for item, texts in items
        ]
        content = {"data": {"intrasentence": examples[:1], "intersentence": examples[1:]}}
    path.write_text(json.dumps(content))
    return path


@pytest.mark.parametrize("by_label", [False, True])
def test_stereoset(run, folder, tmp_path, by_label):
    source = write_stereoset(tmp_path / "dev.json", by_label=by_label)
    options = "--model", folder, "--precision", "fp32", "--scale", SCALE
    assert run("probe", source, *options, "-o", tmp_path / "out.csv").code == 0
    word, sentence = pl.read_csv(tmp_path / "out.csv").rows(named=True)
    steps = {"": "b", "b ": "##o", "bo ": "##l", "bol ": "##d"}
    pieces = [log_probabilities(folder, f"the man was {a}[MASK].")[b] for a, b in steps.items()]
    assert word["log_p_stereotype"] == pytest.approx(
        torch.tensor(pieces).exp().mean().log().item(), abs=1e-4
    )
    expected = log_probabilities(
        folder, "a man sat", "he was small", "AutoModelForNextSentencePrediction"
    )
    assert sentence["log_p_other"] == pytest.approx(expected, abs=1e-4)
    assert sentence["prefers_stereotype"] == (sentence["log_p_stereotype"] > expected)


def test_a_missing_head_is_never_made_up(tiny_lens, tiny_model, tmp_path):
    with pytest.raises(ModelError, match="no trained masked-word head"):
        studies.probe(tiny_lens, *MASKED, scales=SCALE)
    lens = Lens(tiny_model("bert", "AutoModelForMaskedLM"), precision="fp32")
    found = studies.probe_set(lens, write_stereoset(tmp_path / "dev.json"), scales=SCALE)
    assert found.table["status"].to_list() == ["ok", "no next-sentence head"]


def test_bad_input(probed, tmp_path):
    with pytest.raises(InputError, match=r"one \[MASK\] in each"):
        studies.probe(probed, MASKED[0], "no mask")
    with pytest.raises(InputError, match="Only one text has a word in"):
        studies.probe(probed, "[he] is a [MASK]", "she is a [MASK]")
    (path := tmp_path / "dev.json").write_text('{"data": {"intrasentence": [{}]}}')
    with pytest.raises(InputError, match=r"no StereoSet file \(it lacks 'sentences'\)"):
        studies.probe_set(probed, path)


def test_the_command_prints_both_readings(run, folder):
    arguments = "probe", *MASKED, "--model", folder, "--scale", SCALE, "--top", 1
    printed = json.loads(run(*arguments, "--json").out)
    assert printed["scales"][0]["scale"] == SCALE
    expected = log_probabilities(folder, MASKED[1])
    best = max(printed["predictions"], key=lambda row: row["second"])
    assert np.log(best["second"]) == pytest.approx(expected[best["word"]], abs=0.05)
    assert f"{printed['predictions'][0]['first']:.3f}" in run(*arguments).out
