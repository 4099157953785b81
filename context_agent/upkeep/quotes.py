"""Finding a model's quote in the user's own words, and the words that a note made of it may hold.

This is all that code guarantees of a note: where its words came from. The model's wording is saved
if it plainly says what the quoted sentence does, and otherwise the user's sentence is.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from context_agent.store.formats.note_dates import without_fixed_days
from context_agent.text.languages import note_words
from context_agent.text.languages.note_words import any_language
from context_agent.text.sentences import split_sentences
from context_agent.text.terms import terms
from context_agent.text.wording import (
    clauses,
    is_empty_alone,
    is_temporary,
    leans_on_previous,
    says_the_same,
    without_openers,
)
from context_agent.upkeep.claims import is_small_talk, statement_in_question
from context_agent.upkeep.exchange import Exchange, UserMessage

_LONGEST_SENTENCE = 2000
_SELF, _AND = any_language(note_words.SELF), any_language(note_words.AND)
_CLAUSE_BREAK = re.compile(rf"; +|, +{_AND} +|(?:, +| +{_AND} +|，)(?={_SELF})", re.I)
_SPEAKS_OF_SELF = re.compile(rf"{_SELF}|please\b|always\b|never\b", re.I)
_DOUBT = re.compile(r"(?:or|if|unless|oder|wenn|ou|si|o|of|czy)\b", re.I)
_ASSENT = re.compile(any_language(note_words.ASSENT), re.I)
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff]")


class Passage(NamedTuple):
    """The sentences that hold a quote, as a range of `Exchange.sentences`."""

    first: int
    last: int
    quote: str


class Quotes:
    """The sentences of one exchange, to look quotes up in."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange, self._sentences = exchange, exchange.sentences
        bare = [_bare(each.text) for each in self._sentences]
        self._text = f" {' '.join(bare)} "
        self._starts = list(accumulate((len(each) + 1 for each in bare), initial=1))

    def find(self, quote: str) -> Passage | None:
        """The latest place that holds the quote, whatever its case and punctuation."""
        unlisted = re.sub(r"(?m)^[ \t]*\d{1,3}[.)] ", "", quote)
        pieces = list(filter(None, map(_bare, re.split(r"\.\.\.+|…", unlisted))))
        first = last = end = len(self._text)
        for piece in reversed(pieces):  # a model may leave out the middle
            before, after = ("" if _UNSPACED.match(edge) else " " for edge in (piece[0], piece[-1]))
            if (place := self._text.rfind(before + piece + after, 0, end + 1)) < 0:
                return None
            first = place + len(before)
            last, end = (first + len(piece) - 1 if end == len(self._text) else last), place
        if not pieces:
            return None
        first, last = (bisect_right(self._starts, n) - 1 for n in (first, last))
        return Passage(first, last, quote)

    def message(self, passage: Passage) -> UserMessage:
        return self._sentences[passage.last].message

    def text(self, passage: Passage) -> str:
        return joined([each.text for each in self._sentences[passage.first : passage.last + 1]])

    def is_temporary(self, passage: Passage) -> bool:
        """Whether the clauses that are quoted hold only for a time, whatever the others do."""
        quoted, parts = set(terms(passage.quote)), clauses(self.text(passage))
        held = [
            part
            for part in parts
            if 2 * len(quoted & {*terms(part)}) >= min(len(quoted), len(terms(part)))
        ]
        return is_temporary(", ".join(held or parts))

    def note(self, passage: Passage, wording: str, others: Sequence[Passage], *, todo: bool) -> str:
        """The words to save for a proposal. `others` are the passages of all the proposals."""
        own = self._own_words(passage, others)
        if asked := self._answered(passage, own, wording):
            return f"“{asked}” {own}"
        if lead := self._lead(passage, own, wording):
            return joined([lead, own])
        wording = without_fixed_days(wording).strip().rstrip(".")
        return wording if wording and says_the_same(wording, own, todo=todo) else own

    def _own_words(self, passage: Passage, others: Sequence[Passage]) -> str:
        text = self.text(passage)
        if len(text) > _LONGEST_SENTENCE:  # dictation with no full stop, say
            return f"… {passage.quote.strip()} …"
        if passage.first == passage.last:
            quotes = [_bare(each.quote) for each in others if each[:2] == passage[:2]]
            quote = _bare(passage.quote)
            text = _without_question(_quoted_clause(text, quote, quotes), quote)
        return without_openers(text).rstrip(" .!。")

    def _lead(self, passage: Passage, own: str, wording: str) -> str:
        """The sentences before the passage, as far back as it leans on them."""
        first, text = passage.first, own
        # A model that uses words of the sentence before has read this one as leaning on it.
        borrowed = set(terms(wording)) - set(terms(own))
        while first > max(passage.first - 2, 0):
            previous = self._sentences[first - 1]
            is_near = previous.message is self._sentences[first].message
            lends = bool(borrowed & set(terms(previous.text))) and not _SPEAKS_OF_SELF.match(text)
            if not (lends or (leans_on_previous(text) if is_near else is_empty_alone(text))):
                break
            if len(previous.text) > _LONGEST_SENTENCE or is_small_talk(previous.text):
                break
            first, text, borrowed = first - 1, previous.text, set()
        return without_openers(
            joined([each.text for each in self._sentences[first : passage.first]])
        )

    def _answered(self, passage: Passage, own: str, wording: str) -> str:
        """What the assistant had asked or proposed, if the passage is a bare answer to that."""
        before, agrees = self._exchange.before[-4000:], _ASSENT.match(self.text(passage))
        is_bare = len(terms(own)) <= 3 and (is_small_talk(own) or not _SPEAKS_OF_SELF.match(own))
        if passage.first != self._exchange.start or not (is_bare or is_empty_alone(own)):
            return ""
        borrowed = set(terms(wording)) - set(terms(own))
        asked = [each for each in split_sentences(before) if agrees or each.endswith(("?", "？"))]
        best = max(reversed(asked), key=lambda each: len(borrowed & set(terms(each))), default="")
        is_answer = len(own.split()) <= 3 and before.rstrip().endswith(best) and not agrees
        return best[:300] if is_answer or borrowed & set(terms(best)) else ""


