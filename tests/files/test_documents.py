"""What a document is found by, and what in a folder is not memory."""

import datetime

import pytest
from langchain_core.embeddings import Embeddings

from context_agent import Memory, ScriptedModel
from context_agent.context.shared_memory import SharedMemory
from context_agent.doctor import check_store
from context_agent.errors import ContextAgentWarning
from context_agent.integrations.memory_tools import tools_of
from context_agent.notes.changes import NoteChange
from context_agent.notes.format.outline import read_outline
from context_agent.notes.notebook import Notebook
from context_agent.store.formats.struck import as_memory
from context_agent.store.ignoring import IgnoreRules
from context_agent.store.store import Store

PERSON = """---
title: Boiler contact
aliases:
  - Inga
tags: [plumber, trades/heating]
address: {city: Tartu}
employer: "[[Vesi Works]]"
---
Prefers mornings.

Takes cash.
"""


def prompt_for(make_agent, message, **config):
    make_agent(model := ScriptedModel(), **config).chat(message)
    return model.prompts[-1]


@pytest.mark.parametrize("query", ["p17", "contacts", "boiler", "Inga", "plumber", "heating"])
def test_all_of_a_document_is_found_by_its_names(put, memory, query):
    put("contacts/p17.md", PERSON)
    assert {"Prefers mornings.", "Takes cash."} <= {hit.text for hit in memory.search(query)}


@pytest.mark.parametrize("query", ["Tartu", "Vesi"])
def test_other_front_matter_finds_itself_and_the_start(put, memory, query):
    put("contacts/p17.md", PERSON)
    texts = [hit.text for hit in memory.search(query)]
    assert "Prefers mornings." in texts and any(query in text for text in texts)


