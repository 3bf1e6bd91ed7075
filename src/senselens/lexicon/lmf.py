"""Read a wordnet in the Global WordNet Association's WN-LMF format."""

import codecs
import re
import shutil
import tarfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from senselens.errors import InputError, first_line, require
from senselens.lexicon.languages import language_code
from senselens.lexicon.schema import (
    WHOLE_CONCEPT,
    ConceptRow,
    Contents,
    LinkRow,
    Loaded,
    SenseRow,
    headword,
)
from senselens.progress import notice
from senselens.tables.source import Source
from senselens.text.targets import fold

Element = dict[str, Any]
"""An XML element as `wn.lmf` gives it."""

_POS = {"n": "n", "v": "v", "a": "a", "s": "a", "r": "r"}


def read_lmf(path: Path, language: str | None) -> Loaded:
    """The entries in one language, by default the file's first."""
    lexicons = _load(path)
    offered = list(dict.fromkeys(language_code(lexicon["language"]) for lexicon in lexicons))
    if language and language not in offered:
        raise InputError(f"{path} has no {language!r} entries; choose from {', '.join(offered)}.")
    contents = Contents(language or offered[0])
    entries = [
        entry
        for lexicon in lexicons
        if language_code(lexicon["language"]) == contents.language
        for entry in lexicon.get("entries", ())
    ]
    synsets = {
        synset["id"]: synset
        for lexicon in lexicons
        for synset in lexicon.get("synsets", ())
        if not synset.get("external")
    }
    senses = list(_senses(entries, synsets))
    if not senses:
        raise InputError(f"{path} has no senses of its own; give the wordnet that it extends.")
    undefined = _fill(contents, senses, synsets)
    contents.inflections.extend(_inflections(entries))

    notes = []
    if len(offered) > 1 and not language:
        notes.append(
            f"has {', '.join(offered)}; {offered[0]} is used, and `language` picks another."
        )
    if outside := sum(len(entry.get("senses", ())) for entry in entries) - len(senses):
        notes.append(f"has senses that need another file ({outside:,}), which are left out.")
    if undefined:
        notes.append(f"has synsets without a definition ({undefined:,}); their words stand in.")
    escaped = {_key(sense) for sense in senses if _is_escaped_key(sense["id"])}
    repaired = [_with_own_word(row) if row.key in escaped else row for row in contents.senses]
    return Loaded(replace(contents, senses=repaired), notes, contents)


def installed_lexicon(specifier: str) -> Any:
    """The lexicon that `wn` has in its own store under a name such as `oewn:2024`."""
    wn = require("wn", "lmf")
    try:
        # Asking an absent store for its lexicons would create it.
        installed = wn.lexicons() if wn.config.database_path.exists() else []
    except wn.Error as error:
        raise InputError(f"Cannot read wn's store ({first_line(error)}).") from error
    for lexicon in installed:
        if lexicon.specifier() == specifier:
            return lexicon
    names = ", ".join(lexicon.specifier() for lexicon in installed) or "nothing"
    raise InputError(
        f"{specifier} is no file, and wn has {names} installed; "
        f"check the name, or run python -m wn download {specifier}."
    )


def read_installed(lexicon: Any, language: str | None) -> Loaded:
    notice(f"Copying {lexicon.specifier()} from wn's store, which is needed only once.")
    with TemporaryDirectory() as folder:
        exported = Path(folder, f"{lexicon.id}.xml")
        import_module("wn").export([lexicon], exported)
        return read_lmf(exported, language)


def _load(path: Path) -> list[Element]:
    wn = require("wn", "lmf")
    lmf, project = import_module("wn.lmf"), import_module("wn.project")
    try:
        with _plain_utf8(path) as plain:
            lexicons = [
                lexicon
                for package in project.iterpackages(plain)
                for lexicon in lmf.load(package.resource_file(), progress_handler=None)["lexicons"]
            ]
    # The reader checks required attributes with assertions, and some not at all.
    except (wn.Error, AssertionError, KeyError, ValueError, EOFError, tarfile.TarError) as error:
        cause = first_line(error.__cause__ or error).replace(
            "AssertionError", "a required attribute is missing"
        )
        raise InputError(
            f"{path} is not valid WN-LMF ({cause}); it must start with the format's own XML and "
            "DOCTYPE lines, and follow its schema."
        ) from error
    if not lexicons:
        raise InputError(f"{path} holds no lexicon; check the file.")
    return lexicons


@contextmanager
def _plain_utf8(path: Path) -> Iterator[Path]:
    """The file, or a copy without the byte order mark that Windows editors add and `wn` refuses."""
    source = Source(path)
    if not source.head(3).startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "wordnet.xml")
        with source.text() as file, copy.open("w", encoding="utf-8", newline="") as plain:
            plain.write(re.sub("(?i)utf-(8|16)", "UTF-8", file.readline(), count=1))
            shutil.copyfileobj(file, plain)
        yield copy


