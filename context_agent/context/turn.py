"""The memory's side of one turn: what is read for its prompt, and what is stored at its end."""

from collections.abc import Callable, Sequence
from functools import partial

from context_agent.config import AgentConfig
from context_agent.context.recap import in_turns, recap
from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import StoreError, warn
from context_agent.memory.agenda import Agenda
from context_agent.memory.note_search import note_similarities
from context_agent.memory.notes import NoteStore
from context_agent.memory.sources.reading import SourceReader
from context_agent.messages import Message, split_exchanges, was_refused
from context_agent.prompt.excerpts import hits_wanted
from context_agent.prompt.packing import PromptInputs
from context_agent.recall.hits import Hit
from context_agent.recall.recall import Recall
from context_agent.sessions.checkpoint import add_checkpoint, read_checkpoint
from context_agent.sessions.recorder import TurnRecorder
from context_agent.sessions.state_store import SessionStateStore, warn_on_failure
from context_agent.skills.skill import Skill
from context_agent.store import layout
from context_agent.store.formats.struck import as_memory
from context_agent.store.formats.transcript import message_key
from context_agent.store.store import body_of
from context_agent.text.blobs import without_blobs
from context_agent.text.dates.local import local_day
from context_agent.text.recaps import read_recap_request
from context_agent.upkeep.exchange import Exchange, UserMessage

_LOOK_BACK = 20
"""Messages. A role-play that began before these is taken to be over."""


class Turn:
    """One request in one session, from the moment that the session's files are read for it."""

    def __init__(
        self, state_store: SessionStateStore, config: AgentConfig, request: Message
    ) -> None:
        self.state_store, self.session, self._config = state_store, state_store.session, config
        self.version = self.session.store.version()
        warn_on_failure(partial(state_store.reload, self.version))
        try:
            self.session.transcript.roll_over()  # first, so that a long file is indexed only once
        except StoreError as error:
            warn(f"{self.session.transcript.path} was not rolled over: {error}")
        self._summary = self.session.summary()
        window = self.session.window(self._summary, config.window_size)
        self.recorder = TurnRecorder(self.session, request, window, self.version)
        self.window_room: int | None = None
        """The tokens that the next prompt will have for its window. None: make no summary."""

    def gather(
        self, memory: SharedMemory, skills: Sequence[Skill], scope: str | None
    ) -> PromptInputs:
        """Read all that could go into the prompt. `scope` is the only session to recall, if any."""
        session, config, history = self.session, self._config, self.recorder.history
        request = without_blobs(self.recorder.request.content)
        is_on = config.enable_retrieval and config.retrieval_top_k != 0
        recall, sources = memory.recall, memory.sources.reader()
        hits = self._recall(recall, sources, scope) if is_on else []
        note_store = NoteStore(session.store)
        notes = note_store.current() + Agenda(note_store.tasks(), session.store.today())
        return PromptInputs(
            request,
            session.store.today(),
            session.folder,
            brief=as_memory(body_of(session.store.find(layout.CONTEXT).text)),
            summary=as_memory(self._summary.text),
            checkpoint=read_checkpoint(session),
            history=history,
            skills=skills,
            hits=[hit for hit in hits if not hit.was_refused],  # it would be refused again
            attachments=self.recorder.request.attachments,
            notes=notes,
            note_ranker=note_store.ranker,
            note_similarities=note_similarities(notes, request, recall.semantic),
            sources=sources.notes(),
        )

    def _recall(self, recall: Recall, sources: SourceReader, scope: str | None) -> list[Hit]:
        """What a search finds for the request, or the conversations that it asks to be told of."""
        session, config, history = self.session, self._config, self.recorder.history
        request, within = self.recorder.request.content, scope and layout.session_folder(scope)

        def search(text: str) -> list[Hit]:
            return sources.search(
                recall,
                text,
                limit=hits_wanted(config.max_context_tokens) + len(history),
                earlier=[stored.message for stored in history],
                within=within,
                skip=[*layout.NOTE_FILES, *map(session.path, (layout.SUMMARY, layout.CHECKPOINT))],
                with_neighbours=True,
            )

        if not (asked := read_recap_request(request, session.store.today())):
            return search(request)
        on_topic = search(asked.topic) if asked.topic else []
        return in_turns([on_topic, recap(recall, session, asked.periods, within)])

    def finish(
        self, save_messages: Callable[[], None], reply: str | None, checkpoint: str = ""
    ) -> None:
        """Store the messages, and then the bookkeeping, whose failure is only a warning.

        Call it within the state store's `saving_when_due`.
        """

        def save_state() -> None:
            if checkpoint and not self.recorder.was_reset:
                add_checkpoint(self.session, checkpoint)
            self.session.store.ensure(*layout.NOTE_FILES, self.session.path(layout.SUMMARY))
            self.state_store.save_soon()

        try:
            save_messages()
        except StoreError as error:
            error.reply = reply
            raise
        warn_on_failure(save_state)

    def exchange(self, last: Message, held: Sequence[Message] = ()) -> Exchange | None:
        """What notes are taken from, given the turn's `last` message. None if it was refused.

        `held` is the history that the caller keeps, if it does.
        """
        if was_refused([last]):
            return None

        def clean(text: str) -> str:
            # Redacted first, as a note could reword the label by which a secret is recognised.
            return without_blobs(self.session.store.redact(text))

        def said(message: Message) -> UserMessage:
            source = layout.source_of(self.session.folder, message_key(message))
            store, time = self.session.store, message.timestamp
            day = local_day(time, store.zone) if time else store.today()
            return UserMessage(clean(message.content), source, day)

        past = held or [stored.message for stored in self.recorder.history]
        past = [m for each in split_exchanges(past) if not was_refused(each) for m in each]
        reply = last.content if last.role == "assistant" else ""
        before = past[-1].content if past and past[-1].role == "assistant" else ""
        earlier = [said(each) for each in past[-_LOOK_BACK:] if each.role == "user"]
        return Exchange(said(self.recorder.request), clean(reply), clean(before), earlier)
