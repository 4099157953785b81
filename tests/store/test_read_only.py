from contextlib import closing
from pathlib import Path

import pytest

from context_agent import Memory, StoreError
from context_agent.cli.main import main
from context_agent.notes.notebook import open_recall
from context_agent.store.backends.location import open_storage
from context_agent.store.store import Store

pytest_plugins = ["tests.postgres.fixtures"]


def test_it_is_read_and_every_write_is_refused(location):
    with Memory(location) as memory:
        memory.remember("The ferry leaves from pier 4")
    with closing(open_storage(location, read_only=True)) as storage:
        before = storage.read("NOTES.md")
        assert b"pier 4" in before
        for write in (
            lambda: storage.append("NOTES.md", b"x"),
            lambda: storage.replace("NOTES.md", b"x", before),
            lambda: storage.delete("NOTES.md"),
            storage.lock,
            storage.expire_caches,
        ):
            with pytest.raises(StoreError, match="for reading only"):
                write()
        assert storage.read("NOTES.md") == before


def test_a_search_leaves_no_file_anywhere(root):
    root.mkdir()
    (root / "trip.md").write_text("The ferry leaves from pier 4\n")
    recall = open_recall(Store.open(root, read_only=True))
    recall.complete()
    assert [hit.path for hit in recall.search("ferry")] == ["trip.md"]
    assert [path.name for path in root.iterdir()] == ["trip.md"]
    assert not any(Path.home().iterdir())


def test_a_missing_folder_is_not_created(root):
    assert open_storage(root, read_only=True).list() == {}
    assert not root.exists()


def test_no_table_is_created(server):
    database = server.new_database()
    with pytest.raises(StoreError, match="holds no store"):
        open_storage(f"{server.url(database)}#team", read_only=True)
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    assert server.sql(tables, database=database) == []


@pytest.mark.parametrize("name", ["trip.md", "TODO.md", "sessions/first.md"])
def test_the_command_searches_a_plain_folder_and_leaves_it_as_it_is(root, name, capsys):
    (root / name).parent.mkdir(parents=True)
    (root / name).write_text("The ferry leaves from pier 4\n")
    before = sorted(root.rglob("*"))
    assert main(["search", "--dir", str(root), "--embeddings", "none", "ferry"]) == 0
    assert f"{name}:1" in capsys.readouterr().out
    assert sorted(root.rglob("*")) == before
