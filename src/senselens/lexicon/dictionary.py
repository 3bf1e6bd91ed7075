"""A dictionary: senses by word, name and relation, and the word forms of its language."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from senselens import store
from senselens.errors import InputError, StoreError
from senselens.lexicon import english, languages
from senselens.lexicon.database import MEMO_SIZE, Database, spelling
from senselens.lexicon.english import Analysis
from senselens.lexicon.schema import WHOLE_CONCEPT, WHOLE_KEY, unaccented
from senselens.lexicon.senses import SUPPLEMENT_SOURCE, Sense, sense_name
from senselens.settings import SUPPLEMENT, WORDNET, Dictionaries, Settings, dictionary_names
from senselens.text.targets import WordForms, fold, quote

DEFAULT_PARTS = (WORDNET, SUPPLEMENT)
WORDNET_ID = "wordnet-3.0"
"""The identity of WordNet alone, as stored files and records give it."""
MAX_PHRASE_WORDS = 16

_BY_SPELLING = "WHERE spelling = ? ORDER BY number, s.id"
_NAME = re.compile(r"(.+)\.([nvarsx])\.(\d{1,4})")
_POS_ORDER = ("n", "v", "a", "r", "")
_TRAILING = re.compile(r"('s|['.])$")


@dataclass(frozen=True)
class Part:
    """One of the dictionaries that a `Dictionary` joins."""

    source: str
    identity: str
    concepts: range
    """The numbers that its concepts have in the joined dictionary."""


class Dictionary:
    """One dictionary, or several joined. Look-ups are memoised and thread-safe.

    A later part's concepts and senses are numbered after those of the parts before it, so adding
    a part moves no name, key or concept number.
    """

    identity: str
    """Changes when the dictionary's content does. The parts' identities, joined by `+`."""
    language: str
    size: int
    """The number of concepts."""
    parts: tuple[Part, ...]

    def __init__(self, *databases: Database) -> None:
        self._databases = databases
        self.identity = "+".join(database.identity for database in databases)
        self.language = databases[0].language
        self.size, self.parts = 0, ()
        for database in databases:
            concepts = range(self.size, self.size + database.size)
            self.parts += (Part(database.source, database.identity, concepts),)
            self.size = concepts.stop
        memoised = lru_cache(MEMO_SIZE)
        self._select = memoised(self._query)
        self._analyses = memoised(self._analyse)
        self._candidates = memoised(self._find_candidates)
        self.forms = memoised(self._forms)
        """From a folded word to the lemmas that it may be a form of, itself among them."""

    @property
    def base(self) -> "Dictionary":
        """The first part alone, to which scales and trained matchers are tied."""
        return self if len(self.parts) == 1 else self._base

    @cached_property
    def _base(self) -> "Dictionary":
        return Dictionary(self._databases[0])

    def has_base_of(self, identity: str) -> bool:
        """Whether the dictionary with this identity has the same first part, and so its scales."""
        return identity.split("+")[0] == self.parts[0].identity

    @property
    def has_antonyms(self) -> bool:
        return any(database.has_antonyms() for database in self._databases)

    def glossaries(self) -> "Dictionary | None":
        """The user's parts that have no antonyms, and so give definitions but no scales."""
        own = (each for each in self._databases if each.source != SUPPLEMENT_SOURCE)
        found = [database for database in own if not database.has_antonyms()]
        return Dictionary(*found) if found else None

    @cached_property
    def spellings(self) -> frozenset[str]:
        """Every lemma as `spelling` writes it, both with and without its accents."""
        plain = "SELECT spelling FROM senses"
        accented = "SELECT lemma FROM senses WHERE lemma GLOB '*[^ -~]*'"
        words = [word for database in self._databases for (word,) in database.rows(plain)]
        words += [spelling(word) for each in self._databases for (word,) in each.rows(accented)]
        return frozenset(words)

    def forms_among(self, lemmas: Set[str]) -> WordForms:
        """Like `forms`, but quick to pass over a word that is a form of none of `lemmas`."""
        if self.language != languages.ENGLISH:
            return self.forms
        query = "SELECT form, lemma FROM inflections"
        irregular = (row for source in {*self._databases, _wordnet()} for row in source.rows(query))
        listed = {form for form, lemma in irregular if lemma in lemmas}

        def forms(form: str) -> Collection[str]:
            if form.isascii() and form not in listed and lemmas.isdisjoint(english.guesses(form)):
                return (form,)
            return self.forms(form)

        return forms

    def senses(self, lemma: str, pos: str | None = None) -> tuple[Sense, ...]:
        """A lemma's senses: nouns, verbs, adjectives, then adverbs, each by sense number.

        Hyphens and accents are ignored, unless the dictionary has the very spelling.
        """
        written, found = fold(lemma).replace("_", " "), []
        for entry in self._entries(spelling(lemma), pos):
            found += [sense for sense in entry if fold(sense.lemma) == written] or entry
        return _by_pos(found)

    def candidates(
        self, form: str, *, lemma: str | None = None, pos: str | None = None
    ) -> tuple[Sense, ...]:
        """The senses that a target may have, those of the uninflected reading first.

        A `lemma` that the dictionary has settles the word; otherwise the form decides.
        """
        return self._candidates(form, lemma, pos)

    def sense(self, name: str) -> Sense:
        """The sense with this name (`bank.n.01`) or key (`bank%1:17:01::`)."""
        if found := self.keyed(name.strip()):
            return found
        if not (parts := _NAME.fullmatch(fold(name.strip()))):
            raise InputError(
                f"{quote(name)} is no sense of the dictionary; "
                "write a name such as bank.n.01, or a sense key."
            )
        lemma, pos, number = parts[1], parts[2].replace("s", "a").replace("x", ""), int(parts[3])
        senses = [sense for sense in self.senses(lemma, pos or None) if sense.pos == pos]
        for sense in senses:
            if sense.number == number:
                return sense
        raise InputError(f"There is no sense {name}; {self._valid_names(lemma)}.")

    def keyed(self, key: str) -> Sense | None:
        """The sense with this key, if there is one."""
        word = unaccented(spelling(key.rpartition("%")[0]))
        for part in range(len(self.parts)):
            found = [sense for sense in self._select(part, _BY_SPELLING, word) if sense.key == key]
            for sense in found or self._select(part, f"WHERE key = ? AND {WHOLE_KEY}", key):
                return sense
        return None

    def members(self, concept: int) -> tuple[Sense, ...]:
        """The synonyms that share a concept, in the dictionary's order."""
        part, within = self._locate(concept)
        return self._select(part, "WHERE s.concept = ? ORDER BY s.id", within)

    def related(self, sense: Sense, *relations: str) -> tuple[Sense, ...]:
        """Where the sense's and its concept's links lead; all of them if none is named.

        A link to a concept gives each of its members. The names are WN-LMF's (`antonym`,
        `similar`, `also`, `hypernym`, `derivation` and so on), and `verb_group`.
        """
        place = [member.key for member in self.members(sense.concept)].index(sense.key)
        part, within = self._locate(sense.concept)
        return self._select(
            part,
            f"""WHERE s.id IN (
                SELECT t.id FROM links l JOIN senses t ON t.concept = l.to_concept
                WHERE l.concept = ?1 AND l.to_sense IN ({WHOLE_CONCEPT}, t.id) AND l.sense IN
                    ({WHOLE_CONCEPT}, (SELECT min(id) FROM senses WHERE concept = ?1) + ?2)
                AND {_among(relations)}
            ) ORDER BY s.id""",
            within,
            place,
            *relations,
        )

    def concept_links(self, *relations: str) -> list[tuple[int, int]]:
        """Every (concept, concept) pair that one of the relations joins, in bulk."""
        links = []
        for part, database in zip(self.parts, self._databases, strict=True):
            first = part.concepts.start
            links += database.rows(
                f"""SELECT DISTINCT concept + {first}, to_concept + {first} FROM links
                WHERE {_among(relations)} ORDER BY concept, to_concept""",
                *relations,
            )
        return links

    def category(self, concept: int) -> str:
        """The lexicographer file, such as `noun.animal`, or the supplement's field; else empty."""
        part, within = self._locate(concept)
        query = "SELECT name FROM concepts c JOIN names n ON n.id = category WHERE c.id = ?"
        return self._databases[part].rows(query, within)[0][0]

    def antonym_pairs(self) -> list[tuple[Sense, Sense]]:
        """One pair of senses for every two opposite concepts, in the dictionary's order."""
        clauses = "JOIN opposites ON sense = s.id ORDER BY place"
        senses = [sense for part in range(len(self.parts)) for sense in self._select(part, clauses)]
        return list(zip(senses[::2], senses[1::2], strict=True))

    def all_senses(self) -> tuple[Sense, ...]:
        """Every sense, ordered by concept. Nothing is memoised, so keep the result."""
        parts = range(len(self.parts))
        return tuple(sense for part in parts for sense in self._query(part, "ORDER BY s.id"))

    def _locate(self, concept: int) -> tuple[int, int]:
        """The index of a concept's part, and the concept's number within that part."""
        index = sum(int(concept) >= part.concepts.start for part in self.parts[1:])
        return index, int(concept) - self.parts[index].concepts.start

    def _query(self, part: int, clauses: str, *values: object) -> tuple[Sense, ...]:
        senses = self._databases[part].senses(clauses, *values)
        return tuple(self._renumbered(sense, part) for sense in senses) if part else senses

    def _renumbered(self, sense: Sense, part: int) -> Sense:
        """A part's sense with the numbers that it has after the earlier parts."""
        word = unaccented(spelling(sense.lemma))
        earlier = (
            each for index in range(part) for each in self._select(index, _BY_SPELLING, word)
        )
        number = sense.number + max((s.number for s in earlier if s.pos == sense.pos), default=0)
        return replace(
            sense,
            name=sense_name(sense.lemma, sense.pos, number),
            number=number,
            concept=sense.concept + self.parts[part].concepts.start,
        )

    def _entries(self, word: str, pos: str | None) -> Iterator[list[Sense]]:
        """Each part's senses of a spelling, whatever their accents.

        A sense that an earlier part has under the same key is not repeated.
        """
        seen: set[str] = set()
        for part in range(len(self.parts)):
            found = self._select(part, _BY_SPELLING, unaccented(word))
            yield [s for s in found if s.key not in seen and (not pos or s.pos in (pos, ""))]
            seen.update(sense.key for sense in found)

    def _valid_names(self, lemma: str) -> str:
        last = {sense.pos: sense for sense in self.senses(lemma)}
        ranges = (
            f"{sense_name(sense.lemma, pos, 1)} to {sense.name}" if sense.number > 1 else sense.name
            for pos, sense in last.items()
        )
        if not last:
            return f"the dictionary lacks {quote(lemma)}, so check its spelling"
        return f"choose from {', '.join(ranges)}"

    def _forms(self, form: str) -> frozenset[str]:
        return frozenset([form, *(lemma for lemma, _ in self._analyses(form))])

    def _irregular(self, form: str) -> list[Analysis]:
        return [found for database in self._databases for found in database.irregular(form)]

    def _analyse(self, form: str) -> list[Analysis]:
        # The English rules decide for themselves which of WordNet's irregular forms apply.
        others = [database for database in self._databases if database is not _wordnet()]
        found = [analysis for database in others for analysis in database.irregular(form)]
        if self.language == languages.ENGLISH:
            found += english.analyses(_wordnet(), form, others)
            if form != unaccented(form):
                found += [(unaccented(lemma), pos) for lemma, pos in [(form, ""), *found]]
        elif form.strip() and languages.has_forms(self.language):
            found += languages.analyses(self.language, form)
        return found

    def _find_candidates(self, form: str, lemma: str | None, pos: str | None) -> tuple[Sense, ...]:
        if lemma and (senses := self.senses(lemma, pos)):
            return senses
        word = spelling(form)
        bare = _TRAILING.sub("", word)  # "bank's", "Jan."
        for attempt in dict.fromkeys([word, bare, word.replace(" ", ""), bare.replace(" ", "")]):
            if senses := self._senses_of(self._phrase_analyses(attempt), pos):
                return senses
        return ()

    def _phrase_analyses(self, phrase: str) -> Iterator[Analysis]:
        """The phrase as it stands, and with any one of its words uninflected."""
        yield phrase, ""
        words = phrase.split(" ")
        if len(words) > 1:
            yield from self._irregular(phrase)
            if self.language == languages.ENGLISH:  # "ups" alone is no noun, but "pop-ups" is
                yield from ((lemma, "n") for lemma in english.without_s(phrase))
        if len(words) <= MAX_PHRASE_WORDS:
            for place, word in enumerate(words):
                for lemma, pos in self._analyses(word):
                    yield " ".join([*words[:place], lemma, *words[place + 1 :]]), pos

    def _senses_of(self, analyses: Iterable[Analysis], pos: str | None) -> tuple[Sense, ...]:
        found = [
            (lemma, sense)
            for lemma, allowed in analyses
            for sense in _by_pos(each for entry in self._entries(lemma, pos) for each in entry)
            if not allowed or sense.pos in (allowed, "")
        ]
        if self.language != languages.ENGLISH:  # accents tell words apart: "schon" and "schön"
            found = [pair for pair in found if pair[0] == spelling(pair[1].lemma)] or found
        return tuple({sense.key: sense for _, sense in found}.values())


