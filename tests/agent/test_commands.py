import pytest

from context_agent import ScriptedModel, ToolCall
from context_agent.agent.commands.table import COMMANDS
from tests.helpers import markdown_files, said

NOTES = {"NOTES.md", "TODO.md", "DECISIONS.md", "CONTEXT.md"}
CHAT = {"chat.md", "archive/00001-old.md", "agents/scout/chat.md"}
SESSION = CHAT | {"session_summary.md", "checkpoint.md"}
CLEARS = [
    ("!clear_notes_file", "clear_notes_file", {"NOTES.md"}),
    ("!clear_todo", "clear_todo_file", {"TODO.md"}),
    ("!clear_decisions", "clear_decisions_file", {"DECISIONS.md"}),
    ("!clear_context", "clear_context_file", {"CONTEXT.md"}),
    ("!clear_notes", "clear_memory_notes", NOTES),
    ("!clear_chat", "clear_chat_history", SESSION),
    ("!clear_summary", "clear_session_summary", {"session_summary.md"}),
    ("!clear_session", "clear_session_memory", SESSION),
    ("!reset_memory", "reset_memory", NOTES | SESSION),
]


def path_of(name):
    return name if name in NOTES else f"sessions/main/{name}"


@pytest.fixture
def words(root):
    """A full store, and the word that stands in each file alone."""
    paths = [*map(path_of, sorted(NOTES | SESSION)), "sessions/other/chat.md"]
    marks = {path: f"walrus{n:02}x" for n, path in enumerate(paths)}
    for path, word in marks.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        is_transcript = "chat" in path or "archive" in path
        (root / path).write_text(("## user\n\n" if is_transcript else "- ") + f"zebra {word}\n")
    return marks


@pytest.mark.parametrize("by_command", [True, False])
@pytest.mark.parametrize(("command", "method", "cleared"), CLEARS)
def test_a_clear_takes_its_files_and_no_others(
    make_agent, root, words, command, method, cleared, by_command
):
    agent = make_agent(model := ScriptedModel())
    before, cleared = markdown_files(root), set(map(path_of, cleared))
    assert len(agent.memory.search("zebra", 20)) == len(words)
    if by_command:
        reply = agent.chat(command)
        assert "!undo" in reply and "!purge" in reply
    else:
        assert getattr(agent, method)() is None
    after = markdown_files(root)
    assert {path for path in before if before[path] != after.get(path)} == cleared
    for path in cleared & after.keys():
        title = f"# {path.removesuffix('.md')}" if path in NOTES else "# Session main"
        assert after[path].decode().strip() == title
    agent.chat("zebra?")
    assert {path for path, word in words.items() if word not in model.prompts[0]} == cleared


def test_a_reset_says_how_many_sessions_remain_and_can_be_undone(make_agent, root, words):
    before = markdown_files(root)
    assert "1 other session remains searchable" in make_agent().chat("!reset_memory")
    make_agent().chat("!undo")
    assert markdown_files(root) == before


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("!clear_note", "Did you mean !clear_notes?"),
        ("!hlep", "Did you mean !help?"),
        ("!enable_skill", "Usage: !enable_skill NAME"),
        ("!clear_todo item 3", "Usage: !clear_todo"),
        ("!clear_notes\nand more", "Usage: !clear_notes"),
        ("!disable_skill nope", "Unknown skill"),
        ("!session ../x", "session_id '../x'"),
    ],
)
def test_a_mistyped_command_changes_nothing_and_reaches_no_model(
    make_agent, root, words, typed, answer
):
    agent = make_agent(model := ScriptedModel())
    before = markdown_files(root)
    assert answer in agent.chat(typed)
    assert (markdown_files(root), model.prompts) == (before, [])


@pytest.mark.parametrize("typed", ["!Clear_Notes", "!clear-notes", " !CLEAR_NOTES \n"])
def test_case_and_hyphens_do_not_matter(make_agent, root, words, typed):
    make_agent().chat(typed)
    assert (root / "NOTES.md").read_text().strip() == "# NOTES"


