"""Between the notes and the messages that they cite: a note's sentence, and a message's marks.

A message stays as it was said. So where its note has since been replaced, struck, reworded or
removed, the message is shown with a mark after the cited sentence. A mark names the note if it can,
since the sentence may say other things that still hold.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from context_agent.caches import cached_property
from context_agent.notes.format.citations import (
    cited_source,
    cited_span,
    likeliest_sentences,
    unsealed,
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


class _Mark(NamedTuple):
    """What has become of one note."""

    citation: str
    text: str
    words: frozenset[str]
    """The note's terms, if they are known."""
    now: Note | None
    """The note that stands in its place."""


class Citations:
    """The notes of one state of the note files, struck and removed ones too, by what they cite."""

    def __init__(self, notes: Sequence[Note], texts: Sequence[str]) -> None:
        self.texts = texts
        self._notes = notes
        self._citing: dict[int, list[tuple[str, Note | None]]] = defaultdict(list)
        for note in notes:
            for key, citation in zip(_keys(note), note.comment.citations, strict=True):
                self._citing[key].append((citation, note))
        for citation in chain.from_iterable(map(removed_citations, texts)):
            self._citing[exchange_key(cited_source(citation))].append((citation, None))

    def marks(self, key: int) -> list[_Mark]:
        """What has become of the notes on one message, as far as they no longer stand."""
        if not (citing := self._citing.get(key)):
            return []
        found = (self._mark(c, note) if note else _removal(c, citing) for c, note in citing)
        return list(filter(None, found))

    def _mark(self, citation: str, note: Note) -> _Mark | None:
        if not note.struck:
            if not note.is_reworded:
                return None
            mark = f"may be outdated: the note on this now reads {_quoted(note)}"
            return _Mark(citation, mark, note.terms, note)
        now = self._successors.get(note)
        is_rewording = now and unsealed(citation) in map(unsealed, now.comment.citations)
        if is_rewording or note.normalized in self._current_words:  # the second is true again
            return None
        mark = f"outdated since {note.comment.replaced}" if note.comment.replaced else "withdrawn"
        mark += f": {_quoted(note)}" + (f" is now {_quoted(now)}" if now else "")
        return _Mark(citation, mark, note.terms, now)

    @cached_property
    def _successors(self) -> dict[Note, Note]:
        return {old: note for note in self._notes for old in note.earlier}

    @cached_property
    def _current_words(self) -> set[str]:
        return {note.normalized for note in self._notes if not note.struck}


class Citing(NamedTuple):
    """One store's citations, and the index that has the cited messages."""

    citations: Citations
    recall: "Recall"

    def sentences(self, notes: Iterable[Note], within: str | None = None) -> dict[Note, Hit]:
        """The words that each note cites, unless its owner has since reworded it.

        A hit has the `offset` of the passage that it is cut from. `within` is a session's folder.
        """
        cited = [note for note in notes if note.date and note.source and not note.is_reworded]
        days = {_keys(note)[0]: note.date for note in cited if note.date}
        said = self.recall.user_messages(days, within) if days else {}
        spans: dict[Hit, dict[Note, Span]] = defaultdict(dict)  # a passage is cut only once
        for note in cited:
            passages = said.get(_keys(note)[0], [])
            texts = [passage.text for passage in passages]
            if place := _locate(note.comment.citations[0], note.terms, texts):
                spans[passages[place[0]]][note] = place[1]
        found: dict[Note, Hit] = {}
        for passage, own in spans.items():
            start, *_, end = sorted(chain(*own.values()))
            line = passage.line + passage.text.count("\n", 0, start)
            cut = replace(passage, text=excerpt(passage.text, (start, end)), line=line)
            found |= dict.fromkeys(own, self.marked([cut])[0])
        return {note: found[note] for note in cited if note in found}

    def marked(self, hits: Sequence[Hit], query: str | None = None) -> list[Hit]:
        """The hits with their marks. Given their query, outdated ones are also ranked lower."""
        days = {h.exchange: h.day for h in hits if self.citations.marks(h.exchange) and h.day}
        if not days:
            return list(hits)
        said, result = self.recall.user_messages(days), []
        for hit in hits:
            texts = [passage.text for passage in said.get(hit.exchange, ())]
            text, marks = self._with_marks(hit.text, hit.role == "user", hit.exchange, texts)
            score = _lowered(hit, marks, hits, query) if marks and query else hit.score
            result.append(replace(hit, text=text, score=score) if marks else hit)
        return sorted(result, key=lambda hit: -hit.score) if query else result

    def marked_message(self, said: StoredMessage) -> StoredMessage:
        message, folder = said.message, layout.session_folder_of(said.path) or ""
        key = exchange_key(layout.source_of(folder, message_key(message)))
        text, marks = self._with_marks(message.content, True, key, [message.content])
        return said._replace(message=replace(message, content=text)) if marks else said

    def _with_marks(
        self, text: str, is_users: bool, key: int, message: Sequence[str]
    ) -> tuple[str, list[_Mark]]:
        """`text` is a part of the user's `message`, which is in passages, or of the reply to it."""
        places: dict[tuple[int, str], _Mark] = {}
        for mark in self.citations.marks(key):
            if not (place := _locate(mark.citation, mark.words, message)):
                continue
            sentence = message[place[0]][slice(*place[1])].strip("… \t\r\n")
            words = mark.words or frozenset(terms(sentence))
            if is_users and sentence in text:
                places[text.index(sentence) + len(sentence), mark.text] = mark._replace(words=words)
            elif not is_users and 2 * len(words.intersection(terms(text))) >= len(words) > 0:
                places[len(text.rstrip()), mark.text] = mark._replace(words=words)
        for end, words_of_mark in sorted(places, reverse=True):
            text = f"{text[:end]} [{words_of_mark}]{text[end:]}"
        return text, list(places.values())


def _lowered(hit: Hit, marks: Sequence[_Mark], hits: Sequence[Hit], query: str) -> float:
    """Its score below what is true now, unless it matches only by what else it says."""
    matched = content_terms_of(query).intersection(terms(hit.text))
    if matched and all(matched.isdisjoint(mark.words) for mark in marks):
        return hit.score
    now = [mark.now for mark in marks if mark.now]
    names = {name for note in now for name in [(note.path, note.line), *_keys(note)]}
    best = {h.exchange if h.role == "user" else (h.path, h.anchor): h.score for h in reversed(hits)}
    current = [best[name] * _JUST_BELOW for name in names - {hit.exchange} if name in best]
    return min([hit.score * weights.OUTDATED, *current])


def cited_sessions(sources: Iterable[str]) -> dict[str, set[str]]:
    """The sources by their sessions' folders, without any that were mistyped by hand."""
    found: dict[str, set[str]] = {}
    for source in sources:
        session = source.rpartition("/")[0]
        if all(layout.safe_name(name) == name for name in session.split("/")):
            found.setdefault(f"{layout.SESSIONS}/{session}", set()).add(source)
    return found


def _removal(citation: str, citing: Iterable[tuple[str, Note | None]]) -> _Mark:
    """The note's words are gone, so the mark names those of its sentence's notes that stay."""
    same = (note for other, note in citing if note and unsealed(other) == citation)
    staying = ", ".join(_quoted(note) for note in same if not note.struck)
    mark = "withdrawn: a note on this was removed" + (f"; still true: {staying}" if staying else "")
    return _Mark(citation, mark, frozenset(), None)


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


def _quoted(note: Note) -> str:
    return f"“{snippet(note.text, 160)}”"


@kept_with_note
def _keys(note: Note) -> tuple[int, ...]:
    return tuple(map(exchange_key, note.sources))
