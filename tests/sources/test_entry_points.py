import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from context_agent import Memory, ScriptedModel
from context_agent.cli.main import main
from context_agent.integrations.langchain import MemoryRetriever, memory_tools


@pytest.mark.parametrize("is_store", [True, False])
def test_search_takes_several(root, team, tmp_path, capsys, is_store):
    for folder in (root, tmp_path / "wiki"):
        folder.mkdir()
        (folder / "hosts.md").write_text("Staging is down on Sundays\n")
    if is_store:
        Memory(root)
    options = ["--dir", str(root), "--source", str(team), "--source", str(tmp_path / "wiki")]
    assert main(["search", "staging", "--json", *options]) == 0
    found = {(hit.get("source"), hit["path"]) for hit in json.loads(capsys.readouterr().out)}
    assert found == {(None, "hosts.md"), ("wiki", "wiki:hosts.md"), ("team", "team:NOTES.md")}


def test_ask_index_and_forget_take_one(root, team, monkeypatch, capsys):
    model, options = ScriptedModel(), ["--dir", str(root), "--source", str(team)]
    monkeypatch.setattr("context_agent.cli.turns.resolve_model", lambda *_: model)
    assert main(["ask", "Which host is staging?", *options]) == main(["index", *options]) == 0
    assert "heron-7" in model.prompts[0]
    assert main(["forget", "heron-7", *options]) == 1
    assert "team:NOTES.md" in capsys.readouterr().out


def test_the_mcp_server_takes_one(root, team):
    async def talk():
        arguments = ["-m", "context_agent", "mcp", "--dir", str(root), "--source", str(team)]
        arguments += ["--embeddings", "none"]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            found = await client.call_tool("search_memory", {"query": "pgbackrest"})
            context = await client.call_tool("get_context", {"request": "Which host is staging?"})
            return found.content[0].text, context.content[0].text

    found, context = asyncio.run(talk())
    assert "team:runbooks/restore.md" in found and "heron-7" in context and "British" in context


def test_the_retriever_and_the_tools_take_them(root, team):
    [document] = MemoryRetriever(storage_dir=root, sources=[team]).invoke("pgbackrest")
    path = document.metadata["source"]
    read = next(tool for tool in memory_tools(root, sources=[team]) if "read_" in tool.name)
    assert "stanza main" in read.invoke({"path": path})
    for private in ("sessions/standup/chat.md", "runbooks/../sessions/standup/chat.md", "../team"):
        assert read.invoke({"path": f"team:{private}"}).count(" is not ") == 1
