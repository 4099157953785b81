"""Looking into the past: `search`, the `index` behind it, and `sessions`."""

import json
from contextlib import closing
from datetime import tzinfo
from textwrap import indent
from typing import TYPE_CHECKING

from context_agent.cli.parser import Parser
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import joined, say, show_progress
from context_agent.errors import ArgumentError

if TYPE_CHECKING:
    from context_agent.messages import Message
    from context_agent.recall.hits import Hit


def search(parser: Parser) -> int:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="the words to look for")
    parser.add_argument("--json", action="store_true", help="print the hits as a JSON array")
    parser.add_argument("-k", type=int, default=10, metavar="N", help="the most hits (10)")
    parser.add_argument("--session", metavar="ID", help="leave out every other session")
    settings = load_settings(arguments := parser.read("embeddings", "source", "timezone"))
    from context_agent.memory.plain_folder import is_plain_folder, search_folder
    from context_agent.sessions.manager import existing_session

    query, k, session = joined(arguments.query), arguments.k, arguments.session
    if k < 1:
        parser.error("-k must be at least 1")
    if is_plain_folder(settings.dir):
        hits = search_folder(settings.dir, query, k, settings.embeddings, settings.source, session)
    else:
        with settings.open_memory() as memory:
            if session is not None:
                existing_session(memory.store, session)
            hits = memory.search(query, k, session_id=session)
    # JSON in ASCII is exact, and yet safe on every terminal and in every locale.
    say(json.dumps([_record(hit) for hit in hits], indent=2) if arguments.json else hits)
    return 0


def index(parser: Parser) -> int:
    parser.epilog = "Nothing requires this: every search and turn catches up by itself, bit by bit."
    settings = load_settings(parser.read("embeddings", "source"))
    with settings.open_memory(progress=show_progress) as memory:
        memory.index()
    say(f"The index is up to date, for words {'and meaning' if settings.embeddings else 'alone'}.")
    return 0


def sessions(parser: Parser) -> int:
    parser.add_argument("action", nargs="?", choices=("list", "show", "delete"), default="list")
    parser.add_argument("id", nargs="?", metavar="ID", help="the session to show or delete")
    settings = load_settings(arguments := parser.read())
    from context_agent.config import zone_named
    from context_agent.sessions.manager import FileSessionManager

    action, name, zone = arguments.action, arguments.id, zone_named(settings.timezone)
    if (action == "list") != (name is None):
        raise ArgumentError("Say which session to show or delete, by its ID. `list` takes none.")
    with closing(FileSessionManager(settings.existing_store())) as manager:
        if action == "list":
            lines = [each.line(zone) for each in manager.list_sessions()]
            say("\n".join(lines) or "There are no sessions.")
        elif action == "show":
            shown = [_shown(each, zone) for each in manager.load_conversation(name)]
            say("\n\n".join(shown) or "This session has no messages.")
        else:
            manager.delete_session(name)
            say(f"Deleted session {name}. `context-agent undo` brings it back.")
    return 0


def _record(hit: "Hit") -> dict[str, object]:
    record = {key: getattr(hit, key) for key in ("path", "line", "kind", "role", "speaker", "text")}
    record["timestamp"] = hit.timestamp and hit.timestamp.isoformat()
    record["score"] = round(hit.score, 4)
    return record | ({"source": hit.source} if hit.source else {})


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
