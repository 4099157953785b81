"""Plain requests to keep something, which are kept in the user's own words with no model."""

import re

from context_agent.notebook import NoteChange, NoteKind
from context_agent.upkeep.sentences import sentences

_LONGEST = 1000
_LEAD = (
    r"(?:(?:oh|ok|okay|and|also|so|btw|by the way|hey|hi|thanks|please|just|yes|well)\b[ ,:;!-]*)*"
)
_POLITE = r"(?P<polite>(?:can|could|would|will) you (?:please )?)?"
_PHRASES: tuple[tuple[NoteKind, str], ...] = (
    ("todo", r"(?:remind me|remember|don['’]t (?:let me )?forget) to |to-?do: *"),
    ("todo", r"remind me (?=(?:tomorrow|tonight|on|at|next|in)\b.* to )"),
    ("decision", r"decision: *|(?=(?:we|i)(?:['’]ve| have)? (?:finally |just )?decided\b)"),
    ("decision", r"(?=we(?:['’]ve| have)? agreed (?:to|on|that)\b)"),
    (
        "note",
        r"(?:remember|keep in mind|don['’]t forget|make a note|take a note)"
        r"(?: that |(?: this)?[:,] *| (?=(?:i|my|we|our)\b))|note (?:down that |to self[:,] *)",
    ),
)
_CUES = [
    (kind, re.compile(rf"{_LEAD}{_POLITE}(?:{phrase})(?P<text>\S.*)", re.IGNORECASE))
    for kind, phrase in _PHRASES
]


def cued_changes(message: str) -> dict[str, NoteChange]:
    """The change that each sentence with a cue asks for."""
    changes = {}
    for sentence in sentences(message):
        for kind, cue in _CUES:
            match = cue.match(sentence) if len(sentence) <= _LONGEST else None
            # "Remember that film we saw?" is a question; "Could you remember that…?" is not.
            if match and (match["polite"] or not sentence.endswith("?")):
                text = re.sub(r"(?:,? please|, thanks)?[.!?]*$", "", match["text"]).strip()
                if text:
                    changes[sentence] = NoteChange("add", kind, text)
                break
    return changes
