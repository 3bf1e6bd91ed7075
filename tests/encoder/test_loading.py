import os
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel

from senselens.encoder import Encoder
from senselens.errors import InputError, ModelError


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model(), tmp_path / "model")


def test_the_fingerprint_follows_the_weights_and_not_the_place(tiny_model, folder):
    model = AutoModel.from_pretrained(folder)
    assert Encoder(model).fingerprint == Encoder(tiny_model()).fingerprint
    with torch.no_grad():
        model.embeddings.word_embeddings.weight[7, 3] += 1e-3
    assert Encoder(model).fingerprint != Encoder(tiny_model()).fingerprint


def test_missing_weights_are_not_made_up(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, folder / "fewer")
    (folder / "fewer").replace(folder / "model.safetensors")
    with pytest.raises(ModelError, match="no weights for encoder"):
        Encoder(folder)


def test_pickled_weights_are_not_opened(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(ModelError, match="safetensors"):
        Encoder(folder)


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_file_is_one_sentence(folder, file):
    (folder / file).write_text("{")
    with pytest.raises(ModelError, match="Cannot load the model") as raised:
        Encoder(folder)
    assert "\n" not in str(raised.value)


def test_a_tokenizer_is_not_made_up(folder):
    for file in folder.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(ModelError, match="tokenizer"):
        Encoder(folder)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match="no model or folder"):
        Encoder(tmp_path / "absent")


def test_without_the_network_a_missing_model_is_one_sentence(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HUB_CACHE": tmp_path}
        command = [sys.executable, "-m", "senselens", "explain", "a [wave]"]
        ran = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert ran.stderr.count("\n") == 1 and "network" in ran.stderr


@pytest.mark.parametrize(
    ("choice", "layers"),
    [(None, (1, 2)), (-1, (3,)), ("3, 1", (1, 3)), ("1-3", (1, 2, 3)), ([0, -4], (0,))],
)
def test_layers_are_named_in_several_ways(tiny_lens, choice, layers):
    assert tiny_lens.encoder.layers(choice) == layers


@pytest.mark.parametrize("choice", [4, -5, "2-9", "3-1", "last", [], 1.5])
def test_other_layers_are_refused(tiny_lens, choice):
    with pytest.raises(InputError, match=r"choose from 0 .* to 3|names no layers"):
        tiny_lens.encoder.layers(choice)


def test_an_absent_device_is_refused(tiny_model):
    with pytest.raises(InputError, match="cpu"):
        Encoder(tiny_model(), device="cuda:99")
