"""Hosts with caches of their own: what they send, keep and let go of."""

import os
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_agent import AgentConfig, ContextAgent, FileSessionManager, Memory, ScriptedModel
from context_agent.store.backends.location import open_storage
from context_agent.store.backends.postgres import file_cache, pool

pytest_plugins = ["tests.postgres.fixtures"]


@pytest.fixture
def on_host(url, tmp_path, monkeypatch):
    """`on_host(name)`: the URL, for something that is opened next with its own pool and cache."""

    def on_host(name):
        for variable in ("HOME", "XDG_CACHE_HOME"):
            monkeypatch.setenv(variable, str(tmp_path / name))
        return url.replace("#", f"?application_name={name}#")

    return on_host


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def in_memory(storage):
    return b"".join(each.data for each in storage._cache.database.file_cache._kept.values())


def forget(url, text):
    with Memory(url) as memory:
        memory.forget(text)
        memory.confirm()


def settled_connections(server, database, expected):
    """A closed connection leaves the server's list a moment later."""
    for _ in range(200):
        if (found := server.connections(database)) == expected:
            break
        time.sleep(0.01)
    return found


def test_what_is_done_under_the_lock_is_one_transaction(url, opened):
    storage, other = opened(url), opened(url)
    with pytest.raises(KeyError), storage.lock():
        storage.append("a.md", b"1")
        assert other.list() == {}
        raise KeyError
    assert storage.list() == {}


def test_each_namespace_has_its_own_lock(url, opened):
    with opened(url).lock():
        (neighbour := opened(url + "2")).append("a.md", b"x")
    assert neighbour.read("a.md") == b"x"


def test_a_growing_file_travels_only_as_far_as_it_has_grown(url, proxy, opened):
    near, far = opened(url), opened(proxy.reroute(url))
    for n in range(200):
        near.append(f"bystanders/{n}.md", b"x")
    near.append("chat.md", start := b"x" * 500_000)
    far.read("chat.md")
    proxy.bytes_up = proxy.bytes_down = 0
    near.append("chat.md", b"near")
    far.append("chat.md", b"far")
    assert far.read("chat.md") == near.read("chat.md") == start + b"nearfar"
    assert proxy.bytes_up + proxy.bytes_down < 8000


def test_one_small_query_tells_that_nothing_has_changed(url, proxy, opened):
    storage = opened(proxy.reroute(url))
    storage.append("a.md", b"x" * 5000)
    for _ in range(10):  # until the query is prepared
        storage.list()
    proxy.requests = proxy.bytes_down = 0
    assert storage.read("a.md") and storage.list()
    assert proxy.requests == 2 and proxy.bytes_down < 500


def test_a_restored_database_is_not_mistaken_for_the_one_that_was_lost(server, opened):
    database = server.new_database()
    url = f"{server.url(database)}#alice"
    writer = opened(url)
    writer.append("a.md", b"saved ")
    writer.close()
    backup = server.new_database(f"TEMPLATE {database}")
    host = opened(url.replace("#", "?application_name=host#"))
    host.append("a.md", b"lost ")
    stamp = host.list()["a.md"]
    assert host.read("a.md") == b"saved lost "
    server.sql(f"DROP DATABASE {database} WITH (FORCE)")
    server.sql(f"ALTER DATABASE {backup} RENAME TO {database}")
    writer.append("a.md", b"anew ")  # the same revision and size as what was lost
    assert writer.list()["a.md"] != stamp
    writer.append("a.md", b"more")
    assert host.read("a.md") == b"saved anew more"


def test_a_host_carries_on_when_its_tables_are_dropped(server, opened):
    database = server.new_database()
    storage = opened(f"{server.url(database)}#alice")
    storage.append("a.md", b"old")
    stamp = storage.list()["a.md"]
    server.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public", database=database)
    storage.append("a.md", b"new")
    assert storage.read("a.md") == b"new" and storage.list()["a.md"] != stamp


def test_the_bytes_kept_in_memory_are_bounded_across_namespaces(url, opened, monkeypatch):
    monkeypatch.setattr(file_cache, "MOST_BYTES", 50_000)
    storages = [opened(f"{url}{n}") for n in range(6)]
    for n, storage in enumerate(storages):
        storage.append("a.md", bytes([n]) * 12_000 * (n + 1))
    for n, storage in enumerate(storages):
        assert storage.read("a.md") == bytes([n]) * 12_000 * (n + 1)
        assert 0 < len(in_memory(storage)) <= 50_000


