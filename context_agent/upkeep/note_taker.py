"""Taking notes on one exchange with a model: when it is asked, and what it is shown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter

from context_agent.errors import ContextAgentError
from context_agent.memory.note_search import NoteRanker, newest_first, note_similarities
from context_agent.models.model import ModelRequest
from context_agent.recall.semantic.search import SemanticSearch
from context_agent.store.formats.note import PROFILE, Note
from context_agent.text.tokens import largest, shorten
from context_agent.upkeep.claims import is_assent, is_plain_question, is_small_talk
from context_agent.upkeep.exchange import QUOTABLE, Exchange
from context_agent.upkeep.proposals import notes_request
from context_agent.upkeep.upkeep_model import UpkeepModel

_MOST_SHOWN = 200
_BEST_MATCHES = 15
_MOST_TODOS = 50
_MOST_TOPICS = 40
_LONGEST_QUERY = 2000


def is_worth_a_call(exchange: Exchange) -> bool:
    """False only where the message plainly holds nothing."""
    own = [each.text for each in exchange.sentences[exchange.start :]]
    if own and exchange.before and is_assent(own[0], exchange.before):
        return True
    return not all(is_small_talk(each) or is_plain_question(each) for each in own)


def build_request(
    exchange: Exchange,
    notes: Sequence[Note],
    ranker: NoteRanker,
    model: UpkeepModel,
    semantic: SemanticSearch | None,
) -> tuple[ModelRequest, list[Note]]:
    """The request, with less of everything until it fits, and the notes that it numbers."""
    ranked = _by_priority(exchange, notes, ranker, semantic)[:_MOST_SHOWN]
    topics = topics_in(notes)
    for share, brief in ((2, False), (4, False), (4, True), (8, True), (16, True)):
        cut = _shortened(exchange, model.budget // share, model)

        def request(number: int, cut: Exchange = cut, brief: bool = brief) -> ModelRequest:
            return ModelRequest(notes_request(cut, shown(number), topics, brief=brief), (), "notes")

        def shown(number: int) -> list[Note]:
            return sorted(ranked[:number], key=lambda note: (note.path, note.line))

        if model.fits(request(min(len(ranked), 0 if brief else _BEST_MATCHES))):
            number = largest(len(ranked), lambda n: model.fits(request(n)))
            return request(number), shown(number)
    raise ContextAgentError(
        f"the request does not fit {model.budget:,} tokens; raise max_context_tokens"
    )


def topics_in(notes: Sequence[Note]) -> list[str]:
    topics = dict.fromkeys([PROFILE, *map(attrgetter("topic"), notes)])
    return list(filter(None, topics))[:_MOST_TOPICS]


def _by_priority(
    exchange: Exchange, notes: Sequence[Note], ranker: NoteRanker, semantic: SemanticSearch | None
) -> list[Note]:
    """A change may share no word with the note that it outdates, so all are shown that fit."""
    day = exchange.message.day
    candidates = [note for note in notes if note.kind != "done"]
    query = " ".join(each.text for each in exchange.sentences[exchange.start :])[:_LONGEST_QUERY]
    similarities = note_similarities(candidates, query, semantic)
    matches = [note for note, _ in ranker.rank(candidates, query, similarities)]
    newest = newest_first(candidates)
    near = {note.context for note in matches[:_BEST_MATCHES] if note.context}

    def current(notes: Iterable[Note], most: int = _MOST_SHOWN) -> Iterator[Note]:
        return islice((note for note in notes if not note.is_past(day)), most)

    groups = (
        matches[:_BEST_MATCHES],
        current(newest_first([note for note in candidates if note.in_profile])),
        current(newest_first([note for note in candidates if note.kind == "todo"]), _MOST_TODOS),
        matches[: 3 * _BEST_MATCHES],
        current(note for note in newest if note.context in near),
        current(newest),
    )
    return list(dict.fromkeys(chain.from_iterable(groups)))


def _shortened(exchange: Exchange, room: int, model: UpkeepModel) -> Exchange:
    def cut(text: str, part: int) -> str:
        return shorten(text, room // part, model.count)

    earlier = [each._replace(text=cut(each.text, 12)) for each in exchange.earlier[-QUOTABLE:]]
    message = exchange.message._replace(text=cut(exchange.message.text, 1))
    reply, before = cut(exchange.reply, 24), cut(exchange.before, 6)
    return replace(exchange, message=message, earlier=earlier, reply=reply, before=before)
