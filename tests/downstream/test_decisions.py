import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from senselens.downstream import FineTuned, algebra, decision, fold
from senselens.downstream.heads import ACTIVATIONS, Head
from senselens.errors import InputError

TEXT = ("a good day", "the big wave hit the beach")


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_closed_form_is_the_integral_of_the_gradient(activation):
    random = np.random.default_rng(0)
    shapes = (6, 4), 6, (2, 6), 2
    weight, bias, *last = (torch.tensor(random.normal(size=shape)) for shape in shapes)
    head = Head(weight, bias, activation, *last)
    start, end, mix = *random.normal(size=(2, 4)), np.array([1.0, -1.0])
    path = torch.tensor(np.linspace(start, end, 20_001), requires_grad=True)
    (head.finish(path @ weight.T + bias) @ torch.tensor(mix)).sum().backward()
    np.testing.assert_allclose(head.mean_gradient(start, end, mix), path.grad.mean(0), atol=1e-3)
    assert np.isfinite(head.mean_gradient(start, start, mix)).all()


@pytest.mark.parametrize(("family", "outputs"), [("bert", 3), ("distilbert", 1), ("bert", "span")])
def test_contributions_sum_to_the_change_in_the_logit(tuned, family, outputs):
    model = tuned(family, outputs)
    found = decision(model, TEXT)
    change = found.logit - found.reference_logit
    assert found.contributions.height == 60
    assert found.contributions["contribution"].sum() == pytest.approx(change, abs=1e-4)
    assert found.scales.height == 5
    assert found.scales["contribution"].sum() + found.rest == pytest.approx(change)
    assert outputs == 1 or found.label == model.predict([TEXT])[0]


def test_the_logit_is_the_lead_over_the_runner_up(tuned):
    _, second, best = np.sort(tuned().logits(["a good day"])[0])
    assert decision(tuned(), "a good day").logit == pytest.approx(best - second)


def test_a_linear_heads_contributions_are_weight_times_coordinate(tuned):
    model = tuned("bert", "span")
    folded, states = fold(model), model.read([TEXT])
    features = folded.features(states)
    rows = list(model.task.best_rows(folded.logits(states), states.offsets))
    expected = ((features[rows] - features.mean(axis=0)) * folded.head.weight.numpy()).sum(axis=0)
    found = dict(decision(model, TEXT).contributions.select("scale", "contribution").rows())
    np.testing.assert_allclose([found[name] for name in folded.names], expected, atol=1e-4)


def test_a_text_that_is_its_own_reference_has_nothing_to_explain(tuned):
    found = decision(tuned(), "a good day", reference=["a good day"])
    assert found.logit == pytest.approx(found.reference_logit)
    assert found.contributions["contribution"].abs().max() < 1e-6


def test_what_a_small_basis_misses_is_a_row(loaded, scales):
    model, tokenizer = loaded()
    found = decision(FineTuned(model, tokenizer=tokenizer, scales=scales[:3]), "a good day")
    assert found.contributions["scale"][-1] == "rest"
    change = found.logit - found.reference_logit
    assert found.contributions["contribution"].sum() == pytest.approx(change)


@given(st.integers(1, 9), st.integers(0, 1000))
def test_shares_sum_to_what_lies_along_the_axes(count, seed):
    random = np.random.default_rng(seed)
    axes, (offsets, gradients) = random.normal(size=(count, 12)), random.normal(size=(2, 2, 12))
    along = offsets @ np.linalg.pinv(axes) @ axes
    shares = algebra.shapley_shares(axes, offsets, gradients)
    assert shares.sum() == pytest.approx(np.sum(along * gradients), abs=1e-5)


def test_a_scale_and_its_reverse_share_equally():
    axes = np.array([[1.0, 0, 0], [-3, 0, 0], [0, 1, 0]])
    shares = algebra.shapley_shares(axes, np.array([[2.0, 1, 7]]), np.array([[3.0, -1, 7]]))
    np.testing.assert_allclose(shares, [3, 3, -1], atol=1e-5)


def test_an_empty_text_is_refused(tuned):
    with pytest.raises(InputError, match="empty"):
        decision(tuned(), " ")


def test_the_scales_that_moved_the_logit_come_first(tuned, texts):
    for text in texts[:8]:
        found = decision(tuned("bert", 1), text)
        pushes = found.contributions["contribution"] * np.sign(found.logit - found.reference_logit)
        assert pushes.is_sorted(descending=True)
