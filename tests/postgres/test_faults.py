"""Lost connections, restarts and silence."""

import socket
import threading
import time
from contextlib import suppress

import pytest

from context_agent import (
    AgentConfig,
    ContextAgent,
    ContextAgentWarning,
    FileSessionManager,
    ScriptedModel,
    StoreError,
    ToolCall,
)
from context_agent.agent.loop import AgentLoop
from context_agent.store.backends.location import open_storage
from context_agent.store.backends.postgres import tables
from tests.postgres.server import free_port

pytest_plugins = ["tests.postgres.fixtures"]

BEGIN, COMMIT = b"BEGIN ", b"COMMIT\0"


def said(url):
    return [each.content for each in FileSessionManager(url).load_conversation("global_session")]


def drop_connections(server):
    server.sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = %s",
        ["context-agent"],
    )


def go_dark(proxy):
    proxy.on_request = lambda data: "before"


@pytest.mark.parametrize("fault", ["before", "after"])
def test_a_cut_at_any_request_of_a_turn_stores_the_turn_once(url, proxy, fault):
    with ContextAgent(ScriptedModel(), storage_dir=proxy.reroute(url)) as agent:
        expected, was_cut = [], True
        while was_cut:
            cut_at = proxy.requests + 1 + len(expected) // 2
            proxy.on_request = lambda data, at=cut_at: fault if proxy.requests == at else None
            expected += [text := f"message {len(expected)}", agent.chat(text)]
            was_cut = proxy.requests >= cut_at
        proxy.on_request = lambda data: None
        calls = agent.state.usage.cumulative.calls
    assert len(expected) > 20
    assert said(url) == expected
    with ContextAgent(ScriptedModel(), storage_dir=url) as reopened:
        assert reopened.state.usage.cumulative.calls == calls


@pytest.mark.parametrize("fault", ["before", "after"])
def test_a_commit_without_an_answer_counts_once(url, proxy, opened, fault):
    storage = opened(proxy.reroute(url))
    proxy.fail_once(fault, at=COMMIT)
    storage.append("a.md", b"once")
    assert storage.read("a.md") == opened(url).read("a.md") == b"once"


def test_a_commit_is_recognised_after_others_have_written_over_it(url, proxy, opened):
    storage, other = opened(proxy.reroute(url)), opened(url)

    def write_before_it_is_back():
        proxy.fail_once(None, BEGIN, lambda: [other.append("a.md", b"+") for _ in range(3)])

    proxy.fail_once("after", at=COMMIT, then=write_before_it_is_back)
    storage.append("a.md", b"once")
    assert storage.read("a.md") == b"once+++"


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_under_the_lock_loses_nothing(server, url, opened, mode):
    storage = opened(url)
    opened(url).append("a.md", b"1")
    with storage.lock():
        storage.append("a.md", b"2")
        server.restart(mode)
        assert storage.read("a.md") == b"12"
        storage.append("a.md", b"3")
    assert opened(url).read("a.md") == b"123"


def test_a_turn_waits_for_a_server_that_is_restarting(server, url):
    comeback = threading.Timer(0.3, server.start)

    def model(prompt):
        server.stop()
        comeback.start()
        return "Still here."

    with ContextAgent(ScriptedModel(model), storage_dir=url) as agent:
        agent.chat("Hello")
    comeback.join()
    assert said(url) == ["Hello", "Still here."]


def test_work_goes_on_if_others_changed_other_files_while_the_lock_was_lost(server, url, opened):
    storage, other = opened(url), opened(url)
    with storage.lock():
        storage.append("mine.md", b"1")
        drop_connections(server)
        other.append("theirs.md", b"2")
    assert {path: storage.read(path) for path in other.list()} == {
        "mine.md": b"1",
        "theirs.md": b"2",
    }


@pytest.mark.parametrize("look", [lambda s: s.read("seen/a.md"), lambda s: s.list("seen")])
def test_nothing_is_saved_if_what_was_read_changed_while_the_lock_was_lost(
    server, url, opened, look
):
    storage, other = opened(url), opened(url)
    with pytest.raises(StoreError, match="Nothing of this change was saved"), storage.lock():
        look(storage)
        storage.append("derived.md", b"there is no a.md")
        drop_connections(server)
        other.append("seen/a.md", b"there is now")
    assert list(other.list()) == ["seen/a.md"]


@pytest.mark.parametrize("during", [b"Mine.", b"last_call", b"- Walrus"])
def test_a_turn_that_is_overtaken_by_another_host_is_saved_after_it(url, proxy, during):
    theirs = ContextAgent(ScriptedModel("Theirs."), storage_dir=url)
    with theirs, ContextAgent(ScriptedModel("Mine."), storage_dir=proxy.reroute(url)) as mine:

        def overtake():
            proxy.fail_once(None, BEGIN, lambda: theirs.chat("Remember: Narwhal tusks are teeth"))

        proxy.fail_once("before", at=during, then=overtake)
        mine.state.session.agent_state.set("step", 1)
        mine.chat("Remember: Walrus tusks are ivory")
        assert len(mine.memory.notes()) == 2
    assert sorted(said(url)[1::2]) == ["Mine.", "Theirs."]
    with ContextAgent(ScriptedModel(), storage_dir=url) as reopened:
        assert reopened.state.session.agent_state.get("step") == 1
        assert reopened.state.usage.cumulative.calls == sum(
            len(each.llm.prompts + each.llm.note_prompts) for each in (mine, theirs)
        )


