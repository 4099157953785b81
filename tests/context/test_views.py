"""A turn asks for changes once between two waits, and still sees every edit that it must."""

import asyncio
import os
import threading
import time
from contextlib import closing

import pytest

from context_agent import AgentConfig, ContextAgent, Memory, ScriptedModel
from context_agent.notes.notebook import open_recall
from context_agent.runtime import flow
from context_agent.runtime.flow import blocking
from context_agent.store.backends.view import current_view, with_views
from context_agent.store.store import Store
from context_agent.store.versions import WHOLE_STORE

pytest_plugins = ["tests.postgres.fixtures"]


@pytest.fixture
def stores(location):
    """One store, and the same as another process has it open."""
    ours, theirs = Store.open(location), Store.open(location)
    ours.write("a.md", b"old")
    with closing(ours.storage), closing(theirs.storage):
        yield ours, theirs


def in_one_view(*calls):
    def steps():
        results = []
        for call in calls:
            results.append((yield from blocking(call)))
        return results

    return flow.run(with_views(steps()))


def settle():
    """Let the clock's tick pass, within which a file's stamp equals no other."""
    time.sleep(0.05)


def test_the_index_gets_an_edit_made_after_the_turn_has_read_the_file(stores):
    ours, theirs = stores
    recall = open_recall(ours)
    in_one_view(
        lambda: ours.read("a.md"), lambda: theirs.write("a.md", b"quokka"), settle, recall.refresh
    )
    assert recall.search("quokka")


def test_upkeep_sees_an_edit_made_while_the_model_ran(location):
    def model(prompt):
        with Memory(location) as other:
            other.remember("My gate is blue")
        return "I see."

    prompts = []
    config = AgentConfig(upkeep_llm=lambda prompt: prompts.append(prompt) or '{"changes": []}')
    with ContextAgent(model, storage_dir=location, config=config) as agent:
        agent.chat("I have painted my gate green")
    assert "My gate is blue" in prompts[0]


def test_a_view_ends_when_the_flow_waits(stores):
    ours, theirs = stores

    def steps():
        yield (yield from blocking(ours.read, "a.md")).text
        yield (yield from blocking(ours.read, "a.md")).text

    pieces = flow.pieces(with_views(steps()))
    assert next(pieces) == "old"
    theirs.write("a.md", b"new")
    assert list(pieces) == ["new"]


def test_a_write_is_worked_out_from_what_is_stored_and_then_read_back(stores):
    ours, theirs = stores
    *_, after = in_one_view(
        lambda: ours.read("a.md"),
        lambda: theirs.write("a.md", b"theirs"),
        lambda: ours.edit("a.md", lambda text: text + " ours"),
        lambda: ours.read("a.md").text,
    )
    assert after == "theirs ours"


@pytest.mark.parametrize("bumped", [WHOLE_STORE, "a.md"])
def test_the_version_is_always_fresh_and_no_older_text_follows_it(stores, bumped):
    ours, theirs = stores
    first, _, _, _, second, text = in_one_view(
        ours.version,
        lambda: ours.read("a.md"),
        lambda: theirs.write("a.md", b""),
        lambda: theirs.bump_version(bumped),
        ours.version,
        lambda: ours.read("a.md").text,
    )
    assert second.differs(first, "a.md") and text == ""


def test_a_view_outlives_the_closing_of_its_store(stores):
    ours, _ = stores
    *_, listed = in_one_view(ours.storage.list, ours.storage.close, ours.storage.list)
    assert "a.md" in listed


def test_no_other_thread_has_the_view():
    found = []

    def look():
        current_view()["a store"] = "checked"
        (thread := threading.Thread(target=lambda: found.append(current_view()))).start()
        thread.join()
        return current_view()

    assert in_one_view(look) == [{"a store": "checked"}]
    assert found == [{}] and current_view() == {}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_has_no_view():
    def fork():
        current_view()["a store"] = "checked"
        if not (child := os.fork()):
            os._exit(1 if current_view() else 0)
        return os.waitpid(child, 0)[1]

    assert in_one_view(fork) == [0]


def stored_calls(location):
    with ContextAgent(ScriptedModel(), storage_dir=location) as reopened:
        return reopened.state.usage.cumulative.calls


def test_usage_is_saved_though_the_turn_is_cancelled_in_upkeep(location):
    async def cancel_in_upkeep():
        async def upkeep(prompt):
            turn.cancel()
            await asyncio.sleep(60)

        config = AgentConfig(upkeep_llm=upkeep)
        with ContextAgent(lambda _: "I see.", storage_dir=location, config=config) as agent:
            turn = asyncio.create_task(agent.achat("I keep bees in my garden"))
            with pytest.raises(asyncio.CancelledError):
                await turn
            return stored_calls(location)

    assert asyncio.run(cancel_in_upkeep()) == 1


def test_values_are_saved_before_upkeep_and_usage_before_the_return(location):
    may_answer, found = threading.Event(), []

    def upkeep(prompt):
        with ContextAgent(ScriptedModel(), storage_dir=location) as other:
            found.append(other.state.session.agent_state.get("step"))
        return '{"changes": []}'

    config = AgentConfig(upkeep_llm=upkeep)
    with ContextAgent(lambda _: "I see.", storage_dir=location, config=config) as agent:
        agent.state.session.agent_state.set("step", 1)
        agent.chat("I keep bees in my garden")
        assert (found, stored_calls(location)) == ([1], 2)

    config = AgentConfig(upkeep_llm=lambda _: may_answer.wait(30) and "{}", background_upkeep=True)
    with ContextAgent(lambda _: "I see.", storage_dir=location, config=config) as agent:
        agent.chat("I keep hens in my garden")
        calls = stored_calls(location)
        may_answer.set()
    assert calls == 3
