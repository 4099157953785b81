"""Reading all that could go into a prompt, from the files as they are now."""

from collections.abc import Sequence
from functools import partial

from context_agent.config import AgentConfig
from context_agent.context.recap import in_turns, last_to_name, recap
from context_agent.context.shared_memory import SharedMemory
from context_agent.messages import Message
from context_agent.notes.agenda import Agenda
from context_agent.notes.search import note_similarities
from context_agent.prompt.excerpts import hits_wanted
from context_agent.prompt.inputs import PromptInputs
from context_agent.sessions.checkpoint import read_checkpoint
from context_agent.sessions.session import Session, Summary
from context_agent.skills.skill import Skill
from context_agent.store import layout
from context_agent.store.formats.struck import as_memory
from context_agent.store.store import body_of
from context_agent.store.transcript import StoredMessage
from context_agent.text.blobs import without_blobs
from context_agent.text.recaps import beyond_the_recap, days_to_recap


def gather(
    memory: SharedMemory,
    session: Session,
    config: AgentConfig,
    request: Message,
    summary: Summary,
    history: Sequence[StoredMessage] = (),
    skills: Sequence[Skill] = (),
    scope: str | None = None,
) -> PromptInputs:
    """`history` is what was said before the request, and `scope` the only session to recall."""
    today = session.store.today()
    words, sources = without_blobs(request.content), memory.sources.reader()
    citing, within = memory.notebook.citing(memory.recall), scope and layout.session_folder(scope)
    recalls = config.enable_retrieval and config.retrieval_top_k != 0
    note_files = [session.store.find(path).path for path in layout.NOTE_FILES]
    search = partial(
        sources.search,
        memory.recall,
        limit=hits_wanted(config.max_context_tokens) + len(history),
        earlier=[stored.message for stored in history],
        within=within,
        skip=[*note_files, *map(session.path, (layout.SUMMARY, layout.CHECKPOINT))],
        with_neighbours=True,
    )
    days = days_to_recap(request.content, today) if recalls else None
    # "Where did we leave off?" is not about leaving.
    asked = beyond_the_recap(request.content) if days == [] else request.content
    hits = citing.marked(search(asked), request.content) if recalls else []
    if days is not None:
        folder = within or (None if days else last_to_name(asked, hits, session.folder))
        recapped = citing.marked(recap(memory.recall, session, days, folder))
        # A search cuts a summary into other passages, which would be shown a second time.
        summaries = {hit.path for hit in recapped if hit.kind == "summary"}
        hits = in_turns([recapped, [hit for hit in hits if hit.path not in summaries]])
    notes = memory.notebook.current() + Agenda(memory.notebook.tasks(), today)

    def shown(said: StoredMessage) -> StoredMessage:
        marked = citing.marked_message(said)
        return marked._replace(message=session.store.redact_message(marked.message))

    return PromptInputs(
        words,
        today,
        session.folder,
        brief=as_memory(body_of(session.store.find(layout.CONTEXT).text)),
        summary=as_memory(summary.text),
        checkpoint=read_checkpoint(session),
        history=history,
        skills=skills,
        hits=[hit for hit in hits if not hit.was_refused],  # it would be refused again
        attachments=request.attachments,
        notes=notes,
        note_ranker=memory.notebook.ranker,
        note_similarities=note_similarities(notes, words, memory.recall.semantic),
        sources=sources.notes(),
        zone=session.store.zone,
        summary_day=summary.day(session.store.zone),
        marked=shown,
        redact=session.store.redact,
        cited_by=lambda relevant: citing.sentences(relevant, within) if recalls else {},
    )
