"""A session folder of kader. Its messages have no times, and sub-agents lie under `executors`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from context_agent.importers.files import ExportFile
from context_agent.importers.json_records import parse
from context_agent.importers.message_list import SessionBuilder
from context_agent.models.json_fields import Record, checked, get, label
from context_agent.sessions.found import FoundSession, Place

_INFO, _STATE, _MESSAGES = "session.json", "state.json", "conversation.json"
_CHECKPOINT, _EXECUTORS = "checkpoint.md", "executors"


def whole_session(path: Path) -> Path:
    """The session's folder, if `path` is one of its files."""
    is_part = path.name in (_INFO, _STATE, _MESSAGES)
    has_rest = is_part and all(path.with_name(name).is_file() for name in (_INFO, _MESSAGES))
    return path.parent if has_rest else path


def sessions_among(files: Iterable[ExportFile]) -> dict[PurePosixPath, dict[str, ExportFile]]:
    """Each session's folder, with its files by their paths in it."""
    folders: dict[PurePosixPath, dict[str, ExportFile]] = defaultdict(dict)
    for file in files:
        if file.path.name in (_INFO, _STATE, _MESSAGES, _CHECKPOINT):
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
    def read_json(file: str) -> tuple[Record, Place]:
        found = files.get(folder + file)
        with (place := Place(found.shown if found else name, on_problem)).guard():
            return checked(parse(found.text()), dict, "the file") if found else {}, place
        return {}, place

    head, place = read_json(_INFO)
    builder = SessionBuilder("kader", label(head, "session_id") or name, name, head, place)
    session = builder.session
    session.info["agent_id"] = label(head, "agent_id")
    state, place = read_json(_STATE)
    with place.guard():
        session.state = get(state, "state", dict)
    conversation, place = read_json(_MESSAGES)
    with place.guard():
        builder.add_all(get(conversation, "messages", list), place)
    for path in (_CHECKPOINT, f"{_EXECUTORS}/{_CHECKPOINT}"):
        if file := files.get(folder + path):
            with Place(file.shown, on_problem).guard():
                session.checkpoint = f"{session.checkpoint}\n\n{file.text()}".strip()
    return session
