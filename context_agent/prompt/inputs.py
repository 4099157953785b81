"""What a turn has gathered for its prompts."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from context_agent.memory.sources.source import SourceNotes
from context_agent.messages import REJECTED, Attachment, split_exchanges
from context_agent.notes.format.note import Note
from context_agent.notes.search import NoteRanker
from context_agent.recall.hits import Hit
from context_agent.skills.skill import Skill
from context_agent.store.transcript import StoredMessage


@dataclass(frozen=True)
class PromptInputs:
    """All that could go into a prompt, as the store had it at the start of a turn."""

    request: str
    today: datetime.date
    folder: str
    brief: str
    summary: str
    checkpoint: str
    history: Sequence[StoredMessage]
    skills: Sequence[Skill]
    hits: Sequence[Hit]
    notes: Sequence[Note]
    note_ranker: NoteRanker
    note_similarities: Mapping[Note, float]
    """How near each note is to the request in meaning. Empty without embeddings."""
    sources: Sequence[SourceNotes] = ()
    attachments: tuple[Attachment, ...] = ()
    """The request's."""
    sent: str = ""
    """The message as the model gets it, if `request` is only the part to search by."""
    hint: str = ""
    """A further sentence for the model, after the date."""
    zone: datetime.tzinfo | None = None
    summary_day: datetime.date | None = None
    """The day of the last message that the summary covers."""
    marked: Callable[[StoredMessage], StoredMessage] = lambda said: said
    """Gives a message of `history` its marks, where its notes no longer stand."""
    cited_by: Callable[[Sequence[Note]], Mapping[Note, Hit]] = lambda notes: {}
    """Finds the sentences that notes cite."""
    redact: Callable[..., str] = lambda text, is_note: text
    """`Store.redact`, as files that people write hold secrets too."""

    @property
    def previous_request(self) -> str:
        said = (each.message for each in reversed(self.history))
        return next((message.content for message in said if message.role == "user"), "")

    def without_rejected(self) -> "PromptInputs":
        """Without the earlier requests that a server rejected, in case they were the cause."""
        exchanges = split_exchanges([each.message for each in self.history])
        rejected = {id(m) for each in exchanges if each[-1].status == REJECTED for m in each}
        history = [each for each in self.history if id(each.message) not in rejected]
        return replace(self, history=history, hits=[h for h in self.hits if not h.was_rejected])