def test_state_that_could_not_be_committed_is_saved_with_the_next_turn(url, proxy, impatient):
    config = AgentConfig(enable_structured_notes=False, enable_compaction=False)
    with ContextAgent(ScriptedModel(), storage_dir=proxy.reroute(url), config=config) as agent:
        agent.state.session.agent_state.set("step", 1)
        proxy.fail_once("before", at=b"last_call", then=lambda: go_dark(proxy))
        with pytest.warns(ContextAgentWarning, match="state could not be read or saved"):
            agent.chat("One")
        proxy.on_request = lambda data: None
        agent.chat("Two")
    with ContextAgent(ScriptedModel(), storage_dir=url) as reopened:
        assert reopened.state.session.agent_state.get("step") == 1
        assert reopened.state.usage.cumulative.calls == 2


def test_a_fault_caught_under_the_lock_does_not_hide_a_lost_write(url, proxy, opened, impatient):
    storage, other = opened(proxy.reroute(url)), opened(url)
    other.append("far.md", b"x")
    with pytest.raises(StoreError, match="cannot reach"), storage.lock():
        storage.append("a.md", b"1")
        go_dark(proxy)
        with suppress(StoreError):
            storage.read("far.md")
    assert other.read("a.md") is None


def test_a_write_outlives_a_fault_that_was_caught_and_has_passed(url, proxy, opened, impatient):
    storage, other = opened(proxy.reroute(url)), opened(url)
    other.append("far.md", b"x")
    with storage.lock():
        storage.append("a.md", b"1")
        go_dark(proxy)
        with pytest.raises(StoreError):
            storage.read("far.md")
        proxy.on_request = lambda data: None
    assert other.read("a.md") == b"1"


def test_a_turn_that_cannot_be_saved_hands_over_its_reply(url, proxy, impatient):
    agent = ContextAgent(ScriptedModel("Forty-two."), storage_dir=proxy.reroute(url))
    proxy.fail_once("before", at=b"Forty-two.", then=lambda: go_dark(proxy))
    with pytest.raises(StoreError, match="cannot reach") as caught:
        agent.chat("Well?")
    assert caught.value.reply == "Forty-two."
    assert said(url) == []
    proxy.on_request = lambda data: None
    agent.chat("Well?")
    agent.close()
    assert said(url) == ["Well?", "Forty-two."]


def test_an_unsettled_commit_is_reported_as_such(url, proxy, opened, impatient):
    storage = opened(proxy.reroute(url))
    proxy.fail_once("after", at=COMMIT, then=lambda: go_dark(proxy))
    with pytest.raises(StoreError, match="may or may not have been saved"):
        storage.append("a.md", b"1")


def test_a_turn_does_not_repeat_messages_whose_commit_was_unsettled(
    url, proxy, impatient, monkeypatch
):
    def ping() -> str:
        """Pings."""
        return "pong"

    def model(prompt):
        proxy.fail_once("after", at=COMMIT, then=lambda: go_dark(proxy))
        return ToolCall("ping", {})

    def come_back_first(turn):
        proxy.on_request = lambda data: None
        break_off(turn)

    break_off = AgentLoop.break_off
    monkeypatch.setattr(AgentLoop, "break_off", come_back_first)
    agent = ContextAgent(ScriptedModel(model), [ping], storage_dir=proxy.reroute(url))
    with agent, pytest.raises(StoreError, match="may or may not"):
        agent.chat("Ping it")
    roles = [each.role for each in FileSessionManager(url).load_conversation("global_session")]
    assert roles == ["user", "assistant", "tool"]


def test_a_connection_that_falls_silent_under_the_lock_is_replaced(url, proxy, opened, impatient):
    storage = opened(proxy.reroute(url))
    proxy.fail_once("silence", at=COMMIT)  # the server keeps the lock until it tires of waiting
    storage.append("a.md", b"once")
    assert opened(url).read("a.md") == b"once"


def test_slow_work_keeps_the_lock(url, opened, impatient, server):
    storage = opened(url)
    holders = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted"
    with storage.lock():
        before = server.sql(holders)
        for _ in range(13):
            time.sleep(tables.IDLE_SECONDS / 10)
            storage.read("a.md")
        assert server.sql(holders) == before != []


def test_a_server_that_falls_silent_is_an_error(url, proxy, opened, impatient):
    storage = opened(proxy.reroute(url))
    proxy.on_request = lambda data: "silence"
    with pytest.raises(StoreError, match=r"cannot reach postgresql://127\.0\.0\.1.*timeout"):
        storage.read("a.md")


def test_a_listener_that_never_answers_is_an_error(server, impatient):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(StoreError, match=f"cannot reach .*:{port}/db: .*timeout"):
            open_storage(f"postgresql://me:secret@127.0.0.1:{port}/db#alice")


def test_a_closed_port_is_an_error(server, impatient):
    with pytest.raises(StoreError, match=r"cannot reach .*refused"):
        open_storage(f"postgresql://me:secret@127.0.0.1:{free_port()}/db#alice")
