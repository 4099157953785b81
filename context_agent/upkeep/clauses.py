"""Taking a sentence of several facts apart, where that is sure to change the meaning of none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from context_agent.text.languages import note_words
from context_agent.text.languages.note_words import any_language
from context_agent.text.wording import (
    bare_words,
    leans_on_previous,
    says_the_same,
    speaks_of_self,
    without_openers,
)
from context_agent.upkeep.claims import statement_in_question

_AND = any_language(note_words.AND)
_JOINT = rf"(?:[,;:.!] +(?:{_AND} +)?| +{_AND} +|[，。、])"
_STARTS_ANEW = re.compile(rf"; +|, +{_AND} +", re.I)
_DOUBT = re.compile(any_language(note_words.DOUBT), re.I)
_DENIAL = re.compile(any_language(note_words.DENIAL), re.I)
_I = re.compile(r"(?i)(?:i|we)\b")


class Claim(NamedTuple):
    """What a proposal quotes of a sentence, and how it words that."""

    quote: str
    wording: str
    is_todo: bool

    def is_about(self, part: str) -> bool:
        is_quoted = f" {bare_words(self.quote)} " in f" and {bare_words(part)} and "
        return is_quoted or self.words(part) or self.words(f"I {part}")

    def words(self, part: str) -> bool:
        return bool(self.wording) and says_the_same(self.wording, part, todo=self.is_todo)


def part_for(claim: Claim, sentence: str, all_claims: Sequence[Claim]) -> str:
    """The part of a sentence that a note may hold by itself. In doubt, the whole sentence."""
    stem, *items = sentence.split("\n")
    if items:
        own = [item for item in items if claim.is_about(item)]
        if len(own) != 1:
            return f"{stem} {'; '.join(items)}"
        is_whole = claim.is_todo and not _DENIAL.search(stem)
        return own[0] if is_whole or speaks_of_self(own[0]) else f"{stem} {own[0]}"
    return _without_question(_clause(claim, sentence, all_claims), claim.quote)


def split_note(note: str, outdated: str) -> tuple[str, str] | None:
    """A note's outdated clause and the rest, if the rest still says whom it is about."""
    part = re.escape(outdated.strip(" .,"))
    if not part or "\n" in note:
        return None
    if found := re.search(rf"({_JOINT})({part})({_JOINT}|$)", note, re.I):
        joint = found[3] and (found[1] if found[1][0] in ":." else found[3])
        return found[2], note[: found.start()] + joint + note[found.end() :]
    found = re.match(rf"({part}){_JOINT}(.+)", note, re.I)
    return (found[1], found[2]) if found and (speaks_of_self(found[2]) or _I.match(note)) else None


def _clause(claim: Claim, sentence: str, all_claims: Sequence[Claim]) -> str:
    """A sentence is split only if each clause becomes a note, so that nothing is left out."""
    text = without_openers(sentence).rstrip(" .!。")
    # A joint counts only where the words on both sides of it are claimed.
    parts, joints, start = [], [""], 0
    for found in re.finditer(_JOINT, text, re.I):
        if any(each.is_about(text[start : found.start()]) for each in all_claims):
            parts.append(text[start : found.start()])
            joints.append(found[0])
            start = found.end()
    parts.append(text[start:])
    own = [n for n, part in enumerate(parts) if claim.is_about(part)]
    is_covered = any(each.is_about(parts[-1]) for each in all_claims)
    if len(parts) < 2 or len(own) != 1 or not is_covered or not speaks_of_self(sentence):
        return sentence
    part, joint = parts[own[0]], joints[own[0]]
    if not joint or speaks_of_self(part):
        return part
    if leans_on_previous(part) or (_DENIAL.search(parts[0]) and not _STARTS_ANEW.fullmatch(joint)):
        return sentence  # "I don't eat fish and meat"
    if _I.match(text) and not claim.is_todo and claim.words(f"I {part}"):
        return f"I {part}"
    return part if claim.is_todo or _STARTS_ANEW.fullmatch(joint) else sentence


def _without_question(sentence: str, quote: str) -> str:
    """The quoted statement alone, if the rest of its sentence only asks something."""
    head, _, question = sentence.rpartition(", ")
    casts_doubt = len(question.split()) < 3 or _DOUBT.match(question)
    is_quoted = bare_words(without_openers(head)) == bare_words(without_openers(quote))
    if question.endswith("?") and is_quoted and not casts_doubt and speaks_of_self(head):
        return head
    stated = statement_in_question(sentence)
    return stated if bare_words(quote) in bare_words(stated) else sentence
