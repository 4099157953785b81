"""Telling a full stop from the dot of an abbreviation, for English."""

_NEVER_END = r"Mr Mrs Ms Dr Prof Mt vs e\.g i\.e"
_SELDOM_END = r"[A-Z] St [ap]\.m"
"""A name often follows these, so only a word that opens sentences shows that one has ended."""
_OPENER = (
    "(?:I|We|You|He|She|It|They|My|Our|The|This|That|There|And|But|So|Also|Please|Thanks"
    r"|Wh(?:at|en|ere|ich|o|y)|How|Can|Could|Is|Do|Remember|Remind)\b"
)
_MAY_END = (
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Mon Tue Tues Wed Thu Thur Thurs Fri Sat Sun "
    "Inc Ltd Co Corp Jr Sr Rd Ave Blvd Apt apt Dept dept Nr Tel tel ext approx ca incl etc"
)
"""A sentence goes on after these if a small letter or a digit follows."""


def _after_none_of(words: str) -> str:
    return "".join(rf"(?<!\b{word}\.)" for word in words.split())


NOT_AN_ABBREVIATION = (
    rf"{_after_none_of(_NEVER_END)}(?!(?<=\b[Nn]o\.) \d)"
    rf"(?:(?= {_OPENER})|{_after_none_of(_SELDOM_END)})"
    rf"(?:(?! [a-z\d])|{_after_none_of(_MAY_END)})"
)
"""A pattern of no width, to follow the mark that may end a sentence."""