def _senses(entries: list[Element], synsets: dict[str, Element]) -> Iterator[Element]:
    """The senses whose word and synset are in the file, each with its lemma, pos and number."""
    numbers = Counter[tuple[str, str]]()
    found = (
        {**sense, "lemma": _lemma(entry), "pos": _pos(entry)}
        for entry in entries
        if not entry.get("external") and _lemma(entry)
        for sense in entry.get("senses", ())
        if sense.get("synset") in synsets
    )
    for sense in sorted(found, key=lambda sense: sense.get("n") or float("inf")):
        word = fold(sense["lemma"]), sense["pos"]
        numbers[word] += 1
        yield {**sense, "number": numbers[word]}


def _fill(contents: Contents, senses: list[Element], synsets: dict[str, Element]) -> int:
    """Add concepts, senses and links. Returns how many concepts had no definition."""
    by_synset: dict[str, list[Element]] = {id_: [] for id_ in synsets}
    for sense in senses:
        by_synset[sense["synset"]].append(sense)
    places: dict[str, tuple[int, int]] = {}  # a synset's or sense's id -> (concept, sense)
    first_senses, undefined = [], 0
    for id_, members in by_synset.items():
        if not members:
            continue
        synset, concept = synsets[id_], len(contents.concepts)
        order = {member: place for place, member in enumerate(synset.get("members") or ())}
        members.sort(key=lambda sense: order.get(sense["id"], len(order)))
        definitions = _definitions(synset, contents.language)
        undefined += not definitions
        definition = definitions[0] if definitions else ", ".join(m["lemma"] for m in members)
        examples = (e["text"] for owner in (synset, *members) for e in owner.get("examples", ()))
        shown = tuple(dict.fromkeys(filter(None, examples)))
        contents.concepts.append(ConceptRow(synset.get("lexfile", ""), definition, shown))
        places[id_] = concept, WHOLE_CONCEPT
        first_senses.append(len(contents.senses))
        for sense in members:
            places[sense["id"]] = concept, len(contents.senses)
            count = sum(count["value"] for count in sense.get("counts", ()))
            word = sense["lemma"], sense["pos"], sense["number"]
            contents.senses.append(SenseRow(concept, _key(sense), *word, count))
    contents.links.extend(_links([*synsets.values(), *senses], places, first_senses))
    return undefined


def _links(
    sources: list[Element], places: dict[str, tuple[int, int]], first_senses: list[int]
) -> Iterator[LinkRow]:
    """Every relation in both directions, since many wordnets write only one."""
    reverse = import_module("wn.constants").REVERSE_RELATIONS
    for source in sources:
        for relation in source.get("relations", ()):
            start, end = places.get(source["id"]), places.get(relation["target"])
            if not (start and end):
                continue
            name, pairs = relation["relType"], [(start, end)]
            if name == "antonym" and WHOLE_CONCEPT in (start[1], end[1]):
                # A scale is named by two senses, so the synsets' first senses are linked too.
                pairs.append(((start[0], first_senses[start[0]]), (end[0], first_senses[end[0]])))
            for start, end in pairs:
                yield LinkRow(*start, name, *end)
                if name in reverse:
                    yield LinkRow(*end, reverse[name], *start)


def _definitions(synset: Element, language: str) -> list[str]:
    """Those in the language first, and the interlingual index's English one last."""
    given = sorted(
        synset.get("definitions", ()),
        key=lambda definition: language_code(definition.get("language", language)) != language,
    )
    return [d["text"] for d in (*given, synset.get("ili_definition")) if d and d["text"]]


def _key(sense: Element) -> str:
    """Princeton's sense key where the wordnet keeps it, so that SemCor's tags apply."""
    if "%" in (identifier := (sense.get("meta") or {}).get("identifier", "")):
        return identifier
    if _is_escaped_key(sense["id"]):
        return import_module("wn.compat.sensekey").unescape(sense["id"].removeprefix("oewn-"))
    return sense["id"]


def _is_escaped_key(sense_id: str) -> bool:
    return sense_id.startswith("oewn-") and "__" in sense_id


def _with_own_word(sense: SenseRow) -> SenseRow:
    """Editions of Open English WordNet escape a key's word differently, so the lemma gives it."""
    return sense._replace(key=f"{headword(sense.lemma)}%{sense.key.rpartition('%')[2]}")


def _inflections(entries: list[Element]) -> Iterator[tuple[str, str, str]]:
    for entry in entries:
        if not entry.get("external"):
            for form in entry.get("forms", ()):
                yield form["writtenForm"], _lemma(entry), _pos(entry)


def _lemma(entry: Element) -> str:
    return " ".join(entry["lemma"]["writtenForm"].replace("_", " ").split())


def _pos(entry: Element) -> str:
    return _POS.get(entry["lemma"]["partOfSpeech"], "")
