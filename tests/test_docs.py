"""The manual agrees with the code."""

import dataclasses
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import context_agent
from context_agent import AgentConfig, ContextAgent, Memory
from context_agent.agent.commands.table import COMMANDS
from context_agent.cli.main import SUBCOMMANDS
from context_agent.prompt.packing import SHARES

PROJECT = Path(__file__).parents[1]
PAGES = {path.name: path for path in sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])}
MANUAL = PAGES.keys() - {"architecture.md", "CONTRIBUTING.md"}


def text_of(name):
    return PAGES[name].read_text(encoding="utf-8")


def program_of(name):
    blocks = re.findall(r"(?m)^(<!-- not run.*\n)?```python\n((?s:.*?))^```", text_of(name))
    return "\n".join(code for not_run, code in blocks if not not_run)


def rows(name, section=""):
    """The cells of each table row that starts with code, under a heading or on the whole page."""
    text = text_of(name).partition(section)[2].partition("\n## ")[0] if section else text_of(name)
    lines = (line for line in text.splitlines() if line.startswith("| `"))
    return [[cell.strip().strip("`") for cell in line.strip("|").split("|")] for line in lines]


@pytest.mark.parametrize("name", [name for name in PAGES if program_of(name)])
def test_a_pages_python_runs(name, tmp_path):
    (tmp_path / "page.py").write_text(program_of(name), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "page.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_links_lead_somewhere(name):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text_of(name))
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = PAGES[name].parent / target if target else PAGES[name]
        if not path.exists() or (anchor and anchor not in anchors_of(path)):
            broken.append(f"{target}#{anchor}")
    assert broken == []


def anchors_of(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_readme_lists_every_page():
    pages = [path.name for path in PROJECT.glob("docs/*.md")]
    assert [page for page in pages if f"docs/{page}" not in text_of("README.md")] == []


def test_the_command_tables_are_those_of_the_code():
    tables = text_of("commands.md").partition("## What counts")[0]
    listed = dict(re.findall(r"(?m)^\| `(!.*?)` \| (.*?) \|", tables))
    assert listed == {command.usage: command.help for command in COMMANDS.values()}


@pytest.mark.parametrize(
    ("section", "owner"), [("## Notes", Memory), ("## Undo", Memory), ("## Clear", ContextAgent)]
)
def test_each_commands_method_exists(section, owner):
    methods = [row[2].partition("(")[0] for row in rows("commands.md", section)]
    assert methods and [method for method in methods if not hasattr(owner, method)] == []


def test_every_subcommand_is_described():
    page = text_of("command-line.md")
    assert [name for name in SUBCOMMANDS if not re.search(rf"(`|agent ){name}\b", page)] == []


def test_the_settings_table_is_that_of_the_code():
    listed = {name: default for name, default, _ in rows("configuration.md", "## Settings")}
    actual = {f.name: repr(f.default).replace("'", '"') for f in dataclasses.fields(AgentConfig)}
    assert list(listed) == list(actual)
    assert {name for name in actual if listed[name] != actual[name]} == {
        "system_prompt",
        "token_counter",
    }


def test_the_arguments_are_those_of_the_code():
    table = text_of("configuration.md").partition("| Argument |")[2].partition("\n\n")[0]
    assert re.findall(r"(?m)^\| `(\w+)`", table) == list(inspect.signature(ContextAgent).parameters)


def test_each_layer_has_the_share_that_the_code_gives_it():
    listed = re.findall(r"(?m)^\|[^|]*\| (.+?) \|.*\| (\d+%) \|$", text_of("configuration.md"))
    assert sorted(listed) == sorted((layer, f"{share:.0%}") for layer, share in SHARES.items())


def names_written_as_code(pages):
    """The whole words in the inline code of these pages. Being used in a program is not enough."""
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1$", "", "\n".join(map(text_of, pages)))
    spans = [span for span in re.findall(r"`([^`]+)`", prose) if not span.startswith("!")]
    return set(re.findall(r"\w+", " ".join(spans)))


def test_every_public_name_is_importable_and_documented():
    assert all(getattr(context_agent, name) for name in context_agent.__all__)
    assert set(context_agent.__all__) - names_written_as_code(MANUAL) == set()


PAGES_OF_CLASS = {
    "ContextAgent": ["configuration.md", "commands.md", "models.md", "tools.md"],
    "Memory": ["notes.md", "commands.md"],
    "SessionMemory": ["own-loop.md"],
    "StateManager": ["sessions.md"],
    "SessionState": ["sessions.md"],
    "AgentState": ["sessions.md"],
    "FileSessionManager": ["sessions.md"],
}


@pytest.mark.parametrize("name", PAGES_OF_CLASS)
def test_every_member_of_a_main_class_is_documented_on_its_pages(name):
    kind = getattr(context_agent, name)
    members = {*dir(kind), *getattr(kind, "__dataclass_fields__", ())}
    public = {member for member in members if not member.startswith("_")}
    assert public - names_written_as_code(PAGES_OF_CLASS[name]) == set()


def test_the_own_loop_page_lists_the_contexts_attributes(root):
    with context_agent.SessionMemory(root) as session:
        public = [name for name in dir(session.prepare("Hello")) if not name.startswith("_")]
    assert sorted(row[0] for row in rows("own-loop.md", "## The context")) == public
