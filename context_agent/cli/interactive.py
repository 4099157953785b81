"""The chat in a terminal: read a message, show its reply, and go on whatever became of it."""

import os
import signal
import warnings
from contextlib import closing
from pathlib import Path

from context_agent.agent.agent import ContextAgent
from context_agent.agent.commands.parser import parse
from context_agent.cli.first_run import choose_model
from context_agent.cli.line_editor import LineEditor
from context_agent.cli.screen import Screen
from context_agent.cli.settings import DEFAULT, Settings
from context_agent.cli.turns import TerminalAgent, open_agent, reply_to
from context_agent.errors import ContextAgentError

_KEYS = "!help lists the commands. Ctrl-C stops a reply, Ctrl-D leaves."


def chat_in_terminal(settings: Settings, session: str) -> int:
    screen = Screen()
    warnings.showwarning = lambda message, *_: screen.notify(f"Warning: {message}", "yellow")
    if settings.origins["model"] == DEFAULT:
        try:
            settings = settings._replace(model=choose_model(screen))
        except EOFError:
            return 0
    with screen.busy("Starting"):
        agent = open_agent(settings, session, screen.step)
    try:
        _greet(screen, agent)
        editor = LineEditor(agent.conversation, screen)
        while (text := editor.read()) is not None:
            if text.strip():
                _answer(screen, agent, text)
    finally:
        _leave(screen, agent)
    return 0


def _greet(screen: Screen, agent: TerminalAgent) -> None:
    model, store = agent.conversation.model, agent.conversation.memory.store
    location = store.storage.location  # which holds no password
    if Path(location).is_relative_to(home := os.path.expanduser("~")):  # noqa: PTH111 (which may raise)
        location = str("~" / Path(location).relative_to(home))
    screen.show(f"Model {model.name} · store {location} · session {agent.session_id}", "bold")
    try:
        if headline := agent.memory.agenda().headline():
            screen.show(f"{headline} !agenda lists it.", "dim")
    except ContextAgentError as error:  # such as a note file past its limit, which can be cleared
        screen.show(f"Warning: {error}", "yellow")
    screen.show(f"{_KEYS}\n", "dim")


def _answer(screen: Screen, agent: TerminalAgent, text: str) -> None:
    try:
        if parse(text):
            with screen.busy("Working"):
                reply = agent.chat(text)
            screen.show(reply)
        else:
            with screen.busy("Loading the model"), closing(reply_to(agent, text)) as pieces:
                for piece in pieces:
                    screen.add(piece)
    except KeyboardInterrupt:
        screen.show("Stopped.", "dim")
    except ContextAgentError as error:
        screen.show(f"Error: {error}", "red")
    screen.show_notices()
    screen.show("")


def _leave(screen: Screen, agent: ContextAgent) -> None:
    try:
        with screen.busy("Finishing the notes"):
            agent.close()
    except KeyboardInterrupt:
        # Python would wait for the upkeep again at exit. The store is made to survive a kill.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    finally:
        screen.show_notices()
