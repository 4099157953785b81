"""Stored talk as turns, and which of them make up a thread. It goes by structure, not by meaning.

A thread opens with a task, runs through guesses and the user's answers to them, and comes to rest.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from context_agent.caches import cached_property
from context_agent.patterns import lazy_pattern
from context_agent.recall.hits import Hit
from context_agent.recall.query import content_terms_of, ends_of

_CALL = lazy_pattern(r'[\w.:-]+\(\{"(?:command|path)": ')
_STATEMENT = lazy_pattern(r"[^?？\n]{1,250}")
"""Neither a question nor something pasted."""
_SUBSTANCE = 6
"""So many terms tell a message from "thanks, commit it"."""
_TERMS_PER_CHANCE = 25
"""One in so many terms of a turn is in any other too."""


@dataclass(eq=False)
class Turn:
    prompt: Hit
    reply: Hit | None
    """The last. Those before it say what the agent is about to try."""
    has_steps: bool
    """Whether the agent did anything before that."""

    @cached_property
    def asked(self) -> set[str]:
        return content_terms_of(ends_of(self.prompt.text))

    @cached_property
    def answered(self) -> set[str]:
        return content_terms_of(ends_of(self.reply.text)) if self.reply else set()

    @property
    def words(self) -> set[str]:
        return self.asked | self.answered


def turns_of(passages: Iterable[Hit]) -> Iterator[Turn]:
    for _, exchange in groupby(passages, lambda hit: hit.exchange):
        first, *rest = (list(parts) for _, parts in groupby(exchange, lambda hit: hit.anchor))
        if first[0].role == "user" and not first[0].was_refused:
            last = rest[-1] if rest else first
            is_reply = last[0].role == "assistant" and not is_call(last[0])
            has_steps = last[0].position > first[-1].position + 1 or is_call(last[0])
            yield Turn(_whole(first), _whole(last) if is_reply else None, has_steps)


def thread_of(turns: Sequence[Turn], asked: Set[str]) -> list[Turn]:
    """The first turn, those that go on with it, and those that come back to its own words.

    `asked` has the terms of the prompt for which it is wanted.
    """
    thread, inside, outside = [turns[0]], Counter(turns[0].words), set[str]()
    for before, turn in pairwise(turns):
        by_chance = 1 + len(turn.words) // _TERMS_PER_CHANCE
        is_linked = len(turn.words & before.words) > by_chance or bool(turn.words & asked)
        goes_on = before is thread[-1] and (is_linked or not _opens_subject(turn, inside.keys()))
        repeats = sum(inside[word] - 1 for word in turn.words - outside if word in inside)
        if goes_on or repeats > by_chance or _names(turn, asked):
            thread.append(turn)
            inside.update(turn.words)
        else:
            outside |= turn.words
    is_taken_up = any(turn.words & turns[0].words for turn in thread[1:])
    return thread if is_taken_up else thread[:1]


def telling(thread: Sequence[Turn], asked: Set[str]) -> list[Turn]:
    """Its end, the last turn that names the subject, and then backwards from the end.

    The first third, where the wrong guesses are, is left out. So is a turn that shares little with
    the others, such as "run the tests", unless it names the subject.
    """
    uses = Counter(word for turn in thread for word in turn.words)
    ties = {turn: sum(uses[word] > 1 for word in turn.words) for turn in thread}
    least, late = max(ties.values()) / 2, set(thread[(len(thread) - 1) // 3 :])
    kept = [turn for turn in reversed(thread) if ties[turn] >= least or _names(turn, asked)]
    naming = [turn for turn in kept[:-1] if _names(turn, asked)]
    return list(dict.fromkeys([kept[0], *naming[:1], *(turn for turn in kept if turn in late)]))


def is_routine(thread: Sequence[Turn], asked: Set[str]) -> bool:
    """Whether the user gave the same order then, but for a word, and no more came of it."""
    return asked <= thread[-1].asked and len(thread[-1].asked - asked) <= 1


def subject_of(turns: Collection[Turn], asked: Set[str]) -> set[str]:
    """Their terms that are said more than once, or asked about."""
    uses = Counter(word for turn in turns for word in (*turn.asked, *turn.answered))
    return {word for word, count in uses.items() if count > 1 or word in asked}


def last_work(turns: Sequence[Turn]) -> list[Turn]:
    """The last turn of substance, and what was done after it. Nothing if all is mere talk."""
    if not any(turn.has_steps for turn in turns):
        return []
    start = max((n for n, turn in enumerate(turns) if len(turn.words) >= _SUBSTANCE), default=0)
    return [turns[start], *(turn for turn in turns[start + 1 :] if turn.has_steps)]


def corrections(turns: Sequence[Turn]) -> Iterator[Turn]:
    """Newest first: the user states something about the last turn, and the agent has little to add.

    That is how a rule is laid down. A new task shares no word with the last turn, and when a guess
    is refuted, the next one has more to say.
    """
    for turn, before in pairwise(reversed(turns)):
        is_statement = _STATEMENT.fullmatch(turn.prompt.text) and len(turn.asked) >= _SUBSTANCE
        if is_statement and turn.asked & before.words:
            added = turn.answered - turn.asked - before.words
            if len(added) <= len(before.answered):
                yield turn


def is_call(hit: Hit) -> bool:
    return bool(_CALL.match(hit.text))


def _names(turn: Turn, asked: Set[str]) -> bool:
    return len(turn.words & asked) > 1


def _opens_subject(turn: Turn, known: Set[str]) -> bool:
    """The reply takes up a new word of the user's, or answers a long prompt at more length.

    "That did not help" does neither, however little the next guess has in common with the last.
    """
    taken_up = turn.asked & turn.answered
    return not taken_up <= known or _SUBSTANCE <= len(turn.asked) < len(turn.answered)


def _whole(passages: Sequence[Hit]) -> Hit:
    if len(passages) == 1:
        return passages[0]
    return replace(passages[0], text="\n".join(hit.text.strip("…") for hit in passages))
