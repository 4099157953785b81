"""Every date that is shown is the user's."""

import pytest

from context_agent import Memory
from context_agent.sessions.checkpoint import add_checkpoint, read_checkpoint
from context_agent.sessions.session import Session
from context_agent.tools.ready_made import search


@pytest.mark.parametrize(
    ("zone", "time", "day"),
    [("America/Los_Angeles", "02:30", "2026-03-09"), ("Pacific/Auckland", "22:30", "2026-03-11")],
)
def test_a_search_shows_the_local_day_and_a_notes_own(store, root, set_clock, zone, time, day):
    set_clock("2026-03-20 12:00", zone)
    store.edit("sessions/a/chat.md", lambda _: f"## user (ts=2026-03-10T{time}:00Z)\n\nLido.\n")
    store.edit("NOTES.md", lambda _: "- Keeps bees <!-- 2026-03-10 -->\n")
    with Memory(root) as memory:
        assert day in str(memory.search("lido"))
        assert day in memory.search("lido")._repr_html_()
        assert day in search(memory, "lido")
        assert "2026-03-10" in str(memory.search("bees"))


def test_a_checkpoint_has_the_local_time(store, set_clock):
    set_clock("2026-12-31 23:30", "America/Los_Angeles")
    session = Session(store, "sessions/a")
    add_checkpoint(session, "Counted the hives.")
    assert "## 2026-12-31 23:30 PST" in read_checkpoint(session)
