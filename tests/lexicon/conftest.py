import pytest

from senselens.lexicon.dictionary import open_dictionary


@pytest.fixture(scope="session")
def wordnet():
    return open_dictionary()


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
