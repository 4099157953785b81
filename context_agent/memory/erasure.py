"""Erasing a piece of text from a store: its memory and bookkeeping, the history, the index.

The request to erase is stored before the first file changes and deleted after the last, and every
step can be repeated, so whoever opens the store next finishes an erasure that was interrupted.
Other files in the store's folder are only searched, and never under the lock.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from context_agent.caches import clear_text_caches
from context_agent.errors import LimitError, StoreError
from context_agent.memory.erasure_plan import ErasurePlan
from context_agent.memory.report import Occurrence
from context_agent.notes.format.comment import without_links
from context_agent.notes.format.note import text_id
from context_agent.store import layout
from context_agent.store.attachments import is_attachment
from context_agent.store.backends.folder.listing import closed_folders
from context_agent.store.formats.document import Document, decode
from context_agent.store.history import History, is_record, original_path
from context_agent.store.ownership import is_draft, is_ours
from context_agent.store.retries import swap_attempts
from context_agent.store.store import Revision, Store, body_of
from context_agent.store.versions import WHOLE_STORE
from context_agent.text.display import snippet

MOST_SEARCHED_BYTES = 20_000_000
"""A larger file that is not ours, such as a video, is listed without being read."""


class Erasure:
    """One text to erase, with what was derived from the messages that hold it."""

    def __init__(self, store: Store, request: Mapping[str, Any]) -> None:
        """`request` has the `text`. One that was stored has more, and with `only`, all other files
        are done, and may hold words that were written since."""
        self._store, self.text, self._only = store, str(request["text"]), request.get("only", [])
        self._plan = ErasurePlan(self.text, request)
        store.caches.register(self._plan.drop_cached_text)
        self._ignore_rules = store.files.ignore_rules()
        self._unsearched: dict[str, str] = {}
        """Why each file that could not be searched was not."""
        self._erased_ids: set[str] = set()

    def preview(self) -> list[Occurrence]:
        """All that would go, and what would have to stay."""
        sizes = self._sizes()
        self._trace(sizes)
        found = [each for document in self._ours(sizes) for each in self._occurrences(document)]
        images = (path for path in sizes if original_path(path) in self._plan.images)
        found += [Occurrence(path, 0, "(an image)", "image") for path in images]
        return found + self._out_of_reach(sizes)

    def carry_out(self, wipe_cache: Callable[[], None]) -> list[Occurrence]:
        """Erase the text, and return where it still stands or may stand.

        Every file is read again, but one that is as the preview saw it is not worked out again.
        """
        store = self._store
        self._ignore_rules, self._unsearched = store.files.ignore_rules(), {}
        with store.lock():
            faults = self._rewrite_all()
            store.bump_version(WHOLE_STORE)
            History(store).drop_idle()
        wipe_cache()
        if faults:
            raise StoreError(f"{faults[0]}. The erasure goes on at the next start.") from faults[0]
        with store.lock():
            if store.read_json(layout.PENDING_ERASURE).get("text") == self.text:
                store.storage.delete(layout.PENDING_ERASURE)
        sizes = self._sizes()
        left = [each for file in self._ours(sizes) for each in self._left_in(file, file.text)]
        left += self._out_of_reach(sizes)
        clear_text_caches()  # decoding the files in which it stays may have cached it again
        return left

    def _sizes(self) -> dict[str, int]:
        """Every file. History records come last, as they are matched against the erased notes."""
        stamps = self._store.storage.list(hidden=True)
        paths = stamps.keys() - {layout.PENDING_ERASURE, layout.VERSIONS}
        paths = paths.intersection(self._only) if self._only else paths
        return {path: stamps[path][0] for path in sorted(paths, key=lambda p: (is_record(p), p))}

    def _read(self, paths: Iterable[str]) -> Iterator[Document]:
        for path in paths:
            try:
                yield decode(path, self._store.storage.read(path))
            except (StoreError, LimitError) as error:
                self._unsearched[path] = str(error)

    def _ours(self, paths: Iterable[str]) -> Iterator[Document]:
        ours = filter(self._may_change, paths)
        return self._read(path for path in ours if not is_attachment(original_path(path)))

    def _may_change(self, path: str) -> bool:
        """A document that its owner keeps out of the memory is no more ours than a script is."""
        is_document = not path.startswith((f"{layout.HISTORY}/", f"{layout.SESSIONS}/"))
        is_ignored = is_document and self._ignore_rules.excludes(path)
        return is_draft(path) or (is_ours(path) and not is_ignored)

    def _trace(self, paths: Collection[str]) -> dict[str, list[str]]:
        transcripts = (p for p in paths if layout.kind_of(original_path(p)) == "transcript")
        traced = self._plan.trace(self._store, self._ours(transcripts))
        # The history may be all that still has an erased note whose id is in another's comment.
        note_files = self._ours(p for p in paths if layout.note_file_like(original_path(p)))
        self._erased_ids = {text_id(n) for each in note_files for n in self._plan.notes(each)}
        return traced

    def _final(self, document: Document) -> str:
        """Scrubbed, and without the ids from which a short text could be guessed."""
        path, text = original_path(document.path), self._plan.scrubbed(document)
        if document.binary_line or layout.kind_of(path) != "document":
            return text
        return without_links(text, self._erased_ids)

    def _rewrite_all(self) -> list[StoreError]:
        """Returns the faults, as one read-only file must not stop the rest."""
        paths, images, faults = self._sizes(), self._plan.images, {}
        request = {"text": self.text, "only": self._only, **self._trace(paths)}
        planned = ((document, self._final(document)) for document in self._ours(paths))
        changes = [(old, text) for old, text in planned if text != old.text or is_draft(old.path)]
        self._store.write_json(layout.PENDING_ERASURE, request)
        # The images go before the text, as after a crash they could no longer be traced to it.
        History(self._store).drop_copies(images)
        for path in images & paths.keys():
            self._store.storage.delete(path)
        # The records are written first: after a crash, their notes could no longer be looked up.
        for document, text in reversed(changes):
            try:
                self._rewrite(document, text)
            except StoreError as error:
                faults[document.path] = error
        if faults:
            self._store.write_json(layout.PENDING_ERASURE, request | {"only": list(faults)})
        return list(faults.values())

    def _rewrite(self, document: Document, text: str) -> None:
        path, storage = document.path, self._store.storage
        if is_draft(path):  # a crash left it, and it may end within the text
            storage.delete(path)
            return
        for _ in swap_attempts(path):
            # Not `Store.revise`, which sets a copy aside if the file's encoding has to change.
            revision = Revision(document.path, document.raw, document.encode(text))
            if text == document.text or self._store.apply(revision):
                return
            document = decode(path, storage.read(path))
            text = self._final(document)

    def _occurrences(self, document: Document) -> list[Occurrence]:
        """A file that changes has one, also if the text is not in it."""
        path, text, plan, new = document.path, document.text, self._plan, self._final(document)
        stays = {each.text: each for each in self._left_in(document, new)}
        if new == text:
            return list(stays.values())
        if plan.drops_summary(document):
            return [Occurrence(path, 1, body_of(text), "summary"), *stays.values()]
        found, notes, scrubber = [], plan.notes(document), plan.scrubber(path)
        gone = {line for note in notes for line in range(note.line, note.last_line + 1)}
        for note in notes:
            is_drawn = bool(note.sources) and not scrubber.finds(note.text)
            found.append(Occurrence(path, note.line, note.text, "note" if is_drawn else "text"))
        for line, sentence in scrubber.places(text):
            if line not in gone and sentence not in stays:
                found.append(Occurrence(path, line, sentence))
        for entry in plan.sent_again(document):
            said = f"(the same image, sent again: “{snippet(entry.message.content, 60)}”)"
            found.append(Occurrence(path, entry.line, said, "image"))
        found = found or [Occurrence(path, 0, "(what refers to an erased note or image)")]
        return [*found, *stays.values()]

    def _left_in(self, document: Document, text: str) -> Iterator[Occurrence]:
        """Where the text stands in `text`, which is the file's, or will be."""
        if document.binary_line:
            text = (document.raw or b"").replace(b"\0", b"").decode(errors="replace")
        for line, sentence in self._plan.whole.places(text):
            yield Occurrence(document.path, line, sentence, "stays")

    def _out_of_reach(self, sizes: dict[str, int]) -> list[Occurrence]:
        """The names that hold the text, its first place in each other file, and what is unread."""
        found = []
        for path, size in sizes.items():
            if self._plan.whole.finds(path):
                found.append(Occurrence(path, 0, "(in the name of the file)", "stays"))
            if not (self._may_change(path) or is_attachment(path)):
                if size > MOST_SEARCHED_BYTES:
                    self._unsearched[path] = f"it has {size:,} bytes"
                else:
                    for document in self._read([path]):
                        # A short binary file can pass for UTF-16, so it is searched both ways.
                        readings = document, document._replace(binary_line=1)
                        left = (self._left_in(each, each.text) for each in readings)
                        found += islice(chain.from_iterable(left), 1)
            if reason := self._unsearched.get(path):
                found.append(Occurrence(path, 0, f"(not searched: {reason})", "stays"))
        root = self._store.storage.root
        for folder in closed_folders(root) if root else ():
            found.append(Occurrence(folder, 0, "(not searched: it cannot be listed)", "stays"))
        return found
