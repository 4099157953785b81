"""What `chat` and `ask` share: the agent that the arguments describe, and its replies as text."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from context_agent.agent.agent import ContextAgent
from context_agent.agent.commands.parser import parse
from context_agent.cli.settings import Settings
from context_agent.cli.streams import remark
from context_agent.context.conversation import Conversation
from context_agent.errors import StoreError
from context_agent.models.model import Model, ModelRequest, Reply
from context_agent.models.resolve import resolve_model
from context_agent.runtime.jobs import Job
from context_agent.runtime.progress import SavedNotice
from context_agent.text.display import printable

_NO_NOTE = SavedNotice(
    "No note was taken: the embedded model is too small for that. Say “Remember that …”, "
    "or get one that can: context-agent config model ollama:NAME (or openai:, anthropic:)"
)


class _Deferred(Model):
    """A provider's model that needs neither its package nor its key unless it is called."""

    def __init__(self, name: str) -> None:
        self.name = name

    def job(self, request: ModelRequest) -> Job[Reply]:
        return _model(self.name).job(request)


class TerminalAgent(ContextAgent):
    """An agent that shows its open session to the line editor, for completion and history."""

    _has_explained = False

    @property
    def conversation(self) -> Conversation:
        return self._conversation

    def explain_missing_note(self) -> None:
        """After a reply: say why it led to no note, if the model is the reason. Once is enough."""
        conversation = self._conversation
        takes_notes = (conversation.upkeep_model or conversation.model).does_upkeep
        if not (takes_notes or self.last_saved or self._has_explained):
            self._has_explained = True
            conversation.progress.step(_NO_NOTE)


def lazy_model(name: str) -> Model:
    """A model that costs nothing unless it is called, as the embedded one does by itself."""
    return _model(name) if name.partition(":")[0] == "local" else _Deferred(name)


def _model(name: str) -> Model:
    return resolve_model(name, "the model")


def open_agent(
    settings: Settings, session: str, on_step: Callable[[str], None], *, needs_model: bool = True
) -> TerminalAgent:
    model = _model if needs_model else lazy_model
    upkeep_model = settings.upkeep_model and model(settings.upkeep_model)
    return TerminalAgent(
        model(settings.model),
        storage_dir=settings.announced_store(),
        session_id=session,
        config=settings.agent_config(background_upkeep=True, upkeep_llm=upkeep_model),
        progress_callback=on_step,
    )


def reply_to(
    agent: TerminalAgent, text: str, images: Sequence[str] = ()
) -> Generator[str, None, None]:
    """The reply in printable pieces: all of it, even if it then cannot be saved."""
    said, held = [], ""
    try:
        with closing(agent.stream(text, images)) as pieces:
            for piece in pieces:
                said.append(piece)
                whole = held + piece
                held = "\r" if whole.endswith("\r") else ""  # its "\n" may be in the next piece
                yield printable(whole.removesuffix("\r"))
    except StoreError as error:
        if rest := (error.reply or "").removeprefix("".join(said)):
            yield printable(held + rest)
        raise
    if not parse(text) and not text.rstrip().endswith("?"):  # nobody expects a note of a question
        agent.explain_missing_note()


class PlainOutput:
    """Replies on stdout as they are, and what was saved on stderr, never within a reply's line."""

    def __init__(self) -> None:
        self._saved: deque[str] = deque()

    def step(self, text: str) -> None:
        if isinstance(text, SavedNotice):
            self._saved.append(text)

    def reply(self, agent: TerminalAgent, text: str, images: Sequence[str] = ()) -> None:
        last = "\n"
        try:
            with closing(reply_to(agent, text, images)) as pieces:
                for piece in filter(None, pieces):
                    print(last := piece, end="", flush=True)
        finally:
            if not last.endswith("\n"):
                print(flush=True)
            self.flush()

    def flush(self) -> None:
        while self._saved:
            remark(self._saved.popleft())
