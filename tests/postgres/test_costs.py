"""What a turn costs in round trips, and what a host learns of another's changes."""

from dataclasses import replace

import pytest

from context_agent import AgentConfig, ContextAgent, SessionMemory
from context_agent.store.backends.postgres.snapshot import Snapshot

pytest_plugins = ["tests.postgres.fixtures"]

CONFIG = AgentConfig(upkeep_llm=lambda prompt: '{"changes": []}')


def fewest_round_trips(proxy, work):
    """Of several runs, as psycopg spends one more on each statement when it prepares it."""
    counts = []
    for _ in range(8):
        before = proxy.round_trips
        work()
        counts.append(proxy.round_trips - before)
    return min(counts[1:])


def test_a_change_takes_three_round_trips(url, proxy, opened):
    storage = opened(proxy.reroute(url))
    assert fewest_round_trips(proxy, lambda: storage.append("a.md", b"x")) == 3


@pytest.mark.parametrize(("takes_notes", "most"), [(False, 10), (True, 14)])
def test_a_turn_takes_few_round_trips(url, proxy, takes_notes, most):
    """Listing a message for the note taker, and taking it off the list, are two changes."""
    config = replace(CONFIG, enable_structured_notes=takes_notes)
    with ContextAgent(lambda _: "I see.", storage_dir=proxy.reroute(url), config=config) as agent:
        assert fewest_round_trips(proxy, lambda: agent.chat("I keep bees in my garden")) <= most
    with SessionMemory(proxy.reroute(url), config=config) as memory:

        def turn():
            memory.prepare("I keep hens in my garden")
            memory.record("I keep hens in my garden", "I see.")

        assert fewest_round_trips(proxy, turn) <= most + 1  # each half looks for changes


def test_changes_name_what_another_host_has_deleted(url, opened):
    ours, theirs = opened(url), opened(url)
    for path in ("a.md", "b.md", ".hidden"):
        ours.append(path, b"x")
    cursor = ours.changes().cursor
    for path in ("a.md", ".hidden"):
        theirs.delete(path)
    assert ours.changes(cursor)[:2] == ({"a.md": None}, False)


def test_a_deletion_does_not_send_every_files_row(url, proxy, opened):
    near, far = opened(url), opened(proxy.reroute(url))
    with near.lock():
        for n in range(1000):
            near.append(f"{n}.md", b"x")
    cursor = far.changes().cursor
    near.delete("7.md")
    proxy.bytes_down = 0
    assert far.changes(cursor).stamps == {"7.md": None}
    assert proxy.bytes_down < 10 * 1000


def test_changes_take_back_a_write_that_was_not_committed(url, opened):
    storage = opened(url)
    cursor = storage.changes().cursor
    with pytest.raises(KeyError), storage.lock():
        storage.append("a.md", b"x")
        stamps, _, cursor = storage.changes(cursor)
        raise KeyError
    assert list(stamps) == ["a.md"] and storage.changes(cursor).stamps == {"a.md": None}


def test_changes_follow_a_restored_database(server, opened):
    database = server.new_database()
    storage = opened(f"{server.url(database)}#alice")
    for path in ("kept.md", "grown.md", "deleted.md"):
        storage.append(path, b"x")
    saved = dict(storage.list())
    storage.close()
    backup = server.new_database(f"TEMPLATE {database}")
    storage.append("grown.md", b"y")
    storage.append("new.md", b"y")
    storage.delete("deleted.md")
    cursor = storage.changes().cursor
    server.sql(f"DROP DATABASE {database} WITH (FORCE)")
    server.sql(f"ALTER DATABASE {backup} RENAME TO {database}")
    expected = {path: saved.get(path) for path in ("deleted.md", "grown.md", "new.md")}
    assert storage.changes(cursor).stamps == expected


def test_a_slow_thread_does_not_put_back_an_older_snapshot(url, opened):
    storage = opened(url)
    storage.append("a.md", b"1")
    older = storage._cache.latest()
    storage.append("b.md", b"2")
    storage._cache._adopt(older, made_from=Snapshot())
    assert storage._cache.latest().files.get("b.md")
