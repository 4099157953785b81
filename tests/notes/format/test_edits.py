import datetime

import pytest
from hypothesis import given, settings, strategies as st

from context_agent import Memory, StoreError
from context_agent.notes.format import edits as note_edits, placement as note_placement
from context_agent.notes.format.edits import render_item
from context_agent.notes.format.outline import NoteFile, read_outline
from context_agent.store.formats.document import decode
from context_agent.text.display import one_line

DAY = datetime.date(2026, 3, 2)
GONE = "<!-- replaced 2026-03-02 -->"


def strike_note(text, note, day):
    note_edits.strike_note(file := NoteFile("NOTES.md", text), note, day, has_successor=True)
    return file.text


def tick_note(text, note):
    note_edits.finish_task(file := NoteFile("NOTES.md", text), note, "done", DAY)
    return file.text


def notes(text):
    return read_outline(text, "NOTES.md").notes


def add(text, words="New", source=None):
    item = render_item(one_line(words), f"{DAY} source={source}" if source else str(DAY))
    note_placement.add_items(file := NoteFile("NOTES.md", text), [(None, item)])
    return file.text


@pytest.mark.parametrize(
    "text",
    [
        "# NOTES\n\n## At the house\n\n- Tea\n- [x] Milk\n",
        "# My notes\n## At the house\n* Tea\n* [X] Milk",
        "At the house\n------------\n+ Tea\n+ [✓] Milk\n",
        "NOTES\n=====\n\n## At the house ##\n1. Tea\n2) [x] Milk\n",
        "---\ntags: [home]\n---\n## At the house\n-\tTea\n-\t[x]\tMilk\n",
        "## At the house\n• Tea\n•\xa0[x] Milk\n",
        "## At the house\n\n\t- Tea  \n\t*[x] Milk \n \n",
        "##\xa0At\xa0the house\n1.\xa0Tea\n2.\xa0[x]\xa0Milk\n",
        "## At the house\n> - Tea\n> - [x] Milk\n",
        "## At the house\n\xa0\nTea\n\n<!-- private\nremark -->\n[x] Milk\n",
    ],
)
def test_every_way_to_write_a_list_gives_the_same_notes(text):
    found = [(note.text, note.kind, note.context) for note in notes(text)]
    assert found == [("Tea", "note", ("At the house",)), ("Milk", "done", ("At the house",))]
    assert all(note.text in text.split("\n")[note.line - 1] for note in notes(text))


def test_nested_items_rows_links_and_code_are_notes():
    text = "- Mia\n\t\t- likes [[Tea|tea]]\n\n"
    text += "| Who | Drink |\n|-|-|\n| Jo | ~~tea~~ milk |\n\n```\nls\n```"
    assert [(note.text, note.context) for note in notes(text)] == [
        ("Mia", ()),
        ("likes [[Tea|tea]]", ("Mia",)),
        ("Who: Jo; Drink: milk", ()),
        ("ls", ()),
    ]


@pytest.mark.parametrize("opening", ["```", "  ~~~~py", "<!--", "<div>", "[a]: b", "---"])
def test_nothing_left_open_hides_the_notes_after_it(opening):
    text = add(add(f"# NOTES\n\n{opening}\n\n- Tea\n"), "Newer")
    assert [note.text for note in notes(text)][-3:] == ["Tea", "New", "Newer"]


