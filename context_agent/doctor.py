"""Checking a store: what cannot be understood, where, and how to fix it.

The check reads with the same code as the agent. It takes no lock and changes nothing.
"""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from context_agent.errors import ArgumentError, ContextAgentWarning, Finding, LimitError, StoreError
from context_agent.notes.format.outline import Outline, read_outline
from context_agent.notes.format.tasks import DUE, REPEATS
from context_agent.notes.upgrade import UpgradingStore, migrated
from context_agent.skills.catalog import Catalog
from context_agent.store import git, layout
from context_agent.store.backends.location import open_storage, require_store
from context_agent.store.formats import transcript as chat
from context_agent.store.formats.document import decode
from context_agent.store.history import RECORD, History
from context_agent.store.store import Store, body_of

_OUR_JSON = (layout.SESSION_INFO, layout.AGENT_STATE, layout.VERSIONS, layout.PENDING_ERASURE)

_NEAR_HEADING = (
    "this line starts no message, and is read as part of the one above. "
    "To start one, put `## User` or `## Assistant` on a line of its own."
)
_NO_MESSAGE = (
    "this text is in no message, so it is searched but is no part of the conversation. "
    "Put `## User` or `## Assistant` above it."
)
_TORN = "this heading stops within its brackets, as after a crash. Close them, or delete the line."
_NO_SUCH_DAY = (
    "this due date is no real day, so the todo has none. Write a day in the form YYYY-MM-DD."
)
_NO_RULE = "this rule cannot be read, so nothing repeats. Write it as “every 2 weeks on Friday”."
_NO_TIME = "this message has no date, as its time is unreadable. Write ts=2026-03-02T09:15:00Z."
_NO_CALLS = (
    "this message's tool-calls block is missing or not JSON, and is read as text. "
    "Fix the block, or delete calls= from the heading."
)
_STRAY_COPY = (
    "this looks like a sync tool's or an editor's copy of {}, so it is not read. "
    "Move what you need into that file and delete it. To have it read, rename it, "
    f"or put ! and its name on a line of {layout.IGNORE}."
)
_NOT_SEARCHED = (
    "only .md, .markdown and .txt files are searched. "
    f"Save its text as one of those, or name it in {layout.IGNORE}."
)
_OTHER_DOCUMENTS = (
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".epub", ".html", ".htm", ".eml"),
    *(".org", ".rst", ".adoc", ".tex", ".text", ".mdx", ".mdown", ".mkd", ".qmd", ".rmd"),
    *(".csv", ".tsv", ".xls", ".xlsx", ".ods", ".ppt", ".pptx", ".odp", ".ipynb", ".canvas"),
    *(".enex", ".one", ".opml"),
)
_OTHER_CASE = (
    "{} differs from this name only in case, and is the one that is kept up. "
    "Make one file of the two."
)
_SAME_HEADING = "line {} has this heading too. The notes under both are read. Put them under one."
_GIT_RULES = "for git to leave out the store's working files, add these lines: {}."
_BROKEN_LINK = "this link leads to {}, which is not there. Bring that back, or delete the link."
_READ_ONLY = "the store is read-only, so no turn can be saved. Make the folder writable."
_INTERRUPTED = "an erasure was interrupted. Open the store, as with `search`, to finish it."


def check_store(storage_dir: str | os.PathLike[str] = ".context_agent") -> list[Finding]:
    """All that needs the owner's attention in a store that exists, by file and line."""
    require_store(storage_dir)
    with closing(open_storage(storage_dir, read_only=True)) as storage:
        store = UpgradingStore(storage)
        paths: list[str] = []
        found = _findings(".", lambda: paths.extend(storage.list(hidden=True)))
        found += _findings(layout.SKILLS, lambda: _load_skills(store))
        memory: set[str] = set()
        found += _findings(".", lambda: memory.update(store.files.list()))
        found += _findings(".", lambda: _check_names(sorted(memory)))
        found += _findings(".", lambda: _check_unread(store, paths))
        if root := storage.root:
            found += _findings(".", lambda: _check_folder(root))
        if git.working_tree(storage):
            found += _findings(".", lambda: _check_git_files(store))
        for path in paths:
            found += _findings(path, partial(_check_file, store, path, path in memory))
    return sorted(set(found))


def _findings(path: str, check: Callable[[], Iterable[Finding] | None]) -> list[Finding]:
    """What a check returns, warns of or raises. What names no place of its own is about `path`."""
    found: list[Finding] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ContextAgentWarning)
        try:
            found += check() or ()
        except (LimitError, StoreError) as error:
            where, line, problem = error.finding or (path, 1, str(error))
            if isinstance(error, LimitError):
                problem += ". It is not read. Bring it under the limit."
            elif not problem.endswith("."):
                problem += ". Make it a file that you can read."
            found.append(Finding(where, line, problem))
    for each in caught:
        if isinstance(warning := each.message, ContextAgentWarning):
            found.append(warning.finding or Finding(path, 1, str(warning)))
    return found


def _load_skills(store: Store) -> None:
    Catalog(store).skills()


