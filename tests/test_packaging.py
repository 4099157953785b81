"""The package as users get it: installed into a fresh environment, away from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.packaging

PROJECT = Path(__file__).parents[1]
TURN = """
from context_agent import ContextAgent
agent = ContextAgent(lambda prompt: "Biscuit" if "Biscuit" in prompt else "?")
agent.chat("!remember My dog is Biscuit")
print(agent.chat("Who is my dog?"), agent.chat("!list_skills"))
"""


def run(*command, cwd, check=True):
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert not check or done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the sdist, so that both are known to be whole."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, cwd=PROJECT)
    return next(folder.glob("*.whl"))


def install(requirement, folder):
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", "--quiet", requirement, cwd=folder)
    return folder / "venv/bin"


def assert_runs_a_turn(programs, folder):
    printed = run(programs / "python", "-c", TURN, cwd=folder).stdout
    bundled = [path.parent.name for path in PROJECT.glob("skills/*/SKILL.md")]
    assert printed.startswith("Biscuit")
    assert bundled and all(f"{name}: " in printed for name in bundled)


def test_the_wheel_works_alone_names_missing_extras_and_then_takes_them(wheel, tmp_path):
    assert "context_agent/py.typed" in zipfile.ZipFile(wheel).namelist()
    programs = install(wheel, tmp_path)
    assert_runs_a_turn(programs, tmp_path)
    command = programs / "context-agent"
    (tmp_path / "talk.json").write_text('[{"role": "user", "content": "My cat is Olive."}]')
    run(command, "import", "talk.json", cwd=tmp_path)
    assert "Olive" in run(command, "search", "cat", cwd=tmp_path).stdout
    run(command, "doctor", cwd=tmp_path)
    middleware = "from context_agent.integrations.langchain import MemoryMiddleware"
    for extra, needs_it in {
        "local": [command, "ask", "Hi"],
        "openai": [command, "ask", "--model", "openai:any", "Hi"],
        "mcp": [command, "mcp"],
        "postgres": [command, "search", "--dir", "postgresql://127.0.0.1/db#me", "cat"],
        "langchain": [programs / "python", "-c", middleware],
    }.items():
        failed = run(*needs_it, cwd=tmp_path, check=False)
        assert f'pip install "context-agent[{extra}]"' in failed.stderr
    run(programs / "pip", "install", "--quiet", f"{wheel}[langchain,mcp]", cwd=tmp_path)
    run(programs / "python", PROJECT / "examples/langchain_agent.py", cwd=tmp_path)
    run(command, "mcp", cwd=tmp_path)


@pytest.mark.skipif(not (PROJECT / ".git").exists(), reason="not a git checkout")
def test_a_git_url_installs_and_runs_a_turn(tmp_path):
    assert_runs_a_turn(install(f"git+{PROJECT.as_uri()}", tmp_path), tmp_path)
