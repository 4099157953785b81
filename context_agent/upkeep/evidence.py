"""Checking a model's proposed change against the user's words. In doubt, nothing is changed.

The quote must be in the message, and each clause of a new note must retell a clause that the user
claimed: with no other word of substance, and with none left out but a phrase at its end. So it
keeps its subject and its verb, and cannot be pieced together from two statements. To strike or tick
a note takes more, since a false change of that kind hides something true.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from context_agent.memory.notes import NoteChange, normalize
from context_agent.store.formats.notes import Note, NoteKind
from context_agent.text.languages import english
from context_agent.text.sentences import sentence_spans
from context_agent.text.terms import terms
from context_agent.upkeep.claims import claims, sentences
from context_agent.upkeep.clauses import Clause, clauses, is_english, substance
from context_agent.upkeep.finishing import reported_done
from context_agent.upkeep.proposals import Proposal

_MOST_CLAIMS = 200
_LENDERS = 3
"""How many clauses back a note may reach for its subject or verb."""

_INTENDS = re.compile(
    r"\b(?:needs?|ha(?:ve|s) to|got to|gotta|must|should|will|going to|want to|plan|remind|forget"
    r"|to-?do|due|let's)\b|'ll\b"
)
_WISHES = re.compile(
    r"\b(?:please|always|never|call me|from now on)\b|^(?:use|keep|answer|reply|give|don't|no)\b"
)
_OWN_SUBJECT = re.compile(r"(?:i|we|my|our)\b")
_HAS_ONE = re.compile(r"\b(?:have|has|got|own|use) an? ")
_IS_ONE = re.compile(r"^(?:(?:the )?user |i )?(?:is|am|works as) an? ")
_USER_ACTS = re.compile(r"\b(?:i|we|let's)\b")
_CORRECTS = re.compile(r"\b(?:actually|instead|correction|switched|changed?|i meant?)\b")
_CHANGED = re.compile(
    r"\b(?:now|no longer|any ?more|moved?|pushed|rescheduled|postponed|new|left|these days|sorry"
    r"|jetzt|ahora|maintenant|agora|adesso|nu|теперь)\b|现在|現在"
)
_ALSO = re.compile(r"\b(?:also|too|as well|another|second|other|auch|también|aussi)\b")
_ONE_AT_A_TIME = re.compile(
    r"\b(?:(?P<home>(?:lives?|living|based) in|moved to)|(?P<job>(?:works?|job) (?:at|for)|joined))"
    r" (?!an? |night|home)|\bfavou?rite (\w+)"
)
_ASSENT = re.compile(
    r"\b(?:(?:go with|go for|do|use|save|add) (?:that|it|so|those|them)|go ahead|agreed?|deal"
    r"|sounds? (?:good|right|great)|that works)\b"
)
_PROPOSES = re.compile(
    r"\b(?:suggest|recommend|propose|shall|should|could|let's|how about|would you like|i'd"
    r"|want me to)\b"
)


class UserEvidence:
    """What one message bears out. `before` is the assistant's previous message."""

    def __init__(self, said: str, before: str, todos: Sequence[Note]) -> None:
        stated = claims(said)
        if len(stated) > _MOST_CLAIMS:  # the model, too, saw only the ends of so long a message
            del stated[_MOST_CLAIMS // 2 : -_MOST_CLAIMS // 2]
        self._said = _bare(said)
        self._claimed = normalize(" ".join(stated))
        self._clauses = clauses(*stated)
        self._accepted = accepted_proposal(said, before)
        self._todos = todos

    def supported(self, proposal: Proposal) -> NoteChange | None:
        """The change, or the harmless part of it, if the user's words bear it out."""
        change, quote = proposal.change, _bare(proposal.quote)
        if not quote or quote not in self._said:
            return None
        quoted = substance(proposal.quote)
        if change.target and change.action == "done":
            return change if self._reports_done(change.target, quoted) else None
        if change.target and self._replaces(change, change.target, quoted):
            return change
        added = replace(change, action="add", target=None)
        return added if self._retells(added, quoted) or self._adopts(added) else None

    def _retells(self, change: NoteChange, quoted: set[str], old: Sequence[Clause] = ()) -> bool:
        """`old` is a note that is replaced, whose words the new one may keep."""
        if change.kind == "todo" and not old and not _is_intent(self._claimed):
            return False
        parts, whole = clauses(change.text), substance(change.text)
        said = [*old, *(_resolved(clause, old) for clause in self._clauses)]
        inflects = not is_english(self._claimed)
        sources = [
            [
                n
                for n, clause in enumerate(said)
                if (not clause.subject or whole & (clause.subject - set(clause.words)))
                and _retold(part, clause, _lenders(said, n, len(old)), change.kind, inflects)
            ]
            for part in parts
        ]
        own = (said[n] for found in sources for n in found if n >= len(old))
        return all(sources) and any(quoted.intersection(clause.words) for clause in own)

    def _adopts(self, change: NoteChange) -> bool:
        words = substance(change.text) - set(terms(f"{english.INTENT_WORDS} like"))
        proposed = clauses(self._accepted)
        denials = {clause.denies for clause in proposed if words.intersection(clause.words)}
        same_sense = denials == {clause.denies for clause in clauses(change.text)}
        return bool(words) and same_sense and words <= substance(self._accepted)

    def _replaces(self, change: NoteChange, note: Note, quoted: set[str]) -> bool:
        old, new = clauses(note.text), clauses(change.text)
        if _ALSO.search(self._claimed) or not self._retells(change, quoted, old):
            return False
        # Under the heading "Mum", "Lives in Porto" is not about the user.
        allowed = substance(f"{self._claimed}. {english.GENERAL_HEADINGS}")
        if not substance(" ".join(note.context)) <= allowed:
            return False
        lost = [was for was in old if not any(_implies(now, was) for now in new)]
        return bool(lost) and all(any(self._outdates(now, was) for now in new) for was in lost)

    def _outdates(self, now: Clause, was: Clause) -> bool:
        old, new = set(was.words), set(now.words)
        if now.moods - was.moods:
            return old == new and "past" in now.moods
        if now.denies or was.denies:
            return now.denies != was.denies and now.words[0] in old and new <= old
        if new <= old:
            return False
        corrects = bool(_CORRECTS.search(self._claimed))
        changed = corrects or bool(_CHANGED.search(self._claimed))
        if not _alike(now.words[0], was.words[0], inflects=not is_english(self._claimed)):
            return corrects and len(old) == len(new) == 1  # "Uses Vim"; "I switched to Emacs"
        if slot := _slot(was):
            return slot == _slot(now)
        return changed or _are_rivals(old ^ new)

    def _reports_done(self, todo: Note, quoted: set[str]) -> bool:
        """The message must fit this todo better than any other that is open."""
        if not (fit := reported_done(todo.text, self._clauses)) or not quoted & fit:
            return False
        rivals = (each for each in self._todos if each.text != todo.text)
        return not any(fit <= reported_done(each.text, self._clauses) for each in rivals)


def accepted_proposal(said: str, before: str) -> str:
    """The assistant's last proposal, if the message opens with a plain yes to it."""
    plain = normalize(said[:200])
    starts = (plain[:end].rstrip(".! ") for _, end in sentence_spans(plain))
    opening = next((each for each in starts if not each.endswith(("yes", "ok", "sure"))), plain)
    polite = set(terms(english.ASSENT_WORDS))
    if re.search(r"\b(?:not?|but|instead|never|except)\b|n't", plain) or "?" in opening:
        return ""
    agrees = bool(_ASSENT.search(opening))
    says_yes = re.match(r"(?:yes|yep|yeah|sure)\b", opening) and "?" in before
    if not (agrees or says_yes) or set(terms(_ASSENT.sub("", opening))) - polite:
        return ""
    offered = [each for each in sentences(before[-4000:]) if substance(each) - polite]
    proposed = [each for each in offered if _PROPOSES.search(normalize(each))]
    last = proposed[-1] if proposed else offered[0] if offered and agrees else ""
    return "" if " or " in last else last  # a yes does not choose between two


def says_it_all(known: str, text: str) -> bool:
    """Whether the note `known` already says all that `text` would."""
    have = clauses(known)
    return all(any(_implies(each, part) for each in have) for part in clauses(text))


def _implies(clause: Clause, other: Clause) -> bool:
    words, others = set(clause.words), set(other.words)
    starts_alike = others < words and clause.words[0] in others and not clause.denies
    same_sense = (clause.denies, clause.moods) == (other.denies, other.moods)
    return same_sense and (others == words or starts_alike) and clause.subject == other.subject


def _resolved(clause: Clause, old: Sequence[Clause]) -> Clause:
    """In "Actually it's Friday", "it" is what the old note is about."""
    if old and clause.subject == {"?"} and re.search(r"\bit\b", clause.text):
        return replace(clause, subject=frozenset(old[0].words[:1]))
    return clause


def _lenders(said: Sequence[Clause], n: int, first_claim: int) -> Sequence[Clause]:
    """The clauses that may complete this one. An old note does so only for "it" or "the…"."""
    if _OWN_SUBJECT.match(said[n].text):
        return ()
    refers = said[n].points_back or said[n].text.startswith("the ")
    return said[max(n - _LENDERS, 0 if refers else first_claim) : n]


def _retold(
    part: Clause, clause: Clause, earlier: Sequence[Clause], kind: NoteKind, inflects: bool
) -> bool:
    """Whether this part of a note says what the clause does, with words borrowed from `earlier`."""
    free = set(terms(english.INTENT_WORDS)) if kind != "note" else set()
    said = [word for word in clause.words if word not in free]
    words = set(part.words) - free
    if _WISHES.search(clause.text) and "like" not in said:  # "Use metric" is "Prefers metric"
        words.discard("like")
    if said and inflects:  # "Ich wohne" becomes "Wohnt"
        words = {said[0] if _alike(word, said[0], inflects) else word for word in words}
    if not _keeps_the_start(part, clause, [word in words for word in said]):
        return False
    if any(clause.joins(a, b) for a, b in pairwise(said) if a in words and b not in words):
        return False  # a dog walker is no dog
    borrowed = words - set(said)
    lenders = [each for each in earlier if borrowed.intersection(each.words)]
    if borrowed and not (words >= set(said) or clause.points_back):
        return False
    if not borrowed <= {word for each in lenders for word in each.words}:
        return False
    sources = [clause] if clause.points_back else [clause, *lenders]
    moods = {mood for each in sources for mood in each.moods} - ({"future"} if free else set())
    same_time = moods <= part.moods and ("past" in moods) == ("past" in part.moods)
    return same_time and part.denies == any(each.denies for each in sources)


def _keeps_the_start(part: Clause, clause: Clause, kept: list[bool]) -> bool:
    """`kept` tells for each word of the clause whether the note has it."""
    # Neither "My dentist is dear" nor "I have a dentist" makes the user one.
    only_subject = kept[:2] == [True, False] and not _USER_ACTS.search(clause.text)
    becomes_it = _HAS_ONE.search(clause.text) and _IS_ONE.search(part.text)
    return any(kept) and kept == sorted(kept, reverse=True) and not (only_subject or becomes_it)


def _alike(word: str, other: str, inflects: bool) -> bool:
    stem = max(3, len(word) - 2, len(other) - 2)
    return word == other or (inflects and word.isalpha() and word[:stem] == other[:stem])


def _is_intent(claimed: str) -> bool:
    return bool(_INTENDS.search(claimed)) or not is_english(claimed)


def _slot(clause: Clause) -> str | None:
    """What the clause tells, if one has only one of it: a home, a job, a favourite film."""
    found = _ONE_AT_A_TIME.search(clause.text)
    return found.lastgroup or found[3] if found else None


def _are_rivals(differing: set[str]) -> bool:
    """Whether two statements differ just in a day, a month, a colour or a number."""
    kinds = (set(terms(each)) for each in (english.WEEKDAYS, english.MONTHS, english.COLOURS))
    return any(differing <= kind for kind in kinds) or not any(map(str.isalpha, differing))


def _bare(text: str) -> str:
    """The text's words alone, so that a quote may differ in case and punctuation."""
    return re.sub(r"[\W_]+", " ", text.casefold()).strip()
