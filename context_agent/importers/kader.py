"""A session folder of kader. Its messages have no times, and sub-agents lie under `executors`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from context_agent.importers.files import ExportFile
from context_agent.importers.json_records import parse
from context_agent.importers.message_list import SessionBuilder
from context_agent.models.json_fields import checked, get, label
from context_agent.sessions.found import FoundSession, Place

_INFO, _STATE, _MESSAGES = "session.json", "state.json", "conversation.json"
CHECKPOINT, _EXECUTORS = "checkpoint.md", "executors"


def whole_session(path: Path) -> Path:
    """The session's folder, if `path` is one of its files."""
    is_part = path.name in (_INFO, _STATE, _MESSAGES)
    has_rest = is_part and all(path.with_name(name).is_file() for name in (_INFO, _MESSAGES))
    return path.parent if has_rest else path


def sessions_among(files: Iterable[ExportFile]) -> dict[PurePosixPath, dict[str, ExportFile]]:
    """Each session's folder, with its files by their paths in it."""
    folders: dict[PurePosixPath, dict[str, ExportFile]] = defaultdict(dict)
    for file in files:
        if file.path.name in (_INFO, _STATE, _MESSAGES, CHECKPOINT):
            above = [each.parent for each in file.path.parents[:2] if each.name == _EXECUTORS]
            folder = above[0] if above else file.path.parent
            folders[folder][str(file.path.relative_to(folder))] = file
    return {
        folder: inside
        for folder, inside in folders.items()
        if (_INFO in inside and inside.keys() & {_STATE, _MESSAGES})
        or any(path.startswith(_EXECUTORS) for path in inside)
    }


def read(
    name: str, files: dict[str, ExportFile], on_problem: Callable[[str], None]
) -> FoundSession:
    session = _read_agent(name, "", files, on_problem)
    for folder in sorted({path.rpartition("/")[0] for path in files} - {"", _EXECUTORS}):
        sub_agent = _read_agent(folder.rpartition("/")[2], f"{folder}/", files, on_problem)
        sub_agent.created = sub_agent.created or session.created
        session.sub_agents.append(sub_agent)
    return session


def _read_agent(
    name: str, folder: str, files: dict[str, ExportFile], on_problem: Callable[[str], None]
) -> FoundSession:
    session = FoundSession("kader", name)
    for path in (_INFO, _STATE, _MESSAGES, CHECKPOINT, f"{_EXECUTORS}/{CHECKPOINT}"):
        if file := files.get(folder + path):
            with (place := Place(file.shown, on_problem)).guard():
                _read_file(session, file, place)
    return session


def _read_file(session: FoundSession, file: ExportFile, place: Place) -> None:
    if file.path.name == CHECKPOINT:
        session.checkpoint = f"{session.checkpoint}\n\n{file.text()}".strip()
        return
    record = checked(parse(file.text()), dict, "the file")
    if file.path.name == _MESSAGES:
        SessionBuilder(session).add_all(get(record, "messages", list), place)
    elif file.path.name == _STATE:
        session.state = get(record, "state", dict)
    else:
        session.name = label(record, "session_id") or session.name
        session.info = {key: label(record, key) for key in ("title", "agent_id")}
        session.created = place.time(record, "created_at")
        session.updated = place.time(record, "updated_at")
