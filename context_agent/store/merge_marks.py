"""What a change adds to a note file in a repository, so that git's merges leave its notes whole.

These are a key for each new note (`formats/superseded.py`), an end for each new topic
(`formats/topic_ends.py`), and tags on a note of several lines (`formats/line_tags.py`).
"""

from collections import Counter

from context_agent.store.formats.line_tags import tag_of, without_tags
from context_agent.store.formats.merge import whole_lines
from context_agent.store.formats.note import Note, kept_with_note
from context_agent.store.formats.note_comment import with_new_key
from context_agent.store.formats.note_placement import add_items, cut_items
from context_agent.store.formats.notes import Outline, ReadOutline
from context_agent.store.formats.superseded import hash_of
from context_agent.store.formats.topic_ends import find_ends, topic_end


def with_merge_marks(old: Outline, text: str, path: str, read: ReadOutline) -> str:
    """`text` is what a change has made of the file that `old` describes."""
    text = _with_keys(old, _with_strays_moved(text, path, read), path, read)
    outline, lines = read(text, path), whole_lines(text)
    _tag_lines(outline, lines)
    _end_topics(old, outline, lines)
    return "".join(lines)


def _with_strays_moved(text: str, path: str, read: ReadOutline) -> str:
    if not (strays := read(text, path).strays):
        return text
    text, items = cut_items(text, path, strays, read=read)
    for topic in dict.fromkeys(note.topic for note in strays):
        text = add_items(
            text, path, [items[n] for n in strays if n.topic == topic], topic, read=read
        )
    return text


def _with_keys(old: Outline, text: str, path: str, read: ReadOutline) -> str:
    """A note that is reworded or moved gets another key, so its old line is another note's."""
    new, lines = read(text, path), whole_lines(text)
    notes = *new.notes, *new.returned
    identities = list(map(_identity, notes))
    were, are = Counter(map(_identity, old.notes)), Counter(identities)
    gained = {key for key, count in are.items() if count > were.get(key, 0)}
    known = set(map(hash_of, old.notes)) if any(were[key] for key in gained) else set()
    for identity, note in zip(identities, notes, strict=True):
        if identity in gained and (not were[identity] or hash_of(note) not in known):
            last = note.last_line if note.form == "text" else note.line
            lines[last - 1] = with_new_key(lines[last - 1])
    return "".join(lines)


@kept_with_note
def _identity(note: Note) -> str:
    return repr((note.text, note.topic, note.comment.date, note.sources, note.comment.key))


def _tag_lines(outline: Outline, lines: list[str]) -> None:
    """Every line depends on the whole note, so git takes or leaves all of them together."""
    for note in outline.notes:
        if note.form == "lines" and note.comment.key:
            tag = tag_of(hash_of(note))
            for n in range(note.line - 1, note.last_line):
                if lines[n].strip():
                    lines[n] = without_tags(lines[n]).removesuffix("\n") + f"{tag}\n"


def _end_topics(old: Outline, new: Outline, lines: list[str]) -> None:
    titles = {each.line: each.title for each in new.sections}
    ends, known = find_ends(lines, titles), {each.title for each in old.sections}
    for line, heading in ends.items():
        if not heading:
            lines[line - 1] = ""
    for line, following in zip(titles, [*titles, len(lines) + 1][1:], strict=True):
        if titles[line] not in known and line not in ends.values():
            own = [note for note in new.notes if line < note.line < following]
            is_title = line == new.sections[0].line and new.sections[0].level == 1
            if not is_title and any(note.comment.key for note in own):
                lines[own[-1].last_line - 1] += topic_end(titles[line])