@pytest.mark.parametrize("typed", ["![pic](x)", "!= 3", "!!!", "! help", "!3", "try !clear_notes"])
def test_what_only_looks_like_a_command_is_chat(make_agent, root, typed):
    assert make_agent().chat(typed) == "OK."
    assert said(root)[0] == ("user", typed)


def test_a_backslash_escapes(make_agent, root):
    make_agent().chat(r"\!important is a CSS rule")
    assert said(root)[0] == ("user", "!important is a CSS rule")


def test_model_and_tool_output_are_never_commands(make_agent, root, words):
    def echo() -> str:
        return "!reset_memory"

    helper = make_agent(session_id="helper")
    script = [ToolCall("echo"), ToolCall("helper", {"task": "!clear_notes"}), "!clear_notes"]
    assert make_agent(ScriptedModel(script), [echo, helper]).chat("Go") == "!clear_notes"
    assert words["NOTES.md"] in (root / "NOTES.md").read_text()


def test_help_lists_every_command(make_agent):
    listed = make_agent().chat("!help")
    assert [name for name, command in COMMANDS.items() if command.usage not in listed] == []


def test_only_allowed_commands_run(make_agent, root, words):
    agent = make_agent(allow_commands={"notes", "!List-Skills"})
    assert agent.chat("!clear_notes") == "!clear_notes is not allowed here."
    assert words["NOTES.md"] in agent.chat("!notes")
    assert "!list_skills" in agent.chat("!help")
    assert "!clear_notes" not in agent.chat("!help")


def test_with_commands_off_everything_is_chat(make_agent, root, words):
    assert make_agent(allow_commands=False).chat("!clear_notes") == "OK."
    assert words["NOTES.md"] in (root / "NOTES.md").read_text()


@pytest.fixture
def baking(root):
    (root / "skills/baking").mkdir(parents=True)
    (root / "skills/baking/SKILL.md").write_text(
        "---\nname: baking\ndescription: Bake sourdough bread.\n---\nWeigh the flour first.\n"
    )


def test_skill_commands_steer_what_is_in_the_prompt(make_agent, root, baking):
    agent = make_agent(model := ScriptedModel())

    def has_skill(request):
        agent.chat(request)
        return "Weigh the flour first." in model.prompts[-1]

    assert "baking: Bake sourdough bread." in agent.chat("!list_skills")
    assert not has_skill("capital of France")
    assert agent.chat("!active_skills") == "No skill is active."
    assert has_skill("Help me bake sourdough bread")
    assert agent.chat("!active_skills") == "baking"
    agent.chat("!skills_off")
    assert not has_skill("Help me bake sourdough bread")
    agent.chat("!skills_on")
    agent.chat("!disable_skill baking")
    assert not has_skill("Help me bake sourdough bread")
    agent.chat("!enable_skill Baking")
    assert has_skill("capital of France")
    assert agent.chat("!active_skills") == "baking (forced)"


def test_skill_commands_touch_no_file_and_no_other_agent(make_agent, root, baking):
    agent, other = make_agent(), make_agent()
    before = markdown_files(root)
    agent.chat("!enable_skill baking")
    assert other.chat("!active_skills") == "No skill is active."
    assert markdown_files(root) == before


def test_sessions_are_listed_and_switched(make_agent, root):
    agent = make_agent(model := ScriptedModel(), recall_scope="session")
    agent.chat("About tulips")
    assert agent.chat("!session garage") == "Started session garage."
    agent.chat("About tyres")
    assert "tulips" not in model.prompts[-1]
    assert {line[:8].strip() for line in agent.chat("!sessions").split("\n")} == {
        "* garage",
        "main",
    }
    assert agent.chat("!session main") == "Resumed session main."
    assert (agent.session_id, said(root, "garage")[0]) == ("main", ("user", "About tyres"))


def test_usage_says_when_it_is_estimated(make_agent):
    agent = make_agent(token_counter=lambda _: 7)
    agent.chat("Hi")
    assert "This session: 7 tokens in, 7 out (estimated), in 1 call" in agent.chat("!usage")
