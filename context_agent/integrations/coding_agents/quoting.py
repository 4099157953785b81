"""Notes and talk as one session is given them: once, and with what the user said since."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import dropwhile

from context_agent.context.shared_memory import SharedMemory
from context_agent.integrations.coding_agents import excerpts
from context_agent.integrations.coding_agents.matching import later_words
from context_agent.integrations.coding_agents.packing import Item, Known, size
from context_agent.integrations.coding_agents.turns import (
    Turn,
    corrections,
    is_routine,
    last_work,
    subject_of,
    telling,
    thread_of,
    turns_of,
)
from context_agent.notes.display import note_line
from context_agent.notes.format.note import Note
from context_agent.recall.hits import Hit
from context_agent.recall.index.reading import exchange_key
from context_agent.recall.query import content_terms_of, ends_of
from context_agent.recall.sittings import Sitting
from context_agent.sessions.found import digest
from context_agent.store import layout
from context_agent.text.display import snippet

_LONGEST_NOTE, _MOST_ASIDES = 400, 5
_REACH, _LONG_REPLY = 1000, 30
"""How much of a session is read, in passages. Each tool call is one."""


class Quoting:
    """For the stored session with this id."""

    def __init__(self, memory: SharedMemory, session: str, known: Known) -> None:
        self._memory, self._recall, self._known = memory, memory.recall, known
        self._session, self._folder = session, layout.session_folder(session)
        self._offered = set(known.given)
        """Also what has been come upon since, whether or not it will fit."""

    def notes(self, notes: Iterable[Note]) -> Iterator[Item]:
        for note, item in self._new_notes(notes):
            yield item._replace(text=f"{item.text} [{note.place}]")

    def decisions(self, notes: Iterable[Note], room: int) -> Iterator[Item]:
        """They leave their kind, order and file to a title, so that more of them fit.

        Later words are looked up only for those that may find room.
        """
        for note, item in self._new_notes(notes):
            words = item.text.replace("Decided: ", "", 1).removesuffix(f" (noted {note.date})")
            bare = item._replace(text=words)
            yield self._with_lines(bare, self._since_note(note)) if room > 0 else bare
            room -= size(words)

    def ending(self, sittings: Sequence[Sitting]) -> Iterator[Item]:
        """How the latest sitting in which work was done began and ended."""
        for turns in map(self._turns_in, sittings[:_MOST_ASIDES]):
            if wanted := last_work(turns):
                if self._is_new(wanted[0].prompt):
                    yield self._excerpt(turns, wanted, "", excerpts.MOST_CHARS, wanted)
                return

    def corrections(
        self, sittings: Sequence[Sitting], decided: Sequence[Note], room: int
    ) -> Iterator[Item]:
        """Newest first, but for those that a decision says too, or whose note no longer holds."""
        for turn in (each for sitting in sittings for each in corrections(self._turns_in(sitting))):
            said = turn.prompt
            is_noted = any(2 * len(turn.asked & note.terms) >= len(note.terms) for note in decided)
            if self._is_new(said) and not is_noted and self._marked([said]) == [said]:
                item = Item(f"{said.day} {said.text}", [digest(said.text)])
                self._offered.update(item.keys)
                yield (item := self._with_lines(item, self._since(said, turn.asked)))
                if (room := room - size(item.text)) < 0:
                    return

    def match(self, hit: Hit, prompt: str, room: int) -> Iterator[Item]:
        notes = self._memory.notebook.current() if layout.is_note_file(hit.path) else []
        if own := [note for note in notes if (note.path, note.line) == (hit.path, hit.anchor)]:
            yield from (self._with_lines(i, self._since_note(own[0])) for i in self.notes(own))
        elif hit.role and not hit.source:
            if self._is_new(hit) and 2 * room > excerpts.MOST_CHARS:
                yield from self._thread(hit, prompt, room)
        elif (key := digest(hit.text)) not in self._offered:
            where = f"{hit.day}, {hit.place}" if hit.day else hit.place
            yield Item(f"[{where}]\n- {hit.text}", [key])

    def _thread(self, hit: Hit, prompt: str, room: int) -> Iterator[Item]:
        """With the later turns on its subject, which get their room first."""
        asked = content_terms_of(ends_of(prompt))
        turns = self._turns_from(hit)
        thread = thread_of(turns, asked) if turns else []
        if not thread or is_routine(thread, asked):
            return
        wanted = telling(thread, asked)
        subject = subject_of({thread[0], *wanted[:3]}, asked)
        later = [
            self._excerpt(each, each[:1], prompt, room // 4, each[:1])
            for each in self._later_turns(self._since(thread[-1].prompt, subject))
        ]
        room = min(room - sum(size(item.text) for item in later), excerpts.MOST_CHARS)
        items = [self._excerpt(turns, wanted, prompt, room, thread), *later]
        yield Item("\n".join(i.text for i in items), [key for i in items for key in i.keys])

    def _excerpt(
        self, turns: list[Turn], wanted: list[Turn], about: str, room: int, covered: list[Turn]
    ) -> Item:
        """The `covered` turns count as given, so that no guess that was left out comes later."""
        shown = self._marked(excerpts.fitting(turns, wanted, about, room))
        self._offered.update(keys := [_key(turn.prompt) for turn in covered])
        return Item(excerpts.text_of(shown, turns), keys)

    def _with_lines(self, item: Item, later: list[Hit]) -> Item:
        """With what the user said in those later turns, unless that is given by itself."""
        subject = content_terms_of(item.text)
        said = [turn.prompt for turn, *_ in self._later_turns(later) if turn.asked & subject]
        new = (hit for hit in said if digest(hit.text) not in self._offered)
        shown = self._marked([excerpts.shortened(hit, item.text) for hit in new])
        lines = [f"  later, {hit.day}, {excerpts.line_of(hit)}" for hit in shown]
        return item._replace(text="\n".join([item.text, *lines]))

    def _later_turns(self, later: list[Hit]) -> Iterator[list[Turn]]:
        """The best fit is likeliest to reverse a thing, and the newest may have done so again."""
        chosen = dict.fromkeys([max(later, key=lambda hit: hit.score), later[0]]) if later else ()
        return filter(None, map(self._turns_from, filter(self._is_new, chosen)))

    def _since(self, said: Hit, subject: Collection[str]) -> list[Hit]:
        later = later_words(subject, said.timestamp, self._recall) if said.timestamp else []
        return [
            hit
            for hit in later
            if hit.exchange != said.exchange
            and (hit.path != said.path or hit.position > said.position)
        ]

    def _since_note(self, note: Note) -> list[Hit]:
        """One that cites no message may have been taken from anything said on its day."""
        if not note.date:
            return []
        words = content_terms_of(note.text)
        days = dict.fromkeys(map(exchange_key, note.sources), note.date)
        if days and (cited := [*self._recall.user_messages(days).values()]):
            return self._since(cited[-1][0], words)
        start = datetime.combine(note.date + timedelta(1), time(), self._memory.store.zone)
        return later_words(words, start, self._recall)

    def _turns_in(self, sitting: Sitting) -> list[Turn]:
        first, last = (pick(sitting.gist, key=lambda hit: hit.position) for pick in (min, max))
        before = min(last.position - first.position, _REACH)
        turns = turns_of(self._recall.exchanges_around(last, before, _LONG_REPLY))
        return [turn for turn in turns if turn.prompt.position <= last.position]

    def _turns_from(self, hit: Hit) -> list[Turn]:
        turns = turns_of(self._recall.exchanges_around(hit, _REACH, _REACH))
        return list(dropwhile(lambda turn: turn.prompt.exchange != hit.exchange, turns))

    def _new_notes(self, notes: Iterable[Note]) -> Iterator[tuple[Note, Item]]:
        for note in notes:
            is_own = any(source.startswith(f"{self._session}/") for source in note.sources)
            keys = [digest(note.text), *(str(exchange_key(source)) for source in note.sources)]
            if (self._known.since or not is_own) and keys[0] not in self._offered:
                self._offered.update(keys)
                text = snippet(note.text, _LONGEST_NOTE) if note.text[_LONGEST_NOTE:] else ""
                line = note_line(note, self._memory.store.today(), text, with_earlier=False)
                yield note, Item(line, keys)

    def _is_new(self, said: Hit) -> bool:
        """A short message says no more than the note that was taken from it."""
        is_short = said.role == "user" and len(said.text) < excerpts.PROMPT_CHARS
        is_given = _key(said) in self._offered or (is_short and str(said.exchange) in self._offered)
        is_lost = said.timestamp and said.timestamp.timestamp() < self._known.since
        is_own = layout.session_folder_of(said.path) == self._folder and not is_lost
        return not (is_given or is_own or said.was_refused)

    def _marked(self, hits: list[Hit]) -> list[Hit]:
        """With a mark on each whose note has since been replaced or removed."""
        return self._memory.notebook.citing(self._recall).marked(hits) if hits else []


def _key(said: Hit) -> str:
    return f"turn {said.exchange}"
