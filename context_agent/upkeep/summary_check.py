"""Telling a summary from an error that a provider, a proxy or a wrapper has returned as text.

Errors are worded in endless ways, so wording is the last test. The first two are what the answer
is made of, and whether it is about the conversation at all.
"""

import regex

from context_agent.models.rejections import OVERFLOW
from context_agent.text.terms import terms

_MACHINE_OUTPUT = regex.compile(
    r"\A\s*(?:<(?:!doctype|\?xml|html|head|body|title|h1|center|error)\b|Traceback \(|HTTP/\d"
    r"|[\[{]\s*\{?\s*[\"'](?!summary)\w+[\"']\s*:|[\w.]+(?-i:Error|Exception)\b[:(])",
    regex.IGNORECASE,
)
_ERROR_WORDS = regex.compile(
    r"\A\W*(?:(?:api |http )?error\b[ :(]|[45]\d\d\b\W|(?:i'm |i am )?sorry\b|i can(?:no|')t\b)"
    r"|(?:usage|rate|quota|token|spending)[ _-]limit|quota|too many requests|try again later"
    r"|overloaded|service unavailable|internal server error|invalid api key|credit balance"
    rf"|hit your limit|timed out|{OVERFLOW.pattern}",
    regex.IGNORECASE,
)
_ADDRESSES_THE_READER = regex.compile(r"\b(?:your?|please)\b", regex.IGNORECASE)
_LONGEST_ERROR = 400
_ABOUT_A_CONVERSATION = "user assistant conversation summary discussed asked"


def is_summary(text: str, previous: str, source: str) -> bool:
    """Whether `text` may replace the `previous` summary. `source` is all that the model read."""
    if not text.strip() or _MACHINE_OUTPUT.match(text):
        return False
    if previous and not _draws_on(text, previous, source):
        return False
    found = _ERROR_WORDS.search(text.replace("’", "'")) if len(text) < _LONGEST_ERROR else None
    # A conversation may itself be about such errors.
    return not found or (len(text.split()) > 8 and found[0].lower() in source.lower())


def _draws_on(text: str, previous: str, source: str) -> bool:
    """Whether enough of its words are the source's. A long log has a few of any text's."""
    own, frame = set(terms(text)), set(terms(_ABOUT_A_CONVERSATION))
    if len(own) < 2 and regex.fullmatch(r"\S+ .+\.", text):
        return True  # a sentence with too little in it to tell
    if own & frame and not _ADDRESSES_THE_READER.search(text):
        return True
    carries_on = 4 * len(own & set(terms(previous)) - frame) >= len(own)
    known = own & set(terms(source))
    return bool(own) and (carries_on or len(known) >= max(min(3, len(own)), len(own) / 2))
