"""`context-agent sessions`: list the sessions, show one, or delete one."""

import argparse
import json
from contextlib import closing
from datetime import tzinfo
from textwrap import indent
from typing import TYPE_CHECKING

from context_agent.cli.options import existing_store
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import say
from context_agent.errors import ArgumentError

if TYPE_CHECKING:
    from context_agent.messages import Message


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("list", "show", "delete"),
        default="list",
        help="what to do (default: list)",
    )
    parser.add_argument("id", nargs="?", metavar="ID", help="the session to show or delete")


def run(arguments: argparse.Namespace) -> int:
    from context_agent.config import zone_named
    from context_agent.sessions.manager import FileSessionManager

    action, session_id = arguments.action, arguments.id
    if action == "list" and session_id is not None:
        raise ArgumentError("`sessions list` takes no ID; `sessions show ID` shows one session.")
    if action != "list" and session_id is None:
        raise ArgumentError(f"Say which session: context-agent sessions {action} ID")
    settings = load_settings(arguments)
    manager, zone = FileSessionManager(existing_store(settings.dir)), zone_named(settings.timezone)
    with closing(manager):
        if action == "list":
            lines = [each.line(zone) for each in manager.list_sessions()]
            say("\n".join(lines) or "There are no sessions.")
        elif action == "show":
            messages = manager.load_conversation(session_id)
            say(
                "\n\n".join(_shown(each, zone) for each in messages)
                or "This session has no messages."
            )
        else:
            manager.delete_session(session_id)
            say(f"Deleted session {session_id}. `context-agent undo` brings it back.")
    return 0


def _shown(message: "Message", zone: tzinfo | None) -> str:
    time = f"{message.timestamp.astimezone(zone):%Y-%m-%d %H:%M}" if message.timestamp else ""
    heading = "  ".join(filter(None, [message.role, message.name, time, message.status]))
    calls = [
        f"calls {call.name} with {json.dumps(call.arguments, ensure_ascii=False)}"
        for call in message.tool_calls
    ]
    images = [f"[image: attachments/{image.name}]" for image in message.attachments]
    body = "\n".join(filter(None, [message.content, *images, *calls]))
    # Indented, no line of a message can pass for the heading of another.
    return f"{heading}\n" + indent(body, "  ")