def _check_file(store: Store, path: str, is_memory: bool) -> Iterator[Finding]:
    name, kind = path.rpartition("/")[2], layout.kind_of(path)
    if re.fullmatch(rf"{layout.HISTORY}/\d+/{RECORD}", path):
        History(store).revisions(path.rpartition("/")[0])
    elif name in _OUR_JSON and (path == name or layout.session_folder_of(path)):
        if store.read_json(path) and path == layout.PENDING_ERASURE:
            yield Finding(path, 1, _INTERRUPTED)
    elif is_memory:
        document = decode(path, store.storage.read(path))
        yield from document.problems()
        if kind == "transcript":
            yield from _check_transcript(path, document.text)
        else:
            outline = read_outline(migrated(document).text, path)
            yield from outline.problems
            if layout.is_note_file(path) and git.working_tree(store.storage):
                yield from _check_headings(outline)
            for note in outline.notes:
                if note.status and not note.struck and not note.due and DUE.search(note.text):
                    yield Finding(path, note.line, _NO_SUCH_DAY)
                if note.kind == "todo" and not note.repeats and REPEATS.search(note.text):
                    yield Finding(path, note.line, _NO_RULE)


def _check_headings(outline: Outline) -> Iterator[Finding]:
    """A merge can double one. Under different headings, the same title is another topic."""
    above: dict[int, str] = {}
    first_lines: dict[tuple[str, ...], int] = {}
    for title, level, line, *_ in outline.sections:
        above = {n: each for n, each in above.items() if n < level} | {level: title.casefold()}
        if (first_line := first_lines.setdefault(tuple(above.values()), line)) != line:
            yield Finding(outline.path, line, _SAME_HEADING.format(first_line))


def _check_transcript(path: str, text: str) -> Iterator[Finding]:
    faults = [(match.start(), _NEAR_HEADING) for match in chat.NEAR_HEADING.finditer(text)]
    head = chat.preamble(text)
    if (stray := body_of(head)) and not re.fullmatch(r"#+ .*|<{7}.*", stray):
        faults.append((max(0, head.rfind(stray)), _NO_MESSAGE))
    messages = {entry.start: entry.message for entry in chat.parse(text)}
    for heading in chat.HEADING.finditer(text):
        fields, message = chat.heading_fields(heading), messages.get(heading.start())
        if not message or chat.is_torn(heading):
            faults.append((heading.start(), _TORN))
        elif "ts" in fields and not message.timestamp:
            faults.append((heading.start(), _NO_TIME))
        elif "calls" in fields and not message.tool_calls:
            faults.append((heading.start(), _NO_CALLS))
    line, place = 1, 0
    for start, fault in sorted(faults):
        line, place = line + text.count("\n", place, start), start
        yield Finding(path, line, fault)


def _check_unread(store: Store, paths: list[str]) -> Iterator[Finding]:
    """The files that their owner may take for memory, and has not left out on purpose."""
    for path, original in store.files.copies().items():
        yield Finding(path, 1, _STRAY_COPY.format(original))
    rules = store.files.ignore_rules()
    for path in paths:
        is_wanted = "/." not in f"/{path}" and not path.startswith(f"{layout.SKILLS}/")
        if is_wanted and path.lower().endswith(_OTHER_DOCUMENTS) and not rules.excludes(path):
            yield Finding(path, 1, _NOT_SEARCHED)


def _check_names(paths: list[str]) -> Iterator[Finding]:
    spellings = {name.lower(): name for name in layout.NOTE_FILES if name in paths}
    for path in paths:
        if (used := spellings.setdefault(path.lower(), path)) != path:
            yield Finding(path, 1, _OTHER_CASE.format(used))
        if (folder := layout.session_folder_of(path)) and path == f"{folder}/{layout.CHAT}":
            try:
                layout.check_name("the session's name", folder.rpartition("/")[2])
            except ArgumentError as error:
                yield Finding(path, 1, f"{error}, so it cannot be resumed. Rename its folder.")


def _check_git_files(store: Store) -> Iterator[Finding]:
    """One that is missing is written with the next change, but the user's own is never touched."""
    if (raw := store.storage.read(git.IGNORE)) is not None:
        lines = {line.strip().lstrip("/") for line in decode(git.IGNORE, raw).text.split("\n")}
        missing = [f"`{rule}`" for rule in git.LOOSE_FILES if rule.lstrip("/") not in lines]
        if missing and "*" not in lines:
            yield Finding(git.IGNORE, 1, _GIT_RULES.format(", ".join(missing)))


def _check_folder(root: Path) -> Iterator[Finding]:
    """What a listing of files does not show."""
    if not os.access(root, os.W_OK):
        yield Finding(".", 1, _READ_ONLY)
    for name in layout.NOTE_FILES:
        if (root / name).is_dir():
            yield Finding(name, 1, "this is a folder, where a file belongs. Rename it.")
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name[0] != "."]
        for link in (Path(folder, name) for name in names if name[0] != "."):
            if os.path.islink(link) and not os.path.exists(link):  # noqa: PTH110, PTH114
                path = link.relative_to(root).as_posix()
                yield Finding(path, 1, _BROKEN_LINK.format(link.readlink()))
