import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

from senselens import Lens
from senselens.encoder import Pooled
from senselens.errors import InputError, ModelError, StoreError
from senselens.scales import layer_check
from senselens.studies.models.agreement import agreement_table, difference_table
from senselens.text.uses import Use
from senselens.views.charts import chart

SCALE = "bad.a.01:good.a.01"
TEXTS = [f"the [{word}] was {how}" for word in ("bank", "wave", "day") for how in ("hot", "big")]


@pytest.fixture(scope="module")
def checkpoints(tiny_model, tmp_path_factory):
    """The same weights twice, so that the core is fitted only once."""
    run = tmp_path_factory.mktemp("run")
    return [str(shutil.copytree(tiny_model(), run / f"checkpoint-{step}")) for step in (50, 100)]


@pytest.fixture(scope="module")
def compared(tiny_lens, checkpoints):
    table = pl.DataFrame({"text": [*TEXTS, "no target here"]})
    return tiny_lens.models(checkpoints, on=table, scales=[SCALE, "valence"])


def test_a_card_has_every_layer_and_marks_what_random_weights_cannot_read(compared):
    assert compared.table["step"].to_list() == ["50", "100"]
    first = compared.layers.filter(model=compared.table["model"][0])
    assert first.select("layer", "is_read").rows() == [(0, False), (1, True), (2, True), (3, False)]
    assert compared.scales["weak"].mean() > 0.9
    assert compared.agreement["weak"].to_list() == [False, True]


def test_scores_are_those_of_score_and_no_row_vanishes(compared, tiny_lens):
    own = compared.scores.filter(model=compared.table["model"][0], scale=SCALE)
    assert own["score"].is_null().to_list() == [False] * 6 + [True] and own["status"][6] != "ok"
    expected = tiny_lens.space(SCALE).scores(tiny_lens.embed(TEXTS))[:, 0]
    np.testing.assert_allclose(own["score"][:6], expected, atol=1e-4)
    np.testing.assert_allclose(compared.agreement["correlation"], 1)


def test_a_planted_difference_comes_first():
    one = np.random.default_rng(0).normal(size=(30, 1))
    other = one + 2
    other[7], other[9] = one[7], np.nan
    scores, uses = {"a": one, "b": other}, [Use(f"use {n}", 0, 3) for n in range(30)]
    (row,) = agreement_table(scores, ["s"]).to_dicts()
    assert row["n"] == 29 and row["shift"] == pytest.approx(2 * 28 / 29)
    assert row["correlation"] == pytest.approx(spearmanr(one, other, nan_policy="omit").statistic)
    assert difference_table(scores, ["s"], uses, range(100, 130))["row"][0] == 107


def test_the_layers_that_hold_the_information_become_the_default(tiny_lens, monkeypatch):
    rng, grades = np.random.default_rng(0), np.nan_to_num(layer_check._labelled_sample()[1])
    count = layer_check.WORDS * layer_check.SENSES
    signal = np.vstack([grades, *[rng.normal(size=(count, grades.shape[1]))] * 2])
    states = rng.normal(size=(len(signal), 9, signal.shape[1])).astype(np.float32)
    states[:, 1:4] += signal[:, None]
    monkeypatch.setattr(tiny_lens.encoder, "depth", 8)
    monkeypatch.setattr(layer_check, "read_vectors", lambda *_, **__: Pooled(states, {}))
    assert layer_check._measure(tiny_lens.encoder).info["best"] == (1, 2, 3)
    states = rng.normal(size=states.shape).astype(np.float32)
    assert layer_check._measure(tiny_lens.encoder).info["best"] == tiny_lens.encoder.layers()


def test_both_charts_are_drawn(compared):
    assert "over training" in chart(compared).svg()
    apart = replace(compared, table=compared.table.with_columns(step=None))
    assert "each layer" in chart(apart).svg()


def test_the_command_shows_cards_and_writes_tables(checkpoints, tmp_path, run):
    (tmp_path / "uses.txt").write_text("\n".join(TEXTS))
    arguments = "models", *checkpoints, "--on", tmp_path / "uses.txt", "-s", "valence"
    arguments += "--precision", "fp32"
    shown = run(*arguments)
    assert shown.code == 0 and "valence (weak)" in shown.out and "1,2 of 3" in shown.out
    assert run(*arguments, "-o", tmp_path / "out.csv").code == 0
    assert pl.read_csv(tmp_path / "out.agreement.csv")["n"].to_list() == [6]


def test_a_weak_scale_is_marked_where_it_is_shown(tiny_model, caplog, run):
    (shown,) = Lens(tiny_model(), precision="fp32").explain(TEXTS[0], scales="valence").scales
    assert shown.weak and "reads valence only weakly" in caplog.text
    options = "--model", tiny_model(), "--precision", "fp32", "-s", "valence"
    assert "(weak scale)" in run("explain", TEXTS[0], *options).out


def test_bad_input_is_refused_before_any_model_runs(tiny_lens, checkpoints, tmp_path, texts_read):
    with pytest.raises(ModelError, match="no model or folder"):
        tiny_lens.models([checkpoints[0], tmp_path / "absent"])
    with pytest.raises(InputError, match="at least two"):
        tiny_lens.models(checkpoints[0], on=pl.DataFrame({"text": TEXTS}))
    with pytest.raises(InputError, match="name one with `on`"):
        tiny_lens.models(checkpoints, scales="valence")
    assert not texts_read


def test_a_saved_first_use_spares_another_machine_the_work(
    tiny_lens, tiny_model, tmp_path, monkeypatch, texts_read
):
    path = tmp_path / "first-use.safetensors"
    tiny_lens.models(save=path)
    expected = tiny_lens.explain(TEXTS[0], scales=["valence", "slow:fast"]).scales
    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path / "empty"))
    texts_read.clear()
    Lens(tiny_model(), precision="fp32").models(load=path)
    found = Lens(tiny_model(), precision="fp32").explain(TEXTS[0], scales=["valence", "slow:fast"])
    assert len(texts_read) < 100
    assert [s.score for s in found.scales] == pytest.approx([s.score for s in expected], abs=0.05)
    with pytest.raises(StoreError, match="was built for model"):
        tiny_lens.models(tiny_model(seed=1), load=path)