def test_the_cache_is_private_and_apart_for_each_database(server, url, on_host, tmp_path, opened):
    with Memory(on_host("a")) as memory:
        memory.remember("I keep bees")
        memory.search("bees")
        folder = memory._store.storage.cache_dir
    assert tmp_path / "a" in folder.parents and b"bees" in on_disk(folder)
    assert {stat.S_IMODE(each.stat().st_mode) for each in (folder, folder.parent)} == {0o700}
    elsewhere = opened(url.replace(f"/{server.shared_database}#", f"/{server.new_database()}#"))
    assert elsewhere.cache_dir.parent != folder.parent


@pytest.mark.parametrize("opener", [Memory, FileSessionManager, open_storage])
def test_opening_scrubs_what_another_host_has_forgotten(on_host, tmp_path, opener):
    with Memory(on_host("b")) as memory:
        memory.remember("The gate code is zebrafish")
        memory.search("gate")
    forget(on_host("a"), "zebrafish")
    assert b"zebrafish" in on_disk(tmp_path / "b")
    opener(on_host("b"))
    assert b"zebrafish" not in on_disk(tmp_path / "b")


@pytest.mark.parametrize("use", ["Hello", "!todo Buy stamps", "!sessions"])
def test_any_use_scrubs_what_another_host_has_forgotten(on_host, tmp_path, use):
    config = AgentConfig(enable_retrieval=False)
    with ContextAgent(ScriptedModel(), storage_dir=on_host("b"), config=config) as agent:
        storage = agent.memory._store.storage
        storage.append("trip.md", b"The gate code is zebrafish. The ferry leaves at nine.\n")
        assert agent.memory.search("zebrafish")
        forget(on_host("a"), "zebrafish")
        assert b"zebrafish" in on_disk(tmp_path / "b") and b"zebrafish" in in_memory(storage)
        agent.chat(use)
        assert b"zebrafish" not in on_disk(tmp_path / "b") + in_memory(storage)
        assert not agent.memory.search("zebrafish")
        assert b"ferry" in on_disk(storage.cache_dir)


def test_no_live_row_keeps_what_was_forgotten(server):
    database = server.new_database()
    url = f"{server.url(database)}#alice"
    with ContextAgent(ScriptedModel(), storage_dir=url) as agent:
        for text in ("The gate code is zebrafish", "!remember zebrafish", "!clear_chat"):
            agent.chat(text)
    holding = "SELECT count(*) FROM context_agent_chunks WHERE position('zebrafish' IN data) > 0"
    assert server.sql(holding, database=database) != [(0,)]
    forget(url, "zebrafish")
    assert server.sql(holding, database=database) == [(0,)]


def test_namespaces_share_a_bounded_pool_that_the_last_close_releases(server, opened):
    database = server.new_database()
    storages = [opened(f"{server.url(database)}#user{n}") for n in range(30)]
    assert server.connections(database) == 1

    def hold(storage):
        with storage.lock():
            time.sleep(0.1)

    with ThreadPoolExecutor(30) as threads:
        list(threads.map(hold, storages))
    assert 1 < server.connections(database) <= pool.MOST_CONNECTIONS
    for storage in storages[1:]:
        storage.close()
    assert server.connections(database) > 0
    storages[0].close()
    assert settled_connections(server, database, 0) == 0


def test_waiters_for_one_lock_do_not_shut_out_other_namespaces(url, opened):
    busy, quiet = opened(url), opened(url + "2")
    with ThreadPoolExecutor(20) as threads, busy.lock():
        for _ in range(20):
            threads.submit(busy.append, "a.md", b"x")
        time.sleep(0.2)
        quiet.append("a.md", b"y")
    assert (busy.read("a.md"), quiet.read("a.md")) == (b"x" * 20, b"y")


FORKS = """
import os, sys, warnings
warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # Python 3.12 and later
from context_agent.store.backends.location import open_storage
storage = open_storage(sys.argv[1])
backend = lambda: storage._cache.database.run(lambda connection: connection.info.backend_pid)
parents = backend()
with storage.lock():
    storage.append("log", b"p")
    if not os.fork():
        assert backend() != parents
        storage.append("log", b"c")
        sys.exit()
assert os.wait()[1] == 0
if not os.fork():
    assert backend() != parents
    storage.close()
    sys.exit()
assert os.wait()[1] == 0
storage.append("log", b"p")
assert backend() == parents
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_fork_gets_its_own_connections_and_exit_is_quiet(url, opened):
    command = [sys.executable, "-X", "dev", "-c", FORKS, url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    assert opened(url).read("log") == b"pcp"
