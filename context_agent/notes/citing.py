"""Between the notes and the messages that they cite: a note's sentence, and a message's marks.

A message stays as it was said. So where its note has since been replaced, struck, reworded or
removed, the message is shown with a mark after the cited sentence. A mark names the note if it can,
since the sentence may say other things that still hold.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from context_agent.caches import cached_property
from context_agent.notes.format.citations import (
    cited_source,
    cited_span,
    likeliest_sentences,
    unsealed,
    was_reworded,
)
from context_agent.notes.format.comment import removed_citations
from context_agent.notes.format.note import Note, kept_with_note
from context_agent.recall import weights
from context_agent.recall.hits import Hit
from context_agent.recall.index.reading import exchange_key
from context_agent.recall.passages import excerpt
from context_agent.recall.query import content_terms_of
from context_agent.store import layout
from context_agent.store.formats.transcript import message_key
from context_agent.store.transcript import StoredMessage
from context_agent.text.display import snippet
from context_agent.text.sentences import Span
from context_agent.text.terms import terms

if TYPE_CHECKING:
    from context_agent.recall.recall import Recall

_JUST_BELOW = 0.99


class _Change(NamedTuple):
    """What has become of one note."""

    citation: str
    mark: str
    words: frozenset[str]
    """The note's terms, if they are known."""
    now: Note | None
    """The note that stands in its place."""


class _Mark(NamedTuple):
    """A change, at the cited sentences of a message or a passage."""

    span: Span
    change: _Change


class Citing:
    """One store's citations, as its note files stood when this was made."""

    def __init__(self, notes: "CitingNotes", recall: "Recall") -> None:
        self._recall = recall
        self._notes = notes

    def sentences(self, notes: Iterable[Note], within: str | None = None) -> dict[Note, Hit]:
        """The words that each note cites, unless its owner has since reworded it.

        A hit has the `offset` of the passage that it is cut from. `within` is a session's folder.
        """
        cited = [note for note in notes if note.date and note.source and not _is_reworded(note)]
        days = {_keys(note)[0]: note.date for note in cited if note.date}
        said = self._recall.user_messages(days, within) if days else {}
        found = {}
        for note in cited:
            passages = said.get(_keys(note)[0], [])
            texts = [passage.text for passage in passages]
            if place := _locate(note.comment.citations[0], note.terms, texts):
                found[note] = passages[place[0]], place[1]
        spans: dict[Hit, list[int]] = defaultdict(list)  # a passage is cut only once
        for passage, span in found.values():
            spans[passage] += span
        return {
            note: self._cut(passage, (min(spans[passage]), max(spans[passage])))
            for note, (passage, _) in found.items()
        }

    def marked(self, hits: Sequence[Hit], query: str | None = None) -> list[Hit]:
        """The hits with their marks. Given their query, outdated ones are also ranked lower."""
        changed = [hit for hit in hits if self._notes.changes(hit.exchange)]
        if not (days := {hit.exchange: day for hit in changed if (day := hit.day)}):
            return list(hits)
        said = self._recall.user_messages(days)
        located = {
            key: [(asked[n], mark) for n, mark in self._located(key, [each.text for each in asked])]
            for key, asked in said.items()
        }
        ranking, result = _Ranking(hits, query) if query else None, []
        for hit in hits:
            if marks := _marks_of(hit, located[hit.exchange]) if hit.exchange in located else []:
                score = ranking.lowered(hit, marks) if ranking else hit.score
                hit = replace(hit, text=_with_marks(hit.text, marks), score=score)
            result.append(hit)
        return sorted(result, key=lambda hit: -hit.score) if ranking else result

    def marked_message(self, said: StoredMessage) -> StoredMessage:
        message, folder = said.message, layout.session_folder_of(said.path) or ""
        key = exchange_key(layout.source_of(folder, message_key(message)))
        marks = [mark for _, mark in self._located(key, [message.content])]
        if not marks:
            return said
        return said._replace(message=replace(message, content=_with_marks(message.content, marks)))

    def _cut(self, passage: Hit, span: Span) -> Hit:
        line = passage.line + passage.text.count("\n", 0, span[0])
        return self.marked([replace(passage, text=excerpt(passage.text, span), line=line)])[0]

    def _located(self, key: int, texts: Sequence[str]) -> Iterator[tuple[int, _Mark]]:
        for change in self._notes.changes(key):
            if place := _locate(change.citation, change.words, texts):
                n, span = place
                words = change.words or frozenset(terms(texts[n][slice(*span)]))
                yield n, _Mark(span, change._replace(words=words))


class _Ranking:
    """Where outdated hits belong among those of one search."""

    def __init__(self, hits: Sequence[Hit], query: str) -> None:
        self._asked = content_terms_of(query)
        self._scores: dict[object, float] = {}
        """The best of each of the user's messages by its key, and of each note by its place."""
        for hit in reversed(hits):
            self._scores[hit.exchange if hit.role == "user" else (hit.path, hit.anchor)] = hit.score

    def lowered(self, hit: Hit, marks: Sequence[_Mark]) -> float:
        """A passage that matches only by what else it says keeps its score."""
        matched = self._asked.intersection(terms(hit.text))
        if matched and all(matched.isdisjoint(mark.change.words) for mark in marks):
            return hit.score
        now = [mark.change.now for mark in marks if mark.change.now]
        names = {name for note in now for name in [(note.path, note.line), *_keys(note)]}
        current = [self._scores[name] for name in names - {hit.exchange} if name in self._scores]
        return min([hit.score * weights.OUTDATED, *(score * _JUST_BELOW for score in current)])