def test_front_matter_does_not_grow_with_its_aliases(put, memory):
    doubled = "".join(f"k{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(9))
    put("a.md", f"---\nk0: &a0 [heron]\n{doubled}---\nText\n")
    assert sum(hit.text.count("heron") for hit in memory.search("heron")) == 10


def test_a_renamed_or_empty_document_is_found_by_its_present_name(root, put, paths_found):
    put("Greenhouse.md", "")
    assert paths_found("greenhouse") == {"Greenhouse.md"}
    (root / "Greenhouse.md").rename(root / "ColdFrame.md")
    assert (paths_found("greenhouse"), paths_found("cold frame")) == (set(), {"ColdFrame.md"})


def test_the_names_of_our_own_files_find_nothing(memory, make_agent):
    make_agent().chat("Hello")
    memory.remember("Keeps bees")
    assert not memory.search("notes sessions main chat")


@pytest.mark.parametrize("query", ["Mia Lind", "landlord"])
def test_a_wikilink_counts_as_its_target_and_its_label(put, paths_found, query):
    put("a.md", "Ask [[People/Mia_Lind#Phone|the landlord]].\n")
    put("b.md", "| Who | When |\n|---|---|\n| [[Mia Lind\\|landlord]] | May |\n")
    assert paths_found(query) == {"a.md", "b.md"}


@pytest.mark.parametrize(
    ("path", "header", "day"),
    [
        ("daily/2026-03-02.md", "", "2026-03-02"),
        ("journals/2026_03_02.md", "", "2026-03-02"),
        ("2026/03/02.md", "", "2026-03-02"),
        ("2026-01-01 trip/2026-03-02 Monday.txt", "", "2026-03-02"),
        ("202603021530 Figs.md", "", "2026-03-02"),
        ("March 2nd, 2026.md", "", "2026-03-02"),
        ("2. März 2026.md", "", "2026-03-02"),
        ("25-03-2026.md", "", "2026-03-25"),
        ("Figs.md", "---\ncreated: 2026-03-02T09:00\n---\n", "2026-03-02"),
        ("2026-03-02.md", "## 2026-04-01\n", "2026-04-01"),
        ("03-04-2026.md", "", None),
        ("Plans 2026.md", "", None),
        ("Invoice 2026-13-45.md", "", None),
    ],
)
def test_a_note_takes_its_files_date(put, memory, path, header, day):
    put(path, f"{header}- Repotted the tree\n")
    (hit,) = memory.search("repotted")
    assert (hit.timestamp and hit.timestamp.date()) == (day and datetime.date.fromisoformat(day))


def test_yesterday_recalls_yesterdays_daily_note(put, make_agent, set_clock):
    set_clock("2026-03-03 08:00", "America/Los_Angeles")
    put("2026-03-02.md", "- Repotted the fig\n")
    put("2026-02-02.md", "- Pruned the vine\n")
    prompt = prompt_for(make_agent, "What did I do yesterday?")
    assert "fig" in prompt and "vine" not in prompt


@pytest.mark.parametrize("path", ["loans.txt", "a/Loans.TXT", "loans.markdown"])
def test_other_text_files_are_searched_and_erased(root, put, memory, paths_found, path):
    put(path, "The ladder is at Bruno's. The saw is here.\n")
    assert paths_found("ladder") == {path}
    memory.forget("Bruno")
    assert memory.confirm() == []
    assert (root / path).read_text() == "[forgotten] The saw is here.\n"


def test_doctor_names_documents_that_are_not_searched(root, put, memory):
    for path in ("lease.pdf", "plan.org", "photo.png", "scans/a.pdf", ".obsidian/a.html"):
        put(path, "x")
    put(".memoryignore", "scans/\n")
    assert [finding.path for finding in check_store(root)] == ["lease.pdf", "plan.org"]


COPIES = [
    "NOTES-MacBook-Pro.md",
    "NOTES-Mias MacBook Air.md",
    "NOTES-DESKTOP-4F7K2.md",
    "NOTES (In Konflikt stehende Kopie von Mia 2026-03-02).md",
    "NOTES (Mia の競合コピー 2026-03-02).md",
    "NOTES (Mia adlı kişinin çakışan kopyası 2026-03-02).md",
    "NOTES.sync-conflict-20260302-091500-ABC.md",
    "NOTES 2.md",
]


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_is_one_only_beside_its_original(root, put, paths_found, name):
    put(name, "- Lives in Porto\n")
    put(f"course/{name}", "- Lives in Porto\n")
    assert paths_found("Porto") == {f"course/{name}"}
    assert [finding.path for finding in check_store(root)] == [name]


@pytest.mark.parametrize(
    "name",
    [
        "course/Notes 2.md",
        "Context copywriting.md",
        "TODO-work.md",
        "NOTES on conflict.md",
        "NOTES (conflict styles).md",
    ],
)
def test_a_similar_name_is_no_copy(put, paths_found, name):
    put(name, "- Kant on duty\n")
    assert paths_found("Kant") == {name}


@pytest.mark.parametrize(
    ("original", "addition"),
    [
        ("Trip", " (Rome and Naples 2026-05-01)"),
        ("Work", " (conflict with Anna 2026-12-20)"),
        ("Sudan", " - conflict since 2023"),
        ("Sudan", " (conflict)"),
        ("Git", "_conflicts"),
        ("Team", " (conflicts)"),
        ("Setup", "-MacBook"),
        ("Setup", "-DESKTOP-APPS"),
        ("course/Notes", " 2"),
        ("Chat", " (1)"),
        ("Soup", "-zenbook"),
        ("Soup", " 2"),
        ("Budget", "-2028"),
        ("Essay", " (draft)"),
    ],
)
def test_a_name_that_a_person_may_give_is_a_document(put, paths_found, original, addition):
    put(f"{original}.md", "- Hume on habit\n- Mill on liberty\n")
    put(name := f"{original}{addition}.md", "- Hume on habit\n- Mill on liberty\n- Kant on duty\n")
    assert paths_found("Kant") == {name}


@pytest.mark.parametrize(
    "name",
    ["a (Mia's conflicted copy 2026-03-02).md", "a-DESKTOP-4F7K2.md", "a.bak.md", "NOTES 2.md"],
)
def test_a_tools_copy_is_read_if_a_rule_names_it(put, paths_found, name):
    put("a.md", "- Hume on habit\n")
    put(name, "- Kant on duty\n")
    put(".memoryignore", "*\n!*.md\n")
    assert not paths_found("Kant")
    put(".memoryignore", f"!{name}\n")
    assert paths_found("Kant") == {name}


def test_a_link_to_an_ignored_file_is_ignored(root, put, memory, paths_found):
    put("private/d.md", "A heron\n")
    put("open.md", "A heron\n")
    put(".memoryignore", "private/\n")
    (root / "link.md").symlink_to("private/d.md")
    (root / "a").symlink_to("private")
    assert paths_found("heron") == {"open.md"}
    (root / "link.md").unlink()
    (root / "link.md").symlink_to("open.md")
    assert paths_found("heron") == {"open.md", "link.md"}
    memory.forget("heron")
    memory.confirm()
    assert (root / "private/d.md").read_text() == "A heron\n"


def test_a_copy_becomes_memory_when_its_original_goes(root, put, paths_found):
    put("a.md", "tea")
    put("a (conflicted copy).md", "tea")
    assert paths_found("tea") == {"a.md"}
    (root / "a.md").unlink()
    assert paths_found("tea") == {"a (conflicted copy).md"}


@pytest.mark.parametrize(
    "rules",
    [
        "Templates/\n",
        "# mine\n/templates\n",
        "  ./Templates/**  \n",
        "Templates\\\r\n",
        "Templates\\*.md",
        "*.md\n!/kept.md\n",
        "Templates/\r\n".encode("utf-16"),
    ],
)
def test_an_ignore_rule_counts_at_once(root, put, memory, paths_found, rules):
    put("Templates/day.md", "heron")
    put("kept.md", "heron")
    memory.remember("Saw a heron")
    assert len(paths_found("heron")) == 3
    put(".memoryignore", rules)
    assert paths_found("heron") == {"kept.md", "NOTES.md"}
    (root / ".memoryignore").unlink()
    assert len(paths_found("heron")) == 3


def test_a_rule_matches_however_the_system_spells_the_name():
    names = ["Prive\u0301/a.md", "Privé/a.md".encode().decode("ascii", "surrogateescape")]
    assert all(map(IgnoreRules("Privé/").excludes, names))


def test_a_bad_rule_is_named_and_the_others_hold(put, paths_found):
    put("diary.md", "heron")
    put(".memoryignore", "!\ndiary.md\n")
    with pytest.warns(ContextAgentWarning, match=r"\.memoryignore:1"):
        assert not paths_found("heron")


def test_rules_that_cannot_be_read_keep_all_documents_out(root, put, memory, paths_found):
    put("diary.md", "heron")
    memory.remember("Saw a heron")
    (root / ".memoryignore").mkdir()
    with pytest.warns(ContextAgentWarning, match="all documents are left out"):
        assert paths_found("heron") == {"NOTES.md"}


PRIVATE = """---
mood: calm %% swordfish %%
---
- Walk %% swordfish %% daily
- Swim %% a swordfish
  and another swordfish %%

%%
- [ ] swordfish 📅 2020-01-01
%%

Use `%%d` and `%%s` in printf.

```mermaid
%% a heron
```
"""


def test_what_is_private_reaches_no_prompt_search_or_tool(root, put, make_agent):
    for path in ("plan.md", "NOTES.md", "CONTEXT.md", "sessions/main/session_summary.md"):
        put(path, PRIVATE)
    put("Private/diary.md", "- [ ] Walk the swordfish 📅 2020-01-01\n")
    put(".memoryignore", "Private/\n")
    prompt = prompt_for(make_agent, "When do I walk and swim? See my diary.")
    assert "Walk daily" in prompt and "swordfish" not in prompt
    with SharedMemory(root) as memory:
        tools = {tool.__name__: tool for tool in tools_of(lambda: memory, ValueError)}
        assert not memory.search("swordfish") and not memory.agenda()
        assert memory.search("heron") and "`%%d` and `%%s`" in memory.search("printf")[0].text
        page = tools["read_file"](path="Plan.md")
        assert "Walk daily" in page and "swordfish" not in page
        for path in ("Private/diary.md", "private/DIARY.md", ".memoryignore"):
            with pytest.raises(ValueError, match="not a file of this memory"):
                tools["read_file"](path=path)


def test_what_is_private_is_not_embedded(root, put):
    embedded = []

    class Recorder(Embeddings):
        def embed_documents(self, texts):
            embedded.extend(texts)
            return [[1.0, len(text)] for text in texts]

        def embed_query(self, text):
            return [1.0, len(text)]

    put("plan.md", PRIVATE)
    put("diary.md", "A swordfish\n")
    put(".memoryignore", "diary.md\n")
    with Memory(root, embeddings=Recorder()) as memory:
        memory.index()
    assert "Walk daily" in embedded and "swordfish" not in " ".join(embedded)


def test_an_unclosed_comment_hides_the_rest_and_says_so(put, paths_found):
    put("a.md", "A heron at 50%% off\n\n")
    put("b.md", "An egret\n\n%%\nA swordfish\n")
    with pytest.warns(ContextAgentWarning, match="b.md:3: this comment is never closed"):
        assert paths_found("heron egret") == {"a.md", "b.md"}
    assert not paths_found("swordfish")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("NOTES.md", "- Write %% for a heron <!-- 2026-01-05 -->\n- And %% again"),
        ("a.md", "Use `%%time` for a heron and `%%capture` to hide output"),
        ("a.md", "50%% off\n\nA heron\n\n%% a remark %%"),
        ("a.md", "An arrow: <!--\n\nA heron\n\n<!-- a remark -->"),
        ("a.txt", "%% A heron %%\n%% and more"),
    ],
)
def test_percent_signs_that_are_no_comment_hide_nothing(put, memory, path, text):
    put(path, f"{text}\n")
    assert any("heron" in hit.text for hit in memory.search("heron"))


