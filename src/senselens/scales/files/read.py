"""Read a user's scales: from entries to terms with senses and examples."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import example_uses
from senselens.lexicon.senses import Sense, sense_name
from senselens.progress import notice
from senselens.scales.files.examples import cell_examples, corpus_examples
from senselens.scales.files.notation import oriented, plain_words
from senselens.scales.files.problems import Problems, listing, sense_line
from senselens.scales.files.sheets import Entry, read_entries
from senselens.scales.pairs import Candidates, choose_senses, names_a_sense, word_senses
from senselens.scales.scale import Pole, Scale, Term
from senselens.tables import TableLike
from senselens.tables.cells import NUMBER_FORMAT, parse_number
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import TOKEN, fold, quote
from senselens.text.uses import Use, parse_pos


@dataclass
class _Draft:
    """A term whose sense may still be open. Unrated rows for one word share a draft."""

    entry: Entry
    term: Term
    candidates: Candidates
    examples: list[Use] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        """Whether the dictionary has to say what the word means."""
        return not (self.term.sense or self.examples) and self.term.rating is None


def read_scales(
    source: Any,
    dictionary: Dictionary,
    *,
    corpus: TableLike | None = None,
    glossary: Dictionary | None = None,
) -> list[Scale]:
    """Scales from a file, a frame, a list of pairs, or a mapping from name to poles.

    A word without examples takes them from `corpus`, or else from the dictionary. Where
    `glossary` has the word, that comes before the dictionary.
    """
    entries, problems = read_entries(source)
    entries = oriented(plain_words(entries, dictionary, problems), dictionary, problems)
    if glossary:
        entries = [glossed(entry, glossary, problems) for entry in entries]
    drafts = _drafts(entries, dictionary, problems)
    if corpus is not None:
        _fill_from(corpus, drafts, dictionary, problems)
    by_scale: dict[str, list[_Draft]] = {}
    for draft in drafts:
        by_scale.setdefault(fold(draft.entry.scale), []).append(draft)
    _check_both_poles(entries, problems)
    taken = [line for own in by_scale.values() for line in _settle(own, dictionary, problems)]
    for own in by_scale.values():
        _check_apart(own, problems)
    problems.report()
    if taken:
        notice(listing("Senses taken:", taken))
    scales = [_scale(own) for own in by_scale.values()]
    if named := [scale for scale in scales if ":" not in scale.name]:
        lines = [f"{s.name} runs from {s.low.label} (low) to {s.high.label} (high)." for s in named]
        notice(listing("The scale" if len(named) == 1 else "The scales:", lines))
    return scales


def _drafts(entries: Sequence[Entry], dictionary: Dictionary, problems: Problems) -> list[_Draft]:
    drafts: dict[tuple[object, ...], _Draft] = {}
    for entry in entries:
        with problems.at(entry.place):
            new = _draft(entry, dictionary)
            meaning = fold(new.term.word), entry.pos, entry.sense, entry.definition
            rated = entry.rating and entry.place
            draft = drafts.setdefault((fold(entry.scale), entry.pole, *meaning, rated), new)
            uses, lacking = cell_examples(entry.examples, new.term.word, dictionary)
            draft.examples += uses
            for sentence in lacking:
                outcome = "it is left out" if draft.examples else "the dictionary stands in"
                lack = f"The example {quote(sentence)} lacks {quote(entry.word)}"
                problems.note(entry.place, f"{lack}, so {outcome}; [brackets] mark any form.")
    return list(drafts.values())


def _draft(entry: Entry, dictionary: Dictionary) -> _Draft:
    if not TOKEN.search(entry.word + entry.sense):
        raise InputError("It has no word; give one, or delete the row.")
    pos = parse_pos(entry.pos) if entry.pos else None
    word = " ".join(entry.word.replace("_", " ").split())
    rating, stage = cell_number("rating", entry.rating), int(cell_number("stage", entry.stage) or 1)
    if sense := named_sense(entry, pos, dictionary):
        definition = entry.definition or sense.definition
        return _Draft(entry, Term(sense.lemma, sense, (), definition, rating, stage), [sense])
    term = Term(word, None, (), entry.definition, rating, stage)
    return _Draft(entry, term, word_senses(dictionary, word, pos))


def _fill_from(
    corpus: TableLike, drafts: Sequence[_Draft], dictionary: Dictionary, problems: Problems
) -> None:
    """A corpus cannot tell senses apart, so a named sense keeps the dictionary's examples."""
    needy = [d for d in drafts if not (d.examples or (d.term.sense and d.term.sense.examples))]
    found = corpus_examples(corpus, {fold(draft.term.word) for draft in needy}, dictionary)
    for draft in needy:
        draft.examples = found[fold(draft.term.word)]
        if not draft.examples:
            problems.note(draft.entry.place, f"The corpus lacks {quote(draft.term.word)}.")


