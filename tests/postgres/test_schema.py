import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_agent import ContextAgent, ContextAgentWarning, Memory, ScriptedModel, StoreError
from context_agent.store.backends.postgres import schema

pytest_plugins = ["tests.postgres.fixtures"]


@pytest.fixture
def database(server):
    return server.new_database()


def role_with(server, database, rights):
    """The URL of a new role that may not create tables."""
    role = f"{database}_role"
    server.sql(f"CREATE ROLE {role} LOGIN PASSWORD 'role-secret'")
    grants = f"GRANT {rights} ON ALL TABLES IN SCHEMA public TO {role}"
    server.sql(f"REVOKE CREATE ON SCHEMA public FROM PUBLIC; {grants}", database=database)
    return server.url(database, user=role, password="role-secret") + "#alice"


def test_replicas_that_race_create_the_schema_once(server, database, opened):
    server.sql(f"ALTER DATABASE {database} SET default_transaction_isolation = 'serializable'")
    start = threading.Barrier(6)

    def replica(n):
        start.wait()
        opened(f"{server.url(database)}?application_name=replica{n}#alice").append("a.md", b"x")

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(replica, range(6)))
    assert server.sql("TABLE context_agent_schema", database=database) == [(schema.VERSION,)]
    assert opened(f"{server.url(database)}#alice").read("a.md") == b"x" * 6


def test_a_newer_schema_is_refused_also_by_a_host_that_is_running(server, database, opened):
    running = opened(f"{server.url(database)}#alice")
    server.sql("UPDATE context_agent_schema SET version = version + 1", database=database)
    with pytest.raises(StoreError, match="Upgrade context-agent"):
        running.append("a.md", b"x")
    with pytest.raises(StoreError, match="Upgrade context-agent"):
        opened(f"{server.url(database)}#bob")
    assert server.sql("TABLE context_agent_files", database=database) == []


def test_a_role_that_may_not_create_tables_uses_those_that_exist(server, database, opened):
    opened(f"{server.url(database)}#setup")
    url = role_with(server, database, "SELECT, INSERT, UPDATE, DELETE")
    with ContextAgent(ScriptedModel(), storage_dir=url) as agent:
        agent.chat("I keep bees")
        assert agent.memory.search("bees")


def test_such_a_role_is_told_what_to_do_if_there_are_none(server, database, opened):
    with pytest.raises(StoreError, match=r"permission denied.*a role that may create tables"):
        opened(role_with(server, database, "SELECT"))


def test_a_role_that_may_only_read_can_search(server, database):
    with Memory(f"{server.url(database)}#alice") as memory:
        memory.remember("I keep bees")
        memory._store.storage.delete("TODO.md")
    with pytest.warns(ContextAgentWarning, match="reading only"):
        reader = Memory(role_with(server, database, "SELECT"))
    with reader, pytest.raises(StoreError, match="permission denied"):
        assert reader.search("bees")
        reader.remember("I keep wasps")


def test_the_search_path_chooses_where_the_tables_go(server, database, opened):
    server.sql("CREATE SCHEMA memory", database=database)
    inside = opened(f"{server.url(database)}?options=-csearch_path%3Dmemory#alice")
    inside.append("a.md", b"x")
    assert server.sql("SELECT size FROM memory.context_agent_files", database=database) == [(1,)]
    assert opened(f"{server.url(database)}#alice").list() == {}


def test_deleting_a_namespaces_row_deletes_all_of_it_and_no_other(server, database, opened):
    alice, bob = (opened(f"{server.url(database)}#{name}") for name in ("alice", "bob"))
    alice.append("a.md", b"hers")
    bob.append("a.md", b"his")
    server.sql(
        "DELETE FROM context_agent_namespaces WHERE name = convert_to('alice', 'UTF8')",
        database=database,
    )
    assert (alice.list(), bob.read("a.md")) == ({}, b"his")
    assert server.sql("SELECT data FROM context_agent_chunks", database=database) == [(b"his",)]


def test_a_lost_chunk_is_an_error_and_not_a_shorter_file(server, database, opened):
    url = f"{server.url(database)}#alice"
    for data in (b"one", b"two"):
        opened(url).append("a.md", data)
    server.sql("DELETE FROM context_agent_chunks WHERE end_at = 3", database=database)
    with pytest.raises(StoreError, match=r"cannot read a\.md"):
        opened(url).read("a.md")
