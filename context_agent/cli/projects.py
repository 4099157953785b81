"""Which project a coding agent works in, and which store is that project's."""

from collections.abc import Callable
from pathlib import Path

from context_agent.cli.nearest import nearest_store, new_store, places_above


def project_around(folder: Path, is_project: Callable[[Path], bool]) -> Path | None:
    """The home folder is none, since a client's settings there hold for every project."""
    home = Path.home().resolve()
    places = (each for each in places_above(folder.resolve()) if not home.is_relative_to(each))
    return next(filter(is_project, places), None)


def store_of(project: Path) -> str:
    """Its own, or its repository's. One further up is personal, and no place for a project."""
    found = nearest_store(project)
    is_shared = found and found.parent != Path.home().resolve() and (found.parent / ".git").exists()
    return str(found if is_shared else new_store(project))
