"""The memory's part in one request of a chat: finding its session, recalling and recording.

Nothing is kept between requests, so any host can take the next step of a conversation.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from context_agent.agent.commands.parser import Invocation
from context_agent.agent.commands.table import COMMANDS, execute
from context_agent.config import ADDED_PROMPT
from context_agent.context.branch import Branch, without_excerpts_of
from context_agent.context.conversation import Conversation
from context_agent.context.own_words import as_searched, as_stored
from context_agent.context.turn import GivenReply, Prepared, Turn
from context_agent.messages import new_id, now, split_exchanges
from context_agent.models.model import Model
from context_agent.prompt.inputs import PromptInputs
from context_agent.runtime import flow
from context_agent.runtime.flow import Flow, blocking
from context_agent.server import chat_apps
from context_agent.server.completions import ChatRequest, Json
from context_agent.server.users import User
from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.backends.view import with_views
from context_agent.store.versions import StoreVersion
from context_agent.text.blobs import without_blobs

_UNNAMED = f"{layout.UNFINISHED}/conversations"
"""The sessions of the conversations that came without a name, the last used first."""
_MOST_UNNAMED = 100
_LAST_UNDO = f"{layout.UNFINISHED}/undo"
_COMMANDS = {name for name in COMMANDS if "skill" not in name} - {
    *("session", "compact", "checkpoint", "usage")
}
"""The client chooses the session, its window and the instructions."""


class Chat:
    """One request. `model` is the one that it asks for, which can take the notes too."""

    def __init__(
        self, user: User, sent: ChatRequest, headers: Mapping[str, str], model: Model
    ) -> None:
        self._user, self._sent, self._model = user, sent, model
        self._config = replace(user.config, system_prompt=ADDED_PROMPT, allow_commands=_COMMANDS)
        self._name, self._is_app = chat_apps.session_in(headers), chat_apps.is_chat_app(headers)
        # An app streams its user's turns, and not its own requests, which have no history either.
        self._is_whole = chat_apps.is_open_webui(headers) and bool(sent.body.get("stream"))
        self._new_name = f"chat-{now():%Y%m%d}-{new_id()}"
        self._earlier = [m for each in split_exchanges(sent.earlier()) for m in as_stored(each)]
        self._as_sent = sent.request()
        (self._request,) = as_stored([self._as_sent])
        self._version: StoreVersion | None = None
        self._is_apps_own = self._is_about_itself()

    def run_command(self, command: Invocation) -> str:
        with self._user.upkeep.turn_lock:
            conversation = self._conversation(self._branch().session)
            has_history = bool(self._sent.previous_answer) or self._is_app
            if command.name == "undo" and has_history and self._repeats_undo(conversation.session):
                return "This !undo was carried out already. To undo more, send another."
            if command.name == "confirm" and (refusal := self._why_not_confirm(conversation)):
                return refusal
            return flow.run(execute(command, conversation))

    def recall(self) -> Json:
        """The body to send upstream."""
        return self._sent.body if self._is_apps_own else flow.run(with_views(self._recall()))

    def record(self, reply: Json) -> None:
        if self._is_apps_own:
            return
        with self._user.upkeep.turn_lock:
            flow.run(with_views(self._record(reply)))

    def _why_not_confirm(self, conversation: Conversation) -> str | None:
        """All of a user's chats share one memory, so only the history tells what this one saw."""
        previous, shown = self._sent.previous_command, self._sent.previous_answer
        if previous and previous.name == "forget":
            found = flow.run(execute(previous, conversation))  # another host may have shown it
            is_same = " ".join(found.split()) in " ".join(shown.split())
            return None if is_same else f"That has changed since.\n{found}"
        if previous and previous.name == "tidy" and self._user.memory.is_about_to_tidy:
            return None
        return "There is nothing to confirm. It must follow !forget or !tidy in the chat's history."

    def _repeats_undo(self, session: Session) -> bool:
        """Regenerating its answer sends it again from the same place, and there is no redo."""
        name = "" if session.id == self._new_name else session.id
        place = f"{name} {len(self._sent.body['messages'])}".encode()
        before = session.store.storage.read(_LAST_UNDO)
        session.store.write(_LAST_UNDO, place)
        return place == before

    def _is_about_itself(self) -> bool:
        """Whether an app, in a template that we do not know, asks about the chat's last turn."""
        if not self._is_app or self._earlier:
            return False
        last = [said.message.content for said in self._branch().session.transcript.recent(1)]
        asked = self._request.content
        return len(last) > 1 and last[0] in asked and last[-1] in asked.replace(last[0], "")

    def _recall(self) -> Flow[Json]:
        self._user.memory.cancel_unconfirmed()
        branches = yield from blocking(self._branches)
        branch = branches[0]
        held = [*self._earlier, self._request, *self._sent.steps()]

        def not_held(inputs: PromptInputs) -> PromptInputs:
            for each in branches:
                inputs = each.hidden_from(inputs)
            return replace(without_excerpts_of(inputs, held, branch.ongoing), history=[])

        request = as_searched(self._as_sent)
        turn = Turn((yield from blocking(self._conversation, branch.session)), request)
        # The client owns its messages, so the budget bounds only what is added.
        own = self._config.token_counter(without_blobs(request.content))
        prompt = yield from turn.prepare(self._config.max_context_tokens + own, not_held)
        self._version = turn.version
        return self._sent.with_memory(prompt.system, prompt.recalled)

    def _record(self, reply: Json) -> Flow[None]:
        steps = [m.stamped() for m in as_stored([self._as_sent, *self._sent.steps(reply)])[1:]]
        branches = yield from blocking(self._branches)  # a twin may have been answered first
        session = branches[0].session
        for branch in branches:
            yield from blocking(branch.follow)
        conversation = yield from blocking(self._conversation, session)
        turn = Turn(conversation, self._request, Prepared(self._version, window_room=None))
        if not self._name:
            yield from blocking(self._list_first, session)
        is_over = not steps[-1].tool_calls  # notes are taken once, at the end of a tool loop
        yield from turn.run(
            GivenReply(steps, lambda said: turn.recorder.save_new(said), takes_notes=is_over)
        )

    def _conversation(self, session: Session) -> Conversation:
        return self._user.conversation(session, self._config, self._model)

    def _branches(self) -> list[Branch]:
        """The turn's own branch, and then any other that it changes."""
        own = self._branch()
        if self._name or self._earlier or own.ongoing:
            return [own]
        # The same opening again is a regeneration or a new chat. If the old one goes on, it is
        # restored in its own session, so this is right for both.
        return [own, *map(self._branch_in, self._unnamed()[:1])]

    def _branch(self) -> Branch:
        if self._name:
            return self._branch_in(layout.safe_name(self._name))
        edited = None
        for branch in self._same_conversations():
            if not branch.left:
                return branch
            edited = edited or branch
        return edited or self._branch_in(self._new_name)

    def _same_conversations(self) -> Iterator[Branch]:
        calls = {call.id for step in self._sent.steps() for call in step.tool_calls}
        for name in self._unnamed() if self._earlier or calls else ():
            branch = self._branch_in(name)
            stored = {call.id for said in branch.ongoing for call in said.message.tool_calls}
            if (self._earlier or stored & calls) and branch.agrees:
                yield branch

    def _branch_in(self, name: str) -> Branch:
        session = self._user.session(name)
        return Branch(session, self._earlier, [self._request], is_whole=self._is_whole)

    def _unnamed(self) -> list[str]:
        names = self._user.memory.store.storage.read(_UNNAMED) or b""
        return list(map(layout.safe_name, names.decode(errors="replace").split()))

    def _list_first(self, session: Session) -> None:
        if self._unnamed()[:1] != [session.id]:
            with session.store.lock():
                names = list(dict.fromkeys([session.id, *self._unnamed()]))
                session.store.write(_UNNAMED, "\n".join(names[:_MOST_UNNAMED]).encode())
