"""`context-agent tidy`: show what could be filed, merged and archived, ask, and do it."""

import argparse
import sys
from typing import TYPE_CHECKING

from context_agent.cli.options import add_agent_options, existing_store
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import agrees, remark, say

if TYPE_CHECKING:
    from context_agent.memory.memory import Memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="tidy without asking")
    add_agent_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from context_agent.cli.turns import open_agent
    from context_agent.context.shared_memory import SharedMemory

    settings = load_settings(arguments)._replace(embeddings=None)
    location = existing_store(settings.dir)
    if (settings.upkeep_model or settings.model).partition(":")[0] == "local":  # it files nothing
        with SharedMemory.configured(location, settings.agent_config()) as memory:
            _tidy(memory, arguments.yes)
    else:
        with open_agent(settings, arguments.session, lambda _: None, needs_model=False) as agent:
            _tidy(agent.memory, arguments.yes)
    return 0


def _tidy(memory: "Memory", is_agreed: bool) -> None:
    from context_agent.agent.commands.memory import describe_tidy

    say(describe_tidy(plan := memory.tidy()))
    if not plan:
        return
    if is_agreed or (sys.stdin and sys.stdin.isatty() and agrees("Make these changes?")):
        memory.confirm()
        say("Tidied. `context-agent undo` reverses all of it.")
    else:
        remark("Nothing was changed. To tidy, add --yes.")
