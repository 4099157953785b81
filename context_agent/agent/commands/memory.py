"""The commands that search, explain, tidy and erase memory: `Memory`, put into words."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from context_agent.context.conversation import Conversation
from context_agent.memory.report import Occurrence, SourceOccurrence
from context_agent.notes.tidy import TidyPlan
from context_agent.sessions.clearing import MemoryPart, describe
from context_agent.sessions.session import session_ids
from context_agent.store import layout
from context_agent.store.history import is_record, original_path
from context_agent.text.display import counted, printable, snippet

_MOST_LISTED = 30
_HEADINGS = {
    "text": "These sentences and list items would go for good:",
    "note": "These notes would go, as they were drawn from a sentence that holds it:",
    "summary": "These summaries would go, as they may retell it. !compact writes a new one:",
    "image": "These images would go, as they were sent with it and may show it:",
    "stays": "These names, dates, ids and other files would be left as they are:",
    "history": "It would also go from the undo and input history:",
    "source": "Sources are only read, so it stays in these places until it is erased there:",
}


def search(conversation: Conversation, query: str) -> str:
    return str(conversation.memory.search(query, session_id=conversation.scope))


def why(conversation: Conversation, _: str) -> str:
    return str(
        conversation.memory.why() or "No prompt has been sent since the start, or the last erasure."
    )


def tidy(conversation: Conversation, _: str) -> str:
    plan = conversation.memory.tidy()
    then = "\n!confirm makes these changes. Anything else cancels." if plan else ""
    return describe_tidy(plan) + then


def forget(conversation: Conversation, text: str) -> str:
    quoted = re.fullmatch(r"[\"“'‘](.*\S.*)[\"”'’]", text)
    found = conversation.memory.forget(quoted[1] if quoted else text)
    if has_nothing_to_erase(found):
        conversation.memory.cancel_unconfirmed()
        return describe_erasure(found)
    return f"{describe_erasure(found)}\n!confirm erases what would go. Anything else cancels."


def confirm(conversation: Conversation, _: str) -> str:
    is_tidy, remaining = conversation.memory.is_about_to_tidy, conversation.memory.confirm()
    return "Tidied. !undo reverses all of it." if is_tidy else describe_remaining(remaining)


def purge(conversation: Conversation, _: str) -> str:
    changes = counted(conversation.memory.purge(), "change")
    return f"Erased the undo history ({changes}), the input history and cached old text for good."


def clear(conversation: Conversation, parts: MemoryPart) -> str:
    session = conversation.session
    what = describe(parts, session)
    if conversation.clear(parts):
        reply = f"Cleared {what}. It can be undone with !undo; !purge erases it for good."
    else:
        reply = f"Cleared {what}, which held nothing. !undo and !purge apply to earlier changes."
    if parts is MemoryPart.EVERYTHING:
        others = len(set(session_ids(session.store)) - {session.id})
        verb = "remains" if others == 1 else "remain"
        reply += f" {counted(others, 'other session')} {verb} searchable."
    return reply


def describe_tidy(plan: TidyPlan) -> str:
    if not plan.loose:
        return str(plan)
    loose = counted(len(plan.loose), "note")
    return f"{plan}\nNo model has filed {loose}. !pin ID moves one to the profile."


def has_nothing_to_erase(found: Sequence[Occurrence]) -> bool:
    return all(isinstance(each, SourceOccurrence) for each in found)


def describe_erasure(found: Sequence[Occurrence]) -> str:
    if not found:
        return "That text occurs nowhere in this store."
    if has_nothing_to_erase(found):
        return _listing("This store does not hold it.", found, _HEADINGS)
    return _listing(f"Found in {counted(len(found), 'place')}.", found, _HEADINGS)


def describe_remaining(remaining: Sequence[Occurrence]) -> str:
    headings = _HEADINGS | {"stays": "These places are left as they were. Check them by hand:"}
    title = "Erased, but not everywhere." if remaining else "Erased for good."
    return _listing(title, remaining, headings)


def _listing(title: str, found: Sequence[Occurrence], headings: Mapping[str, str]) -> str:
    lines = [title]
    for kind, heading in headings.items():
        group = [each for each in found if _group_of(each) == kind]
        # The history repeats the same sentences many times, so they are only counted.
        shown = [] if kind == "history" else group[:_MOST_LISTED]
        rest = Counter(_file_of(each.path) for each in group[len(shown) :])
        lines += [heading] if group else []
        lines += [f"  {each.place}  {snippet(each.text, 700)}" for each in shown]
        lines += [f"  {name}  {counted(count, 'place')}" for name, count in rest.items()]
    return printable("\n".join(lines))


def _group_of(found: Occurrence) -> str:
    if isinstance(found, SourceOccurrence):
        return "source"
    is_copy = found.path.startswith(f"{layout.HISTORY}/") and found.kind not in ("image", "stays")
    return "history" if is_copy else found.kind


def _file_of(path: str) -> str:
    if is_record(path):
        return "the descriptions of changes"
    return path if original_path(path) == path else f"copies of {original_path(path)}"
