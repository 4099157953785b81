import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.real_model
def test_the_readmes_first_program_answers_biscuit(tmp_path):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    program = re.search(r"(?s)```python\n(.*?)```", readme)[1]
    assert "Biscuit" in subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, text=True
    )
