"""What chat apps add to the protocol: their headers, their own requests and their wrappers.

These are the apps' fixed templates, matched to the letter. Nothing here guesses at a user's words.
"""

import re
from collections.abc import Mapping

_APP_HEADERS = "x-openwebui-chat-id", "x-librechat-conversation-id"
_SESSION_HEADERS = *_APP_HEADERS, "x-session-id", "x-conversation-id"
_UNFILLED = re.compile(r"|new|null|undefined|None|\{\{.*\}\}")
"""What an app sends for a header whose value it does not have."""
_TEMPORARY_CHAT = "local:", "temporary:"

_WITH_DOCUMENTS = "### Task:\nRespond to the user query using the provided context"
_TASKS = (
    # Open WebUI: titles, tags, follow-ups, search queries, image prompts and autocompletion;
    # the choice of tools; emoji; and the merging of several models' replies.
    ("### Task:\n", "<chat_history>"),
    ("Available Tools:", '"tool_calls": []'),
    ("Your task is to reflect the speaker's likely facial expression", ""),
    ("You have been provided with a set of responses from various models", ""),
    # LibreChat: titles.
    ("Provide a concise, 5-word-or-less title for the conversation", ""),
    ("Please generate a concise, 5-word-or-less title for the conversation", ""),
    ("Analyze this conversation and provide:", "title"),
)
"""How each starts, and something else that it holds."""


def session_in(headers: Mapping[str, str]) -> str | None:
    return next(filter(None, (_filled(headers, name) for name in _SESSION_HEADERS)), None)


def is_chat_app(headers: Mapping[str, str]) -> bool:
    return any(_filled(headers, name) for name in _APP_HEADERS)


def is_open_webui(headers: Mapping[str, str]) -> bool:
    return bool(_filled(headers, "x-openwebui-chat-id"))


def wants_no_memory(headers: Mapping[str, str]) -> bool:
    return (
        headers.get("x-memory", "").lower() == "off"
        or bool(_filled(headers, "x-openwebui-task"))
        or _filled(headers, "x-openwebui-chat-id").startswith(_TEMPORARY_CHAT)
    )


def is_task(text: str) -> bool:
    """Whether a message is an app's own request to the model."""
    text = typed_words(text).lstrip()
    return any(text.startswith(start) and mark in text for start, mark in _TASKS)


def typed_words(text: str) -> str:
    """A user's message without the documents and instructions that Open WebUI puts before it."""
    if not text.startswith(_WITH_DOCUMENTS):
        return text
    return re.split("</context>|</user_query>", text)[-1].strip()


def _filled(headers: Mapping[str, str], name: str) -> str:
    value = headers.get(name, "").strip()
    return "" if _UNFILLED.fullmatch(value) else value
