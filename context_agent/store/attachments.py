"""A session's images: one file each under `attachments/`, named by a hash of its bytes."""

import re
from collections.abc import Iterable
from dataclasses import replace

from context_agent.errors import ArgumentError
from context_agent.messages import Attachment, Message
from context_agent.store import layout
from context_agent.store.formats.image_links import FOLDER, NAME
from context_agent.store.store import Revision, Store


class AttachmentStore:
    """Reads and writes the images that a session's messages link to."""

    def __init__(self, store: Store, session_folder: str) -> None:
        self._store, self._folder = store, f"{session_folder}/{FOLDER}"

    def path(self, image: Attachment) -> str:
        if not re.fullmatch(NAME, image.name):
            raise ArgumentError(f"{image.name!r} is not the name of a stored image")
        return f"{self._folder}/{image.name}"

    def save(self, messages: Iterable[Message]) -> None:
        """Call it before the messages are stored, so that a crash leaves no link without a file."""
        for path, data in self._files(messages).items():
            if data and self._store.storage.read(path) != data:
                self._store.write(path, data)

    def load(self, message: Message) -> Message:
        """The message with its images' bytes. An image whose file was deleted has none."""
        if not message.attachments:
            return message
        read = self._store.storage.read
        images = (replace(each, data=read(self.path(each)) or b"") for each in message.attachments)
        return replace(message, attachments=tuple(images))

    def revisions_to_keep_only(self, messages: Iterable[Message]) -> list[Revision]:
        """The changes that leave just these messages' images."""
        wanted, read = self._files(messages), self._store.storage.read
        unwanted = filter(is_attachment, self._store.storage.list(self._folder).keys() - wanted)
        added = [Revision(path, read(path), data) for path, data in wanted.items() if data]
        return [*added, *(Revision(path, read(path), None) for path in sorted(unwanted))]

    def _files(self, messages: Iterable[Message]) -> dict[str, bytes]:
        return {self.path(image): image.data for each in messages for image in each.attachments}


def is_attachment(path: str) -> bool:
    folder = layout.session_folder_of(path)
    return bool(folder and re.fullmatch(f"/{FOLDER}/{NAME}", path.removeprefix(folder)))
