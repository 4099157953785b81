"""The server as a client starts it: a process of its own, spoken to over stdio."""

import asyncio
import json
import subprocess
import sys

from mcp import Client, StdioServerParameters

from context_agent import ScriptedModel

MAIN = "import sys; from context_agent.cli.main import main; sys.exit(main())"


def talk(root, conversation):
    async def run():
        arguments = ["-c", MAIN, "mcp", "--dir", str(root)]
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            await conversation(client)

    asyncio.run(run())


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    return result.is_error, result.content[0].text


def test_the_server_and_a_running_agent_share_one_memory(root, make_agent):
    agent = make_agent(model := ScriptedModel())

    async def conversation(client):
        assert await call(client, "search_memory", query="ferry") == (False, "Nothing found.")
        await agent.achat("The ferry code is QX-4471.")
        assert "QX-4471" in (await call(client, "search_memory", query="ferry"))[1]

        await call(client, "remember", text="Zoë is allergic to 核桃")
        await call(client, "record_decision", text="Sail on Friday")
        await agent.achat("What do we know?")
        assert "Zoë is allergic to 核桃" in model.prompts[-1]
        assert "Sail on Friday" in model.prompts[-1]

        await asyncio.gather(
            *(call(client, "add_todo", text=f"Pack crate {n}") for n in range(5)),
            *(agent.achat(f"Remind me to label box {n}") for n in range(5)),
        )
        await call(client, "complete_todo", text="crate 3")
        assert len((await call(client, "list_todos"))[1].split("\n")) == 9

        (root / "CONTEXT.md").write_bytes("Métrique, toujours.".encode("utf-16"))
        listed = (await client.list_resources()).resources
        texts = {r.name: (await client.read_resource(r.uri)).contents[0].text for r in listed}
        assert list(texts) == ["NOTES.md", "TODO.md", "DECISIONS.md", "CONTEXT.md"]
        assert "[x] Pack crate 3" in texts["TODO.md"]
        assert texts["CONTEXT.md"] == "Métrique, toujours."

    talk(root, conversation)


def test_nothing_erases_and_a_refusal_says_why(root):
    async def conversation(client):
        tools = (await client.list_tools()).tools
        writing = {tool.name for tool in tools if not tool.annotations.read_only_hint}
        changing = {tool.name for tool in tools if tool.annotations.destructive_hint}
        assert changing == {"update_note", "replace_note", "remove_note"}
        assert writing - changing == {"remember", "record_decision", "add_todo", "complete_todo"}
        assert all(tool.description for tool in tools)
        for name, text, cause in (
            ("remember", " ", "not empty"),
            ("complete_todo", "moon", "No open todo matches"),
            ("remember", "x" * 300_000, "the limit is"),
        ):
            failed, said = await call(client, name, text=text)
            assert failed
            assert cause in said
        for text in ("!reset_memory", "null", "[1, 2]", "The key is sk-" + "Ab1" * 10):
            assert not (await call(client, "remember", text=text))[0]
        notes = (root / "NOTES.md").read_text()
        assert all(kept in notes for kept in ("reset_memory", "null", "1, 2", "redacted secret"))

    talk(root, conversation)


def test_the_instructions_carry_the_standing_brief_and_the_profile(root):
    root.mkdir()
    (root / "CONTEXT.md").write_text("Always use metric.\n" + "Keep it short.\n" * 200)
    (root / "NOTES.md").write_text("## Profile\n- Is left-handed\n\n## Shed\n- The saw is blunt\n")

    async def conversation(client):
        shown = [each in client.instructions[:2048] for each in ("metric", "left-handed", "saw is")]
        assert shown == [True, True, False]

    talk(root, conversation)


def test_stdout_holds_only_the_protocol_even_when_there_is_a_warning(root):
    root.mkdir()
    (root / "NOTES.md").write_text("<<<<<<< ours\n- Tea\n=======\n- Coffee\n>>>>>>> theirs\n")
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "resources/read", "params": {"uri": "memory:///NOTES.md"}},
    ]
    command = [sys.executable, "-c", MAIN, "mcp", "--dir", str(root)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as server:
        for request in requests:
            print(json.dumps({"jsonrpc": "2.0", **request}), file=server.stdin, flush=True)
            if "id" in request:
                assert "result" in json.loads(server.stdout.readline())
        rest, errors = server.communicate(timeout=60)
    assert (server.returncode, rest) == (0, "")
    assert "merge conflict" in errors