def test_standing_instructions_that_mention_magics_are_whole(put, make_agent):
    text = "Time cells with `%%time`.\n\nAnswer in Dutch.\n\nFold pages at `<!-- more -->`."
    put("CONTEXT.md", text)
    assert text in prompt_for(make_agent, "Hello")


@pytest.mark.filterwarnings("ignore:.*never closed")
@pytest.mark.parametrize(
    "text",
    [
        "Row %%swordfish%% daily",
        "Row%% swordfish %%, daily",
        "Row %% swordfish\n\n- swordfish %% daily",
        "Row at 50%% off\n\n%% swordfish %%",
        "- Row %% swordfish %% <!-- 2026-01-05 -->",
        "Row <!-- a\n\n- swordfish --> daily",
        "<!-- a\n\nswordfish --> Row",
        "Row\n\n<!--\n- swordfish <!-- 2026-01-05 -->\n- swordfish <!-- 2026-01-06 -->\n-->",
        "Row\n\n<!-- a\n\nswordfish",
        "<!-- %% --> Row %% swordfish %%",
        "# Row <!-- swordfish -->\n\n| a | b |\n|-|-|\n| Row | <!-- swordfish --> |",
        "Row 毎日%%swordfish%%です",
        "Row\n\n%%a swordfish\n\nswordfish%%",
        "Row\n\n%%\nUse `%%time`\n\nswordfish\n%%",
        "Row\n\n  %% swordfish",
        "- Row <!-- 2026-01-05 --> %% swordfish %%",
        "- Row\n%% - swordfish <!-- 2026-01-05 --> %%",
    ],
)
def test_each_way_to_write_a_comment_hides_it(put, paths_found, text):
    assert "swordfish" not in as_memory(text)
    put("a.md", f"{text}\n")
    assert paths_found("Row") == {"a.md"} and not paths_found("swordfish")


