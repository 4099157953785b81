"""`context-agent doctor`: one line for each finding, and exit status 1 if there is any."""

from pathlib import Path

from context_agent.cli.parser import Parser
from context_agent.cli.projects import project_around
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import say
from context_agent.text.display import counted


def doctor(parser: Parser) -> int:
    store, problems = load_settings(parser.read()).dir, 0
    from context_agent.doctor import check_store
    from context_agent.integrations.coding_agents.clients import CLIENTS
    from context_agent.integrations.coding_agents.state import HookState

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
