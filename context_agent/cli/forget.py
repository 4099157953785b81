"""`context-agent forget`: show where a text stands in the store, ask, and erase it for good."""

import argparse

from context_agent.cli.options import existing_store, joined
from context_agent.cli.settings import add_settings, load_settings
from context_agent.cli.streams import agrees, remark, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the text to erase")
    parser.add_argument("-y", "--yes", action="store_true", help="erase it without asking")
    add_settings(parser, "source")


def run(arguments: argparse.Namespace) -> int:
    from context_agent.agent.commands.memory import (
        describe_erasure,
        describe_remaining,
        has_nothing_to_erase,
    )
    from context_agent.memory.memory import Memory

    settings = load_settings(arguments)
    with Memory(existing_store(settings.dir), sources=settings.source) as memory:
        found = memory.forget(joined(arguments.text))
        say(describe_erasure(found))
        if has_nothing_to_erase(found):
            return 1 if found else 0
        if not (arguments.yes or agrees("Erase them? This cannot be undone.")):
            remark("Nothing was erased. To erase, answer y or add --yes.")
            return 1
        remaining = memory.confirm()
    say(describe_remaining(remaining))
    return 1 if remaining else 0
