"""Which project a coding agent works in, and which store is that project's."""

from collections.abc import Callable
from pathlib import Path

from context_agent.cli.nearest import nearest_store, new_store, places_above

CLIENT_NAMES = "claude-code", "codex", "gemini", "opencode"


def project_around(folder: Path, is_project: Callable[[Path], bool]) -> Path | None:
    """The home folder is none, since a client's settings there hold for every project."""
    home = Path.home().resolve()
    places = (each for each in places_above(folder.resolve()) if not home.is_relative_to(each))
    return next(filter(is_project, places), None)


def chosen_store(project: Path) -> str:
    """The one that this user has set a client up with. A cloned project's files may name any."""
    from context_agent.integrations.coding_agents.clients import CLIENTS
    from context_agent.integrations.coding_agents.state import SETUP, HookState

    for client in CLIENTS.values():
        if (named := client.named_store(project)) and HookState(named, client.name).all(SETUP):
            return named
    return store_of(project)


def store_of(project: Path) -> str:
    """Its own, or its repository's. One further up is personal, and no place for a project."""
    found = nearest_store(project)
    is_shared = found and found.parent != Path.home().resolve() and (found.parent / ".git").exists()
    return str(found if is_shared else new_store(project))
