import gzip
import json
import tracemalloc

import pytest

from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary

pytestmark = pytest.mark.usefixtures("own_cache")


def entry(word, pos, *senses, language="en", **more):
    senses = [{"glosses": [sense]} if isinstance(sense, str) else sense for sense in senses]
    return {"word": word, "pos": pos, "lang_code": language, "senses": senses, **more}


def form_of(word, *tags):
    return {"glosses": [f"form of {word}"], "form_of": [{"word": word}], "tags": list(tags)}


ENTRIES = [
    {"title": "Florps", "redirect": "florp", "pos": "hard-redirect"},
    entry(
        "florp",
        "verb",
        {
            "glosses": ["To move.", "To wobble\nalong."],
            "examples": [
                {"text": "And lo, he florped.", "ref": "1850, A Book"},
                {"text": "It florps."},
                {"text": "long " * 100},
            ],
        },
        {"tags": ["no-gloss"]},
        forms=[
            {"form": "flarp", "tags": ["past"]},
            {"form": "en-conj", "tags": ["inflection-template"]},
        ],
    ),
    entry("Bank", "noun", "bench", language="de", forms=[{"form": "Bänke", "tags": ["plural"]}]),
    entry("bank", "noun", "A row of chips."),
    entry("florp", "verb", "To sing.", "To sing."),
    entry("florpen", "verb", form_of("florp", "form-of", "participle")),
    entry("flop", "verb", form_of("florp", "misspelling")),
    entry("FL", "noun", form_of("florp lamp", "abbreviation")),
    entry("-ish", "suffix", "Somewhat."),
]


@pytest.fixture
def write(tmp_path):
    def written(entries=ENTRIES, name="kaikki.jsonl"):
        path, data = tmp_path / name, "".join(json.dumps(each) + "\n" for each in entries).encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return written


@pytest.mark.parametrize("name", ["kaikki.jsonl", "kaikki.jsonl.gz", "kaikki.json"])
def test_senses_are_numbered_across_a_words_entries(write, name, caplog):
    words = open_dictionary(write(name=name))
    assert [(s.name, s.definition) for s in words.all_senses()] == [
        ("florp.v.01", "To wobble along."),
        ("bank.n.01", "A row of chips."),
        ("florp.v.02", "To sing."),
        ("fl.n.01", "form of florp lamp"),
    ]
    first = words.sense("florp.v.01")
    assert first.examples == ("It florps.", "And lo, he florped.")
    assert (words.sense(first.key), first.source) == (first, name)
    assert "en is used" in caplog.text


def test_inflections_lead_to_their_word_but_misspellings_do_not(write):
    words = open_dictionary(write())
    assert words.candidates("flarp") == words.candidates("florpen") == words.senses("florp")
    assert words.candidates("flop") == words.candidates("en-conj") == ()


def test_language_picks_the_entries(write):
    german = open_dictionary(write(), language="de")
    assert [sense.definition for sense in german.candidates("Bänke")] == ["bench"]
    with pytest.raises(InputError, match="choose from en, de"):
        open_dictionary(write(), language="fr")


def test_it_extends_wordnet(write):
    joined = open_dictionary([write(), "wordnet"])
    assert joined.sense("bank.n.11").definition == "A row of chips."


def test_identity_follows_what_is_kept_and_an_edit_takes_effect(write):
    identity = open_dictionary(write()).identity
    noted = [each | {"etymology_text": "unknown"} for each in ENTRIES]
    assert open_dictionary(write(noted)).identity == identity
    assert open_dictionary(write([*ENTRIES, entry("zib", "adj", "Small.")])).identity != identity


def test_a_damaged_cache_is_built_again(write, own_cache):
    path = write()
    size = open_dictionary(path).size
    (compiled,) = own_cache.glob("*.sqlite")
    compiled.write_bytes(b"no database")
    assert open_dictionary(path).size == size


@pytest.mark.parametrize(
    "last", ['{"lang_code": "en", "senses": [{"glo', '{"lang_code": "en", "senses": 3}']
)
def test_a_broken_line_is_named_and_nothing_is_kept(write, own_cache, last):
    path = write()
    path.write_text(path.read_text() + last)
    with pytest.raises(InputError, match="Line 10 of"):
        open_dictionary(path)
    assert not list(own_cache.glob("*.sqlite"))


def test_a_glossary_in_json_lines_stays_a_glossary(write):
    assert open_dictionary(write([{"word": "zib", "definition": "small"}])).size == 1


def test_memory_does_not_grow_with_the_file(write):
    open_dictionary(write())  # imports are not counted
    path = write(entry(f"w{n}", "noun", f"{n}", etymology="x" * 20_000) for n in range(1000))
    tracemalloc.start()
    size = open_dictionary(path).size
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 1000
    assert peak < path.stat().st_size / 5
