"""`import_path`: find out what each file of an export is, and bring in all that can be read."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path, PurePosixPath

from context_agent.config import require
from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ArgumentError
from context_agent.importers import chatgpt, claude, hana_skills, kader, message_list, tunacode
from context_agent.importers.coding_agents import add_transcript, client_of, transcripts_in
from context_agent.importers.documents import add_document
from context_agent.importers.files import ExportFile, PassedOver, absolute, files_in
from context_agent.importers.json_records import records
from context_agent.importers.message_list import SessionBuilder
from context_agent.integrations.coding_agents.client import Client
from context_agent.integrations.coding_agents.transcript import Transcript
from context_agent.models.foreign_messages import is_message
from context_agent.models.json_fields import Record
from context_agent.runtime.progress import Progress
from context_agent.sessions.found import FoundSession, Place
from context_agent.sessions.intake import SessionUpdate, SessionWriter
from context_agent.store import layout
from context_agent.store.backends.location import names_folder
from context_agent.store.store import Store
from context_agent.text.display import counted

_FORMATS = (
    "a ChatGPT or Claude export, a coding agent's transcripts, kader or tunacode sessions, "
    "OpenAI-style messages in JSON or JSON Lines, Markdown files, or hana-ai's skills.md"
)
_LIKE_JSON = re.compile(r"[\s\[]*\{")
_MARKDOWN = (".md", ".markdown")
_TOOLS = (chatgpt, claude, tunacode, message_list)
_STEPS = 20


@dataclass
class ImportReport:
    """What `import_path` brought in, found there already, or could not read."""

    sessions: list[str] = field(default_factory=list)
    """The ids of the sessions that are new or have changed."""
    messages: int = 0
    """How many were added, those of sub-agents included."""
    skills: list[str] = field(default_factory=list)
    unchanged: int = 0
    """How many sessions, skills and documents were there already."""
    problems: list[str] = field(default_factory=list)
    """Each record that could not be read, with its place and the cause."""
    passed_over: list[str] = field(default_factory=list)
    """Files and sections that hold nothing to import, and skills whose names are taken."""
    documents: list[str] = field(default_factory=list)
    """The paths in the store of the Markdown files that are new or have changed."""

    def count(self, updates: Sequence[SessionUpdate]) -> None:
        """Take in what became of one session and its sub-agents."""
        self.messages += sum(len(update.messages) for update in updates)
        if any(update.changed for update in updates):
            self.sessions.append(updates[0].session.id)
        elif updates:
            self.unchanged += 1

    def __str__(self) -> str:
        in_sessions = f"{counted(self.messages, 'message')} in "
        new = [in_sessions + counted(len(self.sessions), "session")] if self.sessions else []
        new += [counted(len(self.skills), "skill")] if self.skills else []
        new += [counted(len(self.documents), "document")] if self.documents else []
        said = f"Imported {' and '.join(new)}." if new else "Nothing new."
        said += f" Already there: {self.unchanged:,}." if self.unchanged else ""
        return said + (f" Problems: {len(self.problems):,}." if self.problems else "")


def import_path(
    path: str | os.PathLike[str],
    storage_dir: str | os.PathLike[str] = ".context_agent",
    *,
    redact_secrets: bool = True,
    progress_callback: Callable[[str], object] | None = None,
) -> ImportReport:
    """Bring a file, a folder or a zip archive into a store. A second run adds only what is new.

    A bad record is listed in the report. If nothing is in a known format, ArgumentError says so.
    """
    require("path", path, isinstance(path, str | os.PathLike) and os.fspath(path), "a path")
    source = kader.whole_session(Path(os.path.expanduser(path)))  # noqa: PTH111  (never raises)
    with ExitStack() as stack:

        @cache
        def store() -> Store:
            """It is opened only once something is recognised, so a mistake creates nothing."""
            memory = SharedMemory(storage_dir, redact_secrets=redact_secrets)
            return stack.enter_context(memory).store

        job = _Importer(absolute(source), store, Progress(callback=progress_callback))
        files = files_in(source, stack, job.report.problems.append)
        if not job.run(_outside_stores(files, source, storage_dir)):
            raise ArgumentError(_unknown(source, job.report))
    return job.report


def import_earlier(client: Client, sessions: Sequence[Record], store: Store) -> ImportReport:
    """Bring in the sessions that `client.earlier` has listed."""
    report, writer = ImportReport(), SessionWriter(store)
    holders = writer.holders(client.name)
    for session in sessions:
        with (place := Place(session["transcript_path"], report.problems.append)).guard():
            if transcript := client.transcript_of(session, place):
                report.count(add_transcript(transcript, writer, holders))
    return report


def _outside_stores(
    files: list[ExportFile], source: Path, storage_dir: str | os.PathLike[str]
) -> list[ExportFile]:
    """Without the Markdown of a store, be it the source itself or the target within the source."""
    stores = [absolute(source)] if _is_store(source) else []
    if isinstance(storage_dir, str | os.PathLike) and names_folder(os.fspath(storage_dir)):
        target = absolute(Path(os.path.expanduser(storage_dir)))  # noqa: PTH111  (never raises)
        stores += [target] if target.is_relative_to(absolute(source)) else []
    return [
        file
        for file in files
        if not (layout.is_text(file.path.name) and any(map(file.path.is_relative_to, stores)))
    ]


def _is_store(folder: Path) -> bool:
    return any(folder.glob(f"{layout.SESSIONS}/*/{layout.CHAT}"))


class _Importer:
    """One run. `run` and each `_read` method return whether they recognised anything."""

    def __init__(
        self, source: PurePosixPath, store: Callable[[], Store], progress: Progress
    ) -> None:
        self.report = ImportReport()
        self._source, self._store, self._progress = source, store, progress
        self._writer = cache(lambda: SessionWriter(store()))
        self._holders = cache(lambda client: self._writer().holders(client))
        self._has_sessions = False
        self._done, self._total, self._shown = 0, 0, -1

    def run(self, files: list[ExportFile]) -> bool:
        self._total = sum(file.size for file in files)
        folders = kader.sessions_among(files)
        for folder, inside in folders.items():
            place = Place(f"session {folder.name}", self.report.problems.append)
            self._add(kader.read(folder.name, inside, place.on_problem), place)
            self._done += sum(file.size for file in inside.values())
        is_known = bool(folders)
        taken = {file for inside in folders.values() for file in inside.values()}
        # Markdown comes last, when it is known whether there are conversations.
        rest = (file for file in files if file not in taken)
        for file in sorted(rest, key=lambda file: layout.is_text(file.path.name)):
            end = self._done + file.size
            with (place := Place(file.shown, self.report.problems.append)).guard():
                if self._read_transcripts(file, place) or self._read_text(file, place):
                    is_known = True
                else:
                    self.report.passed_over.append(f"{file.shown}: not in a known format")
            self._done = end
        if is_known:
            self._show_progress()
        return is_known

    def _read_transcripts(self, file: ExportFile, place: Place) -> bool:
        is_known = False
        for transcript in transcripts_in(file, place):
            self._add_transcript(transcript, file)
            is_known = True
        return is_known

    def _read_text(self, file: ExportFile, place: Place) -> bool:
        suffix = file.path.suffix.lower()
        text = "" if suffix == ".db" else file.text()
        may_be_json = "json" in suffix or (suffix not in _MARKDOWN and _LIKE_JSON.match(text))
        if may_be_json and self._read_json(file, text, place):
            return True
        if not (layout.is_text(file.path.name) and text.strip()):
            return False
        if sections := hana_skills.sections_in(file.path.name, text, file.path == self._source):
            for section in sections:
                add = partial(hana_skills.add_skill, self._store(), section)
                self._add_text(add, self.report.skills, place.line(section.line))
        elif file.depth and self._has_sessions:
            self.report.passed_over.append(f"{file.shown}: a file that came with conversations")
        else:
            base = file.path.parent if file.path == self._source else self._source
            add = partial(add_document, self._store(), file, text, base)
            self._add_text(add, self.report.documents, place)
        return True

    def _read_json(self, file: ExportFile, text: str, place: Place) -> bool:
        start, is_known, strays = self._done, False, []
        lists: dict[int, SessionBuilder] = {}
        for count, item in enumerate(records(text), 1):
            # An export is often one line, where only the count tells records apart.
            here = place.line(item.line)
            here = here.within(f"record {count}") if count != item.line else here
            if item.fault:
                here.report(item.fault)
            elif self._read_conversation(item.value, file, _name(file, count), here):
                is_known, self._done = True, start + file.size * item.end // len(text)
            elif item.list_number in lists or is_message(item.value):
                if item.list_number not in lists:
                    name = _name(file, item.list_number)
                    lists[item.list_number] = SessionBuilder("messages", "", name, {}, here)
                lists[item.list_number].add(item.value, here)
            else:
                strays.append(here)
        for builder in lists.values():
            self._add(builder.session, place)
        for here in strays if is_known or lists else ():
            here.report("neither a message nor a conversation")
        return is_known or bool(lists)

    def _read_conversation(self, value: object, file: ExportFile, name: str, place: Place) -> bool:
        record = value if isinstance(value, dict) else {"messages": value}
        if isinstance(record.get("messages"), list) and (client := client_of(record)):
            self._add_transcript(client.transcript([record], place), file)
            return True
        if tool := next((each for each in _TOOLS if each.recognises(record)), None):
            with place.guard():
                self._add(tool.read(record, name, place), place)
        return bool(tool)

    def _add(self, found: FoundSession, place: Place) -> None:
        self._has_sessions = True
        self._show_progress()
        with place.guard():
            self.report.count(self._writer().add(found, place))

    def _add_transcript(self, transcript: Transcript, file: ExportFile) -> None:
        self._has_sessions = True
        self._show_progress()
        if transcript.messages:
            transcript.session_id = transcript.session_id or file.path.stem
            holders = self._holders(transcript.client)
            self.report.count(add_transcript(transcript, self._writer(), holders))
        else:
            self.report.passed_over.append(f"{file.shown}: a sub-agent's session, or an empty one")

    def _add_text(self, add: Callable[[], str | None], added: list[str], place: Place) -> None:
        """`add` gives the name of a new skill or document, or None if it was there already."""
        self._show_progress()
        try:
            with place.guard():
                if name := add():
                    added.append(name)
                else:
                    self.report.unchanged += 1
        except PassedOver as cause:
            self.report.passed_over.append(f"{place.name}: {cause}")

    def _show_progress(self) -> None:
        if (step := _STEPS * self._done // max(self._total, 1)) > self._shown:
            self._shown = step
            self._progress.count("Importing", step, _STEPS)


def _name(file: ExportFile, number: int) -> str:
    """For a conversation without an id: its file's name, and from the second on, its number."""
    return file.path.stem + (f".{number}" if number > 1 else "")


def _unknown(source: Path, report: ImportReport) -> str:
    if source.match("manifest*.json"):  # how Claude's export starts
        return (
            f"{source} only lists an export's .zip files. Download them, and import their folder."
        )
    if _is_store(source):
        return f"{source} is a store already, and needs no import. Open it with --dir."
    cause = f", or damaged ({report.problems[0]})" if report.problems else ""
    return f"{source}: unknown format{cause}. Import reads {_FORMATS}."
