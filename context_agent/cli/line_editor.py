"""Reading a message: line editing, history, and Tab completion from the table of commands."""

import asyncio
from collections.abc import Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.key_binding import KeyBindings

from context_agent.agent.commands.parser import normal_name
from context_agent.agent.commands.table import available
from context_agent.cli.input_history import InputHistory
from context_agent.cli.screen import Screen
from context_agent.cli.streams import decoded
from context_agent.context.conversation import Conversation
from context_agent.errors import StoreError, warn
from context_agent.text.display import printable


class LineEditor:
    """Reads one message at a time, and shows notices above the line that is being typed."""

    def __init__(self, conversation: Conversation, screen: Screen) -> None:
        self._screen = screen
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        self._session: PromptSession[str] = PromptSession(
            [("bold ansicyan", "> ")],
            prompt_continuation="  ",
            history=InputHistory(conversation.session.store),
            completer=CommandCompleter(conversation),
            complete_while_typing=False,
            key_bindings=keys,
            enable_suspend=True,
        )

    def read(self) -> str | None:
        """The next message: empty after Ctrl-C, and None after Ctrl-D."""
        try:
            text = self._session.prompt(pre_run=self._watch_notices)
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None
        return decoded(text)

    def _watch_notices(self) -> None:
        self._session.app.create_background_task(self._show_notices())

    async def _show_notices(self) -> None:
        """Print above the line that is being typed whatever arrives meanwhile."""
        while True:
            if self._screen.notices:
                await run_in_terminal(self._screen.show_notices)
            await asyncio.sleep(0.1)


class CommandCompleter(Completer):
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        word, space, typed = document.text_before_cursor.lstrip().partition(" ")
        if not word.startswith("!"):
            return
        offered = available(self._conversation.config.allow_commands)
        if not space:
            for name, each in offered.items():
                if name.startswith(normal_name(word)):
                    yield Completion(f"!{name}", -len(word), each.usage, each.help)
        elif (command := offered.get(normal_name(word))) and command.choices:
            try:
                choices = sorted(command.choices(self._conversation))
            except StoreError as error:
                warn(str(error))
                return
            for choice in choices:
                if choice.lower().startswith(typed.lstrip().lower()):
                    yield Completion(printable(choice), -len(typed.lstrip()))
