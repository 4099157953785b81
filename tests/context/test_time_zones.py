"""Users in several time zones, served by one process from one store."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from zoneinfo import ZoneInfo

import pytest

from context_agent import AgentConfig, ArgumentError, ContextAgent, Memory, SessionMemory
from context_agent.recall.index import sync

EAST, WEST = "Pacific/Auckland", "America/Los_Angeles"
TOMORROW = {EAST: date(2026, 6, 12), WEST: date(2026, 6, 11)}


@pytest.fixture(autouse=True)
def _evening_in_utc(set_clock):
    set_clock("2026-06-10 20:30", "UTC")


@pytest.mark.parametrize(
    "name", ["Mars/Olympus", "Europe", "", "../UTC", "/UTC", "UTC+2", "a\0", 2]
)
def test_an_unknown_zone_is_refused_before_anything_is_written(root, name):
    for make in (AgentConfig, lambda timezone: Memory(root / "new", timezone=timezone)):
        with pytest.raises(ArgumentError, match="timezone must be an IANA name"):
            make(timezone=name)
    assert not (root / "new").exists()


def test_threads_write_each_users_own_days(root):
    def add(zone):
        Memory(root, timezone=zone).todo(f"Ring {zone} tomorrow")

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, TOMORROW))
    for zone, day in TOMORROW.items():
        [todo] = [each for each in Memory(root).todos() if zone in each.text]
        assert (todo.due, (todo.due - todo.date).days) == (day, 1)


def test_async_turns_with_background_upkeep_keep_their_zones(root):
    async def talk(zone):
        config = AgentConfig(timezone=zone, background_upkeep=True)
        with SessionMemory(root, zone.partition("/")[0], config) as session:
            await session.arecord(f"Remind me to ring {zone} tomorrow.", "OK.")

    async def both():
        await asyncio.gather(*map(talk, TOMORROW))

    asyncio.run(both())
    assert {todo.text.split()[1]: todo.due for todo in Memory(root).todos()} == TOMORROW


def test_the_agenda_starts_on_the_users_day(root):
    Memory(root).todo("Pay the tiler", due=date(2026, 6, 11))
    assert len(Memory(root, timezone=EAST).agenda(days=0)) == 1
    assert not Memory(root, timezone=WEST).agenda(days=0)


@pytest.mark.parametrize("zone", TOMORROW)
def test_prompts_and_commands_show_the_users_day(root, zone):
    today = {EAST: "2026-06-11", WEST: "2026-06-10"}[zone]
    config = AgentConfig(timezone=zone)
    with ContextAgent(lambda prompt: prompt, storage_dir=root, config=config) as agent:
        assert today in agent.chat("Hello")
        agent.memory.remember("Keeps bees")
        changed = agent.memory.history()[0].time.astimezone(ZoneInfo(zone))
        assert f"{changed:%Y-%m-%d %H:%M}" in agent.chat("!history")


def test_users_in_two_zones_share_a_source(root, tmp_path):
    root.mkdir()
    (root / "2026-06-10.md").write_text("The auditor comes tomorrow.\n")
    for zone, day in TOMORROW.items():
        with Memory(tmp_path / zone.partition("/")[0], sources=[root], timezone=zone) as memory:
            assert bool(memory.search("What is on tomorrow?")) == (day == date(2026, 6, 11))


def test_one_index_serves_every_zone(root, set_clock, monkeypatch):
    with SessionMemory(root) as session:
        session.record("The glazier comes tomorrow.", "OK.")
        session.memory.remember("The roofer comes on 2026-06-20")
        session.memory.index()
    monkeypatch.setattr(sync, "read_passages", None)  # so that nothing is indexed again
    set_clock("2026-06-14 12:00")
    for zone, day in [*TOMORROW.items()] * 2:
        with Memory(root, timezone=zone) as memory:
            [hit] = memory.search("glazier")
            assert hit.relative_days == (("tomorrow", day),)
            assert (day - hit.day).days == 1
            assert "glazier" in str(memory.search(str(day)))
        if zone == WEST:
            assert not Memory(root, timezone=zone).search(str(TOMORROW[EAST]))
