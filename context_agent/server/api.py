"""`/memory`: `SessionMemory` and `Memory` as JSON."""

import datetime
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Depends, Query, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from context_agent.context.session_memory import SessionMemory, SharedSessionMemory
from context_agent.errors import ArgumentError
from context_agent.memory.memory import Memory
from context_agent.notes.changes import NoteChange
from context_agent.notes.format.note import Note
from context_agent.server.users import User
from context_agent.store import layout

router = APIRouter(prefix="/memory", tags=["Memory"])


def _user(request: Request) -> User:
    user: User = request.app.state.users.open(request.user)
    return user


Caller = Annotated[User, Depends(_user)]
SessionId = Annotated[str, AfterValidator(lambda name: layout.check_name("the name", name))]
Said = Annotated[Any, Field(description="Text, or messages in OpenAI's or Anthropic's form.")]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Asked(_Body):
    session: SessionId = "global_session"
    message: Said


class Answered(Asked):
    reply: Said


class NewNote(_Body):
    text: str
    kind: Literal["note", "todo", "decision"] = "note"
    topic: str | None = Field(None, description="For a note: the heading that it goes under.")
    due: datetime.date | None = Field(None, description="For a todo.")
    repeats: str | None = Field(None, description='For a todo: "every week on Monday".')


class Forget(_Body):
    text: str
    confirm: bool = Field(False, description="Erase it for good. Otherwise only show where it is.")


class _Result(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Context(_Result):
    messages: list[dict[str, Any]] = Field(description="The whole prompt.")
    system: str = Field(description="Its part that seldom changes.")
    text: str = Field(description="What was recalled for this message.")


class Place(_Result):
    path: str
    line: int
    text: str
    kind: str


class Found(Place):
    score: float
    timestamp: datetime.datetime | None
    role: str | None
    speaker: str | None
    source: str | None


class Noted(Place):
    id: str
    topic: str | None
    status: str | None
    date: datetime.date | None
    due: datetime.date | None
    repeats: str | None
    next: datetime.date | None = Field(description="When it is due, or next takes place.")

    @classmethod
    def of(cls, note: Note, user: User) -> Self:
        fields = {name: getattr(note, name) for name in cls.model_fields if name != "next"}
        fields |= {"kind": note.category, "repeats": note.repeats and str(note.repeats)}
        return cls.model_validate(fields | {"next": note.next_day(user.memory.store.today())})


class Changed(_Result):
    change: str | None = Field(description="What was done. Null if there was nothing to do.")

    @classmethod
    def of(cls, change: NoteChange | None) -> Self:
        return cls(change=str(change) if change else None)


class Forgotten(_Result):
    found: list[Place]
    erased: bool
    remaining: list[Place] = Field(description="Where erased text stays, as in a file's name.")


@router.post("/prepare")
def prepare(user: Caller, body: Asked) -> Context:
    """The prompt for a user's message. It calls no model, and stores nothing."""
    return Context.model_validate(_session(user, body.session).prepare(body.message))


@router.post("/record")
def record(user: Caller, body: Answered) -> dict[str, str]:
    """Store an exchange. Its notes are taken in the background."""
    _session(user, body.session).record(body.message, body.reply)
    return {"session": body.session}


@router.get("/search")
def search(
    user: Caller, q: str, k: Annotated[int, Query(ge=1)] = 10, session: SessionId | None = None
) -> list[Found]:
    """The best matches in the notes and the sessions."""
    return [Found.model_validate(hit) for hit in user.memory.search(q, k, session_id=session)]


@router.get("/notes")
def notes(user: Caller, q: str | None = None) -> list[Noted]:
    """The notes and decisions that are still true, or those that match `q`."""
    return [Noted.of(note, user) for note in user.memory.notes(q)]


@router.post("/notes")
def add_note(user: Caller, body: NewNote) -> Changed:
    """Add a note, a todo or a decision."""
    for field, kind in ("topic", "note"), ("due", "todo"), ("repeats", "todo"):
        if getattr(body, field) and body.kind != kind:
            raise ArgumentError(f"{field} is only for the kind {kind!r}")
    if body.kind == "todo":
        return Changed.of(user.memory.todo(body.text, body.due, body.repeats))
    if body.kind == "decision":
        return Changed.of(user.memory.decide(body.text))
    return Changed.of(user.memory.remember(body.text, body.topic))


@router.get("/agenda")
def agenda(user: Caller, days: Annotated[int, Query(ge=0)] = 7) -> list[Noted]:
    """What is overdue, due or coming up."""
    return [Noted.of(note, user) for note in user.memory.agenda(days)]


@router.post("/undo")
def undo(user: Caller) -> Changed:
    """Reverse the newest change."""
    user.upkeep.wait()
    change = user.memory.undo()
    return Changed(change=change.description if change else None)


@router.post("/forget")
def forget(user: Caller, body: Forget) -> Forgotten:
    """Show where a text occurs or, with `confirm`, erase it from the whole store."""
    user.upkeep.wait()
    # In the shared `Memory`, another request could change what is waiting to be confirmed.
    with Memory(user.location, sources=user.config.sources) as memory:
        found = memory.forget(body.text)
        erased = body.confirm and bool(found)
        remaining = memory.confirm() if erased else []
    return Forgotten.model_validate({"found": found, "erased": erased, "remaining": remaining})


def _session(user: User, name: str) -> SessionMemory:
    return SharedSessionMemory(user.conversation(user.session(name)))
