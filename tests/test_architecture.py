"""docs/architecture.md is held to the code, and the code to its rules."""

import ast
import re
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[1]
PACKAGE = PROJECT / "context_agent"
PAGE = (PROJECT / "docs/architecture.md").read_text(encoding="utf-8")


def first_cells(section):
    text = PAGE.partition(f"## {section}\n")[2].partition("\n## ")[0]
    return [re.findall(r"`(\w+)", cell) for cell in re.findall(r"(?m)^\| (`.*?) \|", text)]


def test_the_layers_are_those_of_the_import_contract():
    settings = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    assert first_cells("Layers") == [layer.split(" | ") for layer in layers]


def test_every_module_that_the_page_names_exists():
    named = re.findall(r"`([\w/]+(?:\.pyi?|/))`", PAGE)
    assert [n for n in named if not (PACKAGE / n).exists()] == ["context_agent/"]


def test_no_code_uses_the_private_members_of_another_class():
    foreign = []
    for path in PACKAGE.rglob("*.py"):
        for top in ast.parse(path.read_text(encoding="utf-8")).body:
            nodes = list(ast.walk(top))
            uses = [n for n in nodes if isinstance(n, ast.Attribute) and re.match("_[a-z]", n.attr)]
            own = {n.attr for n in uses if ast.unparse(n.value) in ("self", "super()")}
            own |= {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
            own |= {"_replace", "_fields", "_make", "_current_frames", "_exit"}  # all documented
            foreign += [f"{path.name}:{n.lineno} {n.attr}" for n in uses if n.attr not in own]
    assert foreign == []
