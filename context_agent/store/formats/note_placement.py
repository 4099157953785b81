"""Putting notes into a file's text, and taking them out: under which heading, in which list.

A note is passed around as its *item*: its Markdown without the bullet, further lines unindented.
"""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from context_agent import limits
from context_agent.patterns import lazy_pattern
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.note import PROFILE, Note
from context_agent.store.formats.note_comment import MULTI_LINE, comment
from context_agent.store.formats.note_headings import AGENT_HEADING, Section, is_generic_title
from context_agent.store.formats.note_reader import indented_end
from context_agent.store.formats.note_source import OTHER_BULLET, find_conflicts
from context_agent.store.formats.notes import Outline, ReadOutline
from context_agent.store.formats.private_comments import split_private

_BULLET = lazy_pattern(rf"([ \t]*)(?:([-*+]|{OTHER_BULLET})|([0-9]{{1,8}})([.)]))")


def heading_text(topic: str | None) -> str | None:
    """A topic as it can stand in a heading. None if it names nothing."""
    words = " ".join(
        re.sub(r"[#<>~`*\[\]\\|\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", topic or "").split()
    )
    if topic_key(words) == topic_key(PROFILE):
        return PROFILE
    return words if topic_key(words) and not is_generic_title(words, "") else None


def is_same_topic(title: str, topic: str) -> bool:
    return topic_key(title) == topic_key(topic)


def add_items(
    text: str, path: str, items: Sequence[str], topic: str | None = None, *, read: ReadOutline
) -> str:
    """Add list items under a heading, which is made if need be, in the style of the list there."""
    outline, lines = read(text, path), split_lines(text)
    title = topic or AGENT_HEADING
    section = next((s for s in outline.sections if is_same_topic(s.title, title)), None)
    heading, notes = "", list(outline.notes)
    if not topic and not outline.ends_in_section:
        place = len(lines)
    elif section:
        following = [each.line for each in outline.sections if each.line > section.line]
        labels = [line for line in outline.labels if line > section.line]
        end = min([*following, *labels], default=len(lines) + 1)  # a label would claim the items
        first, last = (
            bisect_left(notes, n, key=attrgetter("line")) for n in (section.last_line + 1, end)
        )
        own = notes[first:last]
        place, notes = own[-1].last_line if own else section.last_line, own or notes
    else:
        place, level = _place_for_heading(outline, title, len(lines))
        heading = f"{'#' * level} {title}\n\n"
    bullet = _next_bullet(lines[note.line - 1] for note in reversed(notes) if note.bullet)
    if heading and bullet[0].isdigit():
        bullet = f"1{bullet[-1]}"
    is_in_list = not heading and any(
        note.bullet and note.last_line == place for note in reversed(notes)
    )
    before = "" if is_in_list or not place or not lines[place - 1].strip() else "\n"
    after = "\n" if lines[place:] and lines[place].strip() else ""
    return _inserted(lines, place, before + heading + _list(items, bullet) + after, path)


def add_item_after(text: str, note: Note, item: str, *, read: ReadOutline) -> str:
    """Add a list item right below a note, or if that is in no plain list, under its heading."""
    lines = split_lines(text)
    marker = _BULLET.match(lines[note.line - 1]) if note.bullet else None
    if not marker:
        return add_items(text, note.path, [item], note.topic, read=read)
    added = _list([item], _next_bullet([lines[note.line - 1]]))
    return _inserted(lines, note.last_line, textwrap.indent(added, marker[1]), note.path)


def delete_notes(text: str, path: str, notes: Iterable[Note], *, read: ReadOutline) -> str:
    """Delete the notes. What was nested under one moves up a level."""
    lines = split_lines(text)
    for note in sorted(notes, key=lambda note: -note.line):
        end = _end_with_children(lines, note)
        children = textwrap.dedent("".join(lines[note.last_line : end]))
        margin = lines[note.line - 1].removesuffix(lines[note.line - 1].lstrip(" \t"))
        start = _start_with_header(lines, note)
        lines[start:end] = split_lines(textwrap.indent(children, margin))
        _close_gap(lines, start)
    return _without_emptied_headings(text, "".join(lines), path, read)


def move_notes(
    text: str, path: str, by_topic: Mapping[str, Sequence[Note]], *, read: ReadOutline
) -> str:
    """Move notes under these headings, each with what it replaced and what is nested under it."""
    topics = {
        each: topic
        for topic, notes in by_topic.items()
        for note in notes
        for each in (*reversed(note.earlier), note)
    }
    text, items = cut_items(text, path, topics, read=read)
    for topic in by_topic:
        if moved := [items[note] for note in topics if topics[note] == topic]:
            text = add_items(text, path, moved, topic, read=read)
    return text


