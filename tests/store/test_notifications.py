"""A folder's changes: what they cost, and each case in which notifications cannot be trusted."""

import errno
import gc
import mmap
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from benchmarks import edits
from context_agent import ContextAgentWarning, Memory
from context_agent.store.backends import change_log
from context_agent.store.backends.folder import file_systems, notifications, watched_tree
from context_agent.store.backends.folder.notifications import Notifier, notifier
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.store import Store
from tests.forking import child, needs_fork

inotify_simple = pytest.importorskip("inotify_simple")
pytestmark = needs_fork


@pytest.fixture(autouse=True)
def local(tmp_path):
    if not file_systems.is_local(tmp_path):
        pytest.skip("the temporary folder is not on a local file system")


class Feed:
    """`feed()`: the size of each file, known only from `changes`. `last` is the latest answer."""

    def __init__(self, source):
        self.source, self.last, self.sizes = source, None, {}
        self()

    def __call__(self):
        self.last = self.source.changes(self.last and self.last.cursor)
        sizes = {path: stamp and stamp[0] for path, stamp in self.last.stamps.items()}
        merged = sizes if self.last.is_full else self.sizes | sizes
        self.sizes = {path: size for path, size in merged.items() if size is not None}
        return self.sizes


def put(path, size=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"x" * size)
    return path


def follow(root):
    """A feed whose stamps have settled, so that no file is looked at again for that reason."""
    time.sleep(0.03)
    return Feed(FolderStorage(root))


def watched_inodes():
    lines = []
    for descriptor in Path("/proc/self/fdinfo").iterdir():
        if descriptor.exists():
            lines += descriptor.read_text().splitlines()
    return [int(line.split()[2][4:], 16) for line in lines if line.startswith("inotify")]


@pytest.fixture
def looks(monkeypatch):
    """The paths on which `stat`, `lstat` or `scandir` is called."""
    calls = []
    for name in ("stat", "lstat", "scandir"):
        call = getattr(os, name)
        monkeypatch.setattr(os, name, lambda p, call=call, **k: calls.append(p) or call(p, **k))
    return calls


@pytest.fixture
def own_notifier(monkeypatch):
    fresh = Notifier()
    monkeypatch.setattr(watched_tree, "notifier", fresh)
    return fresh


def test_no_edit_of_any_kind_is_missed(tmp_path):
    made, missed = edits.run(tmp_path, 80)
    assert missed == [] and len(made) == 10


@pytest.mark.parametrize("name", ["sessions/s{}/chat.md", "vault/Idea {}.md"])
def test_a_turn_does_not_look_at_files_that_have_not_changed(root, make_agent, looks, name):
    source = root.with_name("team")
    for number in range(50):
        put(root / name.format(f"untouched{number}"))
        put(source / f"untouched{number}.md")
    for path in ("Plan.md", "Plan 2.md", "Plan.bak.md", "skills/untouched.txt"):
        put(root / path)
    (root / ".memoryignore").write_text("private/\n")
    time.sleep(0.03)
    agent = make_agent(sources=[source])
    agent.chat("Do I keep bees?")
    looks.clear()
    for path in (root / "vault/New.md", root / "sessions/new/chat.md", source / "New.md"):
        put(path)
    (root / "Plan.md").unlink()
    (root / "CONTEXT.md").unlink()
    agent.chat("And wasps?")
    assert looks and [path for path in looks if "untouched" in str(path)] == []


def test_the_memory_reports_only_the_files_whose_standing_has_changed(root):
    copy = "a.sync-conflict-20260101-1.md"
    for name in (copy, "b.md", "skills/x/SKILL.md"):
        put(root / name)
    time.sleep(0.03)
    feed = Feed(Store.open(root).files)
    put(root / "a.md")
    assert set(feed()) == {"a.md", "b.md"} and set(feed.last.stamps) == {"a.md", copy}
    (root / "a.md").unlink()
    assert set(feed()) == {copy, "b.md"} and set(feed.last.stamps) == {"a.md", copy}
    (root / ".memoryignore").write_text("b.md")
    assert set(feed()) == {copy}


