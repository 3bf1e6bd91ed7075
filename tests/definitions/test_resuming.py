from dataclasses import replace

import numpy as np
import pytest
import torch

from senselens.encoder import Reading, read_vectors, vectors
from senselens.training_loop import TrainingConfig, fit

INPUTS = torch.linspace(-1, 1, 40).reshape(20, 2)


def regression(stop_at=None):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(2, 1))
    steps = []

    def loss(rows):
        if len(steps) == stop_at:
            raise KeyboardInterrupt
        steps.append(rows)
        return (model(INPUTS[rows]) - 3).square().mean()

    def batches(random):
        return np.split(random.permutation(20), 4)

    return model, TrainingConfig(epochs=4, batches=batches, loss=loss, rate=lambda *_: 0.1), steps


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one():
    unbroken, config, _ = regression()
    fit(unbroken, config, {"test": "unbroken"})
    with pytest.raises(KeyboardInterrupt):
        fit(*regression(stop_at=9)[:2], {"test": "broken"})
    resumed, config, steps = regression()
    fit(resumed, config, {"test": "broken"})
    assert len(steps) == 8
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_the_best_epoch_is_kept():
    model, config, _ = regression()
    biases = []

    def score():
        biases.append(model[1].bias.item())
        return -abs(len(biases) - 2)

    assert fit(model, replace(config, score=score), {"test": "best"}) == [-1, 0, -1, -2]
    assert model[1].bias.item() == biases[1]


def test_embedding_goes_on_from_its_last_whole_piece(tiny_encoder, monkeypatch):
    monkeypatch.setattr(vectors, "PIECE", 2)
    readings = [Reading(f"a {n} bank", "mean") for n in range(5)]
    vectors.resumable_vectors(tiny_encoder, readings[:4], [1], label="")
    asked = []
    monkeypatch.setattr(
        vectors, "read_vectors", lambda *given: asked.extend(given[1]) or read_vectors(*given)
    )
    found = vectors.resumable_vectors(tiny_encoder, readings, [1], label="")
    assert asked == readings[4:]
    assert found == pytest.approx(read_vectors(tiny_encoder, readings, [1]).vectors, abs=2e-3)
