"""Telling whether the user's words report a todo as done, and do not just mention it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from context_agent.text.terms import terms
from context_agent.upkeep.clauses import Clause, clauses, is_english, substance

_FINISHED = re.compile(
    r"\b(?:done|finished|completed?|sorted|handled|ready(?! to| for)|t(?:ook|aken) care|dealt|did"
    r"|tick(?:ed)?|erledigt|fertig|hech[oa]s?|terminad[oa]s?|faite?s?|finie?s?|feit[oa]s?|klaar"
    r"|готов\w?|сделал\w?)\b|完成了?|做完了?"
)
_NOT_QUITE = re.compile(r"\b(?:half|partly|mostly|some|needs?|want|hope|think|thought|get|be)\b")
_BEFORE_A_DEED = re.compile(
    r"(?:i|we)(?:'ve)?|just|already|finally|ha(?:s|ve)|been|is|are|was|were"
)
_SAME_IN_THE_PAST = {"read", "put", "set", "cut", "quit", "shut"}


def reported_done(todo: str, said: Sequence[Clause]) -> set[str]:
    """The words that show that this todo is meant. Empty if it is not reported as done."""
    parts = clauses(todo)
    wanted = {word for part in parts for word in part.words}
    for n, clause in enumerate(said):
        verb = set(terms(todo)[:1] if is_english(f"{clause.text} {todo}") else ())
        if not wanted.intersection(clause.words) or _is_hedged(clause):
            continue
        if not _FINISHED.search(clause.text) and not _tells_deed(clause.text, todo):
            continue
        words = substance(_FINISHED.sub(" ", clause.text))
        for more in said[n + 1 : n + len(parts)]:  # "…the milk and the eggs"
            words |= (
                set(more.words) if wanted >= set(more.words) and not _is_hedged(more) else set()
            )
        named, things = words - verb, wanted - verb or wanted
        # Half of "buy milk and eggs" is not all of it, and one invoice is not another.
        covers_all = all(words.intersection(part.words) for part in parts)
        if covers_all and named & things and (named <= things or things <= named):
            return words & wanted
    return set()


def _is_hedged(clause: Clause) -> bool:
    return bool(clause.denies or clause.moods - {"past"} or _NOT_QUITE.search(clause.text))


def _tells_deed(text: str, todo: str) -> bool:
    """Whether the text has the todo's verb as something done. "The plumber called" does not."""
    verb = terms(todo)[:1]
    for before, word in pairwise(["", *re.findall(r"[\w']+", text)]):
        if verb and terms(word) == verb and not word.endswith(("ing", "s")) and before != "to":
            is_past = word.endswith("ed") or word not in todo.lower() or word in _SAME_IN_THE_PAST
            is_deed = _BEFORE_A_DEED.fullmatch(before) or not re.match(r"(?:the|my|our) ", text)
            if is_past and is_deed:
                return True
    return False
