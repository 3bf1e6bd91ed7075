import pytest

from senselens.lexicon.dictionary import open_dictionary
from senselens.scales.files.read import read_scales


@pytest.fixture(scope="session")
def wordnet():
    return open_dictionary()


@pytest.fixture
def write(tmp_path):
    def write(content, name="scales.csv"):
        (tmp_path / name).write_text(content, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def read(write, wordnet):
    """Scales by name, from a file's text."""

    def read(content, name="scales.csv", *, dictionary=wordnet, **options):
        return {s.name: s for s in read_scales(write(content, name), dictionary, **options)}

    return read