def test_a_stamp_taken_within_the_tick_is_replaced_by_the_settled_one(root, monkeypatch):
    feed = follow(root)
    changed = put(root / "a.md").stat().st_ctime_ns
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: changed + 1)
        feed()
    early = feed.last.stamps["a.md"]
    time.sleep(0.03)
    feed()
    assert early != feed.last.stamps["a.md"] == FolderStorage(root).list()["a.md"]


def test_a_cursor_older_than_the_log_gets_the_full_listing(root, monkeypatch):
    monkeypatch.setattr(change_log, "MAX_LOGGED", 3)
    old, recent = follow(root), follow(root)
    for number in range(5):
        put(root / f"{number}.md")
        time.sleep(0.03)
        assert len(recent()) == number + 1 and not recent.last.is_full
    assert len(old()) == 5 and old.last.is_full


def test_an_idle_store_keeps_a_bounded_number_of_events(root, monkeypatch):
    monkeypatch.setattr(notifications, "MAX_PENDING", 3)
    feed = follow(root)
    for number in range(5):
        put(root / f"{number}.md")
    assert len(feed()) == 5 and feed.last.is_full


def test_an_edit_after_the_queue_has_overflowed_is_seen(root):
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if room > 100_000:
        pytest.skip("the queue is too long to fill")
    noise = [put(root / name) for name in ("one.bin", "two.bin")]  # equal events would be merged
    feed = follow(root)
    for number in range(room + 1):
        os.utime(noise[number % 2])
    put(root / "a.md")
    assert feed() == {"a.md": 1} and feed.last.is_full


@pytest.mark.parametrize("allowed", [0, 1, 2, 3])
def test_what_gets_no_watch_is_polled(root, own_notifier, monkeypatch, allowed):
    add_watch, granted = inotify_simple.INotify.add_watch, iter(range(allowed))

    def limited(self, path, mask):
        if next(granted, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return add_watch(self, path, mask)

    monkeypatch.setattr(inotify_simple.INotify, "add_watch", limited)
    put(root / "a/b/c.md")
    with pytest.warns(ContextAgentWarning, match="max_user_watches"):
        feed = follow(root)
    for path in ("a/b/c.md", "a/b/new.md", "a/d/e.md", "top.md"):
        put(root / path, 2)
        assert feed()[path] == 2


def test_half_of_the_users_watches_are_left_to_other_programs(root, own_notifier, monkeypatch):
    limit = root.with_name("limit")
    limit.write_text("6\n")
    monkeypatch.setattr(notifications, "_WATCH_LIMIT", limit)
    paths = [put(root / f"{number}.md") for number in range(9)]
    with pytest.warns(ContextAgentWarning, match="max_user_watches"):
        feed = follow(root)
    assert len({path.stat().st_ino for path in [root, *paths]} & set(watched_inodes())) == 3
    for path in paths:
        put(path, 2)
    assert set(feed().values()) == {2}


def test_without_an_inotify_instance_the_files_are_polled(root, own_notifier, monkeypatch):
    def refuse(**_):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(inotify_simple, "INotify", refuse)
    with pytest.warns(ContextAgentWarning, match="Too many open files"):
        feed = follow(root)
    put(root / "a/b.md")
    assert feed() == {"a/b.md": 1}


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "fuse.sshfs", "9p", "virtiofs"])
def test_a_remote_file_system_is_not_watched(root, tmp_path, monkeypatch, kind):
    lines = file_systems.MOUNT_TABLE.read_text().splitlines()
    table = tmp_path / "mountinfo"
    table.write_text("".join(f"{line.partition(' - ')[0]} - {kind} host rw\n" for line in lines))
    monkeypatch.setattr(file_systems, "MOUNT_TABLE", table)
    feed = follow(root)
    put(root / "a.md")
    assert feed() == {"a.md": 1} and root.stat().st_ino not in watched_inodes()


