"""Finding a model's quote in the user's own words, and the words that a note made of it may hold.

This is all that code guarantees of a note: where its words came from. The model's wording is saved
if it plainly says what the quoted sentence does, and otherwise the user's sentence is.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from context_agent.text.sentences import split_sentences
from context_agent.text.terms import terms
from context_agent.text.wording import (
    bare_words,
    clauses,
    is_temporary,
    leans_on_previous,
    needs_antecedent,
    speaks_of_self,
    without_openers,
)
from context_agent.upkeep.claims import is_assent, is_small_talk
from context_agent.upkeep.clauses import Claim, part_for
from context_agent.upkeep.exchange import Exchange, UserMessage

_LONGEST_SENTENCE = 2000
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff]")


class Passage(NamedTuple):
    """The sentences that hold a quote, as a range of `Exchange.sentences`."""

    first: int
    last: int
    claim: Claim


class Quotes:
    """The sentences of one exchange, to look quotes up in."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange, self._sentences = exchange, exchange.sentences
        bare = [bare_words(each.text) for each in self._sentences]
        self._text = f" {' '.join(bare)} "
        self._starts = list(accumulate((len(each) + 1 for each in bare), initial=1))

    def find(self, claim: Claim) -> Passage | None:
        """The latest place that holds the claim's quote, whatever its case and punctuation."""
        unlisted = re.sub(r"(?m)^[ \t]*\d{1,3}[.)] ", "", claim.quote)
        # A model may leave out the middle, so the pieces are looked for from the last one back.
        pieces = list(filter(None, map(bare_words, re.split(r"\.\.\.+|…", unlisted))))
        places: list[int] = []
        for piece in reversed(pieces):
            before, after = ("" if _UNSPACED.match(edge) else " " for edge in (piece[0], piece[-1]))
            found = self._text.rfind(
                before + piece + after, 0, min(places, default=len(self._text))
            )
            if found < 0:
                return None
            places += [found + len(before), found + len(before) + len(piece) - 1]
        numbers = [bisect_right(self._starts, place) - 1 for place in places]
        return Passage(min(numbers), max(numbers), claim) if numbers else None

    def message(self, passage: Passage) -> UserMessage:
        return self._sentences[passage.last].message

    def text(self, passage: Passage) -> str:
        return joined([each.text for each in self._sentences[passage.first : passage.last + 1]])

    def is_temporary(self, passage: Passage) -> bool:
        """Whether the clauses that are quoted hold only for a time, whatever the others do."""
        quoted, parts = set(terms(passage.claim.quote)), clauses(self.text(passage))
        held = [
            part
            for part in parts
            if 2 * len(quoted & {*terms(part)}) >= min(len(quoted), len(terms(part)))
        ]
        return is_temporary(", ".join(held or parts))

    def note(self, passage: Passage, others: Sequence[Passage]) -> str:
        """The words to save for a proposal. `others` are the passages of all the proposals."""
        own, wording = self._own_words(passage, others), passage.claim.wording
        if asked := self._question_answered(passage, own):
            return f"“{asked}” {own}"
        if lead := self._lead(passage, own, wording):
            return joined([lead, own])
        return wording if passage.claim.words(own) else own

    def _own_words(self, passage: Passage, others: Sequence[Passage]) -> str:
        text, sentence = self.text(passage), self._sentences[passage.first].text
        if passage.first == passage.last and ("\n" in sentence or len(text) <= _LONGEST_SENTENCE):
            claims = [each.claim for each in others if each[:2] == passage[:2]]
            text = part_for(passage.claim, sentence, claims)
        if len(text) > _LONGEST_SENTENCE:  # dictation with no full stop, say
            return f"… {passage.claim.quote.strip()} …"
        return without_openers(text).rstrip(" .!。")

    def _lead(self, passage: Passage, own: str, wording: str) -> str:
        """The sentences before the passage, as far back as it leans on them."""
        first, text = passage.first, own
        # A model that uses words of the sentence before has read this one as leaning on it.
        borrowed = set(terms(wording)) - set(terms(own))
        while first > max(passage.first - 2, 0):
            previous = self._sentences[first - 1]
            is_near = previous.message is self._sentences[first].message
            lends = bool(borrowed & set(terms(previous.text))) and not speaks_of_self(text)
            if not (lends or (leans_on_previous(text) if is_near else needs_antecedent(text))):
                break
            if len(previous.text) > _LONGEST_SENTENCE or is_small_talk(previous.text):
                break
            first, text, borrowed = first - 1, previous.text, set()
        return without_openers(
            joined([each.text for each in self._sentences[first : passage.first]])
        )

    def _question_answered(self, passage: Passage, own: str) -> str:
        """What the assistant had asked or proposed, if the passage is a bare answer to that."""
        is_bare = len(terms(own)) <= 3 and (is_small_talk(own) or not speaks_of_self(own))
        if passage.first != self._exchange.start or not (is_bare or needs_antecedent(own)):
            return ""
        before = self._exchange.before[-4000:]
        agrees = is_assent(self.text(passage), before)
        # A yes may accept any sentence. The note's wording shows which one the model took it for.
        asked = [each for each in split_sentences(before) if agrees or each.endswith(("?", "？"))]
        borrowed = set(terms(passage.claim.wording)) - set(terms(own))
        best = max(reversed(asked), key=lambda each: len(borrowed & set(terms(each))), default="")
        answers_the_last = len(own.split()) <= 3 and before.rstrip().endswith(best) and not agrees
        return best[:300] if answers_the_last or borrowed & set(terms(best)) else ""


def joined(sentences: Sequence[str]) -> str:
    """The sentences on one line. A list keeps its items apart."""
    flat = [each.replace(":\n", ": ").replace("\n", "; ") for each in sentences]
    return " ".join(
        [*(f"{each}." if each[-1].isalnum() else each for each in flat[:-1]), *flat[-1:]]
    )
