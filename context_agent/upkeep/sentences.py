"""Telling, without a model, what in a message is the user's own claim.

The word lists are English. In other languages only the question mark counts, so more is let through
to the checks that compare words.
"""

import re

from context_agent.recall.analysis import terms

_PASTED = re.compile(
    r"^ {0,3}(```+|~~~+).*?(?:^ {0,3}\1|\Z)|^ {0,3}>[^\n]*", re.MULTILINE | re.DOTALL
)
_BREAK = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs|no|No)\.)(?<!\b(?:Mrs|e\.g|i\.e)\.)(?<!\b[ap]\.m\.)"
    r"(?<=[.!?])\s+|(?<=[。！？])|\n+"
)
_FIRST_PERSON = re.compile(r"\b(?:i|i'\w+|my|mine|we|we'\w+|our)\b", re.IGNORECASE)
_ASKS = re.compile(
    r"\W*(?:(?:and|but|so|ok|okay|hey|also)\b\W*)?(?:wh(?:at|en|ere|ich|o|y)|how)"
    r"(?:'s| (?:\w+ ){0,2}?(?:is|are|was|were|do|does|did|can|could|should|would|will|about|if))\b"
    r"|\W*(?:is|are|am|was|were|do|does|did|can|could|should|would|will|have|has) "
    r"(?:i|you|we|it|my|our|there)\b",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(
    r"\W*(?:if (?:i|we) (?:\w+ed|were|was|had|got|won)\b|what if|suppose|imagine|pretend|assum"
    r"|hypothetically|let's (?:say|pretend|imagine)|say (?:i|we)\b|i wish|i wonder|role-?play)",
    re.IGNORECASE,
)
_ORDERS = re.compile(
    r"\W*(?:please )?(?:write|tell|show|give|list|explain|describe|translate|summari[sz]e|draft"
    r"|help|find|search|calculate|convert|compare|rewrite|generate|suggest|review|continue)\b",
    re.IGNORECASE,
)
_STANDING = re.compile(r"\b(?:always|never|from now on|in future|every time)\b", re.IGNORECASE)
_SMALL_TALK = (
    "ok okay k thanks thank thx cheers great good cool nice fine perfect awesome hello hi hey bye "
    "goodbye morning evening night yes yeah yep no nope sure right got lol haha hmm wow please lot "
    "sorry makes sense interesting helpful helps alright appreciate see later understood"
)


def sentences(message: str) -> list[str]:
    """The sentences that the user wrote, without code blocks and block quotes."""
    own = _PASTED.sub("", message)
    return [sentence for part in _BREAK.split(own) if (sentence := part.strip())]


def claims(message: str) -> list[str]:
    """What the message states, and does not just ask, suppose, order or say to be polite."""
    small_talk = set(terms(_SMALL_TALK))
    stated = (_stated_part(sentence) for sentence in sentences(message))
    return [claim for claim in stated if set(terms(claim)) - small_talk]


def is_about_user(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text.replace("’", "'")))


def _stated_part(sentence: str) -> str:
    plain = sentence.replace("’", "'")
    if _SUPPOSES.match(plain) or _ASKS.match(plain):
        return ""
    if _ORDERS.match(plain) and not _STANDING.search(plain):
        # "Suggest a dinner, I'm vegan" states its reason.
        reason = re.search(
            r"(?:[,;—–]| - |\b(?:because|since|as))\s*((?:I|[Mm]y|[Ww]e)\b.*)", plain
        )
        return sentence[reason.start(1) :] if reason else ""
    if not plain.rstrip("\"')!").endswith(("?", "？", "؟")):
        return sentence
    # "I'm vegan, so what can I cook?" states what comes before its last comma.
    lead = re.match(r"(.*)(?:[,;—–]| - )", sentence)
    return lead[1] if lead and is_about_user(lead[1]) else ""
