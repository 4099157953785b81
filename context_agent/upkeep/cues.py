"""Plain requests to keep, drop or move something. They need no model, and keep the user's words."""

import datetime
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from context_agent import limits
from context_agent.caches import cached_property
from context_agent.errors import ArgumentError
from context_agent.memory.note_changes import NoteChange
from context_agent.memory.note_search import notes_named, only_todo
from context_agent.memory.report import Refusal
from context_agent.memory.said_days import with_said_days
from context_agent.store.formats.note import Note, kept_with_note
from context_agent.store.formats.note_dates import new_day, without_days
from context_agent.store.formats.tasks import with_due
from context_agent.text.languages import note_words
from context_agent.text.terms import terms
from context_agent.text.wording import leans_on_previous, needs_antecedent, repeat_key
from context_agent.upkeep.claims import (
    claims,
    code_after,
    is_make_believe,
    is_small_talk,
    sentences,
)
from context_agent.upkeep.cue_patterns import CueMatch, find_cue
from context_agent.upkeep.exchange import Exchange
from context_agent.upkeep.quotes import joined

_MOST_POINTED_AT = 3
"""Of a longer message, "Remember that" hardly means every sentence."""


class Cue(NamedTuple):
    """A change that was asked for, and the range of `Exchange.sentences` that asked."""

    change: NoteChange
    words: str
    first: int
    last: int

    @property
    def is_removal(self) -> bool:
        return self.change.action == "strike"


