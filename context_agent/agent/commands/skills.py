"""The commands about skills. They act on one agent, and on no file."""

from context_agent.context.session_memory import Conversation

_ARE_OFF = "Skills are off; !skills_on resumes them."


def listing(conversation: Conversation, _: str) -> str:
    blocked, skills = conversation.router.blocked, conversation.catalog.skills()
    lines = [f"{n}{' (disabled)' * (n in blocked)}: {skills[n].summary}" for n in sorted(skills)]
    return "\n".join(lines) or "There are no skills."


def active(conversation: Conversation, _: str) -> str:
    router = conversation.router
    lines = [f"{each.name}{' (forced)' * (each.name in router.forced)}" for each in router.active()]
    return "\n".join(lines) or ("No skill is active." if router.enabled else _ARE_OFF)


def turn_on(conversation: Conversation, _: str) -> str:
    conversation.router.enabled = True
    return "Skills are on."


def turn_off(conversation: Conversation, _: str) -> str:
    conversation.router.enabled = False
    return _ARE_OFF


def enable(conversation: Conversation, name: str) -> str:
    router = conversation.router
    return f"{router.force(name).name} is forced on." + f" {_ARE_OFF}" * (not router.enabled)


def disable(conversation: Conversation, name: str) -> str:
    return f"{conversation.router.block(name).name} will not be chosen."
