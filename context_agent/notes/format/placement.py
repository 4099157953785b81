"""Putting notes into a file's text, and taking them out: under which heading, in which list.

A note is passed around as its *item*: its Markdown without the bullet, further lines unindented.
"""

import re
import textwrap
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from context_agent.notes.format.comment import COMMENT, comment
from context_agent.notes.format.note import PROFILE, Note, topic_key
from context_agent.notes.format.outline import NoteFile
from context_agent.notes.format.reader import Section, indented_end
from context_agent.notes.format.source import AGENT_HEADING, OTHER_BULLET, is_generic_title
from context_agent.patterns import lazy_pattern
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.private_comments import MULTI_LINE, split_private
from context_agent.text.display import one_line

_BULLET = lazy_pattern(rf"([ \t]*)(?:([-*+]|{OTHER_BULLET})|([0-9]{{1,8}})([.)]))")
_NEAR = 50
"""How many notes are looked at for the style of a list."""


def heading_text(topic: str | None) -> str | None:
    """A topic as it can stand in a heading. None if it names nothing."""
    words = one_line(re.sub(r"[#<>~`*\[\]\\|]", " ", topic or ""))
    if topic_key(words) == topic_key(PROFILE):
        return PROFILE
    return words if topic_key(words) and not is_generic_title(words, "") else None


def add_items(file: NoteFile, items: Iterable[tuple[str | None, str]]) -> None:
    """Add each item under its topic's heading, made if need be, in the style of the list there."""
    groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for topic, item in items:
        groups[topic_key(topic or AGENT_HEADING)].append((topic or AGENT_HEADING, item))
    if not groups:
        return
    outline, notes, lines = file.outline, file.notes, split_lines(file.text)
    headings = [each for each in outline.sections if each.level]
    sections = {topic_key(each.title): each for each in reversed(headings)}
    # A label would claim the items, so it ends a section as a heading does.
    ends = [*(each.line for each in outline.sections), len(lines) + 1]
    additions = []
    for key, group in groups.items():
        title, heading, own = group[0][0], "", notes
        if title == AGENT_HEADING and not outline.ends_in_section:
            place = len(lines)
        elif section := sections.get(key):
            span = section.last_line + 1, ends[bisect_right(ends, section.line)]
            under = notes[slice(*(bisect_left(notes, n, key=attrgetter("line")) for n in span))]
            place, own = under[-1].last_line if under else section.last_line, under or notes
        else:
            place, level = _place_for_heading(headings, title, len(lines))
            heading = f"{'#' * level} {title}\n\n"
        bullet = _next_bullet(lines[note.line - 1] for note in own[:-_NEAR:-1] if note.bullet)
        if heading and bullet[0].isdigit():
            bullet = f"1{bullet[-1]}"
        is_in_list = not heading and own and own[-1].bullet and own[-1].last_line == place
        rank = {PROFILE: 1, AGENT_HEADING: 3}.get(title, 2) if heading else 0
        additions.append((place, rank, is_in_list, heading + _list([i for _, i in group], bullet)))
    # From the bottom up, so that the places above stay where they are.
    for place, _, is_in_list, text in sorted(additions, key=lambda each: each[:2])[::-1]:
        before = "" if is_in_list or not place or not lines[place - 1].strip() else "\n"
        after = "\n" if "".join(lines[place : place + 1]).partition("\n")[0].strip() else ""
        _insert(lines, place, before + text + after, outline.conflicts)
    file.text = "".join(lines)


def add_item_after(file: NoteFile, note: Note, item: str) -> None:
    """Add a list item right below a note, or if that is in no plain list, under its heading."""
    lines = split_lines(file.text)
    if not (marker := note.bullet and _BULLET.match(lines[note.line - 1])):
        add_items(file, [(note.topic, item)])
        return
    added = textwrap.indent(_list([item], _next_bullet([lines[note.line - 1]])), marker[1])
    _insert(lines, note.last_line, added, file.outline.conflicts)
    file.text = "".join(lines)


def move_notes(file: NoteFile, topics: Mapping[Note, str | None]) -> None:
    """Move notes under these headings, each with what it replaced and what is nested under it."""
    moving = {each: topics[note] for note in topics for each in (*reversed(note.earlier), note)}
    items = cut_notes(file, moving)
    add_items(file, [(topic, items[note]) for note, topic in moving.items()])


