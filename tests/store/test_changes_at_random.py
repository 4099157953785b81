"""After any edits, following `changes` gives what a look at every file gives."""

import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from context_agent.store import layout
from context_agent.store.backends.folder import file_systems
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.memory_files import MemoryFiles
from context_agent.store.sharing import SharedStorage

pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="it makes symbolic links"),
    pytest.mark.filterwarnings("ignore:.*skipped, as it cannot be reached"),  # links in a loop
]

FOLDERS = "a", "b", "private", "sessions", "skills", ".hidden"
FILES = "x.md", "x 2.md", "x.bak.md", "y.txt", "z.json", "chat.md", *layout.NOTE_FILES
TEXTS = "one two\n", "six ten\n", "one two\nand more\n"
IGNORED = "", "private/", "x.md", "*.txt\n!x 2.md"


class Follower:
    """A copy of a listing that is kept only from `changes`."""

    def __init__(self, source):
        self.source, self.cursor, self.stamps = source, None, {}

    def current(self):
        stamps, is_full, self.cursor = self.source.changes(self.cursor)
        merged = stamps if is_full else {**self.stamps, **stamps}
        self.stamps = {path: stamp for path, stamp in merged.items() if stamp}
        return comparable(self.stamps)


class Unwatched(FolderStorage):
    def changes(self, since=None):
        return super().changes()._replace(stamps=self.list())


def comparable(stamps):
    return {path: stamp[:4] for path, stamp in stamps.items() if layout.is_text(path)}


def edit_at_random(rng, root, outside):
    def folder():
        top = root if rng.random() < 0.85 else outside
        return top.joinpath(*rng.choices(FOLDERS, k=rng.choice([0, 0, 1, 1, 2, 3])))

    def file():
        path = folder() / rng.choice(FILES)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def existing_file():
        walked = [*os.walk(root), *os.walk(outside)]
        paths = sorted(Path(parent, name) for parent, _, names in walked for name in names)
        return rng.choice(paths) if paths else file()

    def sub_folder():
        return folder() / rng.choice(FOLDERS)

    def make_store():
        for path in map(file().with_name, layout.NOTE_FILES):
            path.touch()

    edits = [
        *[lambda: file().write_text(rng.choice(TEXTS))] * 4,
        *[lambda: existing_file().write_text(rng.choice(TEXTS))] * 2,
        lambda: existing_file().unlink(),
        lambda: existing_file().rename(file()),
        lambda: file().symlink_to(existing_file()),
        lambda: file().hardlink_to(existing_file()),
        lambda: sub_folder().symlink_to(sub_folder()),
        lambda: sub_folder().unlink(),
        lambda: sub_folder().rename(sub_folder()),
        lambda: shutil.rmtree(sub_folder()),
        lambda: (root / layout.IGNORE).write_text(rng.choice(IGNORED)),
        make_store,
    ]
    with suppress(OSError):  # many of them make no sense in the present tree
        rng.choice(edits)()


@pytest.mark.parametrize("is_local", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_every_layer_agrees_with_a_fresh_look(tmp_path, monkeypatch, seed, is_local):
    if not is_local:
        monkeypatch.setattr(file_systems, "is_local", lambda _: False)
    rng, root, outside = random.Random(seed), tmp_path / "store", tmp_path / "outside"
    outside.mkdir()
    layers = [
        lambda kind: kind(root),
        lambda kind: MemoryFiles(kind(root)),
        lambda kind: MemoryFiles(SharedStorage(kind(root))),
        lambda kind: MemoryFiles(kind(root, sources=[outside])),
    ]
    followers = [Follower(layer(FolderStorage)) for layer in layers]
    for _ in range(60):
        for _ in range(rng.choice([1, 1, 2, 8])):
            edit_at_random(rng, root, outside)
        for layer, follower in zip(layers, followers, strict=True):
            if rng.random() < 0.8:
                assert follower.current() == Follower(layer(Unwatched)).current()
