import itertools
from functools import cache

import numpy as np
import pytest

from senselens import reference_sample as sample
from senselens.downstream import FineTuned

WORDS = [
    *("bank", "river", "money", "wave", "beach", "good", "bad", "hot"),
    *("cold", "warm", "big", "small", "happy", "sad", "man", "woman"),
]


@pytest.fixture(scope="session")
def scales():
    """Enough word pairs to span a tiny model, and far quicker than all of WordNet's."""
    from senselens.scales.scale import Pole, Scale, Term
    from senselens.text.uses import Use

    def pole(word, context):
        use = Use(f"{word} by the {context}", 0, len(word))
        return Pole(word, (Term(word, examples=(use,)),))

    pairs = list(itertools.combinations(WORDS, 2))[::2]
    return [Scale(f"{a}-{b}", pole(a, b), pole(b, a)) for a, b in pairs]


@pytest.fixture(scope="session")
def texts():
    random = np.random.default_rng(0)
    return [" ".join(random.choice(WORDS, random.integers(2, 9))) for _ in range(400)]


@pytest.fixture(scope="session")
def loaded(tiny_model):
    """Makes a transformers model with a head, and its tokenizer."""

    @cache
    def make(family="bert", outputs=3):
        import torch
        import transformers

        folder = tiny_model(family)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        torch.manual_seed(1)
        if outputs == "span":
            return transformers.AutoModelForQuestionAnswering.from_pretrained(folder), tokenizer
        auto_class = transformers.AutoModelForSequenceClassification
        return auto_class.from_pretrained(folder, num_labels=outputs), tokenizer

    return make


@pytest.fixture(scope="session")
def tuned(loaded, scales):
    @cache
    def make(family="bert", outputs=3, no_answer=False):
        model, tokenizer = loaded(family, outputs)
        return FineTuned(model, tokenizer=tokenizer, scales=scales, no_answer=no_answer)

    return make


@pytest.fixture(scope="session")
def folder(loaded, tmp_path_factory):
    """A saved two-class model."""
    path = tmp_path_factory.mktemp("classifier")
    for part in loaded("distilbert", 2):
        part.save_pretrained(path)
    return path


@pytest.fixture(autouse=True)
def small_reference(monkeypatch, session_cache):
    """A short reference sample, kept apart from the whole ones that other tests cache."""
    for size in ("EXAMPLES", "SENTENCES", "MIN_EXAMPLES"):
        monkeypatch.setattr(sample, size, 150)
    monkeypatch.setenv("SENSELENS_CACHE", str(session_cache / "downstream"))
