"""A coding agent starts a process for each prompt, so preparing one imports only what it uses."""

import subprocess
import sys

import xxhash

from context_agent import Memory
from context_agent.store import layout

HEAVY = {
    *("asyncio", "chardet", "filelock", "json_repair", "jsonschema", "langchain_core"),
    *("multiprocessing", "prompt_toolkit", "psycopg", "pydantic", "rich", "yaml"),
    "context_agent.memory.erasure",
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
    imported_to_prepare(root)  # the first process asks chardet about the files that have changed
    assert HEAVY & imported_to_prepare(root) == set()


def test_what_is_known_of_encodings_misleads_nobody_and_goes_with_an_erasure(root):
    known = root / ".cache" / layout.KNOWN_UTF8
    with Memory(root) as memory:
        memory.index()
        memory.remember("Zoë keeps bees")
        memory.notes()
        checksum = xxhash.xxh3_128_digest((root / "NOTES.md").read_bytes())
        assert checksum in known.read_bytes()
        memory.forget("bees")
        memory.confirm()
    assert not known.exists() or checksum not in known.read_bytes()
    (root / "NOTES.md").write_text("- Zoë keeps wasps\n", "utf-16")
    assert [note.text for note in Memory(root).notes()] == ["Zoë keeps wasps"]
