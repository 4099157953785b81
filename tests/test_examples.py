import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
PRINTS = {
    "quickstart.py": ["Biscuit.\n", "sessions/monday/chat.md:5"],
    "tools.py": ["I ordered 25 kg", "rye: 1.40 a kilogram", "25 kg ordered"],
    "sub_agents.py": ["We need to order flour.", "> Only two sacks are left."],
    "parts.py": ["{'degrees': 220}", "4 of 6 messages", "Baking times", "cut …]", "more salt"],
}
TESTED_ELSEWHERE = {
    "service.py",
    "langchain_agent.py",
    "openai_loop.py",
    "anthropic_loop.py",
    "pydantic_ai_loop.py",
}


@pytest.mark.parametrize("name", PRINTS)
def test_an_example_runs_and_shows_its_point(name):
    printed = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-W", "error::UserWarning", EXAMPLES / name],
        encoding="utf-8",
    )
    assert [expected for expected in PRINTS[name] if expected not in printed] == []


def test_no_example_goes_untested():
    assert {path.name for path in EXAMPLES.glob("*.py")} == PRINTS.keys() | TESTED_ELSEWHERE
