"""All that could go into a prompt, read from the store as it is at the start of a turn."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from context_agent.config import AgentConfig
from context_agent.errors import StoreError, warn
from context_agent.memory.notes import NoteStore
from context_agent.messages import today
from context_agent.prompt.excerpts import hits_wanted
from context_agent.recall.hits import Hit
from context_agent.recall.recall import Recall
from context_agent.sessions.checkpoint import read_checkpoint
from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.formats.notes import Note, without_struck
from context_agent.store.store import body_of
from context_agent.store.transcript import StoredMessage

if TYPE_CHECKING:
    from context_agent.skills.skill import Skill


@dataclass(frozen=True)
class PromptInputs:
    request: str
    today: datetime.date
    folder: str
    brief: str
    summary: str
    checkpoint: str
    history: Sequence[StoredMessage]
    skills: Sequence["Skill"]
    hits: Sequence[Hit]
    notes: Sequence[Note]


def gather(
    request: str,
    session: Session,
    recall: Recall,
    config: AgentConfig,
    scope: str | None,
    skills: Sequence["Skill"] = (),
) -> PromptInputs:
    """`scope` is the session folder that recall is confined to, if it is."""
    try:
        session.transcript.roll_over()  # first, so that a long file is indexed once, in its parts
    except StoreError as error:
        warn(f"{session.transcript.path} was not rolled over: {error}")
    summary = session.summary()
    history = session.window(summary, config.window_size)
    hits: Sequence[Hit] = ()
    if config.enable_retrieval and config.retrieval_top_k != 0:
        hits = recall.search(
            request,
            limit=hits_wanted(config.max_context_tokens) + len(history),
            earlier=[said.message for said in history],
            within=scope,
            skip=[
                *layout.NOTE_FILES,
                session.path(layout.SUMMARY),
                session.path(layout.CHECKPOINT),
            ],
            with_neighbours=True,
        )
    return PromptInputs(
        request,
        today(),
        session.folder,
        brief=without_struck(body_of(session.store.find(layout.CONTEXT).text)),
        summary=without_struck(summary.text),
        checkpoint=read_checkpoint(session),
        history=history,
        skills=skills,
        hits=hits,
        notes=NoteStore(session.store).current(),
    )
