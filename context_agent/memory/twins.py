"""Twins: notes that say the same of the same thing.

Under "Mum", "Lives in Porto" is not about the user, and under "Atlas", "The database is Postgres"
is about no other project. So a note's heading counts, unless its words show whom it is about.
"""

from context_agent.store.formats.note import PROFILE, Note
from context_agent.store.formats.note_placement import topic_key
from context_agent.text.wording import speaks_of_self

THE_USER = ""


def subject(text: str, heading: str | None) -> str:
    """What a note with these words is about, under this heading."""
    is_the_users = not heading or topic_key(heading) == topic_key(PROFILE) or speaks_of_self(text)
    return THE_USER if is_the_users else topic_key(heading or "")


def subject_of(note: Note) -> str:
    return subject(note.text, None if note.is_loose else "".join(note.context[-1:]))


def twin_key(note: Note) -> tuple[object, ...]:
    """A value that is equal only for twins."""
    return subject_of(note), note.words_key, note.due


def may_share_subject(note: Note, other: str, *, other_is_quoted: bool) -> bool:
    """A note that was made of a whole sentence is about the user under any topic, if a twin is."""
    own = subject_of(note)
    is_the_users = (own == THE_USER and other_is_quoted) or (other == THE_USER and note.source)
    return own == other or bool(is_the_users)


def are_twins(note: Note, other: Note) -> bool:
    if note.kind != other.kind or note.words_key != other.words_key or note.due != other.due:
        return False
    return may_share_subject(note, subject_of(other), other_is_quoted=bool(other.source))
