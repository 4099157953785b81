from context_agent import Memory
from context_agent.cli.main import main


def test_a_sound_store_exits_with_0(root, capsys):
    Memory(root).remember("I keep bees")
    assert main(["doctor", "--dir", str(root)]) == 0
    assert capsys.readouterr().out == "No problems found.\n"


def test_findings_are_listed_and_exit_with_1(root, capsys):
    Memory(root)
    (root / "TODO.md").write_text("# TODO\n\n```\n")
    assert main(["doctor", "--dir", str(root)]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "TODO.md:3: this code fence is never closed. Close or delete it.",
        "Found 1 problem.",
    ]


def test_a_missing_store_is_an_error_and_stays_missing(root, capsys):
    assert main(["doctor", "--dir", str(root)]) == 1
    assert "There is no store at" in capsys.readouterr().err
    assert not root.exists()
