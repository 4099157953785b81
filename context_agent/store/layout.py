"""Where things lie in a store, and what a path's name says about its file."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal

from context_agent import limits
from context_agent.errors import ArgumentError
from context_agent.patterns import lazy_pattern

FORMAT_VERSION = 1

NOTES, TODO, DECISIONS, CONTEXT = NOTE_FILES = "NOTES.md", "TODO.md", "DECISIONS.md", "CONTEXT.md"
OUR_PREFIX = "context-agent-"
"""Starts a note file's name where the folder has a document of that name."""
VERSIONS = ".marks.json"
PENDING_ERASURE = ".erasing.json"
NOTE_ARCHIVE = "ARCHIVE.md"
IGNORE = ".memoryignore"
UNFINISHED = ".unfinished"
"""How far each session's unfinished turn is stored. It lies outside the session's folder, so that
removing that does not make the turn look new."""
IMPORTED = "imported"
IMPORT_LEDGER = ".imported.json"
SKILLS = "skills"
SESSIONS = "sessions"
HISTORY = ".history"
INPUT_HISTORY = f"{HISTORY}/input.jsonl"
ORIGINALS = f"{HISTORY}/originals"

CHAT = "chat.md"
SUMMARY = "session_summary.md"
EARLIER_SUMMARIES = "earlier_summaries.md"
CHECKPOINT = "checkpoint.md"
SESSION_INFO = "session.json"
AGENT_STATE = "agent_state.json"
ARCHIVE = "archive"
AGENTS = "agents"

TEXT_SUFFIXES = ".md", ".markdown", ".txt"

Kind = Literal["transcript", "summary", "checkpoint", "document"]

_SESSION_FILE = lazy_pattern(
    rf"({SESSIONS}/[^/]+(?:/{AGENTS}/[^/]+)*)/(?:({ARCHIVE}/[^/]+)|([^/]+)|.+)", re.DOTALL
)
_SESSION_KINDS: dict[str, Kind] = {
    CHAT: "transcript",
    SUMMARY: "summary",
    EARLIER_SUMMARIES: "summary",
    CHECKPOINT: "checkpoint",
}
_NOTE_FILES = {
    start + name: name for name in (*NOTE_FILES, NOTE_ARCHIVE) for start in ("", OUR_PREFIX)
}
_IN_ANY_CASE = {path.lower(): name for path, name in _NOTE_FILES.items()}
_NOT_THE_OWNERS = lazy_pattern(
    rf"(?!{SESSIONS}/)(?:.*/)?(?:node_modules|bower_components|(?:site|dist)-packages|venv|Pods"
    r"|[^/]+\.(?:egg|dist)-info|vendor/[^/]+/[^/]+|logseq/version-files|__MACOSX|#recycle"
    r"|(?:[^/]*\.)?bak|(?i:backups?)[-_ /]\d{4}-?\d\d[^/]*)/"
)
"""The folders of a project's dependencies, and of backups."""
_READ_BY_A_TOOL = lazy_pattern(
    r"(?:(?:(?:dev|test|docs?)[-_])?(?:requirements|constraints)(?:[-_.][a-z\d]+)?"
    r"|CMakeLists|conanfile|robots|runtime)\.txt"
)
_WRITTEN_BY_US = lazy_pattern(
    rf"(?is)(?:{HISTORY}/.+/)?{SESSIONS}/.+/(?:{CHAT}|{ARCHIVE}/[^/]+|[^/]+\.json)|\.\w.*\.jsonl?"
)
_FORBIDDEN = lazy_pattern(r'[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff<>:"/\\|?*]')
_DEVICE = lazy_pattern(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)
_NAME_BYTES = 128


def default_text(path: str) -> str:
    """What an empty or cleared file holds: its heading."""
    if folder := session_folder_of(path):
        return session_title(folder)
    return f"# {(note_file_like(path) or path).rpartition('.')[0].upper()}\n\n"


def session_title(folder: str) -> str:
    return f"# Session {folder.rpartition('/')[2]}\n\n"


def session_folder(session_id: str) -> str:
    return f"{SESSIONS}/{check_name('session_id', session_id)}"


def session_folder_of(path: str) -> str | None:
    """The folder of the session, or of the sub-agent's session, that holds this file."""
    match = _SESSION_FILE.fullmatch(path)
    return match[1] if match else None


def source_of(folder: str, message_id: str) -> str:
    """How a note cites a message of the session in `folder`."""
    return f"{folder.removeprefix(f'{SESSIONS}/')}/{message_id}"


