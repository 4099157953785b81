"""What hooks remember between their processes, and what `doctor` says of it.

It lies in the user's state folder, since a failure of the store has to be recorded somewhere.
Nothing that was said is kept here.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from context_agent.models.json_fields import Record
from context_agent.store import layout
from context_agent.store.backends.folder.files import make_folder

SETUP = "setup", "setup"
KNOWN, STORED, UNSTORED = "known", "stored", "unstored"
"""The kinds of record that a session has."""
ANY_EVENT = "a hook"
"""In the log, for one that failed before it knew its event."""


class HookState:
    """Small JSON records for one client in one project. A damaged one counts as none."""

    def __init__(self, project: Path, client: str) -> None:
        from platformdirs import user_state_path

        key = hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
        self._folder = user_state_path("context-agent", appauthor=False) / "hooks" / key / client

    def read(self, kind: str, name: str) -> Record:
        try:
            record = json.loads(self._path(kind, name).read_bytes())
        except (OSError, ValueError):
            return {}
        return record if isinstance(record, dict) else {}

    def all(self, kind: str) -> list[Record]:
        names = sorted(path.stem for path in self._folder.glob(f"{kind}/*.json"))
        return [record for name in names if (record := self.read(kind, name))]

    def write(self, kind: str, name: str, record: Record) -> None:
        make_folder((path := self._path(kind, name)).parent)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(record), encoding="ascii")
        draft.replace(path)

    def delete(self, kind: str, name: str) -> None:
        self._path(kind, name).unlink(missing_ok=True)

    def log(self, event: str, failure: str) -> None:
        record = {"event": event, "time": time.time(), "cause": failure}
        self.write("failed" if failure else "fired", event, record)

    def report(self) -> Iterator[tuple[bool, str]]:
        """Each line, after whether it is a problem. Registered hooks need not be running."""
        fired, failed = self.all("fired"), self.all("failed")
        if fired:
            yield False, f"hooks have fired, last for {', '.join(map(_described, fired))}."
        elif not failed:
            yield True, "no hook has fired yet. Start it here, and approve what it asks."
        for failure in failed:
            alike = [each for each in fired if failure["event"] in (each["event"], ANY_EVENT)]
            is_over = any(each["time"] > failure["time"] for each in alike)
            line = f"{_described(failure, 'failed on')}: {failure['cause']}"
            yield not is_over, line + (" (it has worked since)" if is_over else "")

    def _path(self, kind: str, name: str) -> Path:
        return self._folder / kind / f"{layout.safe_name(name)}.json"


def _described(record: Record, verb: str = "on") -> str:
    when = datetime.fromtimestamp(record["time"]).astimezone()
    return f"{record['event']} {verb} {when:%Y-%m-%d at %H:%M}"