def open_dictionary(path: Dictionaries | None = None, *, language: str | None = None) -> Dictionary:
    """WordNet 3.0, or what `path` names: a file, `wordnet`, `supplement`, or a list of these.

    Another language without a file gives that language's word forms, and no senses.
    """
    code = None if language is None else languages.language_code(language)
    if path is None and code not in (None, languages.ENGLISH):
        languages.check_language(code)
        return Dictionary(Database.empty(code))
    databases: dict[str, Database] = {}
    for name in sorted(dictionary_names(WORDNET if path is None else path), key=_precedence):
        database = _open_part(name, code)
        databases.setdefault(database.identity, database)
        code = database.language
    return Dictionary(*databases.values())


def lens_dictionary(settings: Settings) -> Dictionary:
    """The dictionary that the settings name, or else the default one for their language."""
    is_english = languages.language_code(settings.language or "en") == languages.ENGLISH
    if settings.dictionary is not None or not is_english:
        return open_dictionary(settings.dictionary, language=settings.language)
    if isinstance(settings.matcher, str | os.PathLike):
        # A stored matcher keeps the dictionary that it was trained for. One that cannot be read
        # is reported when it is loaded.
        with suppress(StoreError):
            store.load(Path(settings.matcher).expanduser(), "matcher", {"dictionary": WORDNET_ID})
            return open_dictionary(WORDNET)
    return open_dictionary(DEFAULT_PARTS)


