"""Messages that are not worth a call to the note taker. The words are English; in doubt, it is."""

from context_agent.notes.taking.exchange import Exchange
from context_agent.patterns import lazy_pattern
from context_agent.text.languages import english
from context_agent.text.wording import bare_words

_LONGEST = 80
_SMALL_TALK = {*english.SMALL_TALK.split(), "a", "you", "there", "so", "very", "much"}
_INVITES_ANSWER = lazy_pattern(
    r"(?im)[?？]|^\W*\d[.)] |\b(?:suggest|recommend|propose|try|should|could|i can|let['’]s)\b"
)
_PLAIN_QUESTION = lazy_pattern(
    r"(?i)(?:wh(?:at|en|ere|ich|o|y)|how)(?:['’]s|(?: \w+)? (?:is|are|was|were|do|does|did))"
    r"(?: (?:my|our|i|we|you)\b)?(?P<rest>(?: [\w'’-]+){1,6})\??"
    r"|(?:do|does|did|am|is|are|can|should) (?:i|we|it)(?: \w+){0,2}\?"
)
_PERSONAL = lazy_pattern(r"(?i)\b(?:i|me|my|mine|we|us|our|you|your)\b")


def is_idle_talk(exchange: Exchange) -> bool:
    """Small talk that answers nothing, or a question as short and plain as "Where is my key?"."""
    text = exchange.message.text.strip()
    if len(text) > _LONGEST:
        return False
    if question := _PLAIN_QUESTION.fullmatch(text):
        return not _PERSONAL.search(question["rest"] or "")
    is_small_talk = {*bare_words(text).split()} <= _SMALL_TALK
    return is_small_talk and not _INVITES_ANSWER.search(exchange.before)
