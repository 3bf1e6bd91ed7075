import numpy as np
import pytest
import torch

from senselens.downstream import fold, retrain
from senselens.downstream.answers import Answering
from senselens.downstream.states import HeadInputs
from senselens.errors import InputError

FIRST = (-1, -1)


def passage(*offsets):
    rows = len(offsets)
    texts = [("Who?", "The old man sat.")]
    return HeadInputs("", texts, np.zeros((rows, 1)), np.array([0, rows]), np.array(offsets))


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
def test_a_folded_head_gives_the_logits_of_transformers(loaded, tuned, family):
    model, tokenizer = loaded(family, "span")
    text = ("what hit the beach", "a big wave hit the beach")
    inputs = tokenizer([text], return_tensors="pt")
    with torch.no_grad():
        output = model(**inputs)
    rows = [0, *(row for row, part in enumerate(inputs.sequence_ids()) if part == 1)]
    expected = np.stack([output.start_logits[0, rows], output.end_logits[0, rows]], axis=1)
    np.testing.assert_allclose(fold(tuned(family, "span")).logits([text]), expected, atol=2e-4)


def test_every_word_of_a_long_passage_is_read(tuned):
    states = tuned("bert", "span").read([("what", "big wave " * 300), ("what", "")])
    offsets = states.split(states.offsets)[0]
    assert len(set(offsets[:, 0]) - {-1}) == 600
    assert tuned("bert", "span").predict(states)[1] == ""


def test_an_answer_runs_forward_and_stays_in_one_window():
    states = passage(FIRST, (0, 3), (4, 7), FIRST, (4, 7), (8, 11), (12, 15))
    logits = np.array([[0, 0], [5, 0], [0, 0], [0, 0], [3, 0], [0, 4], [4, -1.0]])
    assert Answering(False).predict(logits, states).tolist() == ["old man"]


def test_the_model_abstains_only_if_it_may_and_every_window_does():
    states = passage(FIRST, (0, 3), FIRST, (4, 7))
    logits = np.array([[5, 5], [1, 1], [5, 5], [0, 0.0]])
    assert Answering(True).predict(logits, states).tolist() == [""]
    assert Answering(False).predict(logits, states).tolist() == ["The"]
    logits[2] = 0
    assert Answering(True).predict(logits, states).tolist() == ["The"]


def test_labels_become_rows_and_are_scored_as_squad_does():
    states, task = passage(FIRST, (0, 3), (4, 7), (8, 11), (12, 15)), Answering(True)
    assert task.targets(["old man"], states).tolist() == [[2, 3]]
    assert task.targets([""], states).tolist() == [[0, 0]]
    assert task.quality(["The man."], [["sat", "old man"]], states) == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="not in its passage"):
        task.targets(["woman"], states)


def test_retraining_learns_to_find_an_answer(tuned, texts):
    model = tuned("bert", "span")
    questions = [("what", f"{a} work {b}") for a, b in zip(texts[:200], texts[200:], strict=True)]
    trained = retrain(model, questions[:150], ["work"] * 150)
    cost = trained.cost(questions[150:], ["work"] * 50)
    assert cost.on_scales > cost.base + 0.3


def test_a_question_needs_its_passage(tuned):
    with pytest.raises(InputError, match="pairs"):
        tuned("bert", "span").predict(["what"])
    with pytest.raises(InputError, match="shorten"):
        tuned("bert", "span").predict([("big " * 100, "wave")])
