import pytest

from context_agent import ArgumentError, ContextAgent, Memory, ScriptedModel, StoreError
from context_agent.cli.main import main
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.copying import copy_store

pytest_plugins = ["tests.postgres.fixtures"]

ODD_FILES = {
    "empty.md": b"",
    "wide.md": "Café\r\n".encode("utf-16"),
    "skills/a/.hidden/牙.bin": bytes(range(256)),
}


@pytest.fixture(params=["folder", "postgres"])
def target(request, tmp_path):
    if request.param == "folder":
        return str(tmp_path / "target")
    return request.getfixturevalue("url") + "-target"


@pytest.fixture
def files(opened):
    def files(location):
        storage = opened(location)
        return {path: storage.read(path) for path in storage.list(hidden=True)}

    return files


def test_every_file_is_copied_byte_for_byte(location, target, opened, files, capsys):
    with ContextAgent(ScriptedModel(), storage_dir=location) as agent:
        for text in ("The gate code is zebrafish", "Hello", "!clear_chat"):
            agent.chat(text)
    for path, data in ODD_FILES.items():
        opened(location).append(path, data)
    before = files(location)
    assert main(["copy", location, target]) == 0
    assert capsys.readouterr().out == f"Copied {len(before)} files.\n"
    assert files(target) == files(location) == before
    assert before.items() > ODD_FILES.items()
    assert not opened(target).cache_dir.exists()
    with Memory(target) as memory:
        memory.undo()
        assert memory.search("zebrafish")


def test_the_source_defaults_to_dir(location, tmp_path, opened):
    opened(location).append("a.md", b"x")
    assert main(["copy", str(tmp_path / "target"), "--dir", location]) == 0
    assert (tmp_path / "target/a.md").read_bytes() == b"x"


def test_a_target_that_holds_anything_is_refused(location, target, opened, files, capsys):
    opened(location).append("a.md", b"x")
    opened(target).append(".other", b"")
    assert main(["copy", location, target]) == 1
    assert "is not empty: it holds .other" in capsys.readouterr().err
    assert files(target) == {".other": b""}


def test_a_store_is_not_copied_onto_itself(location, opened):
    opened(location).append("a.md", b"x")
    with pytest.raises(ArgumentError, match="not empty"):
        copy_store(location, location)


def test_a_folder_is_not_copied_into_itself(root, store):
    store.write("a.md", b"x")
    with pytest.raises(ArgumentError, match="into itself"):
        copy_store(root, root / "backup")


def test_a_missing_source_is_refused_and_nothing_is_created(location, tmp_path):
    with pytest.raises(ArgumentError, match="There is no store at"):
        copy_store(location, tmp_path / "target")
    assert not any(tmp_path.iterdir())


def test_an_edit_during_the_copy_leaves_the_target_empty(root, store, target, files, monkeypatch):
    for path in ("a.md", "b.md"):
        store.write(path, b"old")
    read = FolderStorage.read

    def read_as_someone_saves(self, path):
        if path == "b.md":
            (root / "a.md").write_bytes(b"new")
        return read(self, path)

    monkeypatch.setattr(FolderStorage, "read", read_as_someone_saves)
    with pytest.raises(StoreError, match=r"a\.md changed while"):
        copy_store(root, target)
    assert files(target) == {}


def test_a_source_that_cannot_be_locked_is_still_copied(root, tmp_path):
    (root / ".lock").mkdir(parents=True)
    (root / "a.md").write_bytes(b"x")
    assert copy_store(root, tmp_path / "target") == 1


def test_a_path_in_the_database_cannot_lead_out_of_the_folder(url, opened, tmp_path):
    opened(url).append("../escaped.md", b"x")
    with pytest.raises(ArgumentError, match="not the path of a file in the store"):
        copy_store(url, tmp_path / "target")
    assert not any(tmp_path.rglob("*.md"))


def test_searching_a_mistyped_store_does_not_create_it(location, opened, capsys):
    assert main(["search", "--dir", location, "anything"]) == 1
    assert "There is no store at" in capsys.readouterr().err
    assert opened(location).list(hidden=True) == {}
