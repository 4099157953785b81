import json
import zipfile

import pytest

from context_agent import ArgumentError, limits
from context_agent.importers import import_path
from tests.importers import samples

TALK = samples.talk("Un café à Gand ?", "Volontiers, Zoë.")
LINES = [json.dumps(message, ensure_ascii=False) for message in TALK]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_is_read_in_any_encoding(bring, texts, encoding):
    bring("\r\n\r\n".join(LINES).encode(encoding))
    assert texts() == ["Un café à Gand ?", "Volontiers, Zoë."]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TALK, indent=2),
        json.dumps({"messages": TALK}, indent=2),
        json.dumps([TALK]),
        f"[{LINES[0]},\n{LINES[1]},\n]",
    ],
)
def test_a_list_of_messages_is_found_in_any_wrapping(bring, texts, text):
    assert not bring(text, "talk.txt").problems
    assert texts() == ["Un café à Gand ?", "Volontiers, Zoë."]


@pytest.mark.parametrize("wrap", [list, lambda messages: {"messages": messages}])
def test_each_line_may_be_a_conversation(bring, texts, wrap):
    report = bring("\n".join(json.dumps(wrap(samples.talk("hi", reply))) for reply in "ab"))
    assert [texts(name) for name in report.sessions] == [["hi", "a"], ["hi", "b"]]


def test_bad_lines_are_reported_by_number_and_the_rest_come_in(bring, texts):
    bad = ['{"role": "user", "content": "cut', '{"role": "cat", "content": "x"}', "7"]
    report = bring("\n".join([LINES[0], *bad, LINES[1]]), "talk.jsonl")
    assert texts() == ["Un café à Gand ?", "Volontiers, Zoë."]
    causes = ["jsonl:2: not valid JSON", "jsonl:3: the role is 'cat'", "jsonl:4: a message should"]
    assert all(cause in problem for cause, problem in zip(causes, report.problems, strict=True))


def test_a_line_with_a_list_that_is_cut_off_does_not_swallow_the_next(bring, texts):
    lines = [json.dumps(samples.talk(*pair)) for pair in ("ab", "cd", "ef", "gh")]
    lines[1] = lines[1][:-5]
    report = bring("\n".join(lines), "talk.jsonl")
    assert [texts(name) for name in report.sessions] == [["a", "b"], ["c"], ["e", "f"], ["g", "h"]]
    assert all("talk.jsonl:2" in problem for problem in report.problems)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_broken_record_in_a_list_costs_only_itself(bring, indent):
    text = json.dumps([samples.chatgpt(key) for key in "abc"], indent=indent)
    report = bring(text.replace('"id": "b",', '"id": "b",,'))
    assert report.sessions == ["chatgpt-a", "chatgpt-c"]
    (problem,) = report.problems
    assert "record 2: not valid JSON" in problem


@pytest.mark.parametrize("cut", [1, 200])
def test_a_download_that_was_cut_off_gives_what_it_has(bring, cut):
    report = bring(json.dumps([samples.chatgpt("a"), samples.chatgpt("b")])[:-cut])
    assert (report.sessions[0], len(report.problems)) == ("chatgpt-a", 1)


def test_a_record_past_a_limit_costs_only_itself(bring, texts, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_CHARS", 10)
    deep = '{"role": "user", "content": ' + "[" * 100_000 + "]" * 100_000 + "}"
    report = bring("\n".join([*map(json.dumps, samples.talk("x" * 11, "short")), deep]))
    assert texts() == ["short"]
    assert "the limit is 10" in report.problems[0]
    assert "nested too deeply" in report.problems[1]


@pytest.mark.parametrize("zipped", [False, True])
def test_an_export_is_taken_whole_as_a_folder_or_a_zip(write, tmp_path, root, zipped):
    files = {
        "conversations-000.json": [samples.chatgpt("a")],
        "conversations-001.json": [samples.chatgpt("b")],
        "user.json": {"id": "user-1"},
        "chat.html": "<html>",
        "__MACOSX/._conversations-000.json": "\0",
    } | samples.kader()
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.write(write(name, value), f"export/{name}")
    steps = []
    source = tmp_path / ("export.zip" if zipped else "in")
    report = import_path(source, root, progress_callback=steps.append)
    assert (report.sessions, report.problems) == (["k", "chatgpt-a", "chatgpt-b"], [])
    assert [line.rpartition("/")[2] for line in report.passed_over] == [
        "user.json: not in a known format"
    ]
    assert steps[0].endswith(" 0%")
    assert steps[-1].endswith("100%")


def test_what_cannot_be_opened_is_named(write, tmp_path, root):
    for path in (tmp_path / "missing.json", write("cut.zip", b"PK\3\4")):
        with pytest.raises(ArgumentError, match=f"{path.name}: cannot be read"):
            import_path(path, root)


def test_a_store_is_not_taken_for_an_export(write, tmp_path, root):
    write("sessions/s/chat.md", "# Session s\n\n## user\n\nGoal: honey\n")
    with pytest.raises(ArgumentError, match="is a store already"):
        import_path(tmp_path / "in", root)