def kind_of(path: str) -> Kind | None:
    """How a file is read as memory. None for skills, editors' lock files and all that is not text.

    Whether it is read also depends on the files around it, which `MemoryFiles` knows.
    """
    match = _SESSION_FILE.fullmatch(path)
    if match and match[3] and (kind := _SESSION_KINDS.get(match[3].lower())):
        return kind
    if not may_be_memory(path) or path.rpartition("/")[2][0] == "~":
        return None
    if match and match[2] and path.lower().endswith(".md"):
        return "transcript"
    return "document"


def kind_if_listed(path: str) -> Kind | None:
    """As `kind_of`, but `skills/` holds documents: it is listed only in a plain folder."""
    if path.startswith(f"{SKILLS}/"):
        return kind_of(f"./{path}")
    return kind_of(path)


def memory_among(paths: Iterable[str], *, with_skills: bool) -> list[str]:
    """The paths that have a `kind_of`, or a `kind_if_listed`. Each file name is judged once."""
    verdicts: dict[str, bool] = {}
    found = []
    for path in paths:
        if (name := path.rpartition("/")[2]) not in verdicts:
            verdicts[name] = kind_of(name) is not None
        is_skill = not with_skills and path.startswith(f"{SKILLS}/")
        if verdicts[name] and not is_skill and not _NOT_THE_OWNERS.match(path):
            found.append(path)
    return found


def is_text(path: str) -> bool:
    return path.lower().endswith(TEXT_SUFFIXES)


def may_be_memory(path: str) -> bool:
    """Whether it is text, but no skill, dependency, backup or file like `requirements.txt`."""
    is_for_a_tool = _READ_BY_A_TOOL.fullmatch(path.rpartition("/")[2]) or _NOT_THE_OWNERS.match(
        path
    )
    return is_text(path) and not path.startswith(f"{SKILLS}/") and not is_for_a_tool


def is_written_by_us(path: str) -> bool:
    """Whether it is a transcript or bookkeeping, or the history's copy of one."""
    return bool(_WRITTEN_BY_US.fullmatch(path))


def most_bytes(path: str) -> int:
    """Past this size a file is not even loaded. No character takes more than four bytes."""
    is_document = not path.startswith(".") and kind_of(path) == "document"
    return min(4 * limits.NOTE_FILE_CHARS, limits.FILE_BYTES) if is_document else limits.FILE_BYTES


def is_note_file(path: str) -> bool:
    """Whether it is one of the four, or their archive, by a name that we give it."""
    return path in _NOTE_FILES


def note_file_like(path: str) -> str | None:
    """The note file that this one is, or is named like. `Store.find` knows which of the two."""
    return _IN_ANY_CASE.get(path.lower())


def is_owners_document(path: str) -> bool:
    """Whether this is memory that its owner named, so that the name says what it is about."""
    return not is_note_file(path) and kind_if_listed(path) == "document"


def check_name(argument: str, name: object) -> str:
    """Refuse a name that could not be one folder on every system."""
    if fault := _name_fault(name):
        shown = repr(name) if len(repr(name)) < 60 else f"{repr(name)[:50]}…"
        raise ArgumentError(f"{argument} {shown} {fault}")
    return str(name)


def check_path(path: str) -> str:
    """Refuse a path that could lead out of a store, or to what a back end keeps for itself."""
    parts = set(re.split(r"[/\\]", path))
    if parts & {"", ".", "..", ".cache", ".lock", ".git"} or re.search(r"^[A-Za-z]:|\x00", path):
        raise ArgumentError(f"{path!r} is not the path of a file in the store, such as {NOTES}")
    return path


def safe_name(text: str) -> str:
    """A valid name for any text: the text itself if it is one, and never the same for two texts."""
    if not _name_fault(text):
        return text
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]
    stem = re.sub(r"\W+", "-", text)[:24].strip("-")
    return f"{stem}-{digest}".lstrip("-")


def _name_fault(name: object) -> str | None:
    if not isinstance(name, str):
        return "is not a string"
    if not name.strip():
        return "is empty"
    if found := _FORBIDDEN.search(name):
        return f"may not hold {found[0]!r}"
    if name != name.strip().strip("."):
        return "may not start or end with a dot or a space"
    if len(name.encode()) > _NAME_BYTES:
        return f"is longer than {_NAME_BYTES} bytes"
    if _DEVICE.fullmatch(name):
        return "is a name that Windows reserves"
    return None
