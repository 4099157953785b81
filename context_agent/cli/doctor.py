"""`context-agent doctor`: one line for each finding, and exit status 1 if there is any."""

import argparse
from pathlib import Path

from context_agent.cli.projects import project_around, store_of
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import say
from context_agent.text.display import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes only `--dir`."""


def run(arguments: argparse.Namespace) -> int:
    from context_agent.doctor import check_store
    from context_agent.integrations.coding_agents.clients import CLIENTS
    from context_agent.integrations.coding_agents.health import hook_report

    store, problems = load_settings(arguments).dir, 0
    for client in CLIENTS.values():  # first, as the store may be beyond opening
        here = project_around(Path.cwd(), client.is_set_up)
        here = here if here and (client.named_store(here) or store_of(here)) == store else None
        for is_problem, line in hook_report(client, store, here):
            problems += is_problem
            say(line)
    for finding in check_store(store):
        problems += 1
        say(finding)
    say(f"Found {counted(problems, 'problem')}." if problems else "No problems found.")
    return int(bool(problems))
