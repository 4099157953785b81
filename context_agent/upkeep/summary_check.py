"""Telling a summary from an error that a provider, a proxy or a wrapper has returned as text.

An answer counts as a summary unless there is a sign against it, since a summary may be in any
language, and a scripted one may say anything. The signs are a machine's format, the words of a
well-known error, and, in a text that is not about the conversation, any word of failure or the
loss of most of a long summary.
"""

from http import HTTPStatus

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
_STATUS_PHRASES = "|".join(regex.escape(each.phrase) for each in HTTPStatus if each >= 400)
_FAILURE = regex.compile(
    rf"\A\W*(?:{_STATUS_PHRASES})\W*\Z|\b(?:bad (?:gateway|request)"
    r"|err(?:or|eur|ore|o)s?|exception|fail(?:s|ed|ure)?|wrong|problem (?:occurred|with)|oops"
    r"|unable|cannot|(?:can|could|did|does|do|was|is|wo)(?: not|n?'t)|too (?:long|large|big|many)"
    r"|not (?:found|available|allowed|authori[sz]ed|supported|logged|permitted)"
    r"|(?:no|empty) (?:response|reply|answer|output|content|result|such|healthy)"
    r"|un(?:available|authori[sz]ed|reachable|expected|supported)|invalid|forbidden|denied"
    r"|expired|exceed(?:s|ed)|exhausted|insufficient|refused|rejected|blocked|aborted|cancell?ed"
    r"|disconnect(?:ed)?|connection|time-?out|busy|maintenance|capacity|please|try again|retry"
    r"|fehler\w*|fehlgeschlagen|konnte nicht|nicht verfügbar|bitte|veuillez|échec|impossible"
    r"|no se pudo|por favor|impossibile|fout|błąd|ошибка|не удалось)\b"
    r"|错误|失败|繁忙|稍后|无法|超时|エラー|失敗|できません|오류|실패",
    regex.IGNORECASE,
)
_TELLS_OF_THE_USER = regex.compile(r"\A\W*(?:the user|they)\b(?:\S*\s+\S+){5}", regex.IGNORECASE)
_ADDRESSES_THE_READER = regex.compile(r"\b(?:your?|please)\b", regex.IGNORECASE)
_LONGEST_ERROR = 400
_LONGEST_FAILURE = 250
_LONGEST_PLACEHOLDER = 10
_LEAST_WORTH_KEEPING = 200
_ABOUT_A_CONVERSATION = "user assistant conversation summary discussed asked"
_ABOUT_A_SERVICE = "request response message model server service process occurred something went"


def is_summary(text: str, previous: str, source: str) -> bool:
    """Whether `text` may replace the `previous` summary. `source` is all that the model read."""
    text = text.strip().replace("’", "'")
    if not text or _MACHINE_OUTPUT.match(text):
        return False
    found = _ERROR_WORDS.search(text) if len(text) < _LONGEST_ERROR else None
    if found:  # a conversation may itself be about such errors
        return len(text.split()) > 8 and found[0].lower() in source.lower()
    tells_of_failure = len(text) < _LONGEST_FAILURE and bool(_FAILURE.search(text))
    return not (tells_of_failure or _loses_most(text, previous)) or _is_about(text, source)


def _loses_most(text: str, previous: str) -> bool:
    """Whether a line would replace a paragraph, which shows an error in words that we lack."""
    if len(previous) < _LEAST_WORTH_KEEPING or len(text) <= _LONGEST_PLACEHOLDER:
        return False
    return 3 * len(text) < len(previous) and set(terms(text)).isdisjoint(
        terms(_ABOUT_A_CONVERSATION)
    )


def _is_about(text: str, source: str) -> bool:
    """Whether enough of its words are the source's. A long log has a few of any text's."""
    if _TELLS_OF_THE_USER.match(text) and not _ADDRESSES_THE_READER.search(text):
        return True
    general = terms(f"{_ABOUT_A_CONVERSATION} {_ABOUT_A_SERVICE}")
    own = set(terms(_FAILURE.sub(" ", text))) - set(general)
    return len(own & set(terms(source))) >= max(2, len(own) / 2)
