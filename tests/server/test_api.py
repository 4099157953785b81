"""The JSON API and `/mcp`."""

import asyncio
from datetime import date, timedelta

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from context_agent import Memory
from tests.server.harness import PATIENCE


def test_what_is_recorded_is_prepared_and_found(ana):
    exchange = {"session": "pets", "message": "My ferret is called Biscotti", "reply": "Nice."}
    assert ana.http.post("/memory/record", json=exchange).status_code == 200
    context = ana.http.post(
        "/memory/prepare", json={"session": "b", "message": "My ferret?"}
    ).json()
    assert "Biscotti" in context["text"]
    assert context["messages"][-1]["content"].endswith("My ferret?")
    hit = ana.http.get("/memory/search", params={"q": "ferret", "k": 1}).json()[0]
    assert (hit["path"], hit["role"]) == ("sessions/pets/chat.md", "user")
    assert list(ana.sessions()) == ["pets"]


def test_a_note_is_added_and_undone(ana):
    ana.http.post("/memory/notes", json={"text": "Rides a tandem", "topic": "Sport"})
    (note,) = ana.http.get("/memory/notes", params={"q": "tandem"}).json()
    assert (note["topic"], note["kind"]) == ("Sport", "note")
    assert "tandem" in ana.http.post("/memory/undo").json()["change"]
    assert ana.notes() == []


def test_a_todo_is_on_the_agenda(ana):
    due = str(date.today() + timedelta(3))  # noqa: DTZ011
    todo = {"kind": "todo", "text": "Oil the chain", "due": due, "repeats": "every month"}
    ana.http.post("/memory/notes", json=todo)
    (listed,) = ana.http.get("/memory/agenda").json()
    assert (listed["due"], listed["next"], listed["repeats"]) == (due, due, "every month")


def test_forget_erases_only_when_it_is_confirmed(ana):
    ana.say("Remember that my locker opens with QX8841.")
    shown = ana.http.post("/memory/forget", json={"text": "QX8841"}).json()
    assert "NOTES.md" in [place["path"] for place in shown["found"]]
    assert "QX8841" in ana.found("locker")
    assert ana.http.post("/memory/forget", json={"text": "QX8841", "confirm": True}).json()[
        "erased"
    ]
    assert "QX8841" not in ana.found("locker")


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/memory/prepare", {"session": "a"}, "message"),
        ("/memory/prepare", {"message": " "}, "message"),
        ("/memory/prepare", {"message": "Hi", "session": "../other"}, "session"),
        ("/memory/prepare", {"message": "Hi", "user": "other"}, "user"),
        ("/memory/record", {"message": "Hi", "reply": 7}, "reply"),
        ("/memory/notes", {"text": "Row", "kind": "todo", "due": "soon"}, "due"),
        ("/memory/notes", {"text": "Row", "repeats": "every day"}, "repeats"),
        ("/v1/chat/completions", {"messages": "Hi"}, "messages"),
    ],
)
def test_an_error_names_the_bad_field(ana, path, body, field):
    response = ana.http.post(path, json=body)
    assert response.status_code == 400
    assert response.json()["error"]["message"].startswith(field)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_client_reaches_its_own_users_store(ana, join, served, mode):
    async def call(person, tool, **arguments):
        async with httpx2.AsyncClient(
            headers=person.http.headers, timeout=PATIENCE, trust_env=False
        ) as http:
            transport = streamable_http_client(f"{served.url}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                return (await client.call_tool(tool, arguments)).content[0].text

    ana.say("My ferret is called Biscotti")
    assert "Biscotti" in asyncio.run(call(ana, "search_memory", query="ferret"))
    assert "Biscotti" not in asyncio.run(call(join(served), "search_memory", query="ferret"))
    asyncio.run(call(ana, "remember", text="Rides a tandem"))
    with Memory(ana.location) as memory:
        assert [note.text for note in memory.notes()] == ["Rides a tandem"]
