"""A database's URL in the wrong place on the command line."""

import pytest

from context_agent import Memory
from context_agent.cli.main import main

URL = "postgresql://me:tigerlily@127.0.0.1:1/db#alice"


@pytest.mark.parametrize(
    "before",
    ["import", "edit", "export -o", "export --session", "sessions show", "ask hi --model"],
)
def test_it_is_refused_without_being_quoted(before, root, capsys):
    Memory(root).close()
    with pytest.raises(SystemExit, match="2"):
        main([*before.split(), URL, "--dir", str(root)])
    error = capsys.readouterr().err
    assert "goes after --dir" in error and "tigerlily" not in error


def test_it_can_still_be_searched_for(root):
    Memory(root).close()
    assert main(["search", URL, "--dir", str(root)]) == 0
