"""examples/service.py, served by uvicorn on loopback."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from context_agent import ContextAgent, FileSessionManager, ScriptedModel
from context_agent.models.model import Reply
from context_agent.runtime.jobs import Job
from examples import service

pytest_plugins = ["tests.postgres.fixtures"]


class Halting(ScriptedModel):
    """Says a word, and the rest once it is let go."""

    def __init__(self, fault=None):
        super().__init__()
        self.go_on, self._fault = threading.Event(), fault

    def job(self, request):
        def speak(emit):
            emit("First")
            assert self.go_on.wait(20)
            if self._fault:
                raise self._fault
            emit(" second")
            return Reply("First second")

        return Job(speak) if request.purpose == "reply" else super().job(request)


@contextmanager
def serving(app):
    web = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=web.run, args=([listener],))
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=address, trust_env=False, timeout=30) as client:
                yield client
        finally:
            web.should_exit = True
            thread.join()


@pytest.fixture
def database(server):
    return server.url(server.new_database())


@pytest.fixture
def serve(database):
    with ExitStack() as stack:
        yield lambda model, url=database, **settings: stack.enter_context(
            serving(service.create_app(model, url, **settings))
        )


def ask(client, user, text):
    return client.post("/chat", headers={"X-User": user}, json={"text": text})


def asking(client, user):
    return client.stream("POST", "/chat", headers={"X-User": user}, json={"text": "Speak"})


def test_a_users_memory_follows_them_to_another_replica_and_nobody_else(serve):
    model = ScriptedModel()
    one, two = serve(model), serve(model)
    assert ask(one, "alice@mail.example", "The ferry booking is QX-4471").text == "OK."
    ask(two, "alice@mail.example", "What is the ferry booking?")
    ask(two, "bob", "What is the ferry booking?")
    assert ["QX-4471" in prompt for prompt in model.prompts[1:]] == [True, False]


def test_the_reply_arrives_while_the_model_is_still_speaking(serve):
    with asking(serve(model := Halting()), "alice") as response:
        pieces = response.iter_text()
        assert next(pieces) == "First"
        model.go_on.set()
        assert "".join(pieces) == " second"


@pytest.mark.parametrize("command", ["!reset_memory", "!forget bees", "!undo", "!purge"])
def test_destructive_commands_are_off(serve, command):
    client = serve(ScriptedModel())
    ask(client, "alice", "!remember I keep bees")
    assert "not allowed" in ask(client, "alice", command).text
    assert "bees" in ask(client, "alice", "!notes").text


def test_the_least_recent_agent_is_closed_and_its_user_loses_nothing(serve, monkeypatch):
    closed, close = [], ContextAgent.close

    def noting(agent):
        closed.append(agent.memory._store.storage.location.partition("#")[2])
        close(agent)

    monkeypatch.setattr(ContextAgent, "close", noting)
    client = serve(ScriptedModel(), most_agents=2)
    for user in ("ann", "bob", "ann", "cy"):
        ask(client, user, f"!remember My name is {user}")
    assert closed == ["bob"]
    assert "My name is bob" in ask(client, "bob", "!notes").text


def test_a_busy_agent_is_not_closed_and_a_reader_who_leaves_frees_it(serve, database):
    client = serve(model := Halting(), most_agents=1)
    with asking(client, "alice") as response:
        next(pieces := response.iter_text())
        assert ask(client, "bob", "!notes").status_code == 503
        pieces.close()
    for _ in range(200):
        if (status := ask(client, "bob", "!notes").status_code) == 200:
            break
        time.sleep(0.02)
    model.go_on.set()
    stored = FileSessionManager(f"{database}#alice").load_conversation("global_session")
    assert (status, [each.content for each in stored]) == (200, ["Speak", "First"])


def test_a_user_whose_memory_is_slow_to_open_holds_up_nobody_else(serve, monkeypatch):
    opening, go_on = threading.Event(), threading.Event()

    def slow_for_bob(llm, storage_dir, config):
        if storage_dir.endswith("#bob"):
            opening.set()
            assert go_on.wait(10)
        return ContextAgent(llm, storage_dir=storage_dir, config=config)

    monkeypatch.setattr(service, "ContextAgent", slow_for_bob)
    client = serve(ScriptedModel())
    with ThreadPoolExecutor(1) as threads:
        bobs = threads.submit(ask, client, "bob", "Hello")
        assert opening.wait(10)
        assert ask(client, "alice", "Hello").text == "OK."
        go_on.set()
    assert bobs.result().text == "OK."


def test_bad_requests_are_refused(serve):
    client = serve(ScriptedModel())
    assert client.post("/chat", json={"text": "Hello"}).status_code == 422
    assert ask(client, "", "Hello").status_code == 422
    assert ask(client, "alice", "  ").status_code == 422


def test_a_fault_is_reported_without_its_details(serve, server):
    for client in (
        serve(ScriptedModel(RuntimeError("internal"))),
        serve(ScriptedModel(), server.url("internal")),
    ):
        response = ask(client, "alice", "Hello")
        assert response.status_code == 503 and "internal" not in response.text
    (model := Halting(RuntimeError("internal"))).go_on.set()
    assert ask(serve(model), "bob", "Hello").text == "First" + service.CUT_SHORT