def test_an_unclosed_fence_is_reported_with_its_line():
    [problem] = read_outline("# NOTES\n\n```\n- Tea\n", "NOTES.md").problems
    assert "NOTES.md:3: this code fence is never closed" in str(problem)


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("# NOTES\n\n* a", "\n* "),
        ("9) a\n   - b\n", "10) "),
        ("  + a\n    - b\n", "+ "),
        ("• a\n", "• "),
        ("Prose\n", "\n- "),
        ("| a |\n|---|\n| b |\n", "\n- "),
        ("# Work\n- a\n# Home\n* b\n", "\n## Added by the agent\n\n* "),
        ("# Allergies\n- nuts\n", "\n## Added by the agent\n\n- "),
        ("# I keep three bees\n", "\n## Added by the agent\n\n- "),
    ],
)
def test_a_new_note_follows_the_files_style_and_falls_under_no_wrong_heading(before, added):
    after = add(before)
    assert after == f"{before}{added}New <!-- 2026-03-02 -->\n"
    assert notes(after)[:-1] == notes(before)
    assert notes(after)[-1].context == ()
    assert add(after, "Newer").count("Added by") == after.count("Added by")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- Porto", f"- ~~Porto~~ {GONE}"),
        ("12. [ ] Porto", f"12. [ ] ~~Porto~~ {GONE}"),
        ("> Porto\n> by the sea", f"> ~~Porto\n> by the sea~~ {GONE}"),
        ("- Porto\n  by the sea\n  - child", f"- ~~Porto\n  by the sea~~ {GONE}\n  - child"),
        ("- In ~~Rome~~ Porto", f"- ~~In Rome Porto~~ {GONE}"),
        ("- %% ask %% Porto", f"- ~~Porto~~ {GONE} %% ask %%"),
        ("- <!-- ask --> Porto", "- ~~Porto~~ <!-- ask; replaced 2026-03-02 -->"),
        ("- ~5 km", f"- ~~\\~5 km~~ {GONE}"),
        ("- a <!-- 2026-01-01 -->", "- ~~a~~ <!-- 2026-01-01; replaced 2026-03-02 -->"),
        ("|A|B|\n|-|-|\n| a\\|b | c |", f"|A|B|\n|-|-|\n| ~~a\\|b~~ | ~~c~~ {GONE} |"),
        ("> A | B\n> --|--\n> a | b", f"> A | B\n> --|--\n> ~~a~~ | ~~b~~ {GONE}"),
        ("  ```sh\n  ssh old\n  ```", f"  ```sh {GONE}\n  ssh old\n  ```"),
        ("```sh\nssh old\n```", f"```sh {GONE}\nssh old\n```"),
    ],
)
def test_striking(before, after):
    assert strike_note(before, notes(before)[0], DAY) == after
    assert notes(after)[0].struck


@pytest.mark.parametrize(
    "template",
    [
        "- {} fix a[] and b[ ]",
        "> 1. {} call",
        "-\xa0{}\xa0call",
        "- top\n\t* {} call\n\t  Mia",
        "| Task | Done |\n|-|-|\n| fix a[] | {} |",
        "| Task | Who |\n|-|-|\n| {} call | Mia |",
    ],
)
def test_ticking(template):
    before = template.format("[ ]")
    after = tick_note(before, notes(before)[-1])
    assert after == template.format("[x]")
    assert (notes(before)[-1].kind, notes(after)[-1].kind) == ("todo", "done")


def test_a_note_that_cannot_be_struck_alone_is_refused_by_name():
    text = "\\|-|-|\n|-|-|\n- # \\|-|-|\n|-|-|\n"
    with pytest.raises(StoreError, match=r"NOTES.md:3: striking this note would change others"):
        strike_note(text, notes(text)[1], DAY)


def test_a_source_is_read_back_whatever_else_the_remark_says():
    text = add("", source="my week/agents/a b/0a1b2c").replace(" -->", "; see a/b -->")
    assert notes(text)[0].source == "my week/agents/a b/0a1b2c"


MARKUP = [
    "~",
    "~~",
    "\\",
    "<!--",
    "-->",
    "[ ]",
    "[x] ",
    "- ",
    "# ",
    "1. ",
    "|",
    "`",
    "```",
    "*",
    ".",
]
wordings = st.lists(st.sampled_from([*MARKUP, " ", "tea", "é", "---", "> "]), max_size=6).map(
    "".join
)
words = st.sampled_from(
    ["tea", "Zoë", "a ~~b~~ c", "~5", "x\\", "`a~~b`", "2024. On", "b <!-- c -->"]
)
FORMS = [
    "- {}",
    "* [ ] {}",
    "  - {}",
    "3. {}\n   more",
    "> {}",
    "\n{}\n",
    "## {}",
    "\n```\n{}\n```",
]
FORMS += ["\n| A | B |\n|---|---|\n| {} | [ ] |\n"]
files = st.lists(st.builds(str.format, st.sampled_from(FORMS), words), min_size=1, max_size=6)