class CitingNotes:
    """The notes of one state of the note files, struck and removed ones too, by what they cite."""

    def __init__(self, notes: Sequence[Note], texts: Sequence[str]) -> None:
        self._all, self.texts = notes, texts
        self._citing: dict[int, list[tuple[str, Note | None]]] = defaultdict(list)
        for note in notes:
            for key, citation in zip(_keys(note), note.comment.citations, strict=True):
                self._citing[key].append((citation, note))
        for citation in chain.from_iterable(map(removed_citations, texts)):
            self._citing[exchange_key(cited_source(citation))].append((citation, None))

    def changes(self, key: int) -> list[_Change]:
        """What has become of the notes on one message, as far as they no longer stand."""
        if not (citing := self._citing.get(key)):
            return []
        found = (self._change(c, note) if note else _removal(c, citing) for c, note in citing)
        return list(filter(None, found))

    def _change(self, citation: str, note: Note) -> _Change | None:
        if not note.struck:
            if not _is_reworded(note):
                return None
            mark = f"may be outdated: the note on this now reads {_quoted(note)}"
            return _Change(citation, mark, note.terms, note)
        now = self._successors.get(note)
        is_rewording = now and unsealed(citation) in map(unsealed, now.comment.citations)
        if is_rewording or note.normalized in self._current_words:  # the second is true again
            return None
        mark = f"outdated since {note.comment.replaced}" if note.comment.replaced else "withdrawn"
        mark += f": {_quoted(note)}" + (f" is now {_quoted(now)}" if now else "")
        return _Change(citation, mark, note.terms, now)

    @cached_property
    def _successors(self) -> dict[Note, Note]:
        return {old: note for note in self._all for old in note.earlier}

    @cached_property
    def _current_words(self) -> set[str]:
        return {note.normalized for note in self._all if not note.struck}


def cited_sessions(sources: Iterable[str]) -> dict[str, set[str]]:
    """The sources by their sessions' folders, without any that were mistyped by hand."""
    found: dict[str, set[str]] = {}
    for source in sources:
        session = source.rpartition("/")[0]
        if all(layout.safe_name(name) == name for name in session.split("/")):
            found.setdefault(f"{layout.SESSIONS}/{session}", set()).add(source)
    return found


def _removal(citation: str, citing: Iterable[tuple[str, Note | None]]) -> _Change:
    """The note's words are gone, so the mark names those of its sentence's notes that stay."""
    same = (note for other, note in citing if note and unsealed(other) == citation)
    staying = ", ".join(_quoted(note) for note in same if not note.struck)
    mark = "withdrawn: a note on this was removed" + (f"; still true: {staying}" if staying else "")
    return _Change(citation, mark, frozenset(), None)


def _locate(citation: str, words: frozenset[str], texts: Sequence[str]) -> tuple[int, Span] | None:
    """Which of a message's passages holds the cited sentences, and where."""
    for n, text in enumerate(texts):
        if span := cited_span(citation, text):
            return n, span
    has_marks = cited_source(citation) != citation
    if not texts or (has_marks and len(texts) == 1):
        return None  # the sentence has been edited or erased
    # An older note names no sentence, and a long sentence may be cut between passages.
    if likeliest := likeliest_sentences(words, texts):
        return likeliest[0]
    return None if has_marks else (0, (0, len(texts[0])))


def _marks_of(hit: Hit, located: Sequence[tuple[Hit, _Mark]]) -> list[_Mark]:
    """`located` has the marks on the passages of the user's message in the hit's exchange."""
    marks = []
    for passage, mark in located:
        if hit.role != "user":  # a reply is marked if it repeats the statement
            words = mark.change.words
            if words and 2 * len(words.intersection(terms(hit.text))) >= len(words):
                marks.append(mark._replace(span=(0, len(hit.text))))
        elif passage.offset == hit.offset:  # the hit may be only a part of the passage
            cited = passage.text[slice(*mark.span)].strip("… \n")
            if (start := hit.text.find(cited)) >= 0:
                marks.append(mark._replace(span=(start, start + len(cited))))
    return marks


def _with_marks(text: str, marks: Iterable[_Mark]) -> str:
    places = {(len(text[: mark.span[1]].rstrip()), mark.change.mark) for mark in marks}
    for place, mark in sorted(places, reverse=True):
        text = f"{text[:place]} [{mark}]{text[place:]}"
    return text


def _quoted(note: Note) -> str:
    return f"“{snippet(note.text, 160)}”"


@kept_with_note
def _keys(note: Note) -> tuple[int, ...]:
    return tuple(map(exchange_key, note.sources))


@kept_with_note
def _is_reworded(note: Note) -> bool:
    # A tick writes dates into a task's words, and into those of the next in its series.
    is_ticked = note.kind == "done" or (note.status and note.repeats)
    return not is_ticked and was_reworded(note.text, note.comment.citations)
