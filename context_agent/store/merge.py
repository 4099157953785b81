"""Comparing and merging texts by line, for undo and for edits made while others write."""

from collections import Counter
from difflib import SequenceMatcher


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `splitlines`, only `\\n` ends one, as in Markdown."""
    *lines, last = text.split("\n")
    return [line + "\n" for line in lines] + [last] * bool(last)


def matching_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """For each line of `new` that was kept from `old`, its index there."""
    shared = min(len(old), len(new))
    head = next((n for n in range(shared) if old[n] != new[n]), shared)
    tail = next((n for n in range(shared - head) if old[-1 - n] != new[-1 - n]), shared - head)
    kept = {n: n for n in range(head)}
    kept |= {len(new) - 1 - n: len(old) - 1 - n for n in range(tail)}
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for old_start, new_start, size in middle.get_matching_blocks():
        kept |= {head + new_start + n: head + old_start + n for n in range(size)}
    return kept


def merge(base: str, ours: str, theirs: str) -> str:
    """Apply two sets of changes to `base`. Where they collide, the new lines of both are kept."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    lines = _whole_lines(base)
    our_kept, our_added = _changes(lines, _whole_lines(ours))
    their_kept, their_added = _changes(lines, _whole_lines(theirs))
    # A line that they moved is not new, so it still goes if we deleted it.
    gone = Counter(line for n, line in enumerate(lines) if n not in our_kept | their_kept)
    gone -= Counter(line for added in our_added.values() for line in added)
    merged = []
    for n, line in enumerate([*lines, ""]):
        mine = "".join(our_added.get(n, ()))
        other = "".join(new for new in their_added.get(n, ()) if not (new.strip() and gone[new]))
        merged += [_both(mine, other), line if n in our_kept and n in their_kept else ""]
    return "".join(merged)


def _whole_lines(text: str) -> list[str]:
    return split_lines(text if text.endswith("\n") or not text else text + "\n")


def _changes(base: list[str], side: list[str]) -> tuple[set[int], dict[int, list[str]]]:
    """Which lines of `base` a side kept, and the lines that it put before each."""
    kept = matching_lines(base, side)
    added: dict[int, list[str]] = {}
    place = 0
    for n, line in enumerate(side):
        if n in kept:
            place = kept[n] + 1
        else:
            added.setdefault(place, []).append(line)
    return set(kept.values()), added


def _both(mine: str, other: str) -> str:
    """Join what two sides added in one place, once if one holds the other."""
    if f"\n{mine}" in f"\n{other}":
        return other
    return mine if f"\n{other}" in f"\n{mine}" else mine + other
