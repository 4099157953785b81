"""The files of an export, be it one file, a folder or a zip archive. Nothing is unpacked."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from context_agent import limits
from context_agent.errors import ArgumentError
from context_agent.store.formats.document import decode

_WANTED = (".json", ".jsonl", ".ndjson", "skills.md", "checkpoint.md")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)


@dataclass(frozen=True)
class ExportFile:
    """A file on disk or in an archive, which is read only when its text is needed."""

    path: PurePosixPath
    """Absolute. For a file in an archive, it starts with the archive's path."""
    shown: str
    size: int
    read: Callable[[], bytes]

    def text(self) -> str:
        limits.check("the file", self.size, limits.IMPORT_BYTES, "bytes")
        try:
            return decode(self.shown, self.read()).text
        except (OSError, *_ZIP_FAULTS) as error:
            raise ArgumentError(f"cannot be read: {_cause(error)}") from error


@contextmanager
def files_in(path: Path, on_problem: Callable[[str], None]) -> Iterator[list[ExportFile]]:
    """The file at `path` whatever its name, or those of a folder or archive with known names."""
    with ExitStack() as stack:
        try:
            if path.is_dir():
                files = list(_walk(path, on_problem))
            elif path.suffix.lower() == ".zip" or (path.is_file() and zipfile.is_zipfile(path)):
                files = list(_members(path, stack.enter_context(zipfile.ZipFile(path))))
            else:
                files = [_on_disk(path)]
        except (OSError, ValueError, *_ZIP_FAULTS) as error:
            raise ArgumentError(f"{path}: cannot be read: {_cause(error)}") from error
        yield sorted(files, key=lambda file: file.path)


def _walk(root: Path, on_problem: Callable[[str], None]) -> Iterator[ExportFile]:
    def report(error: OSError) -> None:
        on_problem(f"{error.filename}: cannot be read: {_cause(error)}")

    for folder, folders, names in os.walk(root, onerror=report):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        for name in filter(_is_wanted, names):
            try:
                yield _on_disk(Path(folder, name))
            except OSError as error:
                report(error)


def _members(path: Path, archive: zipfile.ZipFile) -> Iterator[ExportFile]:
    for member in archive.infolist():
        inner = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
        if _is_wanted(inner.name) and not any(map(_is_clutter, inner.parent.parts)):
            read = partial(archive.read, member)
            yield ExportFile(_absolute(path) / inner, f"{path}/{inner}", member.file_size, read)


def _on_disk(path: Path) -> ExportFile:
    return ExportFile(_absolute(path), str(path), path.stat().st_size, path.read_bytes)


def _absolute(path: Path) -> PurePosixPath:
    return PurePosixPath((path.parent.resolve() / path.name).as_posix())


def _is_wanted(name: str) -> bool:
    return name.lower().endswith(_WANTED) and not name.startswith(".")


def _is_clutter(folder: str) -> bool:
    return folder in ("__MACOSX", "node_modules") or (folder[0] == "." and folder != ".kader")


def _cause(error: Exception) -> object:
    return getattr(error, "strerror", None) or error
