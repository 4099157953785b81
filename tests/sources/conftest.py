from contextlib import closing
from pathlib import Path

import pytest

from context_agent import Memory, SessionMemory
from context_agent.store.backends.location import open_storage


def fill(location):
    """A team's store, with a conversation that is nobody else's business."""
    with SessionMemory(location, "standup") as session:
        session.record("My salary review is with Ottoline.", "Good luck with Ottoline.")
        memory, store = session.memory, session.memory.store
        memory.remember("The staging host is heron-7")
        memory.remember("Is allergic to shellfish", topic="Profile")
        memory.decide("We deploy on Tuesdays")
        memory.todo("Renew the wildcard certificate")
        store.write("CONTEXT.md", b"# CONTEXT\n\nWrite British English.\n")
        store.write("runbooks/restore.md", b"Restore a backup with pgbackrest stanza main.\n")
        for name in ("session_summary.md", "checkpoint.md", "attachments/scan.md", "ideas.md"):
            store.write(f"sessions/standup/{name}", b"Ottoline was discussed.\n")
    return location


@pytest.fixture
def team(tmp_path):
    return fill(tmp_path / "team")


@pytest.fixture(params=["folder", "postgres"])
def any_team(request, tmp_path):
    """The team's store on each back end, and its label."""
    if request.param == "folder":
        return fill(tmp_path / "team"), "team"
    url = request.getfixturevalue("url")
    return fill(url), url.partition("#")[2]


@pytest.fixture
def memory(root, team):
    with Memory(root, sources=[team]) as memory:
        yield memory


@pytest.fixture
def fingerprint():
    """`fingerprint(location)`: a value that any write there changes."""

    def fingerprint(location):
        if isinstance(location, Path):
            return {path: path.stat().st_ctime_ns for path in (location, *location.rglob("*"))}
        with closing(open_storage(location)) as storage:
            return dict(storage.list(hidden=True))

    return fingerprint
