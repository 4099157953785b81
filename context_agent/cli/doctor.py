"""`context-agent doctor`: one line for each finding, and exit status 1 if there is any."""

import argparse
from pathlib import Path

from context_agent.cli.projects import project_around
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import say
from context_agent.text.display import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes only `--dir`."""


def run(arguments: argparse.Namespace) -> int:
    from context_agent.doctor import check_store
    from context_agent.integrations.coding_agents.clients import CLIENTS
    from context_agent.integrations.coding_agents.state import HookState

    store, problems = load_settings(arguments).dir, 0
    for client in CLIENTS.values():  # first, as the store may be beyond opening
        if project := project_around(Path.cwd(), client.is_set_up):
            for is_problem, line in HookState(project, client.name).report():
                problems += is_problem
                say(f"{client.title}: {line}")
    for finding in check_store(store):
        problems += 1
        say(finding)
    say(f"Found {counted(problems, 'problem')}." if problems else "No problems found.")
    return int(bool(problems))
