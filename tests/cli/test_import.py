import json

from context_agent.cli.main import main

LINE = json.dumps({"role": "user", "content": "The ferry code is QX-4471."})


def test_progress_goes_to_stderr_and_the_outcome_to_stdout(tmp_path, root, capsys):
    (path := tmp_path / "trip.jsonl").write_text(LINE)
    for outcome in ("Imported 1 message in 1 session.", "Nothing new. Already there: 1."):
        assert main(["import", str(path), "--dir", str(root)]) == 0
        out, err = capsys.readouterr()
        assert out == f"{outcome}\n"
        assert err.endswith("100%\n")
    assert "QX-4471" in (root / "sessions/trip/chat.md").read_text()


def test_a_bad_record_is_named_and_sets_the_exit_status(tmp_path, root, capsys):
    bad = json.dumps({"role": "user", "content": "hi", "timestamp": "\x1b[2J"})
    (path := tmp_path / "trip.jsonl").write_text(f"{LINE}\n{{oops\n{bad}\n")
    assert main(["import", str(path), "--dir", str(root)]) == 1
    out, err = capsys.readouterr()
    assert out == "Imported 2 messages in 1 session. Problems: 2.\n"
    assert f"problem: {path}:2: not valid JSON" in err
    assert "\x1b" not in err


def test_an_unknown_format_is_an_error(tmp_path, root, capsys):
    (path := tmp_path / "table.csv").write_text("a,b\n1,2\n")
    assert main(["import", str(path), "--dir", str(root)]) == 1
    assert f"error: {path}: unknown format" in capsys.readouterr().err


def test_an_imported_markdown_file_is_found_by_search(tmp_path, root, capsys):
    (path := tmp_path / "AGENTS.md").write_text("- Run the linter first\n")
    assert main(["import", str(path), "--dir", str(root)]) == 0
    assert main(["search", "linter", "--dir", str(root)]) == 0
    assert "Run the linter first" in capsys.readouterr().out
