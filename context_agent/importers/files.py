"""The files of an export, be it one file, a folder or a zip archive."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from context_agent import limits
from context_agent.errors import ArgumentError, LimitError
from context_agent.store import layout
from context_agent.store.formats.document import decode
from context_agent.store.ignoring import IgnoreRules

_WANTED = (".json", ".jsonl", ".ndjson", ".md", ".markdown", ".zip", "opencode.db")
_MOST_ARCHIVES, _DEEPEST = 200, 3
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)


class PassedOver(Exception):
    """Why something is left out, though it is not at fault."""


@dataclass(frozen=True)
class ExportFile:
    """A file on disk or in an archive, which is read only when its text is needed."""

    path: PurePosixPath
    """Absolute. For a file in an archive, it starts with the archive's path."""
    shown: str
    size: int
    open: Callable[[], IO[bytes]]
    depth: int = 0
    """How many archives it lies within."""

    def text(self) -> str:
        limits.check("the file", self.size, limits.IMPORT_BYTES, "bytes")
        with self.stream() as file:
            return decode(self.shown, file.read()).text

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        try:
            with self.open() as file:
                yield file
        except (OSError, *_ZIP_FAULTS) as error:
            raise ArgumentError(f"cannot be read: {_cause(error)}") from error


def files_in(path: Path, stack: ExitStack, on_problem: Callable[[str], None]) -> list[ExportFile]:
    """The file at `path` whatever its name, or those of a folder or archive with known names."""
    archives = _Archives(stack, on_problem)
    try:
        if path.is_dir():
            files = archives.expanded(_walk(path, on_problem))
        elif path.suffix.lower() == ".zip" or (path.is_file() and zipfile.is_zipfile(path)):
            files = archives.members(_on_disk(path))
        else:
            files = [_on_disk(path)]
    except (OSError, ValueError, *_ZIP_FAULTS) as error:
        raise ArgumentError(f"{path}: cannot be read: {_cause(error)}") from error
    return sorted(files, key=lambda file: file.path)


def absolute(path: Path) -> PurePosixPath:
    resolved = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return PurePosixPath(resolved.as_posix())


class _Archives:
    """Opens zip archives, also within others, and bounds what those inner ones unpack to."""

    def __init__(self, stack: ExitStack, on_problem: Callable[[str], None]) -> None:
        self._stack, self._on_problem = stack, on_problem
        self._opened = self._unpacked = 0

    def expanded(self, files: Iterable[ExportFile]) -> list[ExportFile]:
        """With each archive's members in its place. A bad one costs only itself."""
        found = []
        for file in files:
            try:
                found += self.members(file) if file.path.suffix.lower() == ".zip" else [file]
            except (OSError, ValueError, LimitError, *_ZIP_FAULTS) as error:
                self._on_problem(f"{file.shown}: cannot be read: {_cause(error)}")
        return found

    def members(self, file: ExportFile) -> list[ExportFile]:
        self._opened += 1
        limits.check("the export", self._opened, _MOST_ARCHIVES, "archives")
        limits.check("the export", file.depth + 1, _DEEPEST, "archives within each other")
        archive = self._stack.enter_context(zipfile.ZipFile(self._seekable(file)))
        members = list(_members(file, archive))
        if file.depth:
            self._count(sum(each.size for each in members if each.path.suffix.lower() != ".zip"))
        return self.expanded(members)

    def _seekable(self, file: ExportFile) -> IO[bytes]:
        """Each jump within a compressed member would unpack it from its start."""
        if not file.depth:
            return self._stack.enter_context(file.open())
        self._count(file.size)
        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with file.open() as member:
            shutil.copyfileobj(member, copy)
        return copy

    def _count(self, size: int) -> None:
        total = self._unpacked + size
        limits.check("the content of the inner archives", total, limits.IMPORT_BYTES, "bytes")
        self._unpacked = total


def _walk(root: Path, on_problem: Callable[[str], None]) -> Iterator[ExportFile]:
    def report(error: OSError) -> None:
        on_problem(f"{error.filename}: cannot be read: {_cause(error)}")

    ignore = root / layout.IGNORE
    rules = IgnoreRules(_on_disk(ignore).text() if ignore.is_file() else "")
    for folder, folders, names in os.walk(root, onerror=report):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        for name in filter(_is_wanted, names):
            if rules.excludes(Path(folder, name).relative_to(root).as_posix()):
                continue
            try:
                yield _on_disk(Path(folder, name))
            except OSError as error:
                report(error)


def _members(file: ExportFile, archive: zipfile.ZipFile) -> Iterator[ExportFile]:
    for member in archive.infolist():
        inner = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
        if _is_wanted(inner.name) and not any(map(_is_clutter, inner.parent.parts)):
            path, shown = file.path / inner, f"{file.shown}/{inner}"
            read = partial(archive.open, member)
            yield ExportFile(path, shown, member.file_size, read, file.depth + 1)


def _on_disk(path: Path) -> ExportFile:
    return ExportFile(absolute(path), str(path), path.stat().st_size, lambda: path.open("rb"))


def _is_wanted(name: str) -> bool:
    return name.lower().endswith(_WANTED) and not name.startswith(".")


def _is_clutter(folder: str) -> bool:
    return folder in ("__MACOSX", "node_modules") or (folder[0] == "." and folder != ".kader")


def _cause(error: Exception) -> object:
    return getattr(error, "strerror", None) or error
