import pytest

from senselens.definitions import Definer
from senselens.encoder import Encoder, read_vectors
from senselens.lexicon.dictionary import open_dictionary
from senselens.text.targets import locate

GLOSSARY = """word,pos,definition,example
bank,n,a river beach,She sat by the bank of the river.
bank,n,a big money work,Banks lend money to the man.
bank,v,to work with money,They bank the money by day.
wave,n,a big cold river,A huge wave hit the beach.
wave,v,to be happy at a man,We wave at the happy woman.
hit,v,to work on,He hit the small man.
hit back,v,to be bad to a bad man,She hit back at the man.
river bank,n,the beach of a river,
money,n,good for work,It is good money.
"""


@pytest.fixture(scope="session")
def glossary_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("glossary") / "glossary.csv"
    path.write_text(GLOSSARY)
    return path


@pytest.fixture(scope="session")
def glossary(glossary_path):
    return open_dictionary(glossary_path)


@pytest.fixture(scope="session")
def wordnet():
    return open_dictionary()


@pytest.fixture(scope="session")
def tiny_encoder(tiny_model):
    return Encoder(tiny_model(), precision="fp32")


class Reader:
    """A definer that takes marked texts."""

    def __init__(self, encoder, dictionary, matcher=None):
        self.encoder, self.dictionary = encoder, dictionary
        self.definer = Definer(encoder, dictionary, layers=encoder.layers(), matcher=matcher)

    def read(self, *texts):
        uses = [locate(t, self.dictionary.forms) if isinstance(t, str) else t for t in texts]
        return uses, read_vectors(self.encoder, uses, self.definer.layers).vectors

    def rank(self, text, *, top=None, open=False):
        return self.definer.rank(*self.read(text), top=top, open=open)[0]

    def synonyms(self, uses, states):
        return self.definer.synonyms(uses, states, self.definer.rank(uses, states, top=10))

    def best(self, text):
        return self.rank(text).definitions[0]

    def same(self, first, second):
        return self.definer.same_sense(*self.read(first), *self.read(second))[0]


@pytest.fixture(scope="session")
def reader():
    return Reader
