"""A word's examples: from the cell in which a user wrote them, or from a corpus."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

import sentencex

from senselens.errors import TargetError
from senselens.lexicon.dictionary import Dictionary
from senselens.tables import TableLike, open_table
from senselens.text.search import TermSearch, tokens_of
from senselens.text.sentences import in_its_sentence
from senselens.text.targets import check_text, marked_uses, occurrences
from senselens.text.uses import Use

TEXT = ("text", "context", "sentence")
CORPUS_EXAMPLES = 20

_LIST_MARK = re.compile(r"^\s*(?:\(?\d{1,2}[.)](?:\s+|$)|[-*•]\s+)")


def cell_examples(cell: str, word: str, dictionary: Dictionary) -> tuple[list[Use], list[str]]:
    """The word's uses in a cell's sentences, and the sentences that lack it.

    A line that marks its target with brackets is taken whole.
    """
    uses, lacking = [], []
    for line in filter(str.strip, cell.splitlines()):
        check_text(line)
        if marked := _marked(line, word, dictionary):
            uses += marked
            continue
        for sentence in _sentences(line, dictionary.language):
            if spans := occurrences(sentence, word, dictionary.forms):
                uses.append(Use(sentence, *spans[0]))
            else:
                lacking.append(sentence)
    return uses, lacking


def corpus_examples(
    corpus: TableLike, words: Collection[str], dictionary: Dictionary
) -> dict[str, list[Use]]:
    """For each word, the first different sentences of the corpus that hold it."""
    table = open_table(corpus, expect=TEXT)
    column = table.text_column()
    found: dict[str, dict[str, Use]] = {word: {} for word in words}
    for rows in table.batches():
        if not (wanted := [word for word, uses in found.items() if len(uses) < CORPUS_EXAMPLES]):
            break
        texts = rows.cells(column)
        hits = TermSearch(wanted, dictionary.forms_among(tokens_of(wanted))).find(texts)
        for row, start, end, word in hits.select("row", "start", "end", "term").iter_rows():
            if len(found[word]) < CORPUS_EXAMPLES:
                use = in_its_sentence(texts[row], start, end, dictionary.language)
                found[word].setdefault(use.text, use)
    return {word: list(uses.values()) for word, uses in found.items()}


def _marked(line: str, word: str, dictionary: Dictionary) -> list[Use]:
    """Brackets around something else, such as [sic], mark no target if the word is there."""
    with suppress(TargetError):
        uses = marked_uses(line)
        spans = occurrences(uses[0].text, word, dictionary.forms)
        if not spans:
            return uses
        return [use for use in uses if any(use.start < b and a < use.end for a, b in spans)]
    return []


def _sentences(line: str, language: str) -> Iterator[str]:
    for sentence in sentencex.segment(language, _LIST_MARK.sub("", line)):
        if sentence := _LIST_MARK.sub("", sentence).strip():
            yield sentence
