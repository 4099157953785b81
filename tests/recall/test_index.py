"""However an index came to be, it gives what a fresh one gives."""

import shutil
import tempfile
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from hypothesis import example, given, settings, strategies as st

from context_agent.errors import ContextAgentWarning
from context_agent.messages import Message
from context_agent.notes.notebook import open_recall
from context_agent.recall import ranking
from context_agent.recall.index import index
from context_agent.store.formats.transcript import render
from context_agent.store.store import Store

NOW = datetime(2026, 3, 11, tzinfo=UTC)
QUERIES = ["tea", "my oak ship", "What did Mia say?", "What did we say yesterday?", "牙医 tea"]

PATHS = st.sampled_from(
    ["sessions/a/chat.md", "sessions/a/archive/1.md", "sessions/b/chat.md", "notes.md", "trip.md"]
)
WORDS = st.sampled_from(["tea", "oak", "ship", "the", "牙医", "\n", "long tea. " * 70])
TEXTS = st.lists(WORDS, max_size=4).map(" ".join)
MESSAGES = st.builds(
    Message,
    st.sampled_from(["user", "assistant"]),
    TEXTS,
    name=st.sampled_from([None, "Mia"]),
    timestamp=st.sampled_from([None, NOW, NOW - timedelta(1), NOW - timedelta(9)]),
).map(render)
SCRAPS = st.sampled_from(["\n", "## user", "user\n", "---\n", "## User\n", " (ts=", "- oak\n"])
SCRAPS |= st.sampled_from(["=======\n", "## user\n<<<<<<< ours\n"])
NOTES = st.sampled_from(
    ["- tea\n", "- oak ship\n", "- ~~my oak~~\n", "## Ship\n", "- [ ] tea yesterday\n", "\n"]
) | TEXTS.map("- {}\n".format)
STEPS = st.one_of(
    st.tuples(
        st.sampled_from(["append", "insert", "prepend", "reverse"]),
        st.just("notes.md"),
        st.lists(NOTES, max_size=4).map("".join),
    ),
    st.tuples(st.just("append"), PATHS, st.lists(MESSAGES, min_size=1, max_size=3).map("".join)),
    st.tuples(st.just("append"), PATHS, st.lists(TEXTS | SCRAPS, max_size=2).map("".join)),
    st.tuples(st.sampled_from(["edit", "halve", "clear", "delete", "reopen"]), PATHS, st.just("")),
)


def change(file, action, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    old = file.read_text(encoding="utf-8") if file.exists() else ""
    lines = old.splitlines(keepends=True)
    new = {
        "prepend": text + old,
        "insert": "".join([*lines[: len(lines) // 2], text, *lines[len(lines) // 2 :]]),
        "reverse": "".join(reversed(lines)),
        "append": old + text,
        "edit": old.replace("tea", "oak", 1),
        "halve": old[: len(old) // 2],
        "clear": "",
    }
    if action in new:
        file.write_text(new[action], encoding="utf-8")
    elif action == "delete":
        file.unlink(missing_ok=True)


def results(recall):
    hits = [
        recall.search(query, limit=4, with_neighbours=loosely, now=NOW)
        for query in QUERIES
        for loosely in (False, True)
    ]
    return hits, recall.search("tea", within="sessions/a"), recall.sittings([], "sessions/b", None)


@settings(max_examples=80)
@example(
    [
        ("append", "sessions/a/chat.md", "## user\n\nMia likes tea\n"),
        ("append", "sessions/b/chat.md", "## user (name=Mia)\n\noak\n"),
        ("delete", "sessions/b/chat.md", ""),
    ],
    99,
    10**6,
)
@given(
    st.lists(STEPS, min_size=4, max_size=16),
    st.sampled_from([0.03, 1, 99]),
    st.sampled_from([0, 1000, 10**6]),
)
def test_any_run_of_changes_gives_the_results_of_a_rebuild(steps, unsaved_share, segment_bytes):
    with (
        warnings.catch_warnings(),
        tempfile.TemporaryDirectory() as folder,
        patch("context_agent.recall.index.live.MAX_UNSAVED_SHARE", unsaved_share),
        patch.object(ranking, "_LEAST_SEEDS", 3),
    ):
        warnings.simplefilter("ignore", ContextAgentWarning)  # of the merge conflicts
        root, copy = Path(folder, "store"), Path(folder, "copy")
        recall = open_recall(Store.open(root))
        with patch.multiple(index, SEGMENT_BYTES=segment_bytes, _BATCH=3):
            for action, path, text in steps:
                change(root / path, action, text)
                if action == "reopen":
                    recall.close()
                recall.refresh()
        shutil.copytree(root, copy, ignore=shutil.ignore_patterns(".cache"))
        assert results(recall) == results(open_recall(Store.open(copy)))