@settings(max_examples=200)
@given(files.map("\n".join), wordings.map(one_line).filter(bool))
def test_any_words_are_added_as_one_note_and_read_back(before, said):
    after = add(before, said)
    assert after.startswith(before)
    assert notes(after)[:-1] == notes(before)
    new = notes(after)[-1]
    assert (new.text, new.kind, new.struck, new.date) == (said, "note", False, DAY)


@settings(max_examples=200)
@given(files, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]), st.data())
def test_editing_one_note_changes_no_other_byte(blocks, encoding, data):
    lines = "\n".join(["# NOTES", *blocks]).split("\n")
    ends = [data.draw(st.sampled_from(["\n", "\r\n"])) for _ in lines]
    saved = [line + end for line, end in zip(lines, ends, strict=True)]
    document = decode("NOTES.md", "".join(saved).encode(encoding))
    before = notes(document.text)
    for n, note in enumerate(before):
        is_todo = note.kind == "todo" and data.draw(st.booleans())
        text = tick_note(document.text, note) if is_todo else strike_note(document.text, note, DAY)
        written = document.encode(text).decode(encoding)
        assert written.startswith("".join(saved[: note.line - 1]))
        assert written.endswith("".join(saved[note.last_line :]))
        after = list(notes(text))
        changed = after.pop(n)
        assert changed.kind == "done" if is_todo else changed.struck
        others = [*before[:n], *before[n + 1 :]]
        assert [(o.text, o.kind, o.line) for o in after] == [
            (o.text, o.kind, o.line) for o in others
        ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\n\nName: Mia\n\n- Tea\n\n---\n- Milk\n", ["Name: Mia", "Tea", "Milk"]),
        ("---\nDate: 2 March\n\nWe chose tea\n\n---\n", ["Date: 2 March", "We chose tea"]),
        ("---\ntitle: Home\n\ntags:\n- a\n---\n- Tea\n", ["Tea"]),
        ("- Tea\n\ufeff- Milk\n", ["Tea", "Milk"]),
        ("- Split at `<!-- more -->` <!-- private -->\n", ["Split at `<!-- more -->`"]),
    ],
)
def test_what_only_looks_like_a_header_or_a_comment_is_read(text, expected):
    outline = read_outline(text, "NOTES.md")
    assert ([note.text for note in outline.notes], outline.problems) == (expected, ())


@pytest.mark.parametrize(
    ("path", "heading", "context"),
    [
        ("NOTES.md", "## Session with Dr Rao", ("Session with Dr Rao",)),
        ("sessions/my week/session_summary.md", "# Session my week", ()),
        ("NOTES.md", "## ~~Porto~~ Ghent", ("Ghent",)),
    ],
)
def test_a_note_is_read_with_what_its_heading_truly_says(path, heading, context):
    assert read_outline(f"{heading}\n- Tea\n", path).notes[0].context == context


@pytest.mark.parametrize("written", ["```\nports:\n- 80\n```", "- Swims at the\n  old baths"])
def test_a_pinned_note_stays_whole_when_it_takes_its_headings_date(root, written):
    memory = Memory(root)
    (root / "NOTES.md").write_text(f"## {DAY}\n\n{written}\n")
    (before,) = memory.notes()
    memory.pin(before.id)
    (note,) = memory.notes()
    assert before.text in note.text and note.in_profile and note.date == DAY
    assert note.form == ("text" if before.form == "text" else "lines")


def test_an_item_that_starts_with_its_comment_is_reworded_in_its_place(root):
    memory = Memory(root)
    (root / "NOTES.md").write_text(f"- <!-- {DAY}; lines -->\n  ```\n  make\n  ```\n- Rows\n")
    memory.update(next(n.id for n in memory.notes() if "make" in n.text), "Uses just")
    assert (root / "NOTES.md").read_text().startswith(f"- Uses just <!-- {DAY}")
