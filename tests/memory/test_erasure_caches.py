"""After an erasure, nothing that the package keeps in memory holds the text."""

import ast
import gc
import re
import subprocess
import sys
from pathlib import Path
from types import FunctionType, ModuleType

import pytest

import context_agent
from context_agent import Memory
from context_agent.caches import caches_of, text_cache

NAME = "Wrenhollow"


def copies(*owners):
    """The texts with the name in them that these objects or the package's modules lead to."""
    modules = [each for name, each in sys.modules.items() if name.startswith("context_agent")]
    pending, seen, found = [*owners, *map(vars, modules), re._cache], set(), []
    while pending:
        each = pending.pop()
        if id(each) in seen or isinstance(each, ModuleType | FunctionType | type):
            continue
        seen.add(id(each))
        if isinstance(each, bytes | bytearray):
            each = each.decode(errors="replace")
        if isinstance(each, str):
            found += [each[:100]] if NAME.lower() in each.lower() else []
        else:
            pending += [*each, *each.values()] if type(each) is dict else gc.get_referents(each)
    return found


def erase_here(agent, root):
    agent.chat(f"!forget {NAME}")
    agent.chat("!confirm")


def erase_in_another_process(agent, root):
    program = "import sys, context_agent as c; m = c.Memory(sys.argv[1]); m.forget(sys.argv[2])"
    subprocess.run([sys.executable, "-c", f"{program}; m.confirm()", root, NAME], check=True)
    agent.chat("And why is that?")


def erase_through_another_memory(agent, root):
    with Memory(root) as memory:
        memory.forget(NAME)
        memory.confirm()


@pytest.mark.parametrize(
    "erase", [erase_here, erase_in_another_process, erase_through_another_memory]
)
def test_no_copy_stays_in_the_process(make_agent, root, erase):
    agent = make_agent(lambda prompt: "Noted.", max_context_tokens=40_000)
    (root / "old.md").write_bytes(f"- {NAME} likes crème brûlée\n".encode("cp1252"))
    agent.chat(f"{NAME} wrote this. " + "The kettle is new. " * 3000)
    agent.chat(f"Remember that my doctor is {NAME}")
    agent.chat(f"Debug this Python traceback from {NAME}")
    assert agent.state.session.conversation.total_tokens and agent.memory.search("doctor")
    assert len(copies(agent)) > 5
    erase(agent, root)
    assert copies(agent) == []


def test_the_middlewares_open_turn_lets_go_and_is_still_finished(root):
    pytest.importorskip("langchain")
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel

    from context_agent.integrations.langchain import MemoryMiddleware

    def replies():
        held.append(bool(copies(middleware)))
        erase_through_another_memory(None, root)
        held.append(bool(copies(middleware)))
        yield from ("Noted.", "[]")  # the reply, and the note taker's

    held, middleware = [], MemoryMiddleware(root)
    middleware.memory.remember(f"My doctor is {NAME}")
    agent = create_agent(GenericFakeChatModel(messages=replies()), middleware=[middleware])
    agent.invoke({"messages": [("user", "Remember that I keep bees")]})
    assert held == [True, False]
    assert [note.text for note in middleware.memory.notes()] == ["I keep bees"]
    middleware.close()


def test_an_erasure_leaves_another_stores_objects_alone():
    class Cache:
        text = "kept"

        def drop(self):
            self.text = ""

    (mine, other), (here, there) = (Cache(), Cache()), (caches_of("here"), caches_of("there"))
    here.register(mine.drop)
    there.register(other.drop)
    here.register(Cache().drop)  # gone at once
    shout = text_cache(maxsize=2)(str.upper)
    shout("a")
    here.observe("first")
    here.observe("first")
    assert (mine.text, shout.cache_info().currsize) == ("kept", 1)
    here.observe("second")
    assert (mine.text, other.text, shout.cache_info().currsize) == ("", "kept", 0)


def test_no_function_is_cached_outside_the_registry():
    sources = Path(context_agent.__file__).parent.rglob("*.py")
    found = [each.name for each in sources if "lru_cache" in each.read_text("utf-8")]
    assert found == ["caches.py"]


ALLOWED_CACHES = [
    "_compiled",  # given only the date grammar's own words
    "_key_pattern",  # given only the date grammar's own words
    "_slots",  # given only a language's words for dates
    "cache(lambda client: self._writer().holders(client))",  # lasts for one import
    "cache(lambda: SessionWriter(store()))",  # likewise, and takes no argument
]


def cached_by_arguments(source):
    """The uses of `functools.cache` that could hold text: all but functions without arguments."""
    nodes = list(ast.walk(ast.parse(source)))
    imports = [n for n in nodes if isinstance(n, ast.ImportFrom) and n.module == "functools"]
    names = {a.asname or a.name for n in imports for a in n.names if a.name == "cache"}
    functions = [n for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    decorated = {use: function for function in functions for use in function.decorator_list}
    for use in nodes:
        is_name = isinstance(use, ast.Name | ast.Attribute)
        if is_name and ast.unparse(use) in {*names, "functools.cache"}:
            if use not in decorated:
                yield ast.unparse(next(n for n in nodes if use in ast.iter_child_nodes(n)))
            elif ast.unparse(decorated[use].args):
                yield decorated[use].name


def test_no_unbounded_cache_is_given_a_users_words():
    sources = Path(context_agent.__file__).parent.rglob("*.py")
    found = [use for each in sources for use in cached_by_arguments(each.read_text("utf-8"))]
    assert sorted(found) == ALLOWED_CACHES


@pytest.mark.parametrize(
    ("source", "uses"),
    [
        ("from functools import cache\n@cache\ndef f(): ...", []),
        ("from functools import cache as kept\n@kept\ndef f(text): ...", ["f"]),
        ("import functools\nf = functools.cache(str.lower)", ["functools.cache(str.lower)"]),
    ],
)
def test_each_way_to_write_such_a_cache_is_noticed(source, uses):
    assert list(cached_by_arguments(source)) == uses
