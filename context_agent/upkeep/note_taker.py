"""Taking notes on one exchange with a model: it proposes, and the user's words decide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from context_agent.flow import Flow
from context_agent.models.model import ModelRequest
from context_agent.notebook import NoteChange, kind_of, rank_notes
from context_agent.prompt.tokens import Counter, shorten
from context_agent.store.note_format import Note
from context_agent.upkeep.cues import cued_changes
from context_agent.upkeep.evidence import accepts, is_known, supported, topic_words, with_topics
from context_agent.upkeep.proposals import Proposal, notes_request, read_proposals
from context_agent.upkeep.sentences import claims

_MOST_SHOWN = 25


@dataclass(frozen=True)
class Exchange:
    said: str
    """The user's message."""
    reply: str = ""
    before: str = ""
    """The assistant's previous message."""


def worth_a_call(exchange: Exchange, notes: Sequence[Note]) -> bool:
    """A cue is kept without a model, which is then asked only in case it outdates a note."""
    cued = cued_changes(exchange.said)
    if accepts(exchange.said, exchange.before) or set(claims(exchange.said)) - set(cued):
        return True
    texts = {change.text for change in cued.values()}
    others = [note for note in notes if note.text not in texts]
    return any(rank_notes(others, topic_words(c.text)) for c in cued.values() if c.kind != "todo")


def propose(
    exchange: Exchange,
    notes: Sequence[Note],
    ask: Callable[[ModelRequest], Flow[str]],
    fits: Callable[[ModelRequest], bool],
    budget: int,
    count: Counter,
) -> Flow[list[Proposal]]:
    """One call, with less of everything until it fits; none if it never does."""
    related = _related(exchange.said, notes)
    for share in (4, 8, 16, 32):
        shown = related[: _MOST_SHOWN * 4 // share]
        before, said, reply = (
            shorten(text, budget // share // part, count)
            for text, part in ((exchange.before, 2), (exchange.said, 1), (exchange.reply, 8))
        )
        if fits(request := ModelRequest(notes_request(shown, before, said, reply), (), "notes")):
            return read_proposals((yield from ask(request)), shown)
    return []


def verify(
    proposals: Sequence[Proposal], exchange: Exchange, notes: Sequence[Note]
) -> list[NoteChange]:
    """The proposals that the user's words bear out, and that say something new."""
    known = [NoteChange("add", kind_of(note), note.text) for note in notes if note.kind != "done"]
    cued = cued_changes(exchange.said).values()
    kept: list[NoteChange] = []
    for proposal in proposals:
        change = supported(proposal, exchange.said, exchange.before)
        if change and change.action == "replace":
            # The cue's own words are saved already, so the old note only needs striking.
            same = (cue for cue in cued if with_topics(change.text) <= with_topics(cue.text))
            kept.append(replace(next(same, change), action="replace", target=change.target))
        elif change and (change.action == "done" or not is_known(change, [*known, *kept])):
            kept.append(change)
    return kept


def _related(said: str, notes: Sequence[Note]) -> list[Note]:
    """The notes that match, then the newest: a correction may share no word with its note."""
    candidates = [note for note in notes if note.kind != "done"]
    matching = [note for note, _ in rank_notes(candidates, topic_words(said))]
    return list(dict.fromkeys([*matching[:_MOST_SHOWN], *candidates[: -_MOST_SHOWN - 1 : -1]]))
