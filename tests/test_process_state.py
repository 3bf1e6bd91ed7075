import numpy as np
import pytest
import torch

from senselens.cli.app import main
from senselens.training_loop import TrainingConfig, fit


def test_training_leaves_every_random_state_as_it_was(monkeypatch):
    monkeypatch.setattr("torch.cuda.manual_seed_all", pytest.fail)
    model = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(2, 1))
    config = TrainingConfig(
        epochs=2,
        batches=lambda random: [np.arange(3)],
        loss=lambda rows: model(torch.ones(len(rows), 2)).sum(),
        rate=lambda done, scores: 0.1,
    )
    before = torch.get_rng_state()
    fit(model, config)
    assert torch.equal(torch.get_rng_state(), before)


def test_windows_does_not_expand_the_users_arguments(monkeypatch, capsys):
    monkeypatch.setenv("WAVE", "expanded")
    monkeypatch.setattr("sys.argv", ["senselens", "$WAVE"])
    monkeypatch.setattr("typer.core.os", type("Windows", (), {"name": "nt", "environ": {}}))
    with pytest.raises(SystemExit):
        main()
    assert "$WAVE" in capsys.readouterr().err
