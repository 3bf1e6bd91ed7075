"""English lemmatisation, from WordNet's lists of irregular forms and the spelling rules."""

import re
from collections.abc import Iterator, Sequence

from senselens.lexicon.database import Database

Analysis = tuple[str, str]
"""A lemma, and the part of speech under which a form inflects it ("" for any)."""

# These only look inflected: "his" is no plural of "hi", nor "during" a form of "dure".
_UNINFLECTED = re.compile(
    "as|us|his|hers|its|ours|yours|theirs|this|thus|yes|plus|versus|whereas"
    "|besides|towards|perhaps|always|sometimes|during|(no|any|some|every)thing|omen"
    "|(n?ei|ano|whe)ther|(what|which|who|when|where)ever|(our|your|them)selves"
    "|broker|buffer|butcher|hinder|offer|feed|westerner|corps|mores|physics|sis|species"
)
# These have no other reading: "was" is no plural of WA.
_AUXILIARIES = {
    "is": ["be"],
    "was": ["be"],
    "has": ["have"],
    "does": ["do"],
    "'s": ["be", "have"],
    "'m": ["be"],
    "'re": ["be"],
    "'ve": ["have"],
    "'d": ["have"],
}
_SHORT_SYLLABLE = re.compile(r"([^aeiou]*|s?qu)[aeiou][^aeiouwxy]")
_DOUBLED = re.compile(r"([^aeiou]|qu)[aeiou]([^aeiouwxy])\2$")
_SUFFIXES = {"ed": "v", "ing": "v", "er": "a", "est": "a"}
_ENDINGS = ("s", "men", *_SUFFIXES)


def analyses(wordnet: Database, form: str, others: Sequence[Database] = ()) -> list[Analysis]:
    """What a folded word may be an inflection of.

    A rule counts if WordNet has its lemma under the right part of speech, so "corner" is no
    form of "corn". A form that WordNet cannot explain at all is analysed by the rules alone.
    The words of `others` count too: "downloads" is a noun only in the supplement.
    """
    if form in _AUXILIARIES or _UNINFLECTED.fullmatch(form):
        return [(lemma, "v") for lemma in _AUXILIARIES.get(form, ())]
    listed = wordnet.irregular(form)
    # WordNet lists a form as its own lemma to say that the rules do not apply: "bed", "number".
    ruled = [(lemma, pos) for lemma, pos in _regular(form) if (form, pos) not in listed]
    found = listed + [(lemma, pos) for lemma, pos in ruled if pos in wordnet.parts_of_speech(lemma)]
    if not found and not wordnet.parts_of_speech(form):
        found = [
            (lemma, pos)
            for lemma, pos in (*ruled, *_undoubled(form))
            if _may_be_new(lemma, pos, wordnet.parts_of_speech(lemma))
        ]
    for other in others:
        guessed = (*ruled, *_undoubled(form))
        found += [(lemma, pos) for lemma, pos in guessed if pos in other.parts_of_speech(lemma)]
    return found + [(lemma, "r") for lemma, pos in found if pos == "a"]


def guesses(form: str) -> Iterator[str]:
    """Every lemma that `analyses` may give beyond WordNet's lists, without asking WordNet."""
    yield from _AUXILIARIES.get(form, ())
    if form.endswith(_ENDINGS):
        yield from (lemma for lemma, _ in (*_regular(form), *_undoubled(form)))


def _may_be_new(lemma: str, pos: str, known_as: set[str]) -> bool:
    """A noun may be used as a new verb ("texted"), but not as an adjective ("texter")."""
    return len(lemma) > 2 and (pos != "a" or not known_as or pos in known_as)


def _regular(form: str) -> Iterator[Analysis]:
    for lemma in without_s(form):
        yield from ((lemma, "n"), (lemma, "v"))
    if form.endswith("men"):
        yield form[:-3] + "man", "n"
    for suffix, pos in _SUFFIXES.items():
        if form.endswith(suffix) and len(stem := form.removesuffix(suffix)) > 1:
            if not _SHORT_SYLLABLE.fullmatch(stem):  # "hop" would have given "hopped"
                yield stem, pos
            if suffix != "ing" or not stem.endswith(("e", "y")):  # "dye" keeps its e
                yield stem + "e", pos
            if suffix != "ing" and stem.endswith("i"):
                yield stem[:-1] + "y", pos


def without_s(form: str) -> Iterator[str]:
    if len(form) > 2 and form.endswith("s") and not form.endswith("ss"):
        yield form[:-1]
        if form != "uses" and form.endswith(("ses", "xes", "zes", "ches", "shes", "oes")):
            yield form[:-2]
        if len(form) > 4 and form.endswith("ies"):
            yield form[:-3] + "y"


def _undoubled(form: str) -> Iterator[Analysis]:
    for suffix, pos in _SUFFIXES.items():
        if form.endswith(suffix) and _DOUBLED.search(stem := form.removesuffix(suffix)):
            yield stem[:-1], pos
