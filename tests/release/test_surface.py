"""Whatever the last release offered is still there. Additions are allowed."""

import json
from pathlib import Path

import pytest

from tests.release.surface import surface

LINES = Path(__file__).with_name("surface.jsonl").read_text(encoding="utf-8").splitlines()
RELEASED = dict(map(json.loads, LINES))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(old, new):
    """Each way in which a program written for `old` could fail on `new`."""
    if new is None:
        yield "is gone"
        return
    for offer in old.get("offers", ()):
        if offer not in new.get("offers", ()):
            yield f"no longer offers {offer}"
    for key in ("value", "async"):
        if key in old and old[key] != new.get(key):
            yield f"{key} was {old[key]}, and is {new.get(key)}"
    if "at_least" in old and new["at_least"] < old["at_least"]:
        yield f"fell from {old['at_least']} to {new['at_least']}"
    if "parameters" in old and "parameters" not in new:
        yield "can no longer be called"
    elif "parameters" in old:
        yield from parameter_breaks(old["parameters"], new["parameters"])


def parameter_breaks(old, new):
    current = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new)}
    for place, (name, kind, default) in enumerate(old):
        if kind.startswith("VAR_"):
            if kind not in [each[1] for each in new]:
                yield f"*{name} is gone"
        elif name not in current:
            yield f"{name} is gone"
        else:
            new_place, new_kind, new_default = current.pop(name)
            if new_kind not in (kind, "POSITIONAL_OR_KEYWORD"):
                yield f"{name} became {new_kind}"
            if kind in POSITIONAL and new_place != place:
                yield f"{name} has moved"
            if default is not None and new_default != default:
                yield f"the default of {name} was {default}, and is {new_default}"
    for name, (_, kind, default) in current.items():
        if default is None and not kind.startswith("VAR_"):
            yield f"{name} is new, and required"


def test_the_released_surface_is_still_there(tmp_path):
    current = surface(tmp_path)
    problems = [
        f"{label}: {problem}"
        for label, old in RELEASED.items()
        for problem in breaks(old, current.get(label))
    ]
    assert not problems, "\n".join(problems)


QUERY, K = ["query", "POSITIONAL_OR_KEYWORD", None], ["k", "POSITIONAL_OR_KEYWORD", "10"]
SEARCH = {"parameters": [QUERY, K], "async": False}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, None),
        (SEARCH, {"async": False}),
        (SEARCH, SEARCH | {"async": True}),
        (SEARCH, SEARCH | {"parameters": [QUERY]}),
        (SEARCH, SEARCH | {"parameters": [K, QUERY]}),
        (SEARCH, SEARCH | {"parameters": [QUERY, ["k", "KEYWORD_ONLY", "10"]]}),
        (SEARCH, SEARCH | {"parameters": [QUERY, ["k", "POSITIONAL_OR_KEYWORD", "5"]]}),
        (SEARCH, SEARCH | {"parameters": [QUERY, K, ["scope", "KEYWORD_ONLY", None]]}),
        ({"offers": ["alone"]}, {"offers": ["with an argument"]}),
        ({"at_least": 50}, {"at_least": 49}),
    ],
)
def test_an_incompatible_change_is_noticed(old, new):
    assert list(breaks(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SEARCH, SEARCH | {"parameters": [QUERY, K, ["scope", "KEYWORD_ONLY", "None"]]}),
        ({"offers": ["alone"]}, {"offers": ["with an argument", "alone"]}),
        ({"at_least": 50}, {"at_least": 51}),
    ],
)
def test_an_addition_is_allowed(old, new):
    assert list(breaks(old, new)) == []
