"""The real PgBouncer in transaction mode, with fewer server connections than clients."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_agent import ContextAgent, Memory, ScriptedModel, StoreError
from context_agent.store.backends.postgres.address import parse
from context_agent.store.backends.postgres.database import database_for
from context_agent.store.copying import copy_store
from tests.helpers import said
from tests.postgres.pgbouncer import PgBouncer
from tests.postgres.server import Server, if_installed

pytest_plugins = ["tests.postgres.fixtures"]


@pytest.fixture
def bouncer(request, server):
    with if_installed():
        bouncer = PgBouncer(server, size=getattr(request, "param", 2))
    with bouncer:
        yield bouncer


@pytest.mark.parametrize("bouncer", [1, 3], indirect=True)
def test_more_users_than_connections_chat_at_once(bouncer):
    def chat(user):
        with ContextAgent(lambda _: "ok", storage_dir=f"{bouncer.url()}#{user}") as agent:
            for turn in range(6):
                agent.chat(f"{user} {turn}?")

    users = ["ann", "bo", "cy", "di", "ed"]
    with ThreadPoolExecutor(len(users)) as threads:
        list(threads.map(chat, users))
    for user in users:
        asked = said(f"{bouncer.url()}#{user}", "global_session")[::2]
        assert asked == [("user", f"{user} {turn}?") for turn in range(6)]


COUNTS = """
import sys
from context_agent.store.backends.location import open_storage
storage = open_storage(sys.argv[1])
for _ in range(25):
    with storage.lock():
        old = storage.read("count")
        assert storage.replace("count", b"%d" % (int(old or 0) + 1), old)
"""


def test_the_lock_holds_between_processes(bouncer, opened):
    url = f"{bouncer.url()}#shared"
    writers = [subprocess.Popen([sys.executable, "-c", COUNTS, url]) for _ in range(3)]
    assert [writer.wait(60) for writer in writers] == [0, 0, 0]
    assert opened(url).read("count") == b"75"


def test_notes_undo_and_erasure_work_and_a_direct_client_sees_them(bouncer, server):
    with ContextAgent(ScriptedModel(), storage_dir=f"{bouncer.url()}#a") as agent:
        agent.memory.remember("I keep bees")
        agent.chat("Is my locker code 4471?")
        agent.clear_notes_file()
        for command in ("!undo", "!forget 4471", "!confirm"):
            agent.chat(command)
    with Memory(f"{server.url(bouncer.database)}#a") as memory:
        assert [note.text for note in memory.notes()] == ["I keep bees"]
        assert not memory.search("4471")


@pytest.mark.parametrize("bouncer", [1], indirect=True)
def test_nothing_is_left_on_a_server_connection_for_its_next_client(bouncer, opened):
    storage = opened(url := f"{bouncer.url()}#a")
    for _ in range(10):
        storage.append("log", b"x")
    left = """
        SELECT (SELECT count(*) FROM pg_prepared_statements), current_setting('lock_timeout'),
               (SELECT count(*) FROM pg_locks
                WHERE locktype = 'advisory' AND pid = pg_backend_pid())
    """
    assert database_for(parse(url)[0]).run(lambda c: c.execute(left).fetchone()) == (0, "0", 0)


def test_a_direct_connection_still_prepares_its_statements(url, opened):
    opened(url)
    database = database_for(parse(url)[0])
    assert database.run(lambda connection: connection.prepare_threshold) is not None


def test_a_restart_of_pgbouncer_loses_nothing(bouncer, opened):
    storage = opened(f"{bouncer.url()}#a")
    with storage.lock():
        storage.append("log", b"x")
        bouncer.stop()
        bouncer.start()
    assert opened(f"{bouncer.url()}#a").read("log") == b"x"


def test_a_turn_outlasts_the_pause_that_pgbouncer_makes_after_a_server_restart(bouncer):
    # The fixture only skips this test where PgBouncer is missing: other tests share its server.
    with Server() as server, PgBouncer(server, size=1) as own:
        with ContextAgent(lambda _: "ok", storage_dir=(url := f"{own.url()}#a")) as agent:
            agent.chat("one?")
            server.stop()
            (restart := threading.Timer(1, server.start)).start()
            try:
                assert agent.chat("two?") == "ok"
            finally:
                restart.join()
        assert "server_login_retry" in own.log()
        assert said(url, "global_session")[::2] == [("user", "one?"), ("user", "two?")]


@pytest.mark.parametrize("bouncer", [1], indirect=True)
@pytest.mark.parametrize("options", ["", "?application_name=other"])
def test_a_copy_between_namespaces_needs_only_one_connection(bouncer, opened, options):
    source, target = f"{bouncer.url()}#a", f"{bouncer.url()}{options}#b"
    files = {"a.md": b"bees", "empty.md": b""}
    for path, data in files.items():
        opened(source).append(path, data)
    assert copy_store(source, target) == 2
    copy = opened(target)
    assert {path: copy.read(path) for path in copy.list(hidden=True)} == files


def test_its_refusals_are_reported_and_not_retried(bouncer):
    refusals = {
        bouncer.url("missing"): "no such database",
        bouncer.url(password="wrong"): "authentication failed",
        f"{bouncer.url()}?options=-cwork_mem%3D1MB": "unsupported startup parameter",
    }
    for url, cause in refusals.items():
        with pytest.raises(StoreError, match=f"cannot use .*{cause}"):
            Memory(f"{url}#a")
