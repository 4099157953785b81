"""`context-agent remember`, `agenda` and the other chores: bang commands, with no session."""

import argparse
import json
from typing import TYPE_CHECKING

from context_agent.agent.commands.chores import CHORES
from context_agent.cli.options import announced, existing_store, joined
from context_agent.cli.settings import UsageError, add_settings, load_settings
from context_agent.cli.streams import input_text, say
from context_agent.errors import ArgumentError

if TYPE_CHECKING:
    from context_agent.notes.format.note import Note
    from context_agent.store.history import Change
    from context_agent.store.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    chore = CHORES[name := parser.get_default("command")]
    parser.set_defaults(json=False)
    if wanted := chore.usage.partition(" ")[2]:
        nargs = "*" if wanted.startswith("[") else "+"
        parser.add_argument("words", nargs=nargs, metavar=wanted.strip("[]"))
        parser.epilog = "Quote a text that has -options in it. A lone - reads the text from stdin."
    if chore.items:
        parser.add_argument("--json", action="store_true", help="print the list as a JSON array")
    add_settings(parser, "timezone", *(["embeddings"] if name == "notes" else []))


def run(arguments: argparse.Namespace) -> int:
    from context_agent.context.shared_memory import SharedMemory

    chore, words = CHORES[arguments.command], getattr(arguments, "words", [])
    text = (input_text() if words == ["-"] else joined(words)).strip()
    is_adding = chore.adds and bool(words)
    if words and not text:
        raise UsageError("The text is empty.")
    if is_adding and arguments.json:
        raise UsageError("--json is for the list, so it takes no text to add.")
    try:
        chore.check(text)
    except ArgumentError as error:
        raise UsageError(str(error)) from error
    settings = load_settings(arguments)
    if not (text and "embeddings" in arguments):  # only a query is worth loading an encoder for
        settings = settings._replace(embeddings=None)
    location = announced(settings.dir) if is_adding else existing_store(settings.dir)
    with SharedMemory.configured(location, settings.agent_config()) as memory:
        if arguments.json and chore.items:
            records = [_record(each, memory.store) for each in chore.items(memory, text)]
            say(json.dumps(records, indent=2, default=str))
        else:
            say(chore.run(memory, text))
    return 0


def _record(item: "Note | Change", store: "Store") -> dict[str, object]:
    from context_agent.store.history import Change

    if isinstance(item, Change):
        time = item.time and item.time.astimezone(store.zone).isoformat()
        return {"description": item.description, "time": time, "paths": item.paths}
    fields = "id", "text", "status", "topic", "date", "due", "repeats", "path", "line"
    return {name: getattr(item, name) for name in fields} | {
        "kind": item.category,
        "next": item.next_day(store.today()),
    }
