"""Language codes, and inflection outside English through simplemma."""

from senselens.errors import InputError
from senselens.lexicon.english import Analysis
from senselens.text.targets import fold

ENGLISH = "en"

# simplemma's codes for languages that are usually written under another.
_ALIASES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}


def language_code(tag: str) -> str:
    """The language of a tag such as `de`, `DE` or `de-AT`."""
    return tag.strip().lower().replace("_", "-").split("-")[0]


def check_language(language: str) -> None:
    """Refuse a language whose word forms are not known."""
    if not has_forms(language):
        raise InputError(
            f"There are no word forms for the language {language!r}; "
            f"choose from {', '.join(sorted(_supported()))}, or leave the option out."
        )


def has_forms(language: str) -> bool:
    return language == ENGLISH or language in _supported()


def analyses(language: str, form: str) -> list[Analysis]:
    """The lemmas of a folded word. It is also tried with a capital, which German nouns need."""
    import simplemma  # its word lists take a second to load

    code = _ALIASES.get(language, language)
    lemmas = (simplemma.lemmatize(written, code) for written in (form, form.capitalize()))
    return [(fold(lemma), "") for lemma in lemmas]


def word_forms(language: str) -> list[str]:
    """Every form that simplemma lists, sorted."""
    from simplemma.strategies import DefaultDictionaryFactory

    return sorted(DefaultDictionaryFactory().get_dictionary(_ALIASES.get(language, language)))


def _supported() -> set[str]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return {*SUPPORTED_LANGUAGES, *_ALIASES}