def cut_items(
    text: str, path: str, notes: Iterable[Note], *, read: ReadOutline
) -> tuple[str, dict[Note, str]]:
    """Take the notes out, each with what is nested under it, and return them as items."""
    lines, items = split_lines(text), {}
    for note in sorted(notes, key=lambda note: -note.line):
        end = _end_with_children(lines, note)
        items[note] = _as_item(note, lines[note.line - 1 : end])
        if note.date and not note.comment.date:  # it had its date from its heading
            words, private = split_private(items[note])
            first, newline, rest = words.partition("\n")
            items[note] = f"{first} {comment(str(note.date))}{private}{newline}{rest}"
        start = _start_with_header(lines, note)
        del lines[start:end]
        _close_gap(lines, start)
    return _without_emptied_headings(text, "".join(lines), path, read), items


def _as_item(note: Note, lines: list[str]) -> str:
    if note.form == "code":
        return f"{comment(MULTI_LINE)}\n{textwrap.dedent(''.join(lines))}".rstrip()
    if note.form == "row":
        return f"{note.text} {comment(keeping=lines[0])}".rstrip() + split_private(lines[0])[1]
    margin = re.compile(rf"^[ \t>]{{0,{note.column}}}")
    return "".join(
        [lines[0][note.column :], *(margin.sub("", each) for each in lines[1:])]
    ).rstrip()


def _start_with_header(lines: list[str], note: Note) -> int:
    """A table's header would be read as a note once its last row is gone, so it goes with that."""
    if note.form != "row" or note.line < 3 or "|" in "".join(lines[note.line : note.line + 1]):
        return note.line - 1
    return note.line - 3 if re.fullmatch(r"[\s>|:-]+", lines[note.line - 2]) else note.line - 1


def _end_with_children(lines: list[str], note: Note) -> int:
    marker = _BULLET.match(lines[note.line - 1]) if note.bullet else None
    return indented_end(lines, note.last_line, len(marker[1]) + 2) if marker else note.last_line


def _close_gap(lines: list[str], place: int) -> None:
    """Leave one blank line where a deletion has brought two together."""
    if 0 < place < len(lines) and not lines[place - 1].strip() and not lines[place].strip():
        del lines[place]


def _without_emptied_headings(before: str, after: str, path: str, read: ReadOutline) -> str:
    """A long heading that heads nothing is read as a note, so it goes with its last note."""
    were_notes = {each.title for each in read(before, path).sections if each.is_note}
    lines = split_lines(after)
    for section in reversed(read(after, path).sections):
        below = "".join(lines[section.last_line :])
        is_ours = section.title == AGENT_HEADING and not below.strip()
        if is_ours or (section.is_note and section.title not in were_notes):
            del lines[section.line - 1 : section.last_line]
            _close_gap(lines, section.line - 1)
    return "".join(lines)


def _place_for_heading(outline: Outline, title: str, end: int) -> tuple[int, int]:
    """How many lines lie before a new heading, and its level. The profile comes first."""
    sections: Sequence[Section] = outline.sections
    if sections and [each for each in sections if each.level == 1] == [sections[0]]:
        sections = sections[1:]  # the file's title
    level = 2 if title == AGENT_HEADING else min((each.level for each in sections), default=2)
    if sections and title == PROFILE:
        return sections[0].line - 1, level
    if sections and sections[-1].title == AGENT_HEADING:
        return sections[-1].line - 1, level
    return end, level


def _list(items: Sequence[str], bullet: str) -> str:
    rendered = []
    for item in items:
        first, newline, rest = item.partition("\n")
        rendered.append(
            f"{bullet} {first}{newline}{textwrap.indent(rest, ' ' * (len(bullet) + 1))}\n"
        )
        bullet = _next_bullet([bullet])
    return "".join(rendered)


def _inserted(lines: list[str], place: int, addition: str, path: str) -> str:
    for conflict in find_conflicts("".join(lines)):
        if place in conflict:  # the addition would go with the side that its owner deletes
            place = conflict.stop
    head = "".join(lines[:place])
    text = (
        (head if head.endswith("\n") or not head else f"{head}\n")
        + addition
        + "".join(lines[place:])
    )
    limits.check(f"{path} with this note", len(text), limits.NOTE_FILE_CHARS, "characters")
    return text


def _next_bullet(items: Iterable[str]) -> str:
    """The marker that continues the last of the outermost of these list items, given last first."""
    last = None
    for marker in filter(None, map(_BULLET.match, items)):
        if not last or len(marker[1]) < len(last[1]):
            last = marker
        if not last[1]:
            break
    if not last:
        return "-"
    return last[2] or f"{int(last[3]) + 1}{last[4]}"


def topic_key(title: str) -> str:
    """A value that is equal for headings that differ only in case, spacing and symbols."""
    return re.sub(r"[\W_]+", "", title.casefold())
