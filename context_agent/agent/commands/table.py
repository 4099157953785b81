"""Every command, and carrying one out. A mistyped one changes nothing, and reaches no model.

To add one, write its function and give it a row here, or in `chores.py`.
"""

from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from typing import NamedTuple

from context_agent.agent.commands import chores, memory, sessions, skills
from context_agent.agent.commands.parser import Invocation, normal_name
from context_agent.context.conversation import Conversation
from context_agent.errors import ArgumentError
from context_agent.runtime.flow import Flow, blocking
from context_agent.sessions.clearing import MemoryPart
from context_agent.sessions.session import session_ids
from context_agent.text.display import printable, snippet


class Command(NamedTuple):
    """One bang command: how it is typed, what it does, and its function."""

    usage: str
    """`!name`, then any argument: in brackets if it may be left out."""
    help: str
    run: Callable[[Conversation, str], str | Flow[str]]
    choices: Callable[[Conversation], Iterable[str]] | None = None
    """What the argument completes to."""

    @property
    def name(self) -> str:
        return normal_name(self.usage.split()[0])

    def accepts(self, argument: str) -> bool:
        wanted = self.usage.partition(" ")[2]
        return wanted.startswith("[") or bool(wanted) == bool(argument)


def _help(conversation: Conversation, _: str) -> str:
    offered = available(conversation.config.allow_commands)
    sections = (
        [title, *(f"  {each.usage:<21} {each.help}" for each in group if each.name in offered)]
        for title, group in GROUPS.items()
    )
    return "\n\n".join("\n".join(lines) for lines in sections if lines[1:])


def _on_memory(chore: chores.Chore) -> Command:
    return Command(chore.usage, chore.help, lambda session, text: chore.run(session.memory, text))


def _clear(usage: str, parts: MemoryPart, what: str) -> Command:
    return Command(
        usage, f"Clear {what}", lambda conversation, _: memory.clear(conversation, parts)
    )


def _skill_names(conversation: Conversation) -> Iterable[str]:
    return conversation.catalog.skills()


def _session_ids(conversation: Conversation) -> Iterable[str]:
    return session_ids(conversation.session.store)


GROUPS = {
    "Notes": (
        *map(_on_memory, chores.ON_NOTES),
        _on_memory(chores.Chore("!edit ID TEXT", "Reword a note or todo", chores.edit)),
        Command("!tidy", "Show what could be filed, merged and archived", memory.tidy),
        Command("!search QUERY", "Search the notes and sessions", memory.search),
        Command("!why", "Show what the last prompt held", memory.why),
    ),
    "Undo and erase": (
        *map(_on_memory, chores.ON_HISTORY),
        Command("!forget TEXT", "Show where a text occurs, to erase it", memory.forget),
        Command("!confirm", "Do what !forget or !tidy has just shown", memory.confirm),
        Command("!purge", "Erase the undo history and cached old text", memory.purge),
    ),
    "Clear": (
        _clear("!clear_notes_file", MemoryPart.NOTES, "NOTES.md"),
        _clear("!clear_todo", MemoryPart.TODO, "TODO.md"),
        _clear("!clear_decisions", MemoryPart.DECISIONS, "DECISIONS.md"),
        _clear("!clear_context", MemoryPart.CONTEXT, "CONTEXT.md"),
        _clear("!clear_notes", MemoryPart.NOTE_FILES, "all four note files"),
        _clear("!clear_chat", MemoryPart.SESSION, "the transcript, summary and checkpoint"),
        _clear("!clear_summary", MemoryPart.SUMMARY, "this session's summary"),
        _clear("!clear_session", MemoryPart.SESSION, "the transcript, summary and checkpoint"),
        _clear("!reset_memory", MemoryPart.EVERYTHING, "the note files and this session"),
    ),
    "Sessions": (
        Command("!sessions", "List the sessions", sessions.listing),
        Command("!session ID", "Resume or start a session", sessions.switch, _session_ids),
        Command("!compact", "Fold older messages into the summary now", sessions.compact),
        Command("!checkpoint", "Record and show what has been done", sessions.checkpoint),
        Command("!usage", "Show the tokens used", sessions.usage),
    ),
    "Skills": (
        Command("!list_skills", "List the skills", skills.listing),
        Command("!active_skills", "Show the skills that are active now", skills.active),
        Command("!skills_on", "Resume putting skills in the prompt", skills.turn_on),
        Command("!skills_off", "Stop putting skills in the prompt", skills.turn_off),
        Command("!enable_skill NAME", "Force a skill on", skills.enable, _skill_names),
        Command(
            "!disable_skill NAME", "Keep a skill from being chosen", skills.disable, _skill_names
        ),
    ),
    "Help": (Command("!help", "List the commands", _help),),
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}


def available(allowed: bool | Collection[str]) -> dict[str, Command]:
    if isinstance(allowed, bool):
        return COMMANDS if allowed else {}
    names = {"help", *map(normal_name, allowed)}
    return {name: command for name, command in COMMANDS.items() if name in names}


def execute(invocation: Invocation, session: Conversation) -> Flow[str]:
    try:
        reply = yield from _reply(invocation, session)
    except ArgumentError as error:
        reply = str(error)
    yield (reply := printable(reply))
    return reply


def check_allowed(allowed: bool | Collection[str]) -> None:
    for name in () if isinstance(allowed, bool) else allowed:
        if normal_name(name) not in COMMANDS:
            raise ArgumentError(f"allow_commands: {_unknown(normal_name(name), COMMANDS)}")


def _reply(invocation: Invocation, session: Conversation) -> Flow[str]:
    name, argument = invocation
    if name != "confirm":
        session.memory.cancel_unconfirmed()
    offered = available(session.config.allow_commands)
    if name not in offered:
        return f"!{name} is not allowed here." if name in COMMANDS else _unknown(name, offered)
    command = offered[name]
    if not command.accepts(argument):
        return f"Usage: {command.usage}\n{command.help}. Nothing was changed."
    reply = yield from blocking(command.run, session, argument)
    return reply if isinstance(reply, str) else (yield from reply)


def _unknown(name: str, names: Collection[str]) -> str:
    (nearest,) = get_close_matches(name[:100], names, n=1, cutoff=0)
    return (
        f"Unknown command !{snippet(name, 40)}. Did you mean !{nearest}? "
        "!help lists them all, and \\! sends a message that starts with !"
    )
