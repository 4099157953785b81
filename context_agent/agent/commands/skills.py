"""The commands about skills. They act on one agent, and on no file."""

from context_agent.context.conversation import Conversation

_ARE_OFF = "Skills are off; !skills_on resumes them."


def listing(session: Conversation, _: str) -> str:
    blocked, skills = session.router.blocked, session.catalog.skills()
    lines = [
        f"{n}{' (disabled)' if n in blocked else ''}: {skills[n].summary}" for n in sorted(skills)
    ]
    return "\n".join(lines) or "There are no skills."


def active(session: Conversation, _: str) -> str:
    router = session.router
    names = [skill.name for skill in router.active()]
    lines = [f"{name} (forced)" if name in router.forced else name for name in names]
    return "\n".join(lines) or ("No skill is active." if router.enabled else _ARE_OFF)


def turn_on(session: Conversation, _: str) -> str:
    session.router.enabled = True
    return "Skills are on."


def turn_off(session: Conversation, _: str) -> str:
    session.router.enabled = False
    return _ARE_OFF


def enable(session: Conversation, name: str) -> str:
    router = session.router
    reply = f"{router.force(name).name} is forced on."
    return reply if router.enabled else f"{reply} {_ARE_OFF}"


def disable(session: Conversation, name: str) -> str:
    return f"{session.router.block(name).name} will not be chosen."
