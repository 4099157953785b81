"""`context-agent setup CLIENT`: give a coding agent this project's memory, or take it away."""

import argparse
import os
import re
import shlex
import sys
from difflib import unified_diff
from importlib.util import find_spec
from pathlib import Path

from context_agent.cli.nearest import STORE_NAME
from context_agent.cli.parser import Parser
from context_agent.cli.projects import project_around, store_of
from context_agent.cli.settings import UsageError, load_settings
from context_agent.cli.streams import agrees, report, say, show_progress, without_credentials
from context_agent.context.shared_memory import SharedMemory
from context_agent.importers.run import import_earlier
from context_agent.integrations.coding_agents.client import Client
from context_agent.integrations.coding_agents.clients import CLIENTS
from context_agent.integrations.coding_agents.setup import FileChange, Setup
from context_agent.integrations.coding_agents.state import SETUP, HookState
from context_agent.store.backends.location import names_folder
from context_agent.text.display import counted


def set_up(parser: Parser) -> int:
    parser.add_argument("client", choices=CLIENTS)
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--remove", action="store_true", help="take the changes back")
    either.add_argument(
        "--import",
        action="store_true",
        dest="imports",
        help="also bring in the project's earlier sessions, without asking",
    )
    parser.epilog = "Run it in the project. It registers hooks and the MCP server."
    arguments = parser.read()
    client, remove = CLIENTS[arguments.client], arguments.remove
    project = _project(client)
    store = _given_store(arguments) or _earlier_store(project)
    options = [] if store == store_of(project) else ["--dir", store]
    has_mcp = bool(find_spec("mcp"))
    setup = Setup(client, project, options, with_server=has_mcp, remove=remove)
    if arguments.dry_run:
        say("\n".join(map(_diff, setup.changes)) or "No file would change.")
        return 0
    if not remove:
        SharedMemory(store).close()
    setup.carry_out()
    for path, before, after in setup.changes:
        say(f"{'Created' if before is None else 'Deleted' if after is None else 'Changed'} {path}")
    if remove:
        say(f"{client.title} is not set up in {project} now. The memory is left as it is.")
        return 0
    say(f"{client.title} is set up in {project}. The memory is in {store}.")
    for source in load_settings(arguments).source:
        say(f"Its model will also see what matches in the source {without_credentials(source)}")
    for path in setup.tracked:
        say(f"{path} is in git. Commit no line with this machine's paths.")
    if not has_mcp:
        say('For tools to search and save notes, install "context-agent[mcp]" and run this again.')
    for approval in client.approvals:
        say(f"{client.title} will ask {approval}")
    doctor = shlex.join(["context-agent", "doctor", *options])
    say(f"After a first prompt, `{doctor}` shows whether the hooks have fired.")
    return _offer_import(client, project, store, is_wanted=arguments.imports)


def _project(client: Client) -> Path:
    """The nearest folder with a repository, a store or the client's settings, or else this one."""
    signs = ".git", STORE_NAME, client.hooks_file.partition("/")[0]
    here = Path.cwd()
    found = project_around(here, lambda each: any((each / sign).exists() for sign in signs))
    if not (project := found or project_around(here, lambda each: each == here)):
        raise UsageError("Run this in a project's folder. Here it would hold for all of them.")
    return project


def _given_store(arguments: argparse.Namespace) -> str | None:
    """The config's `dir` does not count: it is the store for work outside any project."""
    settings = load_settings(arguments)
    if not settings.origins["dir"].startswith(("--", "$")):
        return None
    if names_folder(settings.dir):
        return os.path.abspath(os.path.expanduser(settings.dir))  # noqa: PTH100, PTH111
    if re.search(r"://[^/]*:[^/]*@|password\s*=", settings.dir) and not arguments.remove:
        raise UsageError(
            "The URL would go into the client's settings. Put its password in .pgpass."
        )
    return settings.dir


def _earlier_store(project: Path) -> str:
    """The one that this user has set a client up with. A cloned project's files may name any."""
    earlier = (HookState(project, client).read(*SETUP).get("options") for client in CLIENTS)
    return next((options[1] for options in earlier if options), store_of(project))


def _offer_import(client: Client, project: Path, store: str, *, is_wanted: bool) -> int:
    if not (sessions := client.earlier(project)):
        return 0
    offer = f"{client.title} has {counted(len(sessions), 'earlier session')} in this project."
    if not is_wanted and sys.stdin.isatty() and sys.stdout.isatty():
        is_wanted = agrees(f"{offer} Import them?")
    if not is_wanted:
        say(f"{offer} To bring them in, run this again with --import.")
        return 0
    with SharedMemory(store, progress_callback=show_progress) as memory:
        outcome = import_earlier(client, sessions, memory.store)
        memory.index()  # or the first hook would have to
    for problem in outcome.problems:
        report("problem", problem)
    say(outcome)
    return int(bool(outcome.problems))


def _diff(change: FileChange) -> str:
    """With no lines around a change, since they may hold the user's keys."""
    path, *texts = change
    before, after = ((text or b"").decode().splitlines() for text in texts)
    return "\n".join(unified_diff(before, after, str(path), str(path), n=0, lineterm=""))