@pytest.mark.parametrize("comment", ["", " <!-- 2026-01-05 -->"])
def test_a_comment_stays_private_when_its_note_is_struck_or_moved(root, put, memory, comment):
    lines = (f"- {words}{comment} %% swordfish %%\n" for words in ("Walks", "Swims"))
    put("NOTES.md", "# NOTES\n\n## 2026-01-05\n\n" + "".join(lines))
    walks, swims = memory.notes()
    changes = [NoteChange("strike", "note", "", walks)]
    Notebook(Store.open(root)).apply(
        [*changes, NoteChange("move", "note", "", swims, topic="Sport")]
    )
    text = (root / "NOTES.md").read_text()
    assert text.count("%% swordfish %%") == 2
    assert [note.text for note in read_outline(text, "NOTES.md").notes] == ["Walks", "Swims"]


def test_the_agents_own_notes_open_no_comment(memory):
    texts = ["%%time is a magic", "Write %% for one % and %%% for more", "Run:\n%%bash\nls %%"]
    for text in texts:
        memory.remember(text)
    assert [note.text for note in memory.notes()] == texts


def test_changing_a_note_neither_loses_nor_exposes_its_comment(root, put, memory):
    put("NOTES.md", "- Walk %% slowly %%\n- Swim %% first\n  swordfish %%\n- Row\n")
    walk, swim, _ = memory.notes()
    memory.update(walk.id, "Run")
    memory.remove(swim.id)
    assert (
        root / "NOTES.md"
    ).read_text() == "- Run %% slowly %%\n- Row\n\n%% first\n  swordfish %%\n"


