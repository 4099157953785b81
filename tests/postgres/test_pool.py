"""The pool's limits, its threads and its log."""

import gc
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_agent import StoreError, limits
from context_agent.store.backends.location import open_storage
from context_agent.store.backends.postgres import pool

pytest_plugins = ["tests.postgres.fixtures"]


@pytest.fixture
def login(server):
    """The name and URL of a new role that owns a database."""
    database = server.new_database()
    role = f"{database}_owner"
    server.sql(f"CREATE ROLE {role} LOGIN PASSWORD 'role-secret'")
    server.sql(f"ALTER DATABASE {database} OWNER TO {role}")
    return role, server.url(database, user=role, password="role-secret")


def drop_connections(server, role):
    query = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = %s"
    server.sql(query, [role])


def test_a_server_with_few_connections_to_spare_only_slows_the_work(server, login, opened):
    role, url = login
    server.sql(f"ALTER ROLE {role} CONNECTION LIMIT 2")
    storages = [opened(f"{url}#{n}") for n in range(12)]

    def write(storage):
        with storage.lock():
            storage.append("a.md", b"x")
            time.sleep(0.1)

    with ThreadPoolExecutor(12) as threads:
        list(threads.map(write, storages))
    assert {storage.read("a.md") for storage in storages} == {b"x"}


def test_a_pool_that_stays_busy_is_an_error(login, opened, monkeypatch):
    monkeypatch.setattr(pool, "MOST_CONNECTIONS", 1)
    one, two = (opened(f"{login[1]}#{n}") for n in range(2))
    with one.lock():
        monkeypatch.setattr(limits, "LOCK_SECONDS", 0.3)
        with pytest.raises(StoreError, match="have been busy"):
            two.list()


def test_a_password_changed_under_a_running_host_is_named_and_not_logged(
    server, login, opened, caplog
):
    role, url = login
    storage = opened(f"{url}#alice")
    server.sql(f"ALTER ROLE {role} PASSWORD 'another'")
    drop_connections(server, role)
    with pytest.raises(StoreError, match="authentication failed"):
        storage.list()
    server.sql(f"ALTER ROLE {role} PASSWORD 'role-secret'")
    time.sleep(0.3)  # a fault stands for a moment
    assert storage.list() == {}
    assert not caplog.records


def test_the_log_of_someone_elses_pool_is_left_alone(caplog):
    logging.getLogger("psycopg.pool").warning("error connecting in %r", "pool-1")
    assert "pool-1" in caplog.text


@pytest.mark.parametrize("end", ["closed", "dropped", "refused"])
def test_no_thread_outlives_the_last_storage(login, end):
    before = set(threading.enumerate())
    if end == "refused":
        with pytest.raises(StoreError) as _kept:
            open_storage(login[1].replace("role-secret", "wrong") + "#alice")
    elif end == "closed":
        (_kept := open_storage(f"{login[1]}#alice")).close()
    else:
        open_storage(f"{login[1]}#alice")
        gc.collect()
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
    assert set(threading.enumerate()) <= before
