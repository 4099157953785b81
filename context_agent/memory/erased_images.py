"""The images that an erasure takes: those sent in an exchange that holds the text."""

from collections.abc import Iterator
from dataclasses import replace

from context_agent.memory.scrubbing import Scrubber
from context_agent.store import layout
from context_agent.store.archive import relinked
from context_agent.store.formats.document import Document
from context_agent.store.formats.image_links import FOLDER
from context_agent.store.formats.transcript import (
    Entry,
    message_key,
    parse,
    preamble,
    render,
)
from context_agent.store.history import original_path

_HAS_LINKS = f"{FOLDER}/"
_IMAGE_FORGOTTEN = "[image forgotten]"


class ErasedImages:
    """Finds those images, which may show the text, and takes their links out of the transcripts."""

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._mark = scrubber.mark if scrubber.finds(_IMAGE_FORGOTTEN) else _IMAGE_FORGOTTEN
        self._senders: set[str] = set()
        """The user's messages in those exchanges."""
        self.paths: set[str] = set()

    def trace(self, transcript: Document) -> Document:
        """Add the images of this file's exchanges, and pass the file on."""
        text = transcript.text
        found = self._scrubber.messages(text) if _HAS_LINKS in text else []
        holding, images, sender = {entry.start for entry in found}, set(), ""
        for entry in parse(text) if holding else ():
            if entry.message.role == "user":
                images = {_path(transcript, image.name) for image in entry.message.attachments}
                sender = message_key(entry.message)
            if entry.start in holding:
                self.paths |= images
                self._senders.add(sender)
        return transcript

    def sent_again(self, document: Document) -> Iterator[Entry]:
        """The messages of other exchanges that lose an image, as they sent the same one."""
        if self.paths and layout.kind_of(original_path(document.path)) == "transcript":
            for entry in parse(document.text):
                paths = {_path(document, image.name) for image in entry.message.attachments}
                if paths & self.paths and message_key(entry.message) not in self._senders:
                    yield entry

    def unlinked(self, document: Document, text: str) -> str:
        """`text`, which will be the file's, without links to those images."""
        path = original_path(document.path)
        is_touched = text != document.text or any(p.rpartition("/")[2] in text for p in self.paths)
        if layout.kind_of(path) != "transcript" or _HAS_LINKS not in text or not is_touched:
            return text
        pieces = [preamble(text)]
        for message, _, start, end in parse(text):
            images = message.attachments
            kept = tuple(each for each in images if _path(document, each.name) not in self.paths)
            if kept == images:
                pieces.append(text[start:end])
            else:
                content = self._marked(message.content)
                new = replace(message, content=content, attachments=kept)
                pieces.append(render(new))
        is_archived = path.startswith(f"{layout.session_folder_of(path)}/{layout.ARCHIVE}/")
        return relinked("".join(pieces)) if is_archived else "".join(pieces)

    def _marked(self, content: str) -> str:
        """A message that loses an image shows that something is gone."""
        if not content or self._scrubber.mark in content:
            return content or self._scrubber.mark
        return f"{content}\n\n{self._mark}"


def _path(transcript: Document, name: str) -> str:
    return f"{layout.session_folder_of(original_path(transcript.path))}/{FOLDER}/{name}"
