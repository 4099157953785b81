"""A source's index over time: shared, out of reach, erased from and forked."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from context_agent import ContextAgentWarning, Memory, ScriptedModel, StoreError
from context_agent.memory.sources import source as source_module
from context_agent.recall.index import sync
from context_agent.recall.recall import Recall
from context_agent.recall.semantic.cache import VectorCache
from context_agent.recall.semantic.embedder import PROBE
from context_agent.store.backends.location import identify
from context_agent.store.store import Store
from tests.embeddings import SubjectEmbeddings
from tests.forking import held_by_a_thread, in_child, needs_fork
from tests.postgres.proxy import Proxy

pytest_plugins = ["tests.postgres.fixtures"]


def test_many_agents_read_each_file_once(team, tmp_path, monkeypatch):
    read, real = [], sync.read_passages
    monkeypatch.setattr(sync, "read_passages", lambda *a: read.append(a[0]) or real(*a))
    other = tmp_path / "other"
    other.mkdir()

    def visit(n):
        with Memory(tmp_path / f"user{n}", sources=[team, other][:: (-1) ** n]) as memory:
            memory.remember(f"My pgbackrest alias is number{n}")
            return {hit.text for hit in memory.search("pgbackrest") if not hit.source}

    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(visit, range(12)))
    assert found == [{f"My pgbackrest alias is number{n}"} for n in range(12)]
    assert read.count("runbooks/restore.md") == 1


def test_a_query_is_embedded_once_for_all_sources(root, team):
    embeddings = SubjectEmbeddings()
    with Memory(root, sources=[team], embeddings=embeddings) as memory:
        assert memory.search("staging host")
    assert embeddings.queries == [PROBE, "staging host"]


def test_a_folder_goes_missing_and_comes_back(team, make_agent, tmp_path):
    away = team.rename(tmp_path / "away")
    agent = make_agent(model := ScriptedModel(), sources=[team])
    for _ in range(2):
        with pytest.warns(ContextAgentWarning, match="team: left out.*no such folder") as warned:
            assert agent.chat("How do I restore a backup?") == "OK."
        assert len(warned) == 1 and not team.exists()
        assert "pgbackrest" not in model.prompts[-1] and "heron" not in model.prompts[-1]
        away.rename(team)
        agent.chat("How do I restore a backup?")
        assert "pgbackrest" in model.prompts[-1]
        team.rename(away)


def test_a_namespace_is_missing_until_its_owner_opens_it(root, url):
    Memory(f"{url}-neighbour").close()
    with Memory(root, sources=[url]) as memory:
        with pytest.warns(ContextAgentWarning, match="holds nothing"):
            assert memory.search("ferry") == []
        with Memory(url) as owner:
            owner.remember("The ferry leaves at noon")
        assert memory.search("ferry")


def test_a_database_that_goes_away_costs_a_warning(server, url, make_agent):
    with Memory(url) as owner:
        owner.remember("The ferry leaves at noon")
    with closing(Proxy(server.port)) as proxy:
        agent = make_agent(model := ScriptedModel(), sources=[proxy.reroute(url)])
        agent.chat("When is the ferry?")
    with pytest.warns(ContextAgentWarning, match="left out for now: cannot reach"):
        assert agent.chat("When is the ferry?") == "OK."
    assert ["noon" in prompt for prompt in model.prompts] == [True, False]


def test_a_role_that_may_only_select_will_do_and_its_password_is_never_shown(server, make_agent):
    database = server.new_database()
    with Memory(f"{server.url(database)}#team") as owner:
        owner.remember("The ferry leaves at noon")
    role = f"{database}_reader"
    server.sql(f"CREATE ROLE {role} LOGIN PASSWORD 'hunter2'")
    server.sql(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}", database=database)
    good, bad = (server.url(database, user=role, password=p) for p in ("hunter2", "hunter3"))
    agent = make_agent(model := ScriptedModel(), sources=[f"{good}#team"])
    shown = [agent.chat(line) for line in ("The ferry?", "!why", "!search ferry", "!forget noon")]
    assert all("team:NOTES.md" in each for each in shown[1:])
    with pytest.warns(ContextAgentWarning) as warned:  # it does not get to use the other's index
        assert make_agent(sources=[f"{bad}#team"]).memory.search("noon") == []
    assert "hunter" not in str([shown, model.prompts, [str(each.message) for each in warned]])


def test_one_that_is_slow_to_fail_is_left_alone_for_a_while(root, url, monkeypatch):
    attempts = []

    def silent(*_, **__):
        attempts.append(1)
        raise StoreError("no answer")

    monkeypatch.setattr(source_module, "open_storage", silent)
    monkeypatch.setattr(source_module, "SLOW_FAILURE_SECONDS", -1)
    memory = Memory(root, sources=[url])
    for _ in range(3):
        with pytest.warns(ContextAgentWarning, match="no answer"):
            memory.search("ferry")
    assert len(attempts) == 1


def test_one_that_fails_in_the_middle_of_a_search_is_left_out(team, memory, monkeypatch):
    memory.remember("My staging boots are green")
    real = Recall.search

    def search(self, text, *, sources, **options):
        if sources:
            (team / ".marks.json").mkdir()
            raise StoreError("cannot read")
        return real(self, text, **options)

    monkeypatch.setattr(Recall, "search", search)
    with pytest.warns(ContextAgentWarning, match="left out for now"):
        assert [hit.source for hit in memory.search("staging")] == [None]


def test_its_owners_erasure_reaches_the_reader(any_team, make_agent):
    team = any_team[0]
    agent = make_agent(model := ScriptedModel(), sources=[team], embeddings=SubjectEmbeddings())
    agent.memory.index()
    agent.chat("Which host is staging?")
    assert "heron-7" in agent.chat("!why")
    vectors = VectorCache(Store.open(team, read_only=True))
    before = len(vectors.everything())
    command = [sys.executable, "-m", "context_agent", "forget", "heron-7", "-y", "--dir", str(team)]
    subprocess.run(command, check=True, capture_output=True)
    assert agent.memory.why() is None
    agent.chat("Which host is staging?")
    assert "heron-7" not in model.prompts[-1] and "Tuesdays" in model.prompts[-1]
    assert len(vectors.everything()) == before - 1
    kept = Path.home().glob(".cache/context-agent/read-only/*/*")
    assert b"Tuesdays" not in b"".join(path.read_bytes() for path in kept)


def test_two_stores_may_be_each_others_source(root, team, memory):
    with Memory(team, sources=[root]) as other:
        memory.remember("The kettle is upstairs")
        assert other.search("kettle") and memory.search("heron")
        memory.forget("kettle")
        memory.confirm()
        assert not other.search("kettle") and memory.search("heron")


class TestFork:
    pytestmark = needs_fork

    def test_a_child_reads_a_source_that_another_thread_was_using(self, root, any_team):
        team = any_team[0]
        with Memory(root, sources=[team]) as memory:
            source = source_module.source_for(identify(team, "team"), None)
            with held_by_a_thread(source._lock), held_by_a_thread(source_module._sources._lock):
                assert in_child(lambda: len(Memory(root, sources=[team]).search("heron"))) == 1
            assert memory.search("heron")
            assert in_child(lambda: len(memory.search("heron"))) == 1
            assert memory.search("heron")


def test_a_store_and_a_source_follow_their_links_when_those_are_repointed(tmp_path):
    for name, day in ("spring", "Monday"), ("autumn", "Thursday"):
        Memory(tmp_path / f"{name}-store").remember(f"My lesson is on {day}")
        Memory(tmp_path / f"{name}-source").remember(f"The pool closes on {day}")
    links = store, source = tmp_path / "store", tmp_path / "source"
    for link in links:
        link.symlink_to(f"spring-{link.name}")
    with Memory(store, sources=[source]) as memory:
        assert len(memory.search("Monday")) == 2
        for link in links:
            link.unlink()
            link.symlink_to(f"autumn-{link.name}")
        assert (len(memory.search("Thursday")), memory.search("Monday")) == (2, [])
        memory.remember("Bring goggles")
    assert "Bring goggles" in (tmp_path / "autumn-store/NOTES.md").read_text()
