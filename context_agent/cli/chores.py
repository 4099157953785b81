"""`remember`, `agenda`, `tidy`, `forget` and the other chores: bang commands, with no session."""

import json
import sys
from typing import TYPE_CHECKING

from context_agent.agent.commands.chores import CHORES
from context_agent.cli.parser import Parser
from context_agent.cli.settings import UsageError, load_settings
from context_agent.cli.streams import agrees, input_text, joined, remark, say

if TYPE_CHECKING:
    from context_agent.notes.format.note import Note
    from context_agent.store.history import Change
    from context_agent.store.store import Store


def chore(parser: Parser) -> int:
    row, searches = CHORES[parser.name], parser.name == "notes"
    parser.set_defaults(json=False)
    if wanted := row.usage.partition(" ")[2]:
        nargs = "*" if wanted.startswith("[") else "+"
        parser.add_argument("words", nargs=nargs, metavar=wanted.strip("[]"))
        parser.epilog = "Quote a text that has -options in it. A lone - reads the text from stdin."
    if row.items:
        parser.add_argument("--json", action="store_true", help="print the list as a JSON array")
    arguments = parser.read("timezone", *(["embeddings"] if searches else []))
    words = arguments.words if wanted else []
    text = (input_text() if words == ["-"] else joined(words)).strip()
    if words and not (text.isdecimal() if wanted == "[DAYS]" else text):
        raise UsageError("DAYS must be a whole number." if text else "The text is empty.")
    if (is_adding := row.adds and bool(words)) and arguments.json:
        raise UsageError("--json is for the list, so it takes no text to add.")
    settings = load_settings(arguments)
    if not (text and searches):  # only a query is worth loading an encoder for
        settings = settings._replace(embeddings=None)
    with settings.open_memory(create=is_adding) as memory:
        if arguments.json and row.items:
            records = [_record(each, memory.store) for each in row.items(memory, text)]
            say(json.dumps(records, indent=2, default=str))
        else:
            say(row.run(memory, text))
    return 0


def tidy(parser: Parser) -> int:
    parser.add_argument("-y", "--yes", action="store_true", help="tidy without asking")
    arguments = parser.read("model", "upkeep-model", "max-context-tokens", "timezone")
    from context_agent.agent.commands.memory import describe_tidy
    from context_agent.cli.turns import lazy_model
    from context_agent.context.conversation import Conversation
    from context_agent.runtime.progress import Progress
    from context_agent.store.layout import session_folder

    settings = load_settings(arguments)._replace(embeddings=None)
    config, model = settings.agent_config(), lazy_model(settings.upkeep_model or settings.model)
    with settings.open_memory() as memory:
        # It lends the memory its model. With no turn and no `close`, it writes no session.
        lender = Conversation(memory, session_folder("tidy"), config, Progress(), model)
        say(describe_tidy(plan := lender.memory.tidy()))
        can_ask = sys.stdin and sys.stdin.isatty()
        if plan and (arguments.yes or (can_ask and agrees("Make these changes?"))):
            memory.confirm()
            say("Tidied. `context-agent undo` reverses all of it.")
        elif plan:
            remark("Nothing was changed. To tidy, add --yes.")
    return 0


def forget(parser: Parser) -> int:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the text to erase")
    parser.add_argument("-y", "--yes", action="store_true", help="erase it without asking")
    arguments = parser.read("source")
    from context_agent.agent.commands import memory as wording

    with load_settings(arguments)._replace(embeddings=None).open_memory() as memory:
        say(wording.describe_erasure(found := memory.forget(joined(arguments.text))))
        if wording.has_nothing_to_erase(found):
            return 1 if found else 0
        if not (arguments.yes or agrees("Erase them? This cannot be undone.")):
            remark("Nothing was erased. To erase, answer y or add --yes.")
            return 1
        say(wording.describe_remaining(remaining := memory.confirm()))
    return 1 if remaining else 0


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
