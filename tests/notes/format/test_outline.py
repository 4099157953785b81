"""Parsing only what an edit changed gives the same as parsing the whole file."""

from dataclasses import fields
from unittest.mock import patch

import pytest
from hypothesis import given, settings, strategies as st

from context_agent import LimitError
from context_agent.notes.format import reader, source
from context_agent.notes.format.note import Note, text_id
from context_agent.notes.format.outline import read_outline

ORIGIN = "2026-01-05 source=main/m1"
TEA = text_id(Note("Tea", "NOTES.md", 1, 1))

ITEMS = ["- Tea", "- Milk", "* Tea", "1. first", "7) seventh", "• dot", "- [ ] Call", "- [x] Call"]
ITEMS += [
    f"- Tea <!-- {ORIGIN} -->",
    f"- ~~Tea~~ <!-- {ORIGIN}; replaced 2026-01-05 -->",
    f"- ~~Green tea~~ <!-- {ORIGIN}; replaced 2026-01-05 -->",
    f"- Coffee <!-- 2026-01-05; replaces={TEA} -->",
    f"- ~~Coffee~~ <!-- replaces={TEA}; replaced 2026-02-01 -->",
    f"- Poem <!-- {ORIGIN}; lines -->",
]
OTHERS = ["", "", "", " ", "\u3000", "lazy", "Label:", "**Bold**", "[ ] box", "-", "*[x] tight"]
OTHERS += ["# Title", "## Garden", "## Done", "### I keep three bees", "## Added by the agent"]
OTHERS += ["## 2026-01-01", "## Profile", "#", "- # In an item", "===", "---", "--", "- - -"]
OTHERS += ["  - inner", "    - deeper", "  more", "\t- tabbed", " - nearly", "> quote", "> - in"]
OTHERS += ["```", "~~~", "  ```", "- ```", "```\n- code\n```", "- " * 60 + "deep"]
OTHERS += ["<!--", "-->", "<!-- aside -->", "- open <!--", "%%", "- a %% b", "c %%", "%% d %%"]
OTHERS += ["a | b", "- a | b", "--|--", "|-|-|", "| a | b |\n|-|-|\n| c | d |", "date: 2026-03-01"]
OTHERS += ["<<<<<<< ours", "=======", ">>>>>>> theirs", "||||||| base"]
OTHERS += ["\ufeff- Joined", "-\xa0Pasted"]
PLAIN = [
    "",
    "## Done",
    "# Home",
    "  - inner",
    "```\n- a\n- b\n```",
    "| a |\n|-|\n| b |",
    "\nlazy\n",
]
HEADERS = ["", "", "# NOTES\n\n", "---\ndate: 2026-02-02\ntags:\n- a\n---\n"]

lines = st.sampled_from(ITEMS) | st.sampled_from(OTHERS)
texts = st.lists(lines, min_size=4, max_size=25).map("\n".join)
insertions = st.lists(lines.map("{}\n".format), max_size=2).map("".join) | st.text(
    "\n -#`|%>", max_size=2
)


def described(note):
    values = {each.name: getattr(note, each.name) for each in fields(note)}
    derived = note.search_text, note.plain_id, note.in_profile, note.days
    return values | {"earlier": list(map(described, note.earlier))}, derived


def outcome(text, path, earlier=None):
    """The outline, if there is one, and all that can be seen of it or of the error."""
    try:
        outline = read_outline(text, path, earlier)
    except LimitError as error:
        return earlier, str(error)
    notes = [*map(described, outline.notes)]
    return outline, outline._replace(notes=notes, parts=None)


@settings(max_examples=300, deadline=None)
@given(st.sampled_from(["NOTES.md", "TODO.md", "a.md"]), st.sampled_from(HEADERS), texts, st.data())
def test_any_edits_give_what_a_whole_parse_gives(path, header, body, data):
    text = header + body
    outline, _ = outcome(text, path)
    for _ in range(6):
        starts = [0, *(n + 1 for n, character in enumerate(text) if character == "\n")]
        places = st.sampled_from(starts) | st.integers(0, len(text))
        start = data.draw(places)
        following = [start, start + 1, *(each for each in starts if each > start)][:5]
        text = text[:start] + data.draw(insertions) + text[data.draw(st.sampled_from(following)) :]
        outline, seen = outcome(text, path, outline)
        assert seen == outcome(text, path)[1]


def crates(*numbers):
    return "".join(f"- Crate {n} <!-- {ORIGIN} -->\n" for n in range(*numbers))


LONG = f"# NOTES\n\n## Shed\n\n{crates(100)}\n## Loft\n\n{crates(100, 200)}"


@pytest.mark.parametrize(
    "edited",
    [
        LONG.replace("- Crate 50 ", "- New\n- Crate 50 "),
        LONG.replace("Crate 50 ", "~~Crate 50~~ "),
        LONG.replace(crates(50, 52), ""),
        LONG.replace("## Loft", "## Cellar\n\n- New\n\n## Loft"),
        LONG.replace("# NOTES\n", "# NOTES\n<!-- aside -->\n"),
        f"{LONG}- New\n",
    ],
    ids=["added", "struck", "deleted", "new topic", "at the top", "at the end"],
)
def test_only_the_lines_around_an_edit_are_parsed(edited, monkeypatch):
    before, parsed, tokenize = read_outline(LONG, "NOTES.md"), [], reader.tokenize
    monkeypatch.setattr(reader, "tokenize", lambda text: parsed.append(text) or tokenize(text))
    _, seen = outcome(edited, "NOTES.md", before)
    assert sum(text.count("Crate") for text in parsed) <= 50
    assert seen == outcome(edited, "NOTES.md")[1]


def test_the_notes_above_an_edit_stay_the_same_objects():
    before = read_outline(LONG, "NOTES.md")
    after = read_outline(LONG.replace("- Crate 50 ", "- New\n- Crate 50 "), "NOTES.md", before)
    assert list(map(id, after.notes[:20])) == list(map(id, before.notes[:20]))


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("{}\n- a\n- b\n- c\n-->\n- d", "<!--", "x"),
        ("- a\n<!--\n- b\n- c\n- d\n{}\n- e", "-->", "x"),
        ("{}\n- a\n- b\n- c\n%%\n- d", "%%", "x"),
        ("{}\n- a\n- b\n- c\n```\n- d", "```", "x"),
        ("{}\n- a\n- b\n- c\n=======\n- d", "<<<<<<< ours", "x"),
        ("---\ntags:\n- a\n- b\n- c\n{}\n- d", "---", "x"),
        ("# Home\n- a\n- b\n- c\n{}\n- d", "# Work", "## Work"),
        ("{}\n- a\n- b\n- c", "## Home", "## Work"),
        ("{}\n- a\n- b\n- c", "Home:", "Home"),
        ("- a\n- b | c\n{}\n- d\n- e", "|-|-|", "x"),
        ("- {}\n- b\n- c\n- d\n- a", "a", "x"),
    ],
)
def test_an_edit_that_changes_how_distant_lines_are_read(template, one, other):
    texts = template.format(one), template.format(other)
    for before, after in (texts, texts[::-1]):
        earlier, _ = outcome(before, "NOTES.md")
        assert outcome(after, "NOTES.md", earlier)[1] == outcome(after, "NOTES.md")[1]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*ITEMS, *PLAIN]), max_size=20).map("\n".join))
def test_a_file_reads_the_same_in_parts_as_in_one(text):
    def notes(items):
        with patch.object(source, "_PART_ITEMS", items):
            return [described(note) for note in read_outline(text, "TODO.md").notes]

    assert notes(1) == notes(2**32)
