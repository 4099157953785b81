"""Taking notes on one exchange with a model: it proposes, and the user's words decide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from context_agent.errors import ContextAgentError
from context_agent.memory.notes import NoteChange, normalize, rank_notes
from context_agent.models.model import ModelRequest
from context_agent.runtime.flow import Flow, blocking
from context_agent.store.formats.notes import Note
from context_agent.text.languages.english import RELATED_WORDS
from context_agent.text.tokens import Counter, shorten
from context_agent.upkeep.claims import claims
from context_agent.upkeep.clauses import substance
from context_agent.upkeep.cues import cued_changes, has_cue
from context_agent.upkeep.evidence import UserEvidence, accepted_proposal, says_it_all
from context_agent.upkeep.proposals import Proposal, notes_request, read_proposals

_MOST_SHOWN = 25
_LONGEST_QUERY = 2000
_LONGEST_NOTE = 300


@dataclass(frozen=True)
class Exchange:
    """The turn that notes are taken on."""

    said: str
    """The user's message."""
    reply: str = ""
    before: str = ""
    """The assistant's previous message."""


def worth_a_call(exchange: Exchange, notes: Sequence[Note]) -> bool:
    """A cue is kept without a model, which is then asked only in case it outdates a note."""
    if accepted_proposal(exchange.said, exchange.before):
        return True
    if not all(map(has_cue, claims(exchange.said))):
        return True
    facts = [change.text for change in cued_changes(exchange.said) if change.kind != "todo"]
    return bool(facts and _matching(" ".join(facts), _changeable(exchange.said, notes)))


def propose(
    exchange: Exchange,
    notes: Sequence[Note],
    ask: Callable[[ModelRequest], Flow[str]],
    fits: Callable[[ModelRequest], bool],
    budget: int,
    count: Counter,
) -> Flow[list[Proposal]]:
    """Ask the model for changes, in one call. The request is shortened until it fits."""
    related = yield from blocking(_related, exchange.said, notes)
    for share in (4, 8, 16, 32):
        shown = sorted(related[: _MOST_SHOWN * 4 // share], key=lambda n: (n.path, n.line))
        before, said, reply = (
            shorten(text, budget // share // part, count)
            for text, part in ((exchange.before, 2), (exchange.said, 1), (exchange.reply, 8))
        )
        for example in (True, False):
            messages = notes_request(shown, before, said, reply, example=example)
            if fits(request := ModelRequest(messages, (), "notes")):
                return read_proposals((yield from ask(request)), shown)
    raise ContextAgentError(f"the request does not fit {budget:,} tokens; raise max_context_tokens")


def verify(
    proposals: Sequence[Proposal], exchange: Exchange, notes: Sequence[Note]
) -> list[NoteChange]:
    """The proposals that the user's words bear out, and that say something new."""
    evidence = UserEvidence(exchange.said, exchange.before, [n for n in notes if n.kind == "todo"])
    kept: list[NoteChange] = []
    for change in filter(None, map(evidence.supported, proposals)):
        known = None if change.action == "done" else _known(change, notes, kept)
        if not known:
            kept.append(change)
        elif change.action == "replace":  # the new fact is there, so the old one is just struck
            kept.append(replace(known, action="replace", target=change.target))
    return kept


def _known(change: NoteChange, notes: Sequence[Note], kept: list[NoteChange]) -> NoteChange | None:
    """What already says all that this change would."""
    others = [note for note in notes if note.kind != "done" and note != change.target]
    near = [NoteChange("add", n.category, n.text) for n in _matching(change.text, others)]
    for known in (*near, *(each for each in kept if each.action != "done")):
        comparable = (known.kind == "todo") == (change.kind == "todo")
        if comparable and says_it_all(known.text[:_LONGEST_QUERY], change.text):
            return known
    return None


def _related(said: str, notes: Sequence[Note]) -> list[Note]:
    """The notes that match, then the newest: a correction may share no word with its note."""
    candidates = _changeable(said, notes)
    newest = candidates[: -_MOST_SHOWN - 1 : -1]
    return list(dict.fromkeys([*_matching(" ".join(claims(said)), candidates), *newest]))


def _changeable(said: str, notes: Sequence[Note]) -> list[Note]:
    """Not what this very message had kept, and nothing that the model could not see whole."""
    cued = {normalize(change.text) for change in cued_changes(said)}
    short = (note for note in notes if len(note.text) <= _LONGEST_NOTE and note.kind != "done")
    prose = (note for note in short if note.bullet or note.line == note.last_line)
    return [note for note in prose if not cued or normalize(note.text) not in cued]


def _matching(text: str, notes: Sequence[Note]) -> list[Note]:
    text = text[:_LONGEST_QUERY]
    related = (RELATED_WORDS[word] for word in RELATED_WORDS.keys() & substance(text))
    query = " ".join([text, *related])
    return [note for note, _ in rank_notes(notes, query)[:_MOST_SHOWN]]
