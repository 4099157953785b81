"""Comparing and merging texts piece by piece, for an undo, an edit or a merge of two clones.

Pieces are lines, notes or messages. `difflib` is not used, as it takes quadratic time on repeats.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `splitlines`, only `\\n` ends one, as in Markdown."""
    *lines, last = text.split("\n")
    ended = [line + "\n" for line in lines]
    return [*ended, last] if last else ended


def whole_lines(text: str) -> list[str]:
    return split_lines(text if text.endswith("\n") or not text else text + "\n")


def common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many pieces the two share at the start, and how many more at the end."""
    shared = min(len(old), len(new))
    head = next((n for n in range(shared) if old[n] != new[n]), shared)
    tail = next((n for n in range(shared - head) if old[-1 - n] != new[-1 - n]), shared - head)
    return head, tail


def merge(
    base: str, ours: str, theirs: str, split: Callable[[str], list[str]] = whole_lines
) -> str:
    """Make in `theirs` the changes that lead from `base` to `ours`, but for those made already.

    Nothing that they added or changed is lost: where the two collide, both versions stay.
    """
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    pieces = split(base)
    our_kept, our_added = _changes(pieces, split(ours))
    their_kept, their_added = _changes(pieces, split(theirs))
    # A piece that they only moved is not new, so it still goes if we deleted it.
    kept = our_kept | their_kept
    moved = Counter(piece for n, piece in enumerate(pieces) if n not in kept and _has_words(piece))
    moved -= Counter(piece for added in our_added.values() for piece in added)
    theirs_new = Counter(piece for added in their_added.values() for piece in added)
    merged = []
    for n, piece in enumerate([*pieces, ""]):
        if (mine := our_added.get(n, [])) != their_added.get(n):
            merged += _not_yet_added(mine, theirs_new)
        merged += _without(their_added.get(n, []), moved)
        if n in our_kept and n in their_kept:
            merged.append(piece)
    return "".join(merged)


def weave(base: list[str], first: list[str], second: list[str]) -> list[str]:
    """Both sides' changes to `base`, `first`'s additions first. What both added stands once."""
    first_kept, first_added = _changes(base, first)
    second_kept, second_added = _changes(base, second)
    added = Counter(piece for hunk in first_added.values() for piece in hunk if _has_words(piece))
    woven = []
    for n, piece in enumerate([*base, ""]):
        hunk, other = first_added.get(n, []), _without(second_added.get(n, []), added)
        woven += hunk + (other if not hunk or any(map(_has_words, other)) else [])
        if n in first_kept and n in second_kept:
            woven.append(piece)
    return woven


def _not_yet_added(hunk: list[str], theirs_new: Counter[str]) -> list[str]:
    """A hunk that is mostly there was added before, as by an undo that a crash cut short."""
    worded = [piece for piece in hunk if _has_words(piece)]
    if 2 * (Counter(worded) & theirs_new).total() <= len(worded):
        return hunk
    return _without(worded, theirs_new)


def _without(pieces: list[str], unwanted: Counter[str]) -> list[str]:
    """Uses up one of `unwanted` for each piece that is left out."""
    rest = []
    for piece in pieces:
        if unwanted[piece]:
            unwanted[piece] -= 1
        else:
            rest.append(piece)
    return rest


def _has_words(piece: str) -> bool:
    return any(map(str.isalnum, piece))


def _changes(base: list[str], side: list[str]) -> tuple[set[int], dict[int, list[str]]]:
    """Which pieces of `base` a side kept, and the pieces that it put before each."""
    kept = matching_lines(base, side)
    added: dict[int, list[str]] = {}
    place = 0
    for n, piece in enumerate(side):
        if n in kept:
            place = kept[n] + 1
        else:
            added.setdefault(place, []).append(piece)
    return set(kept.values()), added


def matching_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """For each piece of `new` that was kept from `old`, its index there (a patience diff)."""
    head, tail = common_ends(old, new)
    places = defaultdict(list)
    for n in reversed(range(head, len(old) - tail)):
        places[old[n]].append(n)
    middle = (n for n in range(head, len(new) - tail) if _has_words(new[n]))
    anchors = _longest_increasing([(n, places[new[n]].pop()) for n in middle if places.get(new[n])])
    kept = dict(anchors)
    for (a, b), (next_a, next_b) in pairwise([(-1, -1), *anchors, (len(new), len(old))]):
        head, tail = common_ends(old[b + 1 : next_b], new[a + 1 : next_a])
        kept |= {a + 1 + n: b + 1 + n for n in range(head)}
        kept |= {next_a - 1 - n: next_b - 1 - n for n in range(tail)}
    return kept


def _longest_increasing(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest selection of the pairs in which the second numbers rise."""
    tops: list[int] = []
    lengths = []
    for _, value in pairs:
        lengths.append(length := bisect_left(tops, value))
        tops[length : length + 1] = [value]
    chosen: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tops) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]


def conflict(ours: str, theirs: str) -> str:
    return f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"
