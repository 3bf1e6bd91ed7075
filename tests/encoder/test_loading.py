import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
import torch
import xxhash
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from senselens import store
from senselens.encoder import Encoder, hardware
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


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def released_hash(folder):
    """As version 0.1 named a model."""
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    backend = tokenizer.backend_tokenizer
    probe = backend.encode("Naïve CAFÉ owners can't re-read 2,048 antonyms.").ids
    content = xxhash.xxh3_64(str([probe, backend.get_vocab_size()]).encode())
    for name, weight in sorted(model.named_parameters()):
        if "pooler." not in name:
            content.update(weight.detach().numpy().tobytes())
    return content.hexdigest()


def test_the_fingerprint_follows_the_settings_that_bear_on_states(folder):
    before = Encoder(folder).fingerprint
    edit_config(folder, hidden_dropout_prob=0.3, id2label={"0": "a", "1": "b", "2": "c"})
    assert Encoder(folder).fingerprint == before
    edit_config(folder, num_attention_heads=4)
    assert Encoder(folder).fingerprint != before


def test_using_a_model_or_its_tokenizer_leaves_the_fingerprint(folder):
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer("a bank", padding="max_length", max_length=90, return_tensors="pt")
    model(**inputs, output_hidden_states=True)
    encoder = Encoder(model.train(), tokenizer=tokenizer)
    assert encoder.packed and encoder.fingerprint == Encoder(folder).fingerprint


def test_hooks_that_differ_only_in_a_value_have_different_fingerprints(folder):
    def fingerprint(token):
        model = AutoModel.from_pretrained(folder)
        model.embeddings.word_embeddings.register_forward_hook(
            lambda module, inputs, output: output * (inputs[0] != token)[..., None]
        )
        return Encoder(model).fingerprint

    assert fingerprint(-1) == fingerprint(-1) != fingerprint(-2)
    assert not fingerprint(-1).accepts(released_hash(folder))


def test_a_module_that_was_set_by_hand_counts_as_a_modification(folder):
    model = AutoModel.from_pretrained(folder)
    model.encoder.layer[1].output.LayerNorm.eps = 0.5
    assert Encoder(model).is_modified


def test_files_of_the_release_still_find_their_model(folder, tmp_path):
    path = tmp_path / "old.safetensors"
    store.save(path, "space", {"model": released_hash(folder)}, store.Stored({}))
    store.load(path, "space", {"model": Encoder(folder).fingerprint})


def test_a_cased_tokenizer_without_its_settings_stays_cased(folder):
    (folder / "tokenizer_config.json").unlink()
    saved = json.loads((folder / "tokenizer.json").read_text())
    saved["normalizer"]["lowercase"] = False
    (folder / "tokenizer.json").write_text(json.dumps(saved))
    encode = Encoder(folder).windower.tokenizer.encode
    assert encode("Bank").ids != encode("bank").ids


def test_weights_that_transformers_would_drop_are_refused(folder):
    edit_config(folder, position_embedding_type="relative_key")
    with pytest.raises(ModelError, match="relative position"):
        Encoder(folder)
    weights = load_file(folder / "model.safetensors")
    weights["encoder.layer.0.attention.self.distance_embedding.weight"] = torch.ones(255, 16)
    save_file(weights, folder / "more")
    (folder / "more").replace(folder / "model.safetensors")
    with pytest.raises(ModelError, match=r"without its weights .*distance_embedding"):
        Encoder(folder)


def test_a_folder_under_the_home_folder_is_found(folder, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder.parent))
    assert Encoder("~/model").name == str(folder)


def test_a_gpu_that_torch_cannot_use_is_passed_over(monkeypatch, caplog):
    ones = torch.ones

    def no_kernels(*size, device):
        if device != "cpu":
            raise RuntimeError("no kernel image is available")
        return ones(*size)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", no_kernels)
    assert hardware.pick_device("auto").type == "cpu" and "no kernel image" in caplog.text
    with pytest.raises(InputError, match="cannot use cuda"):
        hardware.pick_device("cuda")


def test_weights_that_do_not_fit_go_to_the_processor(tiny_model, monkeypatch, caplog):
    open_pass = Encoder._open_pass

    def cramped(encoder, checkpoint):
        if encoder.device.type == "mps":
            raise RuntimeError("MPS backend out of memory (MPS allocated: 9.01 GB)")
        open_pass(encoder, checkpoint)

    monkeypatch.setattr(hardware, "pick_device", lambda name: torch.device("mps"))
    monkeypatch.setattr(Encoder, "_open_pass", cramped)
    assert Encoder(tiny_model()).device.type == "cpu" and "does not fit" in caplog.text
    with pytest.raises(ModelError, match="too little memory"):
        Encoder(tiny_model(), device="mps")