def _quoted_clause(sentence: str, quote: str, all_quotes: Sequence[str]) -> str:
    """A sentence is split only if each clause becomes a note, so that nothing is left out."""
    parts = _CLAUSE_BREAK.split(sentence)
    held = [[each for each in all_quotes if each in _bare(f"and {part} and")] for part in parts]
    if not all(held) or not _speaks_of_self(sentence) or any(map(leans_on_previous, parts[1:])):
        return sentence
    return next((part for part, own in zip(parts, held, strict=True) if quote in own), sentence)


def _without_question(sentence: str, quote: str) -> str:
    """The quoted statement alone, if the rest of its sentence only asks something."""
    head, _, question = sentence.rpartition(", ")
    casts_doubt = len(question.split()) < 3 or _DOUBT.match(question)
    is_quoted = _bare(without_openers(head)) == _bare(without_openers(quote))
    if question.endswith("?") and is_quoted and not casts_doubt and _speaks_of_self(head):
        return head
    stated = statement_in_question(sentence)
    return stated if quote in _bare(stated) else sentence


def _speaks_of_self(sentence: str) -> bool:
    return any(map(_SPEAKS_OF_SELF.match, (sentence, without_openers(sentence))))


def joined(sentences: Sequence[str]) -> str:
    """The sentences on one line. A list keeps its items apart."""
    flat = [each.replace(":\n", ": ").replace("\n", "; ") for each in sentences]
    return " ".join(
        [*(f"{each}." if each[-1].isalnum() else each for each in flat[:-1]), *flat[-1:]]
    )


def _bare(text: str) -> str:
    """The text's words alone."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()
