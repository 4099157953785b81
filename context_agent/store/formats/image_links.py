"""The lines that link a message in a transcript to its images, so that a viewer shows them."""

import re

from context_agent.messages import Attachment
from context_agent.patterns import lazy_pattern

FOLDER = "attachments"
NAME = r"[0-9a-f]{16}\.(?:png|jpeg|gif|webp)"

_LINK = lazy_pattern(rf"^!\[[^\]\n]*\]\((?:\.\./)?{FOLDER}/({NAME})\)[ \t]*$\n?", re.MULTILINE)


def render_links(images: tuple[Attachment, ...]) -> str:
    return "\n".join(f"![image]({FOLDER}/{image.name})" for image in images)


def split_links(body: str, declared: str) -> tuple[str, tuple[Attachment, ...]]:
    """The body without the last links, as many as its heading has `declared`, and their images."""
    number = int(declared) if re.fullmatch("[0-9]{1,4}", declared) else 0
    links = list(_LINK.finditer(body))[-number:] if number else []
    for link in reversed(links):
        body = body[: link.start()] + body[link.end() :]
    return body, tuple(Attachment(link[1]) for link in links)


def one_folder_down(text: str) -> str:
    """The text with links that work from `archive/`."""
    return _LINK.sub(lambda link: link[0].replace(f"]({FOLDER}/", f"](../{FOLDER}/"), text)
