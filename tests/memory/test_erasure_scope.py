"""What an erasure finds, how much goes with it, and which files it may change."""

import pytest

from context_agent import Memory, StoreError, limits
from context_agent.notes.format import reader
from context_agent.store.backends.folder.storage import FolderStorage


def write(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text, encoding="utf-8")


def read(root, path):
    return (root / path).read_text(encoding="utf-8")


def erase(root, text):
    """The preview, and the places where the text stays."""
    with Memory(root) as memory:
        return memory.forget(text), memory.confirm()


@pytest.mark.parametrize(
    ("first", "middle", "last"),
    [
        ("आज मौसम अच्छा है। ", "मेरा पिन 4471 है।", " कल मिलते हैं।"),
        ("كيف حالك؟ ", "هل الرمز 4471؟", " أراك غدا."),
        ("آج موسم اچھا ہے۔ ", "میرا پن 4471 ہے۔", " کل ملیں گے۔"),
        ("Բարև ձեզ։ ", "Կոդը 4471 է։", " Ցտեսություն։"),
        ("ሰላም ነው። ", "ኮዱ 4471 ነው።", " ደህና ሁን።"),
        ("Τι κάνεις; ", "Είναι το 4471;", " Αντίο."),
        ("晴れです。", "番号は4471です。", "またね。"),
        ("วันนี้อากาศดี ", "รหัสคือ 4471 นะครับ", " แล้วเจอกัน"),
        ("**Good news.** ", "*The pin is 4471.*", " Bye."),
    ],
)
def test_one_sentence_goes_in_any_script(make_agent, root, first, middle, last):
    agent = make_agent()
    agent.chat(first + middle + last)
    agent.chat("!forget 4471")
    agent.chat("!confirm")
    assert f"{first}[forgotten]{last}" in read(root, "sessions/main/chat.md")


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ("Anna Quaglia", "**Anna** Quaglia"),
        ("Anna Quaglia", "_Anna_ `Quaglia`"),
        ("Anna Quaglia", "Anna Qua**glia**"),
        ("Anna Quaglia", "==Anna== <b>Quaglia</b>"),
        ("Anna Quaglia", "[Anna](people/a.md) [[Quaglia]]"),
        ("anna quaglia", "[Anna](http://x.test/a_(b)) Quaglia"),
        ("anna quaglia", '[Anna](a.md "Her page") Quaglia'),
        ("anna quaglia", "[Anna][1] Quaglia"),
        ("anna quaglia", '<a href="a.html">Anna</a> [Quaglia][]'),
        ("anna", "ＡＮＮＡ"),
        ("ガス", "ｶﾞｽ"),
        ("4471", "４４７１"),
        ("４４７１", "4471"),
        ("4471", "٤٤٧١"),
        ("411111112222", "4111 1111 2222"),
        ("4111 1111 2222", "411111112222"),
        ("555 010 4471", "555-0104471"),
        ("5550104471", "(555) 010-4471"),
        ("Anna Quaglia", "Anna\u00a0Qua\u00adglia"),
        ("**Anna** Quaglia", "Anna *Quaglia*"),
        ("pin: 4471", "**Pin:** 4471"),
        ("Hauptstraße", "HAUPTSTRASSE"),
        ("HAUPTSTRASSE", "Hauptstraße"),
        ("Maßstab", "MASSSTAB"),
        ("ΟΔΥΣΣΕΑΣ", "Οδυσσεας"),
        ("İstanbul ılık", "ISTANBUL ILIK"),
        ("office", "oﬃce"),
        ("\u091c\u093cरा", "\u095bरा"),
        ("Zoë", "ZO\\u00cb"),
    ],
)
@pytest.mark.parametrize("before", ["Kept.", "Große Füße, ﬁne. " * 40 + "Kept."], ids=["", "far"])
def test_the_text_is_found_through_markup_and_case_folding(root, before, asked, written):
    write(root, "diary.md", f"{before} We saw {written} there. Kept too.\n")
    assert erase(root, asked)[1] == []
    assert read(root, "diary.md") == f"{before} [forgotten] Kept too.\n"


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ("myvar", "my_var"),
        ("__init__", "initial"),
        ("23", "2*3"),
        ("23", "2 3"),
        ("Zoe", "Zoë"),
        ("하", "한"),
    ],
)
def test_another_text_is_not_taken_for_it(root, asked, written):
    write(root, "diary.md", f"We saw {written} there.\n")
    with Memory(root) as memory:
        assert memory.forget(asked) == []


@pytest.mark.parametrize(
    "path",
    [
        "tools/plan.py",
        "requirements.txt",
        "app/requirements-dev.txt",
        "CMakeLists.txt",
        ".obsidian/plugins/x/main.js",
        ".obsidian/plugins/x/README.md",
        ".obsidian/.workspace.json.tmp",
        "skills/plan/SKILL.md",
        "data/session.json",
        "sessions/main/mine.json",
        "plan (conflicted copy).py",
    ],
)
def test_a_file_that_is_not_ours_is_listed_and_left_alone(root, path):
    code = "import os\ndef plan(ann):\n    return ann\n"
    write(root, path, code)
    write(root, "NOTES.md", "- Ann is my sister\n- Tea\n")
    found, left = erase(root, "Ann")
    assert [(each.place, each.kind) for each in left] == [(f"{path}:2", "stays")]
    assert found[1:] == left
    assert (read(root, path), read(root, "NOTES.md")) == (code, "- Tea\n")


