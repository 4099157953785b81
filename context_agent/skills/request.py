"""What a message asks for, as far as its words show. Only English phrasing is recognised."""

import re
from enum import Enum, auto

from context_agent.patterns import lazy_pattern
from context_agent.text.follow_ups import Sign, is_follow_up
from context_agent.text.languages import english
from context_agent.text.sentences import split_sentences
from context_agent.text.terms import fold, terms

Word = frozenset[str]
"""The terms of one word. `report.pdf` has three, and is still one piece of evidence."""

_END_CHARS = 300

_FILLER = frozenset(terms(english.FILLER_WORDS))
_FOLLOW_UP = frozenset(terms(english.FOLLOW_UP_WORDS))
_OPENING = f"^(?:(?:{'|'.join(english.LEAD_INS.split())}) )*"
_RECALL = lazy_pattern(
    _OPENING + r"(?:(?:what|when|where|who|which)\b(?: \S+){0,3}? (?:did|was|were|have i|have we)\b"
    r"|(?:what|when|where|who)(?: time)?(?:'?s| is| are)(?: on| in)? (?:my|our)\b"
    r"|(?:when|where|who)(?:'?s| is| are)\b|(?:why|how) did (?:i|we)\b|(?:did|do|have) (?:i|we)\b"
    r"|(?:do you )?(?:remember|recall)\b|remind me\b)"
)
_ASKING = lazy_pattern(r"\b(?:help|please|(?:can|could|would) you|let's|(?:need|want|like) to)\b")
_STATEMENT = lazy_pattern(
    _OPENING + r"(?:i|we|he|she|they|it|my|our|his|her|their|the|this|that|there|a|an)\b"
)
_WH_QUESTION = lazy_pattern(_OPENING + r"(?:how|what|which|who|when|where|why)\b")
_PERSONAL = lazy_pattern(r"\b(?:i|me|my|we|us|our|this|these)\b")
_CLOSING = lazy_pattern(r"\b(?:thanks?|bye|goodbye)\b")
_NEW_WORDS_WHEN_POINTING_BACK = 3


class Intent(Enum):
    TASK = auto()
    """A task or a question: "Plan my move", "Why does it crash?"."""
    STATEMENT = auto()
    """A statement: "I have a meeting"."""
    MEMORY = auto()
    """A matter for the memory: "When is my meeting?", "Remember that…"."""


class SkillRequest:
    """A user's message, parsed for choosing skills."""

    def __init__(self, message: str) -> None:
        if len(message) > 2 * _END_CHARS:  # what lies between the ends is mostly pasted material
            message = f"{message[:_END_CHARS]}\n{message[-_END_CHARS:]}"
        self.text, self.plain = message, plain_text(message)
        self.words = list(dict.fromkeys(words_of(message)))
        self.intent = _intent(message, self.plain)

    @property
    def is_work(self) -> bool:
        """Whether it asks for something to be done, unlike "How long is a fortnight?"."""
        is_general = _WH_QUESTION.match(self.plain) and not _PERSONAL.search(self.plain)
        return self.intent is Intent.TASK and bool(self.words) and not is_general

    def continues(self, topic: frozenset[str]) -> bool:
        """Whether this carries on a topic that has these terms, and does not open another."""
        said = terms(self.text)
        is_sum = len(said) > 1 and all(map(str.isdigit, said)) and re.search("[-+*/×÷^]", self.text)
        new = {term for term in said if not term.isdigit()} - topic - _FOLLOW_UP
        if is_follow_up(self.plain, Sign.SELECTION):
            return len(new) <= _NEW_WORDS_WHEN_POINTING_BACK
        if new or is_sum or self.intent is Intent.MEMORY or _CLOSING.search(self.plain):
            return False
        return bool(said) or is_follow_up(self.plain, Sign.REPLY)


def words_of(text: str) -> list[Word]:
    """The words that say what a text is about, in order."""
    words: list[Word] = []
    for piece in re.split(r"[\s/,;—]+", text):
        found = [t for t in terms(piece) if t not in _FILLER and len(t) > 1 and not t.isdigit()]
        if not piece.isascii():  # may be a whole sentence, in a script without spaces
            words += [frozenset([term]) for term in found]
        elif found:
            words.append(frozenset(found))
    return words


def plain_text(text: str) -> str:
    """Folded words with one space between them, in which a phrase can be looked for."""
    return " ".join(re.findall(r"\w+(?:'\w+)?", fold(text.replace("’", "'"))))


def is_for_memory(plain: str) -> bool:
    """Whether this plain text asks about the past, or asks to have something kept."""
    return bool(_RECALL.match(plain))


def _intent(message: str, plain: str) -> Intent:
    parts = (part for each in split_sentences(message) for part in re.split(r":\s", each))
    sentences = list(filter(None, map(plain_text, parts)))
    if all(map(is_for_memory, sentences)):
        return Intent.MEMORY
    if "?" in message or _ASKING.search(plain) or not all(map(_STATEMENT.match, sentences)):
        return Intent.TASK
    return Intent.STATEMENT