def test_a_file_system_that_ignores_case_is_not_watched(root):
    root.mkdir()
    root.with_name(root.name.upper()).symlink_to(root)
    feed = follow(root)
    put(root / "a.md")
    assert feed() == {"a.md": 1} and root.stat().st_ino not in watched_inodes()


MOUNTING = """
import subprocess, sys
from pathlib import Path
from tests.store.test_notifications import follow, put, watched_inodes

root = Path(sys.argv[1])
put(root / "drive/covered.md")
feed = follow(root)
for kind, is_local in [("ramfs", False), ("tmpfs", True)]:
    subprocess.run(["mount", "-t", kind, "none", root / "drive"], check=True)
    assert feed() == {}
    file = put(root / "drive/a.md")
    assert feed() == {"drive/a.md": 1}
    assert (file.stat().st_ino in watched_inodes()) == is_local
    subprocess.run(["umount", root / "drive"], check=True)
    assert feed() == {"drive/covered.md": 1}
"""


def test_a_mount_inside_the_store_is_noticed_and_judged_by_its_own_type(root):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("this user may not have a mount namespace of their own")
    command = [*private, sys.executable, "-c", MOUNTING, root]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


def test_a_child_and_its_parent_each_see_every_change(root):
    feed = follow(root)
    put(root / "before.md")

    def work():
        put(root / "by_child.md")
        seen = feed()
        feed.source.close()  # which must leave the parent's watches alone
        return seen

    with child(work) as result:
        assert set(result()) == set(feed()) == {"before.md", "by_child.md"}
        put(root / "after.md")
        assert "after.md" in feed() and not feed.last.is_full


def test_a_fork_that_ran_no_hooks_is_noticed(root, own_notifier, monkeypatch):
    feed = follow(root)
    monkeypatch.setattr(os, "getpid", lambda: -1)
    put(root / "a.md")
    assert feed() == {"a.md": 1} and feed.last.is_full


def test_links_out_of_the_store_are_followed_wherever_they_come_to_lead(root, tmp_path):
    outside = tmp_path / "outside"
    put(outside / "folder/a.md")
    put(root / "plain.md")
    (root / "folder").symlink_to(outside / "folder")
    (root / "file.md").symlink_to(outside / "file")
    feed = follow(root)
    put(outside / "file")
    put(outside / "folder/a.md", 2)
    assert feed() == {"plain.md": 1, "file.md": 1, "folder/a.md": 2}
    outside.rename(tmp_path / "moved")
    put(outside / "folder/b.md")
    assert feed() == {"plain.md": 1, "folder/b.md": 1}


@pytest.mark.parametrize("path", ["a.md", "sessions/s/chat.md"])
def test_an_edit_through_a_new_hard_link_is_seen(root, tmp_path, path):
    put(root / path)
    feed = follow(root)
    (tmp_path / "other").hardlink_to(root / path)
    put(tmp_path / "other", 2)
    assert feed() == {path: 2}


def test_among_many_sessions_a_file_with_a_hard_link_is_still_watched(root, tmp_path, monkeypatch):
    monkeypatch.setattr(watched_tree, "WATCHES_FOR_SESSIONS", 0)
    (tmp_path / "other").hardlink_to(put(root / "sessions/s/chat.md"))
    feed = follow(root)
    put(tmp_path / "other", 2)
    assert feed() == {"sessions/s/chat.md": 2}


@pytest.mark.parametrize("level", ["store", "parent"])
@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename(f"{path}.old")])
def test_a_store_that_is_moved_deleted_or_replaced_is_followed_by_its_path(tmp_path, level, remove):
    root = tmp_path / "parent/store"
    folder = root if level == "store" else root.parent
    put(root / "old.md")
    feed = follow(root)
    remove(folder)
    put(root / "new.md")
    assert feed() == {"new.md": 1}
    shutil.rmtree(folder)
    assert feed() == {}
    put(root / "last.md")
    assert feed() == {"last.md": 1}


