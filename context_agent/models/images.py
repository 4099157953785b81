"""Reading the images of a user's message: from files, bytes, or any provider's content blocks."""

import base64
import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from context_agent import limits
from context_agent.config import require
from context_agent.errors import ArgumentError
from context_agent.messages import Attachment

ImageSource: TypeAlias = str | os.PathLike[str] | bytes

_FORMATS = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF.{4}WEBP",
}
"""Those that the providers have in common, by how their files start."""
_IMAGE_BLOCKS = ("image", "image_url", "input_image")


def read_attachments(given: Iterable[ImageSource] | None) -> tuple[Attachment, ...]:
    """The images that a caller passed. One that cannot be used is refused by name."""
    is_list = isinstance(given, Iterable | None) and not isinstance(given, str | bytes | bytearray)
    require("attachments", given, is_list, "a list of images, as paths or bytes")
    sources = list(given or ())
    limits.check("attachments", len(sources), limits.IMAGES, "images")
    return tuple(_read(source, f"attachments[{n}]") for n, source in enumerate(sources))


def check_limits(images: Sequence[Attachment], subject: str) -> None:
    limits.check(subject, len(images), limits.IMAGES, "images")
    for image in images:
        limits.check(f"an image in {subject}", len(image.data), limits.IMAGE_BYTES, "bytes")


def split_images(record: dict[str, Any]) -> tuple[dict[str, Any], tuple[Attachment, ...]]:
    """A message without the images that it gives inline, and those. An address is never fetched."""
    blocks = record["content"] if isinstance(record.get("content"), list) else []
    if not any(found := list(map(_in_block, blocks))):
        return record, ()
    rest = [block for block, image in zip(blocks, found, strict=True) if not image]
    return record | {"content": rest or ""}, tuple(filter(None, found))


def as_block(image: Attachment) -> dict[str, Any]:
    """The image in the form of OpenAI's Chat Completions, which most other tools read too."""
    url = f"data:{image.media_type};base64,{image.base64}"
    return {"type": "image_url", "image_url": {"url": url}}


def _read(source: object, place: str) -> Attachment:
    if isinstance(source, bytes | bytearray | memoryview):
        data = bytes(source)
    elif isinstance(source, str | os.PathLike):
        place = f"the attachment {os.fsdecode(source)!r:.200}"
        data = _read_file(Path(os.fsdecode(source)), place)
    else:
        raise ArgumentError(f"{place} must be a path or bytes, not {type(source).__name__}")
    limits.check(place, len(data), limits.IMAGE_BYTES, "bytes")
    if not (image := _recognised(data)):
        raise ArgumentError(f"{place} is not a PNG, JPEG, GIF or WebP image")
    return image


def _read_file(path: Path, place: str) -> bytes:
    try:
        path = path.expanduser()
        if not path.is_file():
            raise ArgumentError(f"{place} is not a file")
        limits.check(place, path.stat().st_size, limits.IMAGE_BYTES, "bytes")
        return path.read_bytes()
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ArgumentError(f"{place} cannot be read: {cause}") from error


def _in_block(block: object) -> Attachment | None:
    if not isinstance(block, dict) or block.get("type") not in _IMAGE_BLOCKS:
        return None
    holder = block.get("source") or block.get("image_url") or block
    fields = holder if isinstance(holder, dict) else {"url": holder}
    _, is_inline, in_url = str(fields.get("url")).partition(";base64,")
    encoded = fields.get("base64") or fields.get("data") or (is_inline and in_url)
    try:
        return _recognised(base64.b64decode(encoded)) if isinstance(encoded, str) else None
    except ValueError:
        return None  # like any other block that is not text, it is then stored as a word


def _recognised(data: bytes) -> Attachment | None:
    suffix = next((name for name, start in _FORMATS.items() if re.match(start, data)), None)
    return Attachment(f"{hashlib.sha256(data).hexdigest()[:16]}.{suffix}", data) if suffix else None
