"""`.memoryignore`: the files that the owner keeps out of the memory, in gitignore's syntax."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from context_agent.errors import Finding
from context_agent.patterns import lazy_pattern
from context_agent.store import layout
from context_agent.store.links import LinkResolver

_WINDOWS_SEPARATOR = lazy_pattern(r"(?<=[^\\])\\(?=\w|$|\*(?:\*|\.|$))")
_NO_PATTERN = "this line is no gitignore pattern, and leaves nothing out. Fix or delete it."


class IgnoreRules:
    """The patterns of a `.memoryignore`. As elsewhere in a store, case does not matter."""

    def __init__(self, text: str, root: Path | None = None) -> None:
        """With the store's `root`, a link is left out if what it leads to is."""
        self._root = root
        self._links: LinkResolver | None = None
        self.problems: list[Finding] = []
        self._spec = None
        self._folders = {"": False}
        if not text.strip():
            return
        from pathspec import GitIgnoreSpec

        patterns = []
        for number, line in enumerate(text.split("\n"), 1):
            pattern = _as_git_reads_it(line)
            try:
                GitIgnoreSpec.from_lines([pattern], backend="simple")
                patterns.append(pattern)
            except (ValueError, re.error):
                self.problems.append(Finding(layout.IGNORE, number, _NO_PATTERN))
        self._spec = GitIgnoreSpec.from_lines(patterns, backend="simple")
        # pathspec judges only files as git does, so a folder is put to it as one.
        as_files = [pattern.removesuffix("/") for pattern in patterns if pattern.strip("!/")]
        self._of_folders = GitIgnoreSpec.from_lines(as_files, backend="simple")

    def excludes(self, path: str) -> bool:
        """The agent's four note files cannot be left out, or it could take no notes."""
        if not self._spec or (layout.is_note_file(path) and path != layout.NOTE_ARCHIVE):
            return False
        if self._verdict(path):
            return True
        target = self._target(path)
        return target != path and self._verdict(target) is True

    def includes(self, path: str, rather_than: str) -> bool:
        """Whether a `!` pattern asks for this file, and is not the one that asks for that."""
        if not self._spec or self._verdict(path) is not False:
            return False
        check = self._spec.check_file
        return check(_folded(path)).index != check(_folded(rather_than)).index

    def forget_links(self) -> None:
        """Have links resolved anew, as they may lead elsewhere by now."""
        self._links = None

    def _target(self, path: str) -> str:
        """Where in the store the file really is."""
        if not self._root:
            return path
        links = self._links = self._links or LinkResolver(self._root)
        file = links.target(path)
        is_in_store = file and file.is_relative_to(links.root)
        return file.relative_to(links.root).as_posix() if file and is_in_store else path

    def _verdict(self, path: str) -> bool | None:
        """As in git, nothing is taken back in under a folder that is left out."""
        if self._excludes_folder(path.rpartition("/")[0]):
            return True
        return self._spec.check_file(_folded(path)).include if self._spec else None

    def _excludes_folder(self, folder: str) -> bool:
        if folder not in self._folders:
            is_named = self._of_folders.match_file(_folded(folder))
            self._folders[folder] = is_named or self._excludes_folder(folder.rpartition("/")[0])
        return self._folders[folder]


def _as_git_reads_it(line: str) -> str:
    """Git would match nothing for an indented line, `./private` or `private\\diary.md`."""
    pattern = _WINDOWS_SEPARATOR.sub("/", line.replace("\xa0", " ").strip(" \t\ufeff"))
    pattern = re.sub(r"/\*\*(?=/?$)", "/**/*", pattern)  # or it would match the folder itself
    return _folded(re.sub(r"^(!?)\./", r"\1/", pattern))


def _folded(text: str) -> str:
    with suppress(UnicodeError):  # in an ASCII locale, a file's name comes as escaped bytes
        text = text.encode(errors="surrogateescape").decode()
    return unicodedata.normalize("NFC", text).lower()
