"""Rounding to int8 amplifies any difference in a last digit, so none may arise on the way."""

import json

import numpy as np
import polars as pl
import pytest
import torch
from fastapi.testclient import TestClient

from senselens.encoder.int8 import products
from senselens.web.app import create_app

TEXT = "A huge wave hit the beach, and the children ran."

pytestmark = pytest.mark.skipif(
    not products.is_native() or torch.cuda.is_available(), reason="int8 is not the default here"
)


def test_int8_is_the_default_only_for_the_default_model(lens, tiny_model):
    assert lens.record["precision"] == "int8"
    assert lens.with_model(tiny_model()).encoder.precision != "int8"


def test_every_interface_gives_a_text_the_same_score(lens, run, tmp_path):
    asked = {"text": TEXT, "word": "wave", "scales": ["valence"]}
    alone = lens.explain(**asked).to_dict()
    ran = run("explain", TEXT, "--word", "wave", "--scale", "valence", "--json")
    with TestClient(create_app(lens), base_url="http://127.0.0.1:8765") as client:
        served = client.post("/api/explain", json=asked).json()
    others = [f"Wave {number} was {'very ' * number}high." for number in range(40)]
    pl.DataFrame({"text": [*others, TEXT], "word": "wave"}).write_csv(tmp_path / "uses.csv")
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(2)
        scored = lens.score(tmp_path / "uses.csv", scales=["valence"])["valence"][-1]
    finally:
        torch.set_num_threads(before)
    found = [each["scales"][0]["score"] for each in (alone, json.loads(ran.out), served)]
    np.testing.assert_allclose(found, scored, atol=1e-4)
