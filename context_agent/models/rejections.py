"""What a provider's error says that it cannot take.

The HTTP status tells whether the request is at fault. Only the words tell which part of it is.
"""

import re
from collections.abc import Iterator

from context_agent.errors import ModelError
from context_agent.messages import INTERRUPTED, REFUSED, REJECTED
from context_agent.patterns import lazy_pattern

_OVERFLOW = lazy_pattern(
    r"ContextOverflow|ContextWindowExceeded|context[_ ]length[_ ]exceeded|maximum context length"
    r"|exceeds? (?:the )?(?:available |model's |maximum )*context|prompt is too long"
    r"|input (?:is )?too long|input token count.{0,40}exceeds",
    re.IGNORECASE,
)
_TOOL_USE = r"\b(?:tools|(?:tool|function)[ _-](?:call(?:s|ing)?|use|choice))\b"
_TOOLS = lazy_pattern(
    rf"(?:not|n't|no endpoints found that) support\w* (?:\w+ )?{_TOOL_USE}"
    rf"|{_TOOL_USE}\W{{0,3}}(?:\w+ ){{0,2}}(?:not (?:supported|enabled)|unsupported|requires --)"
    rf"|(?:unsupported|unrecognized|unknown) (?:\w+ ){{0,3}}\w+\W{{1,4}}{_TOOL_USE}"
    r"|roles must alternate",  # they do, unless the template does not know a tool's role
    re.IGNORECASE,
)
_IMAGES = lazy_pattern(
    r"(?<![a-z])(?:image|vision|multi-?modal)|content\W{1,3}must be a string", re.IGNORECASE
)
_MODEL_NAME = lazy_pattern(
    r"\w[-/](?:image|vision|multimodal)|(?:image|vision|multimodal)[-:]\w", re.IGNORECASE
)
_INABILITY = lazy_pattern(
    r"\b(?:not?|cannot|missing|unsupported|invalid|must|failed to)\b|n't", re.I
)
_CONTENT_FILTER = lazy_pattern(
    r"content[ _-]?(?:filter|policy|management)|moderation|ModelRefusalError", re.IGNORECASE
)
_PASSING = lazy_pattern(r"\b429\b|rate.?limit|throttl|timeout|connect", re.IGNORECASE)
_NOT_THE_CONTENT = (401, 402, 403, 404, 405, 407, 408, 409, 410, 421, 423, 424, 425, 429, 498, 499)
"""The 4xx statuses that are about the account, the address, the rate or the time."""
_MAY_NAME_A_LACK = (None, 404, 500, 501)
"""How routers and local servers say that a model lacks a feature."""


def overflowed(error: Exception) -> bool:
    """Whether the request was too long for the model."""
    return bool(_OVERFLOW.search(_description(error)))


def status_after(error: Exception) -> str:
    """What marks the exchange that this error ended."""
    status, said = _status(error), _description(error)
    if overflowed(error):
        return INTERRUPTED
    if status in (None, 400, 403) and _CONTENT_FILTER.search(said):
        return REFUSED
    is_client_error = status is not None and status < 500 and status not in _NOT_THE_CONTENT
    return REJECTED if is_client_error else INTERRUPTED


def rejects_content(error: Exception) -> bool:
    """Whether the request may have failed for what it holds."""
    return status_after(error) != INTERRUPTED


def may_pass(error: Exception) -> bool:
    """Whether it is about the rate, the account or the connection. A 500 may be about anything."""
    if (status := _status(error)) is None:
        return bool(_PASSING.search(_description(error)))
    return status in _NOT_THE_CONTENT or status > 501


def rejects_tools(error: ModelError) -> bool:
    is_lasting = rejects_content(error) or _status(error) in _MAY_NAME_A_LACK
    return is_lasting and bool(_TOOLS.search(str(error.__cause__)))


def rejects_images(error: ModelError) -> bool:
    """Whether the error says in so many words that the images are at fault."""
    said = _MODEL_NAME.sub("", str(error.__cause__))
    names_a_lack = _status(error) in _MAY_NAME_A_LACK and bool(_INABILITY.search(said))
    return (names_a_lack or rejects_content(error)) and bool(_IMAGES.search(said))


def _description(error: Exception) -> str:
    kinds = (kind.__name__ for each in _causes(error) for kind in type(each).__mro__)
    return " ".join([*kinds, str(error)])


def _status(error: Exception) -> int | None:
    """The HTTP status, wherever the client's exception or one that it wraps keeps it."""
    for each in _causes(error):
        for holder in (each, getattr(each, "response", None)):
            for name in ("status_code", "status", "code"):
                if isinstance(value := getattr(holder, name, None), int) and 400 <= value < 600:
                    return value
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__