def _settle(drafts: Sequence[_Draft], dictionary: Dictionary, problems: Problems) -> list[str]:
    """Give the open terms of one scale their senses, and return a line about each."""
    if not any(draft.is_open for draft in drafts):
        return []
    for draft in drafts:
        if draft.is_open and draft.term.definition:
            draft.candidates = defined_alike(draft.term.definition, draft.candidates)
        elif draft.is_open and not draft.candidates:
            lack = f"The dictionary lacks {quote(draft.term.word)}"
            if draft.entry.pos and dictionary.senses(draft.term.word):
                problems.fault(draft.entry.place, f"{lack} as {draft.entry.pos}; check its pos.")
            else:
                problems.note(draft.entry.place, f"{lack}, so it is read in neutral sentences.")
    low, high = (
        [draft for draft in drafts if draft.entry.pole == pole and draft.candidates]
        for pole in ("low", "high")
    )
    senses = choose_senses(dictionary, *([d.candidates for d in pole] for pole in (low, high)))
    lines = []
    for draft, sense in zip(low + high, senses, strict=True):
        if draft.is_open:
            definition = draft.term.definition or sense.definition
            draft.term = replace(draft.term, word=sense.lemma, sense=sense, definition=definition)
            lines.append(sense_line(draft.entry.scale, draft.entry.pole, sense))
    return lines


def _check_both_poles(entries: Sequence[Entry], problems: Problems) -> None:
    poles = {(fold(entry.scale), entry.pole): entry for entry in reversed(entries)}
    for (name, pole), entry in reversed(poles.items()):
        if (name, other := "high" if pole == "low" else "low") not in poles:
            problems.fault(entry.place, f"{quote(entry.scale)} has no {other} pole; add its words.")


def _check_apart(drafts: Sequence[_Draft], problems: Problems) -> None:
    seen: dict[object, Entry] = {}
    for draft in (draft for draft in drafts if draft.term.rating is None):
        term = _term(draft)
        meaning = term.sense.concept if term.sense else fold(term.word)
        first = seen.setdefault((meaning, term.examples, term.definition), draft.entry)
        if first.pole != draft.entry.pole:
            problems.fault(
                draft.entry.place,
                f"{quote(first.word)} and {quote(draft.entry.word)} mean the same but stand in "
                "opposite poles; drop one, or give them examples or different senses.",
            )


def _term(draft: _Draft) -> Term:
    examples = tuple(dict.fromkeys(draft.examples))
    return replace(draft.term, examples=examples) if examples else draft.term


def _scale(drafts: Sequence[_Draft]) -> Scale:
    low, high = ([_term(d) for d in drafts if d.entry.pole == pole] for pole in ("low", "high"))
    return Scale(drafts[0].entry.scale, _pole(low), _pole(high))


def _pole(terms: Sequence[Term]) -> Pole:
    """A term counts once, unless it is rated: then every row has its weight in the fit."""
    kept = {term if term.rating is None else row: term for row, term in enumerate(terms)}
    return Pole(terms[0].word, tuple(kept.values()))


def named_sense(entry: Entry, pos: str | None, dictionary: Dictionary) -> Sense | None:
    if names_a_sense(entry.word):
        return dictionary.sense(entry.word)
    if not entry.sense:
        return None
    if (keyed := dictionary.keyed(entry.sense)) and keyed.lemma == entry.word:
        return keyed
    senses = word_senses(dictionary, entry.word, pos)
    if (number := entry.sense.removesuffix(".0")).isdecimal() and len(number) < 5:
        if len({sense.pos for sense in senses if sense.number == int(number)}) > 1:
            raise InputError(
                f"Sense {number} of {quote(entry.word)} is ambiguous; give its pos: n, v, a or r."
            )
        fitting = [sense for sense in senses if sense.number == int(number)] or senses
        lemma, pos = (fitting[0].lemma, fitting[0].pos) if fitting else (entry.word, pos or "")
        return dictionary.sense(sense_name(lemma, pos, int(number)))
    named = dictionary.sense(entry.sense)
    for sense in senses if entry.word else [named]:
        if sense.concept == named.concept:
            return sense
    raise InputError(
        f"The sense {entry.sense} is one of {quote(named.lemma)}, not of {quote(entry.word)}; "
        "correct it, or leave it empty."
    )


def glossed(entry: Entry, glossary: Dictionary, problems: Problems) -> Entry:
    """The entry with the glossary's definition and examples written in, if it needs them."""
    with suppress(InputError):  # then the word or its sense is left to the dictionary
        pos = parse_pos(entry.pos) if entry.pos else None
        named = named_sense(entry, pos, glossary)
        senses = [named] if named else word_senses(glossary, entry.word, pos)
        if senses and (named or not (entry.examples or entry.definition)):
            sense = senses[0]
            problems.note(entry.place, f"The glossary gives {sense.name} ({sense.definition}).")
            examples = entry.examples or "\n".join(u.marked for u in example_uses(glossary, sense))
            return entry._replace(
                word=sense.lemma, sense="", examples=examples, definition=sense.definition
            )
    return entry


def defined_alike(definition: str, senses: Candidates) -> Candidates:
    """The senses whose definitions share most words with the user's, if any share one."""

    def words(text: str) -> set[str]:
        return {word for word in TOKEN.findall(fold(text)) if word.isalpha()} - FUNCTION_WORDS

    shared = [len(words(definition) & words(sense.definition)) for sense in senses]
    return [sense for sense, count in zip(senses, shared, strict=True) if 0 < count == max(shared)]


def cell_number(column: str, cell: str) -> float | None:
    try:
        return parse_number(cell)
    except ValueError:
        raise InputError(f"The {column} {quote(cell)} is no number; {NUMBER_FORMAT}.") from None