def cut_notes(
    file: NoteFile, notes: Iterable[Note], *, with_nested: bool = True
) -> dict[Note, str]:
    """Take the notes out, and return them as items. What stays of the nested moves up a level."""
    were_notes = {each.title for each in file.outline.sections if each.is_note}
    lines, items = split_lines(file.text), {}
    for note in sorted(notes, key=lambda note: -note.line):
        marker = _BULLET.match(lines[note.line - 1]) if note.bullet else None
        end = indented_end(lines, note.last_line, len(marker[1]) + 2) if marker else note.last_line
        items[note] = _as_item(note, lines[note.line - 1 : end])
        if note.date and not note.comment.date:  # it had its date from its heading
            items[note] = _dated(note, items[note])
        nested = "" if with_nested else textwrap.dedent("".join(lines[note.last_line : end]))
        start = _start_with_header(lines, note)
        lines[start:end] = split_lines(textwrap.indent(nested, marker[1] if marker else ""))
        _close_gap(lines, start)
    file.text = "".join(lines)
    # A long heading that heads nothing is read as a note, so it goes with its last note.
    for section in reversed(file.outline.sections) if items else ():
        is_ours = section.title == AGENT_HEADING and not "".join(lines[section.last_line :]).strip()
        if is_ours or (section.is_note and section.title not in were_notes):
            del lines[section.line - 1 : section.last_line]
            _close_gap(lines, section.line - 1)
    file.text = "".join(lines)
    return items


def _as_item(note: Note, lines: list[str]) -> str:
    if note.form == "code":
        return f"{comment(MULTI_LINE)}\n{textwrap.dedent(''.join(lines))}".rstrip()
    if note.form == "row":
        return f"{note.text} {comment(keeping=lines[0])}".rstrip() + split_private(lines[0])[1]
    margin = re.compile(rf"^[ \t>]{{0,{note.column}}}")
    rest = "".join(margin.sub("", each) for each in lines[1:])
    return (lines[0][note.column :] + rest).rstrip()


def _dated(note: Note, item: str) -> str:
    """A comment ends a wrapped note, so it goes on the last line of that."""
    words, private = split_private(item)
    lines = words.split("\n")
    n = min(note.text.count("\n"), len(lines) - 1) if note.form == "text" else 0
    remark = comment(str(note.date), keeping=lines[n])
    lines[n] = f"{COMMENT.sub('', lines[n])} {remark}".lstrip() + private
    return "\n".join(lines)


def _start_with_header(lines: list[str], note: Note) -> int:
    """A table's header would be read as a note once its last row is gone, so it goes with that."""
    if note.form != "row" or note.line < 3 or "|" in "".join(lines[note.line : note.line + 1]):
        return note.line - 1
    return note.line - 3 if re.fullmatch(r"[\s>|:-]+", lines[note.line - 2]) else note.line - 1


def _close_gap(lines: list[str], place: int) -> None:
    """Leave one blank line where a deletion has brought two together."""
    if 0 < place < len(lines) and not lines[place - 1].strip() and not lines[place].strip():
        del lines[place]


def _place_for_heading(sections: Sequence[Section], title: str, end: int) -> tuple[int, int]:
    """How many lines lie before a new heading, and its level. The profile comes first."""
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
        rest = textwrap.indent(rest, " " * (len(bullet) + 1))
        rendered.append(f"{bullet} {first}{newline}{rest}\n")
        bullet = _next_bullet([bullet])
    return "".join(rendered)


def _insert(lines: list[str], place: int, addition: str, conflicts: Iterable[range]) -> None:
    # Within a conflict, the addition would go with the side that its owner deletes.
    place = next((conflict.stop for conflict in conflicts if place in conflict), place)
    if 0 < place <= len(lines):
        lines[place - 1] = lines[place - 1].removesuffix("\n") + "\n"
    lines.insert(place, addition)


def _next_bullet(items: Iterable[str]) -> str:
    """The marker that continues the last of the outermost of these list items, given last first."""
    markers = filter(None, map(_BULLET.match, items))
    if not (last := min(markers, key=lambda marker: len(marker[1]), default=None)):
        return "-"
    return last[2] or f"{int(last[3]) + 1}{last[4]}"
