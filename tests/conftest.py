import os
import time
from datetime import UTC, datetime

import pytest
from hypothesis import settings

from context_agent import AgentConfig, ContextAgent, ScriptedModel, messages
from context_agent.cli.settings import SETTINGS
from context_agent.store.store import Store

VARIABLES = {f"CONTEXT_AGENT_{key.upper()}".replace("-", "_") for key in SETTINGS}

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(request, tmp_path_factory, monkeypatch):
    """Keep every test away from the user's files, keys, settings and models."""
    for name in list(os.environ):
        if name in VARIABLES or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home / ".config"))
    monkeypatch.setenv("CONTEXT_AGENT_DIR", ".context_agent")  # or one above the test is found
    monkeypatch.setenv("CONTEXT_AGENT_MODEL", "local")  # or a first chat looks for an Ollama
    monkeypatch.setenv("CONTEXT_AGENT_EMBEDDINGS", "none")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    if not any(request.node.get_closest_marker(name) for name in ("real_model", "packaging")):
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.setenv("USERPROFILE", str(home))
        monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        monkeypatch.chdir(home)


@pytest.fixture
def set_clock(monkeypatch):
    """`set_clock("2026-03-02 09:00", zone)`: move to this local time, and to the zone if given."""
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be set")

    def set_clock(local_time, zone=None):
        if zone:
            patch.setenv("TZ", zone)
            time.tzset()
        moment = datetime.fromisoformat(local_time).astimezone(UTC)
        patch.setattr(messages, "now", lambda: moment)

    with monkeypatch.context() as patch:
        yield set_clock
    time.tzset()


@pytest.fixture
def root(tmp_path):
    """The folder of the test's store."""
    return tmp_path / "store"


@pytest.fixture
def store(root):
    return Store.open(root)


@pytest.fixture
def make_agent(root):
    """`make_agent(llm, tools, session_id=, **config)`: an agent on the test's store."""
    agents = []

    def make(llm=None, tools=None, *, session_id="main", progress_callback=None, **config):
        agent = ContextAgent(
            llm or ScriptedModel(),
            tools,
            storage_dir=root,
            session_id=session_id,
            config=AgentConfig(**config),
            progress_callback=progress_callback,
        )
        agents.append(agent)
        return agent

    yield make
    for agent in agents:
        agent.close()
