"""A coding agent starts a process for each prompt, so preparing one imports only what it uses."""

import subprocess
import sys

HEAVY = {
    *("asyncio", "chardet", "filelock", "json_repair", "jsonschema", "langchain_core"),
    *("multiprocessing", "prompt_toolkit", "psycopg", "pydantic", "rich", "yaml"),
    *(f"context_agent.notes.{name}" for name in ("draft", "format.edits", "taking", "union_marks")),
    *("context_agent.memory.erasure", "context_agent.memory.report"),
    "context_agent.recall.semantic",
    *("context_agent.agent", "context_agent.importers", "context_agent.context.upkeep"),
}
PREPARE = """
import sys
from context_agent import SessionMemory
with SessionMemory(sys.argv[1], "main") as memory:
    memory.prepare("Where is the spare key?")
print(*sys.modules)
"""


def imported_to_prepare(root):
    done = subprocess.run([sys.executable, "-c", PREPARE, root], capture_output=True, check=True)
    return set(done.stdout.decode().split())


def test_preparing_a_prompt_imports_no_heavy_module(root, make_agent):
    with make_agent() as agent:
        agent.chat("!remember Zoë keeps bees")
        agent.chat("The spare key is under the pot")
        agent.memory.index()
    assert HEAVY & imported_to_prepare(root) == set()
