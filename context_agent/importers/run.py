"""`import_path`: find out what each file of an export is, and bring in all that can be read."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from context_agent.caches import cached_property
from context_agent.config import require
from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ArgumentError
from context_agent.importers import chatgpt, claude, hana_skills, kader, message_list, tunacode
from context_agent.importers.coding_agents import client_of, transcripts_in
from context_agent.importers.documents import add_document
from context_agent.importers.files import ExportFile, absolute, files_in
from context_agent.importers.json_records import records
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
from context_agent.text.display import counted, snippet

_FORMATS = (
    "a ChatGPT or Claude export, a coding agent's transcripts, kader or tunacode sessions, "
    "OpenAI-style messages in JSON or JSON Lines, Markdown files, or hana-ai's skills.md"
)
_LIKE_JSON = re.compile(r"[\s\[]*\{")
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
        messages = (
            f"{counted(self.messages, 'message')} in {counted(len(self.sessions), 'session')}"
        )
        skills = counted(len(self.skills), "skill")
        new = [
            messages if self.sessions else "",
            skills if self.skills else "",
            counted(len(self.documents), "document") if self.documents else "",
        ]
        imported = " and ".join(filter(None, new))
        said = [
            f"Imported {imported}." if imported else "Nothing new.",
            f"Already there: {self.unchanged:,}." if self.unchanged else "",
            f"Problems: {len(self.problems):,}." if self.problems else "",
        ]
        return " ".join(filter(None, said))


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

        def open_store() -> Store:
            memory = SharedMemory(storage_dir, redact_secrets=redact_secrets)
            stack.callback(memory.close)
            return memory.store

        job = _Importer(open_store, Progress(callback=progress_callback), absolute(source))
        files = stack.enter_context(files_in(source, job.report.problems.append))
        job.run(_outside_stores(files, source, storage_dir))
    if not job.recognised:
        raise ArgumentError(_unknown(source, job.report))
    return job.report


def import_earlier(client: Client, sessions: Sequence[Record], store: Store) -> ImportReport:
    """Bring in the sessions that `client.earlier` has listed."""
    report, writer = ImportReport(), SessionWriter(store)
    holders = writer.holders(client.name)
    for session in sessions:
        with (place := Place(session["transcript_path"], report.problems.append)).guard():
            if transcript := client.transcript_of(session, place):
                report.count(transcript.add_to(writer, holders))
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
    """One run. It opens the store only once it recognises something: a mistake creates nothing."""

    def __init__(
        self, open_store: Callable[[], Store], progress: Progress, source: PurePosixPath
    ) -> None:
        self._source = source
        self.report = ImportReport()
        self.recognised = 0
        self._store, self._progress = cache(open_store), progress
        self._has_sessions = False
        self._done = self._total = 0
        self._shown = -1

    @cached_property
    def _writer(self) -> SessionWriter:
        self._has_sessions = True
        return SessionWriter(self._store())

    @cached_property
    def _holders(self) -> Callable[[str], dict[str, str]]:
        return cache(self._writer.holders)

    def run(self, files: list[ExportFile]) -> None:
        self._total = sum(file.size for file in files)
        taken: set[ExportFile] = set()
        for folder, inside in kader.sessions_among(files).items():
            found = kader.read(folder.name, inside, self.report.problems.append)
            self._add(found, Place(f"session {found.name}", self.report.problems.append))
            taken.update(inside.values())
            self._done += sum(file.size for file in inside.values())
            self._show_progress(self._done)
        # Markdown comes last, when it is known whether there are conversations.
        rest = (file for file in files if file not in taken)
        for file in sorted(rest, key=lambda file: layout.is_text(file.path.name)):
            with (place := Place(file.shown, self.report.problems.append)).guard():
                self._read(file, place)
            self._done += file.size
            self._show_progress(self._done)

    def _read(self, file: ExportFile, place: Place) -> None:
        before, suffix = self.recognised, file.path.suffix.lower()
        for transcript in transcripts_in(file, place):
            self._add_transcript(transcript, file)
        if self.recognised > before or suffix == ".db":
            return
        text = file.text()
        is_markdown = suffix in (".md", ".markdown")
        if not is_markdown and ("json" in suffix or _LIKE_JSON.match(text)):
            self._read_json(file, text, place)
        elif sections := self._skills_in(file, text):
            self._read_skills(sections, place)
        if self.recognised == before and layout.is_text(file.path.name) and text.strip():
            self._read_document(file, text)
        elif self.recognised == before:
            self.report.passed_over.append(f"{file.shown}: not in a known format")

    def _read_document(self, file: ExportFile, text: str) -> None:
        if file.depth and self._has_sessions:
            self.report.passed_over.append(f"{file.shown}: a file that came with conversations")
            return
        self.recognised += 1
        base = file.path.parent if file.path == self._source else self._source
        try:
            if path := add_document(self._store(), file, text, base):
                self.report.documents.append(path)
            else:
                self.report.unchanged += 1
        except FileExistsError as error:
            self.report.passed_over.append(f"{file.shown}: {error}")

    def _skills_in(self, file: ExportFile, text: str) -> list[hana_skills.SkillSection]:
        """Any Markdown may have a section with a `Goal:`, so the names must be a skill's too."""
        is_named_so = file.path.name.lower().endswith("skills.md")
        if not is_named_so and file.path != self._source:
            return []
        sections = list(hana_skills.sections(text))
        titles = [each.title for each in sections if each.goal]
        is_skills = any(is_named_so or re.fullmatch("[a-z0-9_]+", title) for title in titles)
        return sections if is_skills else []

    def _read_skills(self, sections: list[hana_skills.SkillSection], place: Place) -> None:
        for section in sections:
            self.recognised += 1
            here = place.line(section.line)
            if not section.is_meant_as_skill:
                self.report.passed_over.append(
                    f"{here.name}: “{snippet(section.title)}” is no skill"
                )
                continue
            try:
                with here.guard():
                    if name := hana_skills.add_skill(self._store(), section):
                        self.report.skills.append(name)
                    else:
                        self.report.unchanged += 1
            except FileExistsError as error:
                self.report.passed_over.append(f"{here.name}: {error}")

    def _read_json(self, file: ExportFile, text: str, place: Place) -> None:
        before = self.recognised
        loose: dict[int, message_list.SessionBuilder] = {}
        unrecognised: list[Place] = []
        for count, item in enumerate(records(text), 1):
            # An export is often one line, where only the count tells records apart.
            here = place.line(item.line)
            here = here.within(f"record {count}") if count != item.line else here
            if item.fault:
                here.report(item.fault)
            elif _holds_messages(item.value) and (client := client_of(item.value)):
                self._add_transcript(client.transcript([item.value], here), file)
            elif read := _reader_for(item.value):
                self.recognised += 1
                with here.guard():
                    self._add(read(item.value, _name(file, count), here), here)
                self._show_progress(self._done + file.size * item.end // len(text))
            elif item.list_number in loose or is_message(item.value):
                if item.list_number not in loose:
                    name = _name(file, item.list_number)
                    found = FoundSession("messages", name, has_identity=False)
                    loose[item.list_number] = message_list.SessionBuilder(found)
                loose[item.list_number].add(item.value, here)
            else:
                unrecognised.append(here)
        for done, reader in enumerate(loose.values(), 1):
            self._add(reader.session, place)
            self._show_progress(self._done + file.size * done // len(loose))
        if self.recognised > before:
            for here in unrecognised:
                here.report("neither a message nor a conversation")

    def _add(self, found: FoundSession, place: Place) -> None:
        self.recognised += 1
        self._show_progress(self._done)
        with place.guard():
            self.report.count(self._writer.add(found, place))

    def _add_transcript(self, transcript: Transcript, file: ExportFile) -> None:
        self.recognised += 1
        if transcript.messages:
            transcript.session_id = transcript.session_id or file.path.stem
            self.report.count(transcript.add_to(self._writer, self._holders(transcript.client)))
        else:
            self.report.passed_over.append(f"{file.shown}: a sub-agent's session, or an empty one")

    def _show_progress(self, done: int) -> None:
        step = _STEPS * done // max(self._total, 1)
        if self.recognised and step > self._shown:
            self._shown = step
            self._progress.count("Importing", step, _STEPS)


def _holds_messages(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("messages"), list)


def _reader_for(value: object) -> Callable[..., FoundSession] | None:
    for tool in (chatgpt, claude, tunacode) if isinstance(value, dict) else ():
        if tool.recognises(value):
            return tool.read  # type: ignore[no-any-return]
    return message_list.read if message_list.is_conversation(value) else None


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
