"""A dictionary: senses by word, name and relation, and the word forms of its language."""

import re
from collections.abc import Collection, Iterable, Iterator, Set
from functools import cache, cached_property, lru_cache
from pathlib import Path

from senselens.errors import InputError, StoreError
from senselens.lexicon import english, languages
from senselens.lexicon.database import MEMO_SIZE, Database, spelling
from senselens.lexicon.english import Analysis
from senselens.lexicon.schema import WHOLE_CONCEPT, WHOLE_KEY
from senselens.lexicon.senses import Sense, sense_name
from senselens.settings import FilePath
from senselens.store import PACKAGE_DATA
from senselens.text.targets import WordForms, fold, quote

MAX_PHRASE_WORDS = 16

_BY_SPELLING = "WHERE spelling = ? ORDER BY number, s.id"
_NAME = re.compile(r"(.+)\.([nvarsx])\.(\d{1,4})")
_POS_ORDER = ("n", "v", "a", "r", "")
_TRAILING = re.compile(r"('s|['.])$")


class Dictionary:
    """WordNet, another wordnet or a glossary. Look-ups are memoised and thread-safe."""

    identity: str
    """Changes when the dictionary's content does."""
    language: str
    size: int
    """The number of concepts."""

    def __init__(self, database: Database) -> None:
        self._database = database
        ((self.identity, self.language, self.size),) = database.rows("SELECT * FROM about")
        memoised = lru_cache(MEMO_SIZE)
        self._select = memoised(database.senses)
        self._analyses = memoised(self._analyse)
        self._candidates = memoised(self._find_candidates)
        self.forms = memoised(self._forms)
        """From a folded word to the lemmas that it may be a form of, itself among them."""

    @cached_property
    def spellings(self) -> frozenset[str]:
        """Every lemma, as `spelling` writes it."""
        return frozenset(word for (word,) in self._database.rows("SELECT spelling FROM senses"))

    def forms_among(self, lemmas: Set[str]) -> WordForms:
        """Like `forms`, but quick to pass over a word that is a form of none of `lemmas`."""
        if self.language != languages.ENGLISH:
            return self.forms
        query = "SELECT form, lemma FROM inflections"
        irregular = (row for source in {self._database, _wordnet()} for row in source.rows(query))
        listed = {form for form, lemma in irregular if lemma in lemmas}

        def forms(form: str) -> Collection[str]:
            possible = form in listed or not lemmas.isdisjoint(english.guesses(form))
            return self.forms(form) if possible else (form,)

        return forms

    def senses(self, lemma: str, pos: str | None = None) -> tuple[Sense, ...]:
        """A lemma's senses: nouns, verbs, adjectives, then adverbs, each by sense number.

        Hyphens and spaces stand for each other, unless the dictionary has the very spelling.
        """
        found = self._spelled(spelling(lemma), pos)
        written = fold(lemma).replace("_", " ")
        return tuple(sense for sense in found if fold(sense.lemma) == written) or found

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
        named = self._select(_BY_SPELLING, spelling(key.rpartition("%")[0]))
        found = [sense for sense in named if sense.key == key]
        return next(iter(found or self._select(f"WHERE key = ? AND {WHOLE_KEY}", key)), None)

    def members(self, concept: int) -> tuple[Sense, ...]:
        """The synonyms that share a concept, in the dictionary's order."""
        return self._select("WHERE s.concept = ? ORDER BY s.id", int(concept))

    def related(self, sense: Sense, *relations: str) -> tuple[Sense, ...]:
        """Where the sense's and its concept's links lead; all of them if none is named.

        A link to a concept gives each of its members. The names are WN-LMF's (`antonym`,
        `similar`, `also`, `hypernym`, `derivation` and so on), and `verb_group`.
        """
        place = [member.key for member in self.members(sense.concept)].index(sense.key)
        return self._select(
            f"""WHERE s.id IN (
                SELECT t.id FROM links l JOIN senses t ON t.concept = l.to_concept
                WHERE l.concept = ?1 AND l.to_sense IN ({WHOLE_CONCEPT}, t.id) AND l.sense IN
                    ({WHOLE_CONCEPT}, (SELECT min(id) FROM senses WHERE concept = ?1) + ?2)
                AND {_among(relations)}
            ) ORDER BY s.id""",
            sense.concept,
            place,
            *relations,
        )

    def concept_links(self, *relations: str) -> list[tuple[int, int]]:
        """Every (concept, concept) pair that one of the relations joins, in bulk."""
        query = f"SELECT DISTINCT concept, to_concept FROM links WHERE {_among(relations)}"
        return self._database.rows(f"{query} ORDER BY 1, 2", *relations)

    def category(self, concept: int) -> str:
        """The lexicographer file, such as `noun.animal`; empty if the dictionary has none."""
        query = "SELECT name FROM concepts c JOIN names n ON n.id = category WHERE c.id = ?"
        return self._database.rows(query, int(concept))[0][0]

    def antonym_pairs(self) -> list[tuple[Sense, Sense]]:
        """One pair of senses for every two opposite concepts, in the dictionary's order."""
        senses = self._select("JOIN opposites ON sense = s.id ORDER BY place")
        return list(zip(senses[::2], senses[1::2], strict=True))

    def all_senses(self) -> tuple[Sense, ...]:
        """Every sense, ordered by concept. Nothing is memoised, so keep the result."""
        return self._database.senses("ORDER BY s.id")

    def _spelled(self, word: str, pos: str | None) -> tuple[Sense, ...]:
        found = self._select(_BY_SPELLING, word)
        fitting = (sense for sense in found if not pos or sense.pos in (pos, ""))
        return tuple(sorted(fitting, key=lambda sense: _POS_ORDER.index(sense.pos)))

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

    def _analyse(self, form: str) -> list[Analysis]:
        found = [] if self._database is _wordnet() else self._database.irregular(form)
        if self.language == languages.ENGLISH:
            return found + english.analyses(_wordnet(), form)
        if form.strip() and languages.has_forms(self.language):
            return found + languages.analyses(self.language, form)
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
            yield from self._database.irregular(phrase)
        if len(words) <= MAX_PHRASE_WORDS:
            for place, word in enumerate(words):
                for lemma, pos in self._analyses(word):
                    yield " ".join([*words[:place], lemma, *words[place + 1 :]]), pos

    def _senses_of(self, analyses: Iterable[Analysis], pos: str | None) -> tuple[Sense, ...]:
        found = {
            sense.key: sense
            for lemma, allowed in analyses
            for sense in self._spelled(lemma, pos)
            if not allowed or sense.pos in (allowed, "")
        }
        return tuple(found.values())


def open_dictionary(path: FilePath | None = None, *, language: str | None = None) -> Dictionary:
    """WordNet 3.0, or the WN-LMF file or glossary at `path`.

    Another language without a file gives that language's word forms, and no senses.
    """
    code = None if language is None else languages.language_code(language)
    if path is not None:
        from senselens.lexicon.files import open_file  # WordNet alone needs no table reader

        return Dictionary(open_file(Path(path).expanduser(), code))
    if code is None or code == languages.ENGLISH:
        return Dictionary(_wordnet())
    languages.check_language(code)
    return Dictionary(Database.empty(code))


def _among(relations: tuple[str, ...]) -> str:
    names = f"SELECT id FROM names WHERE name IN ({', '.join('?' * len(relations))})"
    return f"relation IN ({names})" if relations else "TRUE"


@cache
def _wordnet() -> Database:
    path = PACKAGE_DATA / "wordnet.sqlite"
    if not path.is_file():
        raise StoreError("WordNet is missing from this install; run pip install . to compile it.")
    return Database.open(path)
