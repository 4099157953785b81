"""What hooks remember between their processes, and what `doctor` asks of them.

It lies in the user's state folder, since a failure of the store has to be recorded somewhere.
Nothing that was said is kept here.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from context_agent.models.json_fields import Record
from context_agent.store import layout
from context_agent.store.backends.folder.files import make_folder
from context_agent.store.backends.location import names_folder

SETUP, SESSIONS, UNSTORED, FIRED, FAILED = "setup", "sessions", "unstored", "fired", "failed"
"""The kinds of record. Setup's is named after the project, the last two after an event."""

ANY_EVENT = "a hook"
"""In the log, for one that failed before it knew its event."""

_KEPT_SECONDS = 60 * 24 * 3600


class HookState:
    """Small JSON records for one client and one store. A damaged one counts as none."""

    def __init__(self, store: str, client: str) -> None:
        from platformdirs import user_state_path

        place = str(Path(store).expanduser().resolve()) if names_folder(store) else store
        key = hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
        self._folder = user_state_path("context-agent", appauthor=False) / "hooks" / key / client

    def read(self, kind: str, name: str) -> Record:
        return _record_at(self._path(kind, name))

    def all(self, kind: str) -> list[Record]:
        return list(filter(None, map(_record_at, sorted(self._folder.glob(f"{kind}/*.json")))))

    def write(self, kind: str, name: str, record: Record) -> None:
        make_folder((path := self._path(kind, name)).parent)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(record), encoding="ascii")
        draft.replace(path)

    def delete(self, kind: str, name: str) -> None:
        self._path(kind, name).unlink(missing_ok=True)

    def log(self, event: str, project: Path, failure: str = "") -> None:
        record = {"event": event, "time": time.time(), "project": str(project), "cause": failure}
        self.write(FAILED if failure else FIRED, event, record)

    def drop_old_sessions(self) -> None:
        for path in self._folder.glob(f"{SESSIONS}/*"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()

    def _path(self, kind: str, name: str) -> Path:
        return self._folder / kind / f"{layout.safe_name(name)}.json"


def _record_at(path: Path) -> Record:
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}