class Cues:
    """What a message's cues ask for, in order. The notes are read only if one names a note."""

    def __init__(self, exchange: Exchange, read_notes: Callable[[], Sequence[Note]]) -> None:
        self.found: list[Cue] = []
        self.refused: list[Refusal] = []
        self._exchange, self._sentences = exchange, exchange.sentences
        self._read_notes = read_notes
        for n in range(exchange.start, len(self._sentences)):
            if not (match := find_cue(self._sentences[n].text)):
                continue
            before = [each.text for each in self._sentences[max(exchange.start, n - 20) : n]]
            earlier = [each.text for each in exchange.earlier]
            if is_make_believe(before, earlier, exchange.message.text):
                self._refuse(n, "it was said in role-play or in jest; !remember saves it")
            elif match.action == "add":
                self.found += self._additions(match, n)
            elif match.action == "look back":
                self.found += self._pointed_at(match, n)
            else:
                self.found += self._to_named_note(match, n)

    @cached_property
    def _notes(self) -> Sequence[Note]:
        return self._read_notes()

    def _additions(self, match: CueMatch, n: int) -> Iterator[Cue]:
        stem, *items = (line.strip() for line in match.text.split("\n"))
        if code := code_after(self._sentences[n].text, self._exchange.message.text):
            texts = [f"{stem}\n{code}".strip()]
        else:
            texts = [_trimmed(f"{stem} {_unboxed(item)}") for item in items or [""]]
        if match.kind == "todo" and not items and not code:
            texts = re.split(r"(?i),? and (?:also )?remind me to ", texts[0])
        for text in filter(None, texts):
            first = n
            if not code and not items and (lead := self._antecedent(text, n)):
                first, lead = n - 1, _trimmed(lead, keep_question=True)
                is_pointer = text.lower() in ("it", "this", "that")
                todo = f"{text} ({lead})" if match.kind == "todo" else joined([lead, text])
                text = lead if is_pointer else todo
            elif not code and len(terms(text)) <= 1 and needs_antecedent(text):
                self._refuse(n, "nothing before it says what it refers to")
                continue
            if len(text) > limits.NOTE_CHARS:
                self._refuse(
                    n, f"it is longer than a note may be ({limits.NOTE_CHARS:,} characters)"
                )
            else:
                yield self._cue(match, text, first, n)

    def _antecedent(self, text: str, n: int) -> str:
        """The sentence before, if the text leans on it."""
        needs_it = leans_on_previous(text) if n > self._exchange.start else needs_antecedent(text)
        previous = self._sentences[n - 1].text if n and needs_it else ""
        cue = find_cue(previous)
        return "" if is_small_talk(previous) else cue.text if cue else previous

    def _pointed_at(self, match: CueMatch, n: int) -> Iterator[Cue]:
        """What came before "Remember that": a clause, a sentence, or else the last message."""
        places = [n] if match.text else [n - 1]
        own = self._sentences[self._exchange.start : n]
        if not match.text and all(is_small_talk(each.text) for each in own):
            last = self._exchange.earlier[-1:]
            places = [p for p, each in enumerate(self._sentences[:n]) if each.message in last]
        texts = {p: match.text or self._sentences[p].text for p in places}
        stated = [
            (p, claim) for p, text in texts.items() for claim in claims(text) if not find_cue(claim)
        ]
        if not 0 < len(stated) <= _MOST_POINTED_AT:
            self._refuse(n, "it is not clear what “that” refers to")
            return
        for place, claim in stated:
            lead = self._antecedent(claim, place) if leans_on_previous(claim) else ""
            text = joined([lead, claim] if lead else [claim])
            yield self._cue(match, _trimmed(text), place, place)

    def _to_named_note(self, match: CueMatch, n: int) -> Iterator[Cue]:
        text, day = _trimmed(match.text), self._exchange.message.day
        if match.action in ("strike", "strike named"):
            yield from self._forgotten(text, n, by_name=match.action == "strike named")
            return
        try:
            todo = only_todo(text, self._notes)
        except ArgumentError as error:
            if match.action == "cancel":  # what else is moved may be an event, or a file
                self._refuse(n, str(error).partition("\n")[0])
            return
        if match.action == "cancel":
            yield Cue(NoteChange("cancel", "todo", todo.text, todo), text, n, n)
        elif (due := new_day(match.when, day, todo.due)) and _is_only_a_time(match.when, day):
            yield Cue(NoteChange("reschedule", "todo", with_due(todo.text, due), todo), text, n, n)

    def _forgotten(self, text: str, n: int, *, by_name: bool) -> Iterator[Cue]:
        """A statement strikes only its twins, as "I smoke" must not strike "I don't smoke"."""
        notes = self._notes
        shown, key = [*notes, *(old for note in notes for old in note.earlier)], repeat_key(text)
        found = [note for note in shown if _statement_key(note) == key]
        if not found and by_name and len(named := notes_named(text, notes)) == 1:
            found = named
        for note in found:
            yield Cue(NoteChange("strike", note.category, note.text, note), text, n, n)
        if not found and terms(text):
            self._refuse(n, "no one note says just that. !remove ID and !forget TEXT name one")

    def _cue(self, match: CueMatch, text: str, first: int, last: int) -> Cue:
        message = self._sentences[last].message
        change = NoteChange("add", match.kind, text, source=message.source, said=message.day)
        return Cue(with_said_days(change, message.day, match.when, is_cue=True), text, first, last)

    def _refuse(self, n: int, reason: str) -> None:
        self.refused.append(Refusal(self._sentences[n].text[:300], reason))


def asks_to_forget(message: str) -> bool:
    cues = map(find_cue, sentences(message)) if "forget" in message.lower() else ()
    return any(cue.action.startswith("strike") and terms(cue.text) for cue in cues if cue)


@kept_with_note
def _statement_key(note: Note) -> tuple[str, ...]:
    return repeat_key(note.text)


def _is_only_a_time(text: str, day: datetime.date) -> bool:
    """False for "the May 2027 folder"."""
    rest = set(terms(without_days(text, day))) - set(terms(note_words.TIMES_OF_DAY))
    return all(term[0].isdigit() for term in rest)


def _unboxed(item: str) -> str:
    return re.sub(r"^\[ ?\] ", "", item)


def _trimmed(text: str, *, keep_question: bool = False) -> str:
    text = (
        text.strip()
        .rstrip(".!。" if keep_question else ".!?。")
        .lstrip(",:：， ")
        .removeprefix("d'")
    )
    text = re.sub(r"(?i)(?:,? please|, thanks)$", "", text)
    return text if re.search(r"\w", text) and not text.endswith(":") else ""
