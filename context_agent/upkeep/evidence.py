"""Checking a model's proposed change against the user's words. In doubt, nothing is changed.

The quote must lie in something that the user claimed, and the note may say no more than that claim:
no other word of substance, no other polarity, no other person.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from context_agent.notebook import NoteChange, wording
from context_agent.recall.analysis import terms
from context_agent.upkeep.proposals import Proposal
from context_agent.upkeep.sentences import claims, sentences

_NEGATION = re.compile(r"\b(?:not|no|never|neither|nor|without|cannot|stopped|quit)\b|n't\b")
_DOUBT = re.compile(r"\b(?:maybe|perhaps|might|probably|possibly|considering|thinking|used to)\b")
_OTHERS = re.compile(
    r"\b(?!(?:user|it|that|there|here|let|what|he|she|today)'s)(\w+)'s\b"
    r"|\b(wife|husband|partner|mother|mum|mom|father|dad|parent|sister|brother|son|daughter|aunt"
    r"|uncle|cousin|niece|nephew|grand(?:ma|pa|mother|father)|friend|boss|manager|colleague"
    r"|neighbou?r|client|kid|dog|cat)s?\b"
)
_CORRECTS = re.compile(
    r"\b(?:actually|now|instead|no longer|any ?more|changed?|correction|moved|switched|sorry)\b"
)
_ALSO = re.compile(r"\b(?:also|too|as well|another|second)\b")
_FINISHED = re.compile(
    r"\b(?:done|\w{2,}ed|complete|ready|did|sent|paid|bought|made|wrote|written|took|got|went"
    r"|met|ran|read|built|sold|gave|rang|put|set|told|spoke|tick|off my list)\b"
)
_NOT_YET = re.compile(
    r"\b(?:will|needs?|must|should|going to|have to|almost|nearly|half|started|tomorrow)\b|'ll\b"
)
_ASSENT = re.compile(
    r"\b(?:go with|go for|go ahead|do (?:that|it|so)|use that|sounds? (?:good|right|great)|agreed?"
    r"|that works|deal|save (?:that|it|those|them)|add (?:that|it|those|them))\b"
)
_YES = re.compile(r"(?:yes|yep|yeah|sure)\b")
_FILLER = "user name named called prefer prefers preference want wants need needs decided currently"
_TOPICS = (
    "live lives moved move relocated based home address",
    "work works job joined hired employer employed",
    "drive drives car",
)


def supported(proposal: Proposal, said: str, before: str) -> NoteChange | None:
    """The change, or the harmless part of it, if the user's words bear it out.

    `before` is the assistant's previous message, whose proposal the user may have accepted.
    """
    change, quote = proposal.change, _words(proposal.quote)
    if not quote or quote not in _words(said):
        return None
    if change.action != "done" and change.kind != "note" and accepts(said, before):
        proposed = [
            each for each in sentences(before) if _substance(each) & _substance(change.text)
        ]
        if _says_no_more(change.text, " ".join(proposed), f"{before} {said}", whole=False):
            return _striking_only_its_subject(change, change.text)
    quoted = [c for c in claims(said) if quote in _words(c) or _words(c) in quote]
    claim = " ".join(quoted)
    if not _substance(proposal.quote) & _substance(claim):
        return None
    if change.action == "done":
        return change if _reports_done(claim, change.text) else None
    if change.target and _says_no_more(change.text, claim, f"{said} {change.target.text}"):
        checked = _striking_only_its_subject(change, claim)
        if checked.target:
            return checked
    added = replace(change, action="add", target=None)
    return added if _says_no_more(change.text, claim, " ".join(claims(said))) else None


def accepts(said: str, before: str) -> bool:
    """Whether the message is a plain yes to what the assistant had proposed."""
    plain = wording(said)
    if not before or len(plain) > 200 or "?" in plain or _NEGATION.search(plain):
        return False
    return bool(_ASSENT.search(plain) or (_YES.match(plain) and "?" in before))


def is_known(change: NoteChange, known: Sequence[NoteChange]) -> bool:
    """Whether one of `known` already says all that this change would."""
    words, stance = _substance(change.text), _stance(change.text)
    return any(
        words <= with_topics(other.text) and _stance(other.text) == stance
        for other in known
        if (other.kind == "todo") == (change.kind == "todo")
    )


def with_topics(text: str) -> set[str]:
    """The text's terms, and those that speak of the same thing: who moves, lives elsewhere."""
    words = _substance(text)
    return words.union(*(topic for line in _TOPICS if words & (topic := set(terms(line)))))


def topic_words(text: str) -> str:
    """Words to search by, for the notes that `text` might outdate."""
    words = _substance(text)
    return " ".join([text, *(line for line in _TOPICS if words & set(terms(line)))])


def _says_no_more(text: str, claim: str, around: str, *, whole: bool = True) -> bool:
    words = _substance(text)
    if not words & _substance(claim) or not words <= with_topics(around):
        return False
    clauses = re.split(r"[,;.!?] | (?:but|and|while|whereas|because|so) ", wording(claim))
    bearing = [clause for clause in clauses if _substance(clause) & words]
    # A note drawn from one clause answers to that clause alone.
    closest = next((c for c in bearing if words <= with_topics(c)), " ".join(bearing))
    negated, doubted, others = _stance(closest)
    said_negated, said_doubted, said_others = _stance(text)
    same_people = others <= said_others or not whole
    return negated == said_negated and doubted <= said_doubted and same_people


def _striking_only_its_subject(change: NoteChange, claim: str) -> NoteChange:
    """A replacement that is about something or someone else is only an addition."""
    if not (old := change.target):
        return change
    old_text, plain = " ".join((*old.context, old.text)), wording(claim)
    old_words, new_words = _substance(old_text), _substance(change.text)
    same_subject = with_topics(claim) & old_words or (
        _CORRECTS.search(plain) and new_words & old_words
    )
    differs = not new_words <= old_words or _stance(change.text) != _stance(old_text)
    same_people = _stance(change.text)[2] == _stance(old_text)[2]
    if same_subject and differs and same_people and not _ALSO.search(plain):
        return change
    return replace(change, action="add", target=None)


def _reports_done(claim: str, todo: str) -> bool:
    clauses = re.split(r"[,;.!] | but ", wording(claim))
    return any(
        _substance(clause) & _substance(todo)
        and not (_NEGATION.search(clause) or _NOT_YET.search(clause) or _DOUBT.search(clause))
        and (_FINISHED.search(clause) or not clause.isascii())
        for clause in clauses
    )


def _stance(text: str) -> tuple[bool, bool, frozenset[str]]:
    """Whether the text denies, whether it doubts, and whom besides the user it is about."""
    plain = re.sub(r"^no[,.!]", "", wording(text))
    others = frozenset(owner or relation for owner, relation in _OTHERS.findall(plain))
    return bool(_NEGATION.search(plain)), bool(_DOUBT.search(plain)), others


def _substance(text: str) -> set[str]:
    return set(terms(text)) - set(terms(_FILLER))


def _words(text: str) -> str:
    """The text's words alone, so that a quote may differ in case and punctuation."""
    return re.sub(r"[\W_]+", " ", wording(text)).strip()
