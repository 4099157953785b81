"""What a prompt held, as it is noted for every prompt. `report.py` words it on request."""

from collections.abc import Sequence
from typing import NamedTuple


class ReportItem(NamedTuple):
    """One thing that a layer of a prompt showed."""

    text: str
    place: str = ""
    """`file:line`."""
    score: float | None = None
    source: str | None = None
    """For a note that the agent wrote, `<session>/<id>` of the message that it came from."""


class Layer(NamedTuple):
    """One part of a prompt, such as the notes or the summary."""

    name: str
    tokens: int
    items: Sequence[ReportItem] = ()
    left_out: str = ""


class Contents(NamedTuple):
    tokens: int
    budget: int
    layers: Sequence[Layer]