@pytest.mark.parametrize("comment", ["%% swordfish %%", "<!-- swordfish -->"])
@pytest.mark.parametrize("form", ["- Rows {}", "| Day | Sport |\n|-|-|\n| Monday | Rows {} |"])
@pytest.mark.parametrize("line", ["!pin {}", "!edit {} Sails", "!remove {}", "!forget Rows"])
def test_no_command_drops_a_comment(root, put, make_agent, comment, form, line):
    put("NOTES.md", before := f"# NOTES\n\n{form.format(comment)}\n")
    agent = make_agent()
    agent.chat(line.format(agent.memory.notes()[0].id))
    if "forget" in line:
        agent.chat("!confirm")
    text = (root / "NOTES.md").read_text()
    assert text != before and text.count("swordfish") == 1 and not agent.memory.search("swordfish")


@pytest.mark.filterwarnings("ignore:.*never closed")
@pytest.mark.parametrize("opener", ["%%", "<!--"])
def test_a_note_is_saved_above_a_comment_that_is_never_closed(root, put, memory, opener):
    put("NOTES.md", f"- Walks\n\n{opener} later\n- Flies\n")
    memory.remember("Swims", topic="Sport")
    assert [note.text for note in memory.notes()] == ["Walks", "Swims"]
    assert (root / "NOTES.md").read_text().endswith(f"\n\n{opener} later\n- Flies\n")


@pytest.mark.parametrize(
    "text",
    [
        "%% Ann is ill. A swordfish. %%\n",
        "%% A swordfish. Call Ann %%\n\nRow\n",
        "- Call Ann %% first\n- A swordfish %%\n",
    ],
)
def test_forget_erases_within_a_comment_and_keeps_it_closed(root, put, memory, text):
    put("a.md", text)
    memory.forget("Ann")
    memory.confirm()
    left = (root / "a.md").read_text()
    assert "Ann" not in left and left.count("%%") in (0, 2) and not memory.search("swordfish")


def test_forget_lists_an_ignored_file_and_leaves_it(root, put, memory):
    put("Private/diary.md", "Met Ann.\n")
    put(".memoryignore", "Private/\n")
    memory.remember("Ann keeps bees")
    memory.forget("Ann")
    assert [(each.path, each.kind) for each in memory.confirm()] == [("Private/diary.md", "stays")]
    assert (root / "Private/diary.md").read_text() == "Met Ann.\n" and not memory.notes()
