import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.encoder import Encoder, Reading, read_vectors
from senselens.encoder.windows import Windower
from senselens.text.uses import Use
from tests.conftest import make_tokenizer


@pytest.fixture(scope="module")
def windower(tiny_model):
    return Encoder(tiny_model()).windower


@given(st.integers(0, 400), st.integers(0, 400))
def test_a_window_holds_its_target_with_context_on_both_sides(windower, before, after):
    text = "a " * before + "river bank" + " a" * after
    (window,) = windower.plan([Reading(text, (2 * before, 2 * before + 10))]).windows
    tokens = [windower.tokenizer.id_to_token(token) for token in window.ids]
    assert [tokens[row] for row in window.rows] == ["river", "bank"]
    assert (tokens[0], tokens[-1]) == ("[CLS]", "[SEP]")
    assert len(tokens) == min(128, before + after + 4)
    assert window.rows[0] > min(before, 28)
    assert len(tokens) - 2 - window.rows[-1] >= min(after, 28)


@given(st.integers(1, 500))
def test_the_mean_of_a_text_reads_each_token_once(windower, count):
    plan = windower.plan([Reading("a " * count, "mean")])
    assert sum(len(window.rows) for window in plan.windows) == count


def test_targets_of_one_text_share_windows(windower):
    def windows(count):
        readings = [Reading("a " * count, (2 * n, 2 * n + 1)) for n in range(count)]
        return len(windower.plan(readings).windows)

    assert windows(100) == 1
    assert windows(1000) == 15


def test_what_cannot_fit_is_reported_and_not_cut(windower):
    text = "a " * 200
    plan = windower.plan([Reading(text, (0, 399)), Reading(text, "first", "bank")])
    assert not plan.windows
    assert "over 126 tokens" in plan.problems[0] and "together" in plan.problems[1]


@pytest.mark.parametrize("family", ["roberta", "xlm-roberta", "gpt2"])
def test_a_long_text_fits_every_familys_positions(tiny_model, family):
    use = Use("the " * 300 + "bank", 1200, 1204)
    assert read_vectors(Encoder(tiny_model(family)), [use], [3]).vectors.shape == (1, 1, 32)


@pytest.mark.parametrize("repeat", [False, True])
def test_a_target_of_unknown_tokens_is_not_read(repeat):
    windower = Windower(make_tokenizer("wordpiece").backend_tokenizer, 32, repeat=repeat)
    plan = windower.plan([Reading("a 🌊 bank", (2, 3)), Reading("a 🌊 bank", (4, 8))])
    assert list(plan.problems) == [0] and "does not know" in plan.problems[0]
