"""The same words make a change only once, though cues and later calls may all draw on them.

Where a cue has saved a note, the note taker's wording takes its place. Any other change is not made
a second time, since the user may have undone it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from context_agent.notes.changes import NoteChange
from context_agent.notes.format.citations import unsealed
from context_agent.notes.format.dates import without_days
from context_agent.notes.format.note import Note
from context_agent.notes.taking.backlog import Used
from context_agent.notes.taking.checks import numbers_in
from context_agent.notes.taking.cues import Cues
from context_agent.notes.taking.exchange import Exchange, Passage, Quoted
from context_agent.text.sentences import split_sentences
from context_agent.text.terms import terms


def each_once(
    passed: Sequence[Quoted],
    unsaved: Sequence[Passage],
    exchange: Exchange,
    used: Sequence[Used],
    notes: Sequence[Note],
) -> list[NoteChange]:
    """The changes to make for those that `passed`, after the removal of the cues' own wording."""
    cues = [cue for cue in Cues(exchange, list).found if cue.change.action == "add"]
    rewordings: dict[tuple[Note, Quoted], list[Quoted]] = defaultdict(list)
    changes: list[NoteChange] = []
    for quoted in passed:
        has_wording = quoted.change.action in ("add", "replace")
        if not (has_wording and (cue := _cue_for(quoted, cues))):
            is_new = has_wording and quoted.passage.message == exchange.message
            if is_new or not any(map(Used.by(quoted).overlaps, used)):
                changes.append(quoted.change)
        elif note := _saved_by(cue, notes):  # or else the user has undone or changed it since
            changes.append(_in_place_of(cue, quoted))
            rewordings[note, cue].append(quoted)
    # The user asked for all of it, so their words stay if any part would be lost.
    removals = [
        NoteChange("remove", note.category, note.text, note)
        for (note, cue), wordings in rewordings.items()
        if _is_covered(cue, wordings) and not any(map(cue.touches, unsaved))
    ]
    return [*removals, *changes]


def _is_covered(cue: Quoted, wordings: Sequence[Quoted]) -> bool:
    """Whether each term of the cue's note, days aside, is quoted or kept, and each number kept."""
    asked = without_days(cue.change.text, cue.passage.message.day)
    kept = " ".join(each.change.text for each in wordings)
    # To quote "Remember that" is to quote what it points at.
    quotes = (p.text if p.overlaps(cue.passage) else asked for _, p, _ in wordings)
    is_quoted = {*terms(asked)} <= {*terms(" ".join([kept, *quotes]))}
    return is_quoted and numbers_in(asked) <= numbers_in(kept)


def _cue_for(quoted: Quoted, cues: Sequence[Quoted]) -> Quoted | None:
    change, passage, _ = quoted
    own = set(terms(change.text))

    def shared(cue: Quoted) -> int:
        return len(own.intersection(terms(cue.change.text)))

    # No fact stands in for a reminder, and a long quote may take in a cue only in passing.
    near = [cue for cue in cues if cue.touches(passage)]
    alike = [cue for cue in near if cue.change.kind != "todo" or change.kind == "todo"]
    best = max(alike, key=shared, default=None)
    return best if best and (shared(best) or len(split_sentences(passage.text)) == 1) else None


def _saved_by(cue: Quoted, notes: Sequence[Note]) -> Note | None:
    own, citation = set(terms(cue.change.text)), cue.passage.citation
    citing = (note for note in notes if citation in map(unsealed, note.comment.citations))
    as_saved = (note for note in citing if note.kind != "done" and not note.is_reworded)
    return next((note for note in as_saved if own <= note.terms), None)  # a sentence may give two


def _in_place_of(cue: Quoted, quoted: Quoted) -> NoteChange:
    change, asked = quoted.change, cue.change
    if not cue.passage.overlaps(quoted.passage):  # it quotes only "Remember that"
        change = replace(change, source=asked.source)
    if asked.kind != "todo" or change.when:
        return change
    # A reminder keeps the day that the user gave it, should the model have left that out.
    return replace(change, due=change.due or asked.due, repeats=change.repeats or asked.repeats)
