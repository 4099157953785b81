"""`context-agent tidy`: show what could be filed, merged and archived, ask, and do it."""

import argparse
import sys

from context_agent.cli.options import add_agent_options, existing_store
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import agrees, remark, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="tidy without asking")
    add_agent_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from context_agent.agent.commands.memory import describe_tidy
    from context_agent.cli.turns import open_agent

    settings = load_settings(arguments)._replace(embeddings=None)
    existing_store(settings.dir)
    with open_agent(settings, arguments.session, lambda _: None, needs_model=False) as agent:
        say(describe_tidy(plan := agent.memory.tidy()))
        if not plan:
            return 0
        if arguments.yes or (sys.stdin and sys.stdin.isatty() and agrees("Make these changes?")):
            agent.memory.confirm()
            say("Tidied. `context-agent undo` reverses all of it.")
        else:
            remark("Nothing was changed. To tidy, add --yes.")
    return 0
