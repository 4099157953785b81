import io
import json
import os
import sys
from types import SimpleNamespace

import pytest

from context_agent.cli.main import main
from tests.coding_agents.sandbox import Sandbox


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


@pytest.fixture
def cli(box, monkeypatch, capsys):
    """The command line in this process, which then has the sandbox's environment and no other."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in box.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.project)

    def cli(*arguments, stdin=""):
        text = stdin if isinstance(stdin, str) else json.dumps(stdin)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        status = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, err=printed.err)

    return cli
