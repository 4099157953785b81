"""A secret in a file that a person wrote reaches no model, by any way."""

import asyncio

import pytest

from benchmarks.redaction_forms import FORMS, examples, leaks
from context_agent import Memory, ScriptedModel, ToolCall, read_skill
from context_agent.context.shared_memory import SharedMemory
from context_agent.integrations.mcp import memory_server
from context_agent.integrations.memory_tools import tools_of

KEY = "glpat-" + "Vq3Lm8Xc2Rt7Kb5Nw9Hs"
CHAT = f"## user\n\nThe mirror takes {KEY}\n\n## assistant\n\nGood.\n"


@pytest.mark.parametrize(
    "path",
    ["Mirror.md", "NOTES.md", "TODO.md", "CONTEXT.md"]
    + [f"sessions/main/{name}.md" for name in ("chat", "session_summary", "checkpoint")],
)
def test_no_prompt_holds_it(put, make_agent, path):
    put(path, CHAT if "chat" in path else f"- The mirror takes {KEY}\n")
    model = ScriptedModel(summaries="They asked about the mirror.")
    agent = make_agent(model, keep_recent=0)
    agent.chat("I moved the mirror to my new server. What does it take?")
    agent.chat("!compact")
    assert "mirror takes [redacted secret]" in model.prompts[0]
    assert model.note_prompts and model.summary_prompts
    assert KEY not in "".join([*model.prompts, *model.note_prompts, *model.summary_prompts])


def test_no_tool_or_resource_gives_it(root, put):
    put("NOTES.md", f"- The mirror takes {KEY} %% swordfish %%\n")
    put("../team/Mirror.md", f"Their mirror takes {KEY}\n")
    with SharedMemory(root, sources=[root.parent / "team"]) as memory:
        tools = {tool.__name__: tool for tool in tools_of(lambda: memory, ValueError)}
        (resource,) = asyncio.run(memory_server(memory).read_resource("memory:///NOTES.md"))
        results = [
            *(tools[name](query="mirror") for name in ("search_memory", "list_notes")),
            *(tools["read_file"](path=path) for path in ("NOTES.md", "team:Mirror.md")),
            tools["get_context"](request="mirror"),
            resource.content,
        ]
    for result in results:
        assert "takes [redacted secret]" in result and KEY not in result
        assert "swordfish" not in result


def test_a_skill_is_read_without_it(put, make_agent):
    put(
        "skills/mirror/SKILL.md",
        f"---\nname: mirror\ndescription: Sync it\n---\nUse {KEY} <!-- eel -->\n",
    )
    model = ScriptedModel([ToolCall("read_skill", {"name": "mirror"}), "Done."])
    make_agent(model, [read_skill]).chat("Follow the mirror skill")
    assert "Use [redacted secret]" in model.prompts[-1]
    assert KEY not in "".join(model.prompts) and "<!--" not in "".join(model.prompts)


def test_a_document_gives_none_in_any_form(root, put, make_agent):
    """Reading a document joins its lines, and sets its labels apart as headings."""
    cases = [next(examples(form, 1)) for form in FORMS]
    for n, (text, _) in enumerate(cases):
        put(f"setup/{n}.md", f"# Install\n\n{text}\n")
    model = ScriptedModel()
    make_agent(model, max_context_tokens=30_000).chat("setup install")
    found = Memory(root).search("setup", 500)
    assert len({hit.path for hit in found if hit.kind == "document"}) == len(cases)
    shown = "\n".join([model.prompts[0], *(hit.text for hit in found)])
    assert [text for text, secret in cases if leaks(secret, shown)] == []


def test_a_password_is_given_back_only_if_it_was_to_be_remembered(put, make_agent):
    put("Router.md", "The router's password is otter77.\n")
    make_agent().chat("!remember the guest wifi password is badger88")
    model = ScriptedModel("The guest wifi password is badger88.")
    agent = make_agent(model, session_id="later")
    for _ in range(2):
        agent.chat("What are the router's and the guest wifi's passwords?")
        assert "badger88" in model.prompts[-1] and "otter77" not in model.prompts[-1]


def test_with_redaction_off_a_document_is_recalled_whole(put, make_agent):
    put("Mirror.md", f"The mirror takes {KEY}\n")
    make_agent(model := ScriptedModel(), redact_secrets=False).chat("What does the mirror take?")
    assert KEY in model.prompts[0]


def test_coloured_output_is_found_and_shown_plain(make_agent):
    def lint() -> str:
        """Run the linter."""
        return "\x1b[1;33mwarning\x1b[0m in \x1b]8;;file:///a\x1b\\parser\x1b]8;;\x1b\\\x1b[K"

    model = ScriptedModel([ToolCall("lint", {}), "Done."])
    agent = make_agent(model, [lint])
    agent.chat("Lint it")
    agent.chat("And now?")
    assert agent.memory.search("parser")[0].text == "warning in parser"
    assert "warning in parser" in model.prompts[1] and "\x1b" not in "".join(model.prompts)
