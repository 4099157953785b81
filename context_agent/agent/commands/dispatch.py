"""Carrying a command out. A mistyped one gets an answer, changes nothing and reaches no model."""

from collections.abc import Collection
from difflib import get_close_matches

from context_agent.agent.commands.parser import Invocation, normal_name
from context_agent.agent.commands.table import COMMANDS, available
from context_agent.context.conversation import Conversation
from context_agent.errors import ArgumentError
from context_agent.runtime.flow import Flow, blocking
from context_agent.text.display import printable, snippet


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
