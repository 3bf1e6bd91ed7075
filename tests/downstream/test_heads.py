import numpy as np
import polars as pl
import pytest
import torch

from senselens.downstream import FineTuned, ScaleModel, algebra, fold, retrain
from senselens.errors import InputError, ModelError, StoreError

FAMILIES = ["bert", "roberta", "distilbert", "albert"]


def original(loaded, texts):
    model, tokenizer = loaded
    inputs = tokenizer(texts, padding=True, truncation=True, max_length=126, return_tensors="pt")
    with torch.no_grad():
        return model(**inputs)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("outputs", [1, 3])
def test_a_folded_head_gives_the_logits_of_transformers(loaded, tuned, texts, family, outputs):
    folded = fold(tuned(family, outputs))
    for batch in (texts[:20], list(zip(texts[:20], texts[20:40], strict=True))):
        expected = original(loaded(family, outputs), batch).logits
        np.testing.assert_allclose(folded.logits(batch), expected, atol=2e-4)


def test_the_head_reads_basis_coordinates(tuned, texts):
    model = tuned()
    states, folded = model.read(texts[:5]), fold(model)
    assert folded.head.weight.shape[1] == len(folded.names) == 60
    np.testing.assert_allclose(
        folded.features(states), model.basis.scores(states.vectors), atol=1e-4
    )


def test_long_pairs_are_cut_as_transformers_cuts_them(loaded, tuned, caplog):
    pair = [("good day " * 100, "bad wave " * 100), ("hot", "cold")]
    expected = original(loaded("roberta"), pair).logits
    np.testing.assert_allclose(tuned("roberta").logits(pair), expected, atol=2e-4)
    assert "1 of 2 texts were cut" in caplog.text


def test_a_model_in_training_is_left_as_it_was(loaded):
    model, tokenizer = loaded("distilbert", 4)
    model.train()
    before = {name: value.clone() for name, value in model.state_dict().items()}
    assert FineTuned(model, tokenizer=tokenizer).head.activation == "relu"
    assert all(module.training for module in model.modules())
    assert all(value.equal(before[name]) for name, value in model.state_dict().items())


def test_an_unfamiliar_head_is_refused(loaded):
    model, tokenizer = loaded("bert", 5)
    model.bert.pooler.activation = torch.nn.Sigmoid()
    with pytest.raises(ModelError, match="not one or two layers"):
        FineTuned(model, tokenizer=tokenizer)


def test_a_model_without_a_head_is_refused(tiny_model):
    with pytest.raises(ModelError, match="has no head"):
        FineTuned(tiny_model())


def test_a_few_scales_need_texts_and_cost_less_the_more_they_are(tuned, texts):
    model = tuned("bert", 1)
    with pytest.raises(InputError, match="do not span"):
        fold(model, scales=model.basis.names[:5])
    truth = model.predict(texts[300:])
    costs = [fold(model, texts[:300], scales=n).cost(texts[300:], truth) for n in (2, 12, 31)]
    assert costs[0].on_scales < costs[1].on_scales < costs[2].on_scales
    assert costs[0].changed > 90
    assert costs[2].relative_loss < 1e-3


def test_a_head_on_a_few_scales_sees_only_those(tuned, texts):
    model = tuned()
    names = model.basis.names[:3]
    small = retrain(model, texts, np.arange(400) % 3, scales=names)
    assert small.names == names
    assert small.head.weight.shape[1] == 3


def test_forward_selection_finds_planted_features():
    random = np.random.default_rng(0)
    weights, vectors = random.normal(size=(50, 30)), random.normal(size=(500, 30))
    outputs = vectors @ (2 * weights[7] - weights[31])[:, None]
    assert algebra.forward_selection(weights, vectors, outputs, 2) == [7, 31]


@pytest.mark.parametrize("outputs", [1, 2])
def test_retraining_learns_labels_that_the_model_did_not_know(tuned, texts, outputs):
    model = tuned("distilbert", outputs)
    states = model.read(texts)
    planted = states.vectors[:, 3] - np.median(states.vectors[:, 3])
    labels = planted / planted.std() if outputs == 1 else planted > 0
    cost = retrain(model, texts[:300], labels[:300]).cost(texts[300:], labels[300:])
    assert cost.on_scales > 0.85 > cost.base


def test_a_scale_model_saves_and_refuses_another_model(tuned, texts, tmp_path):
    small = fold(tuned(), texts, scales=4)
    small.save(tmp_path / "head.safetensors")
    again = ScaleModel.load(tmp_path / "head.safetensors", tuned())
    assert again.names == small.names
    np.testing.assert_array_equal(again.logits(texts[:9]), small.logits(texts[:9]))
    for other in (tuned("roberta"), tuned("bert", 1)):
        with pytest.raises(StoreError, match="was built for"):
            ScaleModel.load(tmp_path / "head.safetensors", other)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, texts: retrain(model, texts, [0, 1]), "2 labels for 400"),
        (lambda model, texts: retrain(model, texts, ["cat"] * 400), "no class 'cat'"),
        (lambda model, texts: retrain(model, texts[:3], [0, 1, 2]), "at least 20"),
        (lambda model, texts: fold(model, texts, scales=61), "Cannot keep 61"),
        (lambda model, texts: fold(model, scales=5), "training texts"),
        (lambda model, texts: model.predict([]), "no texts"),
        (lambda model, texts: model.predict(["good", None]), "Item 1"),
    ],
)
def test_bad_input_names_its_cause(tuned, texts, call, message):
    with pytest.raises(InputError, match=message):
        call(tuned(), texts)


def test_states_of_another_model_are_refused(tuned):
    with pytest.raises(InputError, match="Another model"):
        tuned().predict(tuned("roberta").read(["good"]))


def test_labels_are_not_taken_for_second_texts(tuned):
    with pytest.raises(InputError, match="second texts"):
        tuned().predict(pl.DataFrame({"text": ["good"], "Label": ["positive"]}))
