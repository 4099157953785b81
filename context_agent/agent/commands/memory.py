"""The commands that search, explain, tidy and erase memory: `Memory`, put into words."""

import re
from collections import Counter
from collections.abc import Sequence

from context_agent.context.conversation import Conversation
from context_agent.memory.report import Occurrence, SourceOccurrence
from context_agent.notes.tidy import TidyPlan
from context_agent.sessions.clearing import MemoryPart, describe
from context_agent.sessions.session import session_ids
from context_agent.store import layout
from context_agent.store.history import is_record, original_path
from context_agent.text.display import counted, printable, snippet

_MOST_LISTED = 30
_IN_SOURCES = "Sources are only read, so it stays in these places until it is erased there:"
_HEADINGS = {
    "text": "These sentences and list items would go for good:",
    "note": "These notes would go, as they were drawn from a sentence that holds it:",
    "summary": "These summaries would go, as they may retell it. !compact writes a new one:",
    "image": "These images would go, as they were sent with it and may show it:",
    "stays": "These names, dates, ids and other files would be left as they are:",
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
    what = "those in this store" if _in_sources(found) else "them"
    return f"{describe_erasure(found)}\n!confirm erases {what}. Anything else cancels."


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
        return printable("\n".join(["This store does not hold it.", *_in_sources(found)]))
    own = [each for each in found if not _is_only_counted(each)]
    lines = [f"Found in {counted(len(found), 'place')}."]
    for kind, title in _HEADINGS.items():
        if group := [
            each for each in own if each.kind == kind and not isinstance(each, SourceOccurrence)
        ]:
            lines += [title, *_places(group)]
    if copies := [each.path for each in found if _is_only_counted(each)]:
        lines.append(
            f"{counted(len(copies), 'place')} in the undo and input history would be erased too."
        )
        names = Counter(map(_name_in_history, copies))
        lines += [f"  {name}  {counted(count, 'place')}" for name, count in names.items()]
    return printable("\n".join([*lines, *_in_sources(found)]))


def describe_remaining(remaining: Sequence[Occurrence]) -> str:
    if not remaining:
        return "Erased for good."
    lines = ["Erased from this store for good."]
    if own := [each for each in remaining if not isinstance(each, SourceOccurrence)]:
        where = "Erased, but for these names, dates, ids and other files. Check them by hand:"
        lines = [where, *_places(own)]
    return printable("\n".join([*lines, *_in_sources(remaining)]))


def _is_only_counted(found: Occurrence) -> bool:
    """The history repeats the same sentences many times, so they are not shown one by one."""
    return found.path.startswith(f"{layout.HISTORY}/") and found.kind not in ("image", "stays")


def _name_in_history(path: str) -> str:
    if is_record(path):
        return "the descriptions of changes"
    return path if original_path(path) == path else f"copies of {original_path(path)}"


def _in_sources(found: Sequence[Occurrence]) -> list[str]:
    shared = [each for each in found if isinstance(each, SourceOccurrence)]
    return [_IN_SOURCES, *_places(shared)] if shared else []


def _places(found: Sequence[Occurrence]) -> list[str]:
    lines = [f"  {each.place}  {snippet(each.text, 700)}" for each in found[:_MOST_LISTED]]
    if rest := Counter(each.path for each in found[_MOST_LISTED:]):
        lines.append(f"  and {rest.total():,} more, in {counted(len(rest), 'file')}:")
        lines += [f"    {path}  {counted(count, 'place')}" for path, count in rest.items()]
    return lines
