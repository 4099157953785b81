"""Git's merge driver: `python -m context_agent.merge_driver KIND BASE OURS THEIRS`.

It leaves the result in OURS. If it can make none, it leaves that file alone and exits with 1, upon
which the command that `store/git.py` registers runs git's own merge.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from context_agent.errors import ContextAgentError
from context_agent.notes.merging import merge_notes
from context_agent.notes.union_marks import without_marks
from context_agent.store import layout
from context_agent.store.formats.document import conflict_line, decode
from context_agent.store.formats.json_records import merge_records
from context_agent.store.formats.merge import conflict, weave
from context_agent.store.formats.transcript import (
    message_key,
    parse,
    split_messages,
    without_line_tags,
)
from context_agent.store.git import CONFLICT_STATUS, MERGED_STATUS


def _notes(*texts: str) -> str:
    return merge_notes(*(without_marks(text, layout.NOTES) for text in texts))


def merge_messages(base: str, ours: str, theirs: str) -> str:
    """For any Markdown file of a session. One without messages keeps both sides' lines."""
    old, mine, other = map(split_messages, (base, ours, theirs))
    changed = [set(side).difference(old) for side in (mine, other)]
    rewritten = [{key: piece for piece in each for key in _key_of(piece)} for each in changed]
    gone = set(old).difference(mine, other)
    for piece in (piece for piece in old if piece in gone):
        for key in _key_of(piece):
            own, their = (each.pop(key, "") for each in rewritten)
            if own != their:  # as after two erasures, each of which left the other's words
                block = conflict(own, their)
                mine = [block if each == own else each for each in mine]
                other = [(block if not own else "") if each == their else each for each in other]
    return "".join(weave(old, mine, other))


def _key_of(piece: str) -> list[str]:
    return [message_key(entry.message) for entry in parse(piece)]


def _messages(*texts: str) -> str:
    return merge_messages(*map(without_line_tags, texts))


_MERGES: dict[str, Callable[[str, str, str], str]] = {
    "notes": _notes,
    "messages": _messages,
    "record": merge_records,
}


def main(kind: str, *files: str) -> int:
    base, ours, theirs = versions = [decode(file, Path(file).read_bytes()) for file in files]
    try:
        for version in versions:
            version.require_text()
        text = _MERGES[kind](base.text, ours.text, theirs.text)
    except (ContextAgentError, ValueError) as error:
        print(f"context-agent leaves this file to git: {error}", file=sys.stderr)
        return 1
    Path(ours.path).write_bytes(ours.encode(text))
    return CONFLICT_STATUS if conflict_line(text) else MERGED_STATUS


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