def _precedence(name: str) -> int:
    """Wordnets go first, whatever the order given, because the first part supplies the scales."""
    if name in (WORDNET, SUPPLEMENT):
        return 0 if name == WORDNET else 2
    from senselens.lexicon.files import kind_of

    return {"wn": 1, "lmf": 1, "wiktionary": 3, "glossary": 4}[kind_of(name)]


def _open_part(name: str, language: str | None) -> Database:
    if name not in (WORDNET, SUPPLEMENT):
        from senselens.lexicon.files import open_file  # the built-in parts need no table reader

        return open_file(name, language)
    if language not in (None, languages.ENGLISH):
        raise InputError(
            f"'{name}' is English, and cannot serve for {language!r}; "
            "give only dictionaries of the texts' language."
        )
    return _wordnet() if name == WORDNET else _built_in(SUPPLEMENT, SUPPLEMENT_SOURCE)


def _by_pos(senses: Iterable[Sense]) -> tuple[Sense, ...]:
    return tuple(sorted(senses, key=lambda sense: _POS_ORDER.index(sense.pos)))


def _among(relations: tuple[str, ...]) -> str:
    names = f"SELECT id FROM names WHERE name IN ({', '.join('?' * len(relations))})"
    return f"relation IN ({names})" if relations else "TRUE"


def _wordnet() -> Database:
    return _built_in(WORDNET, WORDNET)


@cache
def _built_in(name: str, source: str) -> Database:
    path = store.PACKAGE_DATA / f"{name}.sqlite"
    if not path.is_file():
        raise StoreError(f"{path.name} is missing from this install; run pip install . again.")
    return Database.open(path, source)
