"""Stopping a server, and running several on one database."""

import gc
import sys
import threading
import weakref
from contextlib import closing
from types import SimpleNamespace

import openai
import pytest

from context_agent import AgentConfig, Memory
from context_agent.cli.main import main
from context_agent.errors import StoreError
from context_agent.server.tokens import Tokens
from context_agent.server.users import Users
from tests.postgres.proxy import Proxy
from tests.server.harness import PATIENCE, Paused, eventually

pytest_plugins = ["tests.postgres.fixtures"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM")
def test_sigterm_finishes_the_turn_and_its_notes(serve, join, upstream, monkeypatch):
    ana, may_note = join(served := serve()), threading.Event()

    def take_notes(prompt):
        if "axolotl" not in prompt:
            return []
        may_note.wait(PATIENCE)
        return [{"action": "add", "text": "Keeps an axolotl", "quote": "i keep an axolotl"}]

    monkeypatch.setattr(upstream, "take_notes", take_notes)
    chunks = ana.create("i keep an axolotl", reply=(reply := Paused("How ", "nice.")), stream=True)
    next(chunks)
    served.process.terminate()
    eventually(lambda: "Waiting for connections to close" in served.log)
    reply.resume.set()
    assert next(chunks).choices[0].delta.content == "nice."
    list(chunks)
    eventually(lambda: "Waiting for application shutdown" in served.log)
    may_note.set()
    assert served.process.wait(PATIENCE) == 0
    assert ana.transcripts() == [["i keep an axolotl", "How nice."]]
    with Memory(ana.location) as memory:
        assert [note.text for note in memory.notes()] == ["Keeps an axolotl"]


def test_an_upstream_that_hangs_up_is_a_bad_gateway(ana, upstream, monkeypatch):
    def hang_up(body):
        raise ConnectionError

    monkeypatch.setattr(upstream, "reply_to", hang_up)
    with pytest.raises(openai.APIStatusError) as caught:
        ana.say("Hello there")
    assert caught.value.status_code == 502


def test_two_hosts_share_tokens_and_conversations(serve, join, url):
    first, second = serve(url), serve(url)
    ana, bo = join(first), join(second)
    ana.say("My ferret is called Biscotti")
    first.close()
    ana.turn_to(second)
    ana.say("My ferret is called Biscotti", "Fine.", "Thanks")
    assert ana.transcripts() == [["My ferret is called Biscotti", "Fine.", "Thanks", "Fine."]]
    bo.say("What is my ferret called?")
    assert "Biscotti" not in bo.prompt
    assert main(["token", "remove", ana.name, "--dir", url]) == 0
    assert ana.http.get("/memory/notes").status_code == 401


def test_chats_outlast_a_database_that_is_down(serve, join, server, url):
    with closing(Proxy(server.port)) as proxy:
        ana = join(served := serve(proxy.reroute(url)))
        ana.say("My ferret is called Biscotti")
        proxy.on_request = lambda data: "before"
        assert ana.say("Are you there?", reply="Still here.") == "Still here."
        assert "nothing was recalled" in served.log
        unknown = {"authorization": "Bearer ca-unknown"}
        assert ana.http.get("/v1/models", headers=unknown).status_code == 401


def test_a_host_that_is_cut_off_trusts_its_tokens_for_five_minutes(server, url, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: seconds)
    monkeypatch.setattr("context_agent.server.tokens.time", clock)
    with closing(Proxy(server.port)) as proxy, closing(Tokens(proxy.reroute(url))) as tokens:
        token, seconds = tokens.add("ana"), 1000
        assert tokens.user_of(token) == "ana"
        proxy.on_request = lambda data: "before"
        seconds += 299
        assert tokens.user_of(token) == "ana"
        seconds += 2
        with pytest.raises(StoreError):
            tokens.user_of(token)


def test_tokens_in_a_folder_that_cannot_be_read_are_not_trusted(tmp_path, monkeypatch):
    def refuse(*_):
        raise StoreError("cannot read tokens.json: Permission denied")

    with closing(Tokens(str(tmp_path))) as tokens:
        token = tokens.add("ana")
        assert tokens.user_of(token) == "ana"
        tokens.remove("ana")
        monkeypatch.setattr("context_agent.store.store.Store.read_json", refuse)
        with pytest.raises(StoreError):
            tokens.user_of(token)


def test_open_stores_do_not_grow_with_the_users(tmp_path, monkeypatch):
    monkeypatch.setattr("context_agent.context.chosen_stores.MOST_OPEN", 2)
    users = Users(str(tmp_path), AgentConfig())
    opened = [weakref.ref(users.open(f"user{n}").memory) for n in range(6)]
    gc.collect()
    assert [bool(each()) for each in opened] == [False] * 4 + [True] * 2
    users.close()
