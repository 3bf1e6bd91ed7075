import numpy as np
import pytest

from senselens import Lens
from senselens.errors import InputError

SENTENCES = ["It was hot.", "We work.", "She sat by the [bank].", "A wave hit.", "He was sad."]


@pytest.mark.parametrize("around", [0, 1, 5])
def test_a_target_is_read_as_if_the_other_sentences_were_not_there(tiny_model, tiny_lens, around):
    lens = Lens(tiny_model(), precision="fp32", context_sentences=around)
    kept = " ".join(SENTENCES[max(0, 2 - around) : 3 + around])
    np.testing.assert_allclose(lens.embed(" ".join(SENTENCES)), tiny_lens.embed(kept), atol=1e-5)
    assert lens.record["context_sentences"] == around
    assert lens.encoder.identity != tiny_lens.encoder.identity


@pytest.mark.parametrize("around", [-1, 1.5, "2", True, 10**9])
def test_the_context_is_a_small_whole_number(around):
    with pytest.raises(InputError, match="context_sentences"):
        Lens(context_sentences=around)
