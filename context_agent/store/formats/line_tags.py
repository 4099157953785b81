"""Invisible tags that keep a message in one piece when git merges two clones' transcripts.

Where both sides add text at the same place, git keeps only once the lines that both end with, and
any run of more than three lines that they share. A reply would lose its words to another that says
the same. So in a repository, a message's last line, which is blank, and every fourth line end with
spaces and tabs that spell a hash of its id. So does each line of a note that has several.
"""

import re
import zlib

from context_agent.patterns import lazy_pattern

_MOST_SHARED_LINES = 3
_BITS = str.maketrans("01", " \t")
_TAG = lazy_pattern(r"\t[ \t]{16}$", re.MULTILINE)


def tag_of(message_id: str) -> str:
    digest = zlib.crc32(message_id.encode(errors="surrogatepass")) & 0xFFFF
    return "\t" + f"{digest:016b}".translate(_BITS)


def tagged(text: str, message_id: str) -> str:
    """`text` is a whole message, from its heading, which is unique anyway, to its blank line."""
    lines, step = text.split("\n")[:-1], _MOST_SHARED_LINES + 1
    for n in {*range(step, len(lines), step), len(lines) - 1}:
        lines[n] += tag_of(message_id)
    return "\n".join(lines) + "\n"


def without_tags(text: str) -> str:
    """For notes, whose tags may be out of date after an edit by hand."""
    return _TAG.sub("", text) if "\t" in text else text


def untagged(body: str, message_id: str) -> str:
    if "\t" not in body:
        return body
    tag = tag_of(message_id)
    return body.replace(f"{tag}\n", "\n").removesuffix(tag)
