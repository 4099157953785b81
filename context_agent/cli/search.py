"""`context-agent search`: ranked hits with their place and date, for a person or as JSON."""

import argparse
import json
from typing import TYPE_CHECKING

from context_agent.cli.options import count, existing_store, joined
from context_agent.cli.settings import add_settings, load_settings
from context_agent.cli.streams import say

if TYPE_CHECKING:
    from context_agent.recall.hits import Hit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="the words to look for")
    parser.add_argument("--json", action="store_true", help="print the hits as a JSON array")
    parser.add_argument(
        "-k", type=count, default=10, metavar="N", help="the most hits (default: %(default)s)"
    )
    parser.add_argument("--session", metavar="ID", help="leave out every other session")
    add_settings(parser, "embeddings", "source", "timezone")


def run(arguments: argparse.Namespace) -> int:
    from context_agent.context.shared_memory import SharedMemory
    from context_agent.memory.plain_folder import is_plain_folder, search_folder
    from context_agent.sessions.manager import existing_session
    from context_agent.store.store import Store

    query, settings = joined(arguments.query), load_settings(arguments)
    if is_plain_folder(folder := settings.dir):
        within = None
        if arguments.session is not None:
            within = existing_session(Store.open(folder, read_only=True), arguments.session).folder
        hits = search_folder(
            folder, query, arguments.k, settings.embeddings, settings.source, within
        )
    else:
        with SharedMemory.configured(existing_store(folder), settings.agent_config()) as memory:
            if arguments.session is not None:
                existing_session(memory.store, arguments.session)
            hits = memory.search(query, arguments.k, session_id=arguments.session)
    # JSON in ASCII is exact, and yet safe on every terminal and in every locale.
    say(json.dumps([_record(hit) for hit in hits], indent=2) if arguments.json else hits)
    return 0


def _record(hit: "Hit") -> dict[str, object]:
    return {
        "path": hit.path,
        "line": hit.line,
        "timestamp": hit.timestamp.isoformat() if hit.timestamp else None,
        "score": round(hit.score, 4),
        "kind": hit.kind,
        "role": hit.role,
        "speaker": hit.speaker,
        "text": hit.text,
    } | ({"source": hit.source} if hit.source else {})
