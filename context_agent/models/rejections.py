"""What a provider's error says that it cannot take. No API has a code for these, only words."""

import re

from context_agent.errors import ModelError

OVERFLOW = re.compile(
    r"ContextOverflow|ContextWindowExceeded|context[_ ]length[_ ]exceeded|maximum context length"
    r"|exceeds? (?:the )?(?:available |model's |maximum )*context|prompt is too long"
    r"|input (?:is )?too long|input token count.{0,40}exceeds",
    re.IGNORECASE,
)
_TOOL_USE = r"\b(?:tools|(?:tool|function)[ _-](?:call(?:s|ing)?|use|choice))\b"
_TOOLS = re.compile(
    rf"(?:not|n't|no endpoints found that) support\w* (?:\w+ )?{_TOOL_USE}"
    rf"|{_TOOL_USE}\W{{0,3}}(?:\w+ ){{0,2}}(?:not (?:supported|enabled)|unsupported|requires --)"
    rf"|(?:unsupported|unrecognized|unknown) (?:\w+ ){{0,3}}\w+\W{{1,4}}{_TOOL_USE}"
    r"|roles must alternate",  # they do, unless the template does not know a tool's role
    re.IGNORECASE,
)
_IMAGES = re.compile(
    r"(?<![a-z])(?:image|vision|multi-?modal)|content\W{1,3}must be a string", re.IGNORECASE
)


def overflowed(error: ModelError) -> bool:
    """Whether the request was too long for the model."""
    kinds = " ".join(kind.__name__ for kind in type(error.__cause__).__mro__)
    return bool(OVERFLOW.search(f"{kinds} {error}"))


def rejects_tools(error: ModelError) -> bool:
    return bool(_TOOLS.search(str(error.__cause__)))


def rejects_images(error: ModelError) -> bool:
    return bool(_IMAGES.search(str(error.__cause__)))
