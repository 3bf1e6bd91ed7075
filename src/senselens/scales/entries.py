"""What the cells of one entry mean."""

import math
from contextlib import suppress

from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import example_uses
from senselens.lexicon.senses import Sense, sense_name
from senselens.scales.choice import Candidates, names_a_sense, word_senses
from senselens.scales.problems import Problems
from senselens.scales.sheets import Entry
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import TOKEN, fold, quote
from senselens.text.uses import parse_pos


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
    if not cell:
        return None
    try:
        if math.isfinite(number := float(cell.replace(",", ".").replace("−", "-"))):
            return number
    except ValueError:
        pass
    raise InputError(f"The {column} {quote(cell)} is no number; correct it.")