def test_a_folder_that_is_filled_before_its_watch_or_renamed_is_followed(root):
    feed = follow(root)
    put(root / "a/b/c.md")
    assert feed() == {"a/b/c.md": 1}
    (root / "a").rename(root / "d")
    assert feed() == {"d/b/c.md": 1}
    put(root / "d/b/e.md")
    assert feed() == {"d/b/c.md": 1, "d/b/e.md": 1} and not feed.last.is_full


def test_a_file_that_is_saved_while_its_folder_is_being_read_is_seen(root, monkeypatch):
    feed, scandir = follow(root), os.scandir
    (root / "new").mkdir()

    def then_save(path):
        entries = scandir(path)
        list(entries)
        put(root / "new/late.md")
        return entries

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", then_save)
        assert feed() == {}
    assert feed() == {"new/late.md": 1}


def test_a_link_does_not_make_a_new_session_list_the_whole_store(root):
    (root / "b.md").symlink_to(put(root / "a.md"))
    put(root / "sessions/old/chat.md")
    feed = follow(root)
    put(root / "sessions/new/chat.md")
    feed()
    assert list(feed.last.stamps) == ["sessions/new/chat.md"]


@pytest.mark.parametrize("path", ["plans/a.md", "plans"])
def test_what_a_network_drive_failed_to_show_for_a_moment_comes_back(root, monkeypatch, path):
    def failing(name, **options):
        if str(name).endswith(path):
            raise OSError(errno.EIO, "Input/output error")
        return real(name, **options)

    monkeypatch.setattr(file_systems, "is_local", lambda _: False)
    put(root / "plans/a.md")
    feed, real = follow(root), os.stat
    with monkeypatch.context() as patch, pytest.warns(ContextAgentWarning, match="be reached"):
        patch.setattr(os, "stat", failing)
        assert feed() == {}
    assert feed() == {"plans/a.md": 1}


def test_a_change_of_permissions_is_a_change(root):
    file = put(root / "a.md")
    feed = follow(root)
    file.chmod(0o400)
    feed()
    assert list(feed.last.stamps) == ["a.md"]


def test_a_write_through_a_memory_map_is_seen_once_that_is_closed(root):
    path = put(root / "a.md")
    feed = follow(root)
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:1] = b"y"
    feed()
    assert list(feed.last.stamps) == ["a.md"]


def test_events_that_an_interrupt_drops_are_made_up_for(root, monkeypatch):
    feed, other = follow(root), follow(root.with_name("other"))
    put(root / "a.md")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(notifier, "_deliver", interrupt)
        other()
    assert feed() == {"a.md": 1}


def test_each_thread_sees_its_own_write_whoever_reads_the_event(root):
    def work(name):
        feed = Feed(FolderStorage(root / str(name % 2)))
        path = root / str(name % 2) / f"{name}.md"
        return all(put(path, size) and feed()[path.name] == size for size in range(1, 100))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))


@pytest.mark.parametrize("stores", [1, 1000])
def test_a_thousand_open_storages_need_no_more_descriptors_or_threads(tmp_path, stores):
    def in_use():
        return len(list(Path("/proc/self/fd").iterdir())), threading.active_count()

    follow(tmp_path / "first")
    gc.collect()
    before, watches = in_use(), len(watched_inodes())
    feeds = [Feed(FolderStorage(tmp_path / str(number % stores))) for number in range(1000)]
    assert all(now <= then for now, then in zip(in_use(), before, strict=True))
    assert len(watched_inodes()) == watches + stores
    put(tmp_path / "0/a.md")
    assert feeds[0]() == {"a.md": 1}


def test_watches_go_with_the_last_user_whether_closed_or_collected(root, make_agent):
    inodes = {put(root / "skills/notes/a.txt").parent.stat().st_ino, root.stat().st_ino}
    agent, memory = make_agent(), Memory(root)
    agent.chat("Do I keep bees?")
    memory.search("bees")
    agent.close()
    assert inodes <= set(watched_inodes())
    del memory
    gc.collect()
    assert inodes.isdisjoint(watched_inodes())
