import json

from context_agent.cli.main import main


def test_a_session_goes_to_stdout_as_json_lines(root, make_agent, capsys):
    make_agent(session_id="global_session").chat("Où est Zoë ?")
    assert main(["export", "--dir", str(root)]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(line["role"], line["content"]) for line in lines] == [
        ("user", "Où est Zoë ?"),
        ("assistant", "OK."),
    ]


def test_a_file_is_written_but_never_overwritten(root, tmp_path, make_agent, capsys):
    make_agent().chat("hello")
    command = ["export", "--dir", str(root), "--session", "main", "-o", str(tmp_path / "out")]
    assert main(command) == 0
    assert (tmp_path / "out").read_text().count("\n") == 2
    assert main(command) == 1
    assert "File exists" in capsys.readouterr().err


def test_a_missing_store_or_session_is_named(root, make_agent, capsys):
    assert main(["export", "--dir", str(root)]) == 1
    assert "There is no store" in capsys.readouterr().err
    make_agent()
    assert main(["export", "--dir", str(root), "--session", "nope"]) == 1
    assert "There is no session 'nope'" in capsys.readouterr().err
