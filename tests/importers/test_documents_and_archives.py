import io
import json
import zipfile

import pytest

from context_agent import ArgumentError, Memory, limits
from context_agent.importers import import_path
from tests.importers import samples

AGENTS = "# Agents\n\n## Release\n\nGoal: ship on Fridays\n\n- Run the linter first\n"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.writestr(name, value if isinstance(value, str | bytes) else json.dumps(value))
    return data.getvalue()


@pytest.mark.parametrize("name", ["AGENTS.md", "MEMORY.markdown", "NOTES.md", "memories.txt"])
def test_a_markdown_file_becomes_a_document(bring, root, snapshot, name):
    report = bring(AGENTS.replace("\n", "\r\n").encode("utf-16"), name)
    assert (str(report), report.documents) == ("Imported 1 document.", [f"imported/in/{name}"])
    before = snapshot()
    assert bring(AGENTS, name).unchanged == 1 and snapshot() == before
    assert Memory(root).search("linter")[0].path == f"imported/in/{name}"


def test_a_secret_in_a_document_is_redacted(bring, root):
    bring("DB_PASSWORD=x7Rq2LmZ9vTb4Kd1\n", "MEMORY.md")
    assert "x7Rq" not in (root / "imported/in/MEMORY.md").read_text()


def test_a_newer_text_replaces_the_imported_one_unless_that_was_changed(bring, root):
    bring("- Uses tabs\n", "MEMORY.md")
    assert bring("- Uses spaces\n- Knows Ann\n", "MEMORY.md").documents
    memory = Memory(root)
    memory.forget("Ann")
    memory.confirm()
    assert bring("- Uses spaces\n- Knows Ann\n", "MEMORY.md").unchanged == 1
    assert "was edited here" in bring("- Knows Ann well\n", "MEMORY.md").passed_over[0]
    assert (root / "imported/in/MEMORY.md").read_text() == "- Uses spaces\n"


def test_files_of_the_same_name_stay_apart(bring):
    reports = [bring(f"- Project {name}\n", f"{name}/app/AGENTS.md") for name in "ab"]
    assert [report.documents for report in reports] == [
        ["imported/app/AGENTS.md"],
        ["imported/app-2/AGENTS.md"],
    ]


def test_a_folder_is_taken_without_what_it_ignores_or_the_store_within_it(write, tmp_path):
    for name in ("MEMORY.md", "memory/2026-03-02.md", "private/diary.md", ".trash/a.md"):
        write(name, "- heron\n")
    write(".memoryignore", "private/\n")
    arguments = tmp_path / "in", tmp_path / "in/store"
    paths = ["imported/in/MEMORY.md", "imported/in/memory/2026-03-02.md"]
    assert import_path(*arguments).documents == paths
    assert import_path(*arguments).documents == []


def test_a_name_in_an_archive_stays_inside_the_store(bring, root):
    (path,) = bring(zipped({"a:b/.hidden.md": "x", "a:b/c?.md": "heron"}), "notes.zip").documents
    assert path.startswith("imported/notes/") and Memory(root).search("heron")[0].path == path
    with pytest.raises(ArgumentError, match="unknown format"):
        bring(zipped({"../../up.md": "heron"}), "up.zip")


def test_archives_within_an_archive_are_read(bring):
    inner = zipped({"conversations-000.json": [samples.chatgpt("a")], "file-1/README.md": "x"})
    report = bring(zipped({"Activity/Conversations.zip": inner, "bad.zip": "PK"}), "export.zip")
    assert (report.sessions, report.documents) == (["chatgpt-a"], [])
    assert ["bad.zip: cannot be read" in problem for problem in report.problems] == [True]


def test_a_manifest_says_to_import_the_folder_of_its_archives(write, tmp_path, root):
    names = ["conversations-000.zip", "conversations-001.zip"]
    manifest = write("manifest-1.json", {"files": [{"filename": name} for name in names]})
    with pytest.raises(ArgumentError, match="Download them"):
        import_path(manifest, root)
    for name, key in zip(names, "ab", strict=True):
        talk = {"uuid": key, "chat_messages": [{"sender": "human", "text": "Hello"}]}
        write(name, zipped({"conversations.json": [talk]}))
    assert import_path(tmp_path / "in", root).sessions == ["claude-a", "claude-b"]


def test_inner_archives_are_bounded_in_depth_and_size(bring, monkeypatch):
    deep = zipped({"a.json": [samples.chatgpt("deep")]})
    for _ in range(2):
        deep = zipped({"a.zip": deep})
    large = zipped({"a.json": " " * 30_000, "b.json": " " * 30_000})
    monkeypatch.setattr(limits, "IMPORT_BYTES", 50_000)
    files = {"deep.zip": deep, "large.zip": large, "c.json": [samples.chatgpt("a")]}
    report = bring(zipped(files), "export.zip")
    assert report.sessions == ["chatgpt-a"]
    assert "the limit is 3" in report.problems[0] and "the limit is 50,000" in report.problems[1]


@pytest.mark.parametrize(
    "cited",
    [
        "\ue203It rains.\ue204\ue206\ue200cite\ue202turn0search1\ue201",
        "It rains.【7†source】【4:0†report.pdf】",
        "It rains.:contentReference[oaicite:0]{index=0}",
        "It rains.\ue200cite\ue202turn0sea",
    ],
)
def test_citation_marks_are_dropped(bring, texts, cited):
    message = {"author": {"role": "assistant"}, "content": {"parts": [f"【注意】{cited}"]}}
    bring([{"id": "a", "current_node": "n", "mapping": {"n": {"message": message}}}])
    assert texts("chatgpt-a") == ["【注意】It rains."]


def test_a_message_with_null_content_is_reported(bring, texts):
    call = {"id": "1", "function": {"name": "look", "arguments": "{}"}}
    report = bring(
        [
            {"role": "user", "content": None},
            {"role": "assistant", "content": None, "tool_calls": [call]},
        ]
    )
    assert len(texts()) == 1 and ["is null" in problem for problem in report.problems] == [True]
