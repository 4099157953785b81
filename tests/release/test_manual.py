"""The Python blocks of the last release's manual still run.

Each file in `manual/` is one page's blocks, in order. Never edit them: they stand for programs that
users have written. Their ending keeps formatters away.
"""

import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = sorted(Path(__file__).with_name("manual").iterdir())


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_a_released_pages_python_runs(program, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