@pytest.mark.parametrize(
    "path",
    [
        "ARCHIVE.md",
        "diary.txt",
        "house requirements.txt",
        "people/family.md",
        "people/family (conflicted copy 2026-01-05).md",
    ],
)
def test_memory_and_its_stray_copies_are_changed(root, path):
    write(root, path, "- Ann is my sister\n- Tea\n")
    assert erase(root, "Ann")[1] == []
    assert read(root, path) == "- Tea\n"


@pytest.mark.parametrize(
    ("written", "left"),
    [
        ("**Hi. Anna came.** Bye.", "**Hi. [forgotten]** Bye."),
        ("_Anna came. Hi._ Bye.", "_[forgotten] Hi._ Bye."),
        ("==Hi. Anna came== today. Bye.", "==Hi. [forgotten]== Bye."),
        ("**Hi. Anna came. Bye.**", "**Hi. [forgotten] Bye.**"),
        ("Hi. **Anna** came. **Bye.**", "Hi. [forgotten] **Bye.**"),
        ("Hi. The key of Anna is aGk== or x7*. Bye.", "Hi. [forgotten] Bye."),
        ("Hi. Anna runs *.py files. Bye.", "Hi. [forgotten] Bye."),
        ("Use my_var. Anna has a_b and 2 * 3. Bye.", "Use my_var. [forgotten] Bye."),
    ],
)
def test_emphasis_that_a_sentence_shares_stays_closed(root, written, left):
    write(root, "diary.md", f"{written}\n")
    assert erase(root, "Anna")[1] == []
    assert read(root, "diary.md") == f"{left}\n"


def test_recall_reads_the_text_files_that_an_erasure_changes(root):
    write(root, "requirements.txt", "flask==3.0\n")
    write(root, "packing.txt", "Bring the flask.\n")
    with Memory(root) as memory:
        assert [hit.path for hit in memory.search("flask")] == ["packing.txt"]


def test_the_preview_names_every_file_that_changes(make_agent, root):
    paths = [f"diary/day {n}.md" for n in range(45)]
    for path in paths:
        write(root, path, "Anna came.\n")
    agent = make_agent()
    agent.chat("!todo call Anna")
    agent.chat("!clear_todo")
    preview = agent.chat("!forget Anna")
    assert [path for path in [*paths, "copies of TODO.md"] if path not in preview] == []


def test_our_drafts_and_stray_bookkeeping_are_erased_too(root):
    stray = "sessions/main/agent_state.sync-conflict-20260105-1.json"
    write(root, stray, '{"sister": "Ann"}')
    write(root, ".context-agent-1a2b.tmp", "- my sister is An")
    assert erase(root, "Ann")[1] == []
    assert "Ann" not in read(root, stray) and not list(root.glob("*.tmp"))


@pytest.mark.parametrize("path", ["holiday.mp4", "dump.md"])
def test_a_file_that_is_too_large_is_listed_and_stops_nothing(root, path):
    write(root, "NOTES.md", "- Ann is my sister\n- Tea\n")
    with (root / path).open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    found, (left,) = erase(root, "Ann")
    assert left in found and left.path == path and "not searched" in left.text
    assert read(root, "NOTES.md") == "- Tea\n"


@pytest.mark.parametrize(
    "path", ["scan.pdf", "locked.md", "sessions/main/session.json", ".history/000001/after/TODO.md"]
)
def test_a_file_that_cannot_be_read_is_listed_and_stops_nothing(
    make_agent, root, monkeypatch, path
):
    def refusing(storage, wanted):
        if wanted == path:
            raise StoreError(f"cannot read {path}: Permission denied")
        return real(storage, wanted)

    real, agent = FolderStorage.read, make_agent()
    agent.memory.todo("buy jars")
    agent.chat("Ann is my sister.")
    agent.close()
    if not (root / path).exists():
        write(root, path, "unseen")
    with monkeypatch.context() as patch:
        patch.setattr(FolderStorage, "read", refusing)
        found, (left,) = erase(root, "Ann")
    assert left in found and left.path == path and "Permission denied" in left.text
    assert "Ann" not in read(root, "sessions/main/chat.md")
    assert not (root / ".erasing.json").exists()


def test_what_changes_after_the_preview_is_taken_into_account(make_agent, root):
    agent = make_agent()
    agent.chat("Remember that Ann is my sister.")
    write(root, "private.md", "Ann came.\n")
    agent.memory.forget("Ann")
    make_agent(session_id="other").chat("Remember that I ski with Ann.")
    write(root, ".memoryignore", "private.md\n")
    assert [each.path for each in agent.memory.confirm()] == ["private.md"]
    assert agent.memory.notes() == [] and read(root, "private.md") == "Ann came.\n"


def test_a_long_history_is_not_parsed_copy_by_copy(root, monkeypatch):
    def counting(text, tokenize=reader.tokenize):
        parsed.append(len(text))
        return tokenize(text)

    parsed, crates = [], "".join(f"- Crate {n}\n" for n in range(200))
    write(root, "NOTES.md", f"{crates}- Ann is my sister\n{crates}")
    with Memory(root) as memory:
        for n in range(10):
            memory.remember(f"Shelf {n} is full")
        monkeypatch.setattr(reader, "tokenize", counting)
        memory.forget("Ann")
        memory.confirm()
        assert 0 < sum(parsed) < 5 * len(crates)
        while memory.undo():
            assert "Ann" not in read(root, "NOTES.md")
    assert read(root, "NOTES.md") == crates * 2


def test_the_items_under_an_erased_one_get_no_other_parent(root):
    write(root, "plans.md", "- Dentist\n- Visit Oona\n\t- bring cake\n- Ring Oona\n  - ask Oona\n")
    erase(root, "Oona")
    assert read(root, "plans.md") == "- Dentist\n- [forgotten]\n\t- bring cake\n"
