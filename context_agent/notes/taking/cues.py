"""Plain requests to keep, drop or move something. They need no model, and keep the user's words."""

import datetime
import re
from collections.abc import Callable, Iterator, Sequence

from context_agent import limits
from context_agent.caches import cached_property
from context_agent.errors import ArgumentError
from context_agent.notes.changes import NoteChange, Refusal
from context_agent.notes.format.citations import unsealed
from context_agent.notes.format.dates import new_day, without_days, without_fixed_days
from context_agent.notes.format.note import Note, kept_with_note
from context_agent.notes.said_days import with_said_days
from context_agent.notes.search import notes_named, only_todo
from context_agent.notes.taking.cue_patterns import CueMatch, find_cue, is_only_a_lead
from context_agent.notes.taking.cue_sentences import code_after, sentences, without_pasted
from context_agent.notes.taking.exchange import Exchange, Passage, Quoted, UserMessage
from context_agent.text.blobs import without_blobs
from context_agent.text.terms import terms
from context_agent.text.wording import repeat_key

_MOST_POINTED_AT = 3
"""Of a longer message, "Remember that" hardly means every sentence."""
_TIMES_OF_DAY = "morning noon afternoon evening night pm instead"


class Cues:
    """What a message's cues ask for, in order. The notes are read only if a cue needs them."""

    def __init__(self, exchange: Exchange, read_notes: Callable[[], Sequence[Note]]) -> None:
        self.found: list[Quoted] = []
        self.refused: list[tuple[Passage, Refusal]] = []
        self._exchange, self._message, self._read_notes = exchange, exchange.message, read_notes
        own = without_pasted(self._message.text)
        said = sentences(own)
        for n, sentence in enumerate(said):
            if not (match := find_cue(sentence)):
                continue
            if match.action == "add":
                self.found += self._additions(match, sentence)
            elif match.action == "look back":
                self.found += self._pointed_at(match, said[:n])
            elif match.action in ("strike", "strike named"):
                self.found += self._forgotten(match)
            else:
                self.found += self._to_named_todo(match)
        pasted = self._message.text.replace(own, "", 1)
        if match := next(filter(None, map(find_cue, sentences(pasted))), None):
            self._refuse(match, "it may be part of pasted text. Send it in a message of its own")

    @cached_property
    def _notes(self) -> Sequence[Note]:
        return [note for note in self._read_notes() if not self._message.predates(note)]

    def _additions(self, match: CueMatch, sentence: str) -> Iterator[Quoted]:
        stem, *items = (line.strip() for line in match.text.split("\n"))
        items = [re.sub(r"^\[ ?\] ", "", item) for item in items]
        if code := code_after(sentence, self._message.text):
            parts = [(f"{stem}\n{code}".strip(), match.words)]
        elif items:
            parts = [(_trimmed(f"{stem} {item}"), item) for item in items]
        else:
            texts = re.split(r"(?i),? and (?:also )?remind me to ", stem)
            parts = [(_trimmed(text), text if texts[1:] else match.words) for text in texts]
        if not any(text for text, _ in parts):
            self._refuse(match, "it does not say what to keep")
        for text, words in parts:
            if len(text) > limits.NOTE_CHARS:
                self._refuse(match, f"a note holds at most {limits.NOTE_CHARS:,} characters")
            elif text:
                passage = _place(words, self._message)
                yield Quoted(self._addition(match, text, passage), passage)

    def _pointed_at(self, match: CueMatch, before: Sequence[str]) -> Iterator[Quoted]:
        """What came before "Remember that": a clause, a sentence, or else the last message."""
        message = self._message
        said = [each for each in (*before, match.text) if not is_only_a_lead(each)][-1:]
        if not said and match.kind == "note" and self._exchange.earlier:
            message = self._exchange.earlier[-1]
            said = sentences(without_pasted(message.text))
        stated = [each for each in said if each[-1] not in "?？" and not is_only_a_lead(each)]
        if not 0 < len(stated) <= _MOST_POINTED_AT or max(map(len, stated)) > limits.NOTE_CHARS:
            self._refuse(match, "it is not clear what it refers to")
            return
        cited = {unsealed(each) for note in self._notes for each in note.comment.citations}
        for sentence in stated:
            passage = _place(sentence, message)
            if find_cue(sentence) or passage.citation in cited:
                self._refuse(match, "that is saved already")
            else:
                change = self._addition(match, _trimmed(sentence.replace("\n", " ")), passage)
                yield Quoted(change, passage, _place(match.words, self._message))

    def _to_named_todo(self, match: CueMatch) -> Iterator[Quoted]:
        day = self._message.day
        try:
            todo = only_todo(_trimmed(match.text), self._notes)
        except ArgumentError as error:
            if match.action == "cancel" or match.names_a_todo:  # an event or a file can move too
                self._refuse(match, str(error).partition("\n")[0])
            return
        if match.action == "cancel":
            yield self._on_note(match, NoteChange("cancel", "todo", todo.text, todo))
        elif (due := new_day(match.when, day, todo.due)) and _is_only_a_time(match.when, day):
            yield self._on_note(match, NoteChange("reschedule", "todo", todo.text, todo, due=due))
        elif match.names_a_todo:
            self._refuse(match, f"“{_trimmed(match.when)}” is no day")

    def _forgotten(self, match: CueMatch) -> Iterator[Quoted]:
        """A statement strikes only its twins, as "I smoke" must not strike "I don't smoke"."""
        text, notes = _trimmed(match.text), self._notes
        keys = {repeat_key(text), repeat_key(self._message.signed(text))}
        shown = [*notes, *(old for note in notes for old in note.earlier)]
        found = [note for note in shown if _statement_key(note) in keys]
        if not found and match.action == "strike named":
            # In a group, "my" is the speaker's.
            own = [note for note in notes if self._message.speaker in note.text]
            found = named if len(named := notes_named(text, own)) == 1 else []
        for note in found:
            yield self._on_note(match, NoteChange("strike", note.category, note.text, note))
        if not found and terms(text):
            self._refuse(match, "no one note says just that. !remove ID and !forget TEXT name one")

    def _addition(self, match: CueMatch, text: str, passage: Passage) -> NoteChange:
        said = passage.message
        text = said.signed(without_blobs(text))
        change = NoteChange("add", match.kind, text, source=passage.citation, said=said.day)
        return with_said_days(change, said.day, match.when)

    def _on_note(self, match: CueMatch, change: NoteChange) -> Quoted:
        return Quoted(change, _place(match.words, self._message))

    def _refuse(self, match: CueMatch, reason: str) -> None:
        refusal = Refusal(without_blobs(match.words)[:300], reason)
        self.refused.append((_place(match.words, self._message), refusal))


def asks_to_forget(message: str) -> bool:
    said = sentences(without_pasted(message)) if "forget" in message.lower() else ()
    cues = filter(None, map(find_cue, said))
    return any(cue.action.startswith("strike") and terms(cue.text) for cue in cues)


def _place(words: str, message: UserMessage) -> Passage:
    # A list's items have lost their numbers, which stand between them in the message.
    return message.find(words.replace("\n", "…")) or Passage(message, 0, len(message.text))


@kept_with_note
def _statement_key(note: Note) -> str:
    return repeat_key(without_fixed_days(note.text))


def _is_only_a_time(text: str, day: datetime.date) -> bool:
    """False for "the May 2027 folder"."""
    rest = set(terms(without_days(text, day))) - set(terms(_TIMES_OF_DAY))
    return all(term[0].isdigit() for term in rest)


def _trimmed(text: str) -> str:
    text = text.strip().rstrip(".!?。").lstrip(",:：， ")
    text = re.sub(r"(?i)^d['’]|(?:,? please|, thanks)$", "", text)
    return text if re.search(r"\w", text) and not text.endswith(":") else ""
