"""What the last release's manual names is still there. Additions are allowed.

The tables are taken from that manual. A name that it does not show has no place in them.
"""

import dataclasses
import inspect
import re
from operator import attrgetter
from pkgutil import resolve_name

import pytest

import context_agent
from context_agent import AgentConfig, ContextAgent, Message, ScriptedModel, SessionMemory, ToolCall
from context_agent.cli.main import main
from context_agent.integrations.langchain import memory_tools

NAMES = """
    ContextAgentError ArgumentError LimitError SetupError ModelError StoreError ContextAgentWarning
    SessionState read_skill search_memory
    limits:MESSAGE_CHARS limits:IMAGE_BYTES limits:IMAGES limits:ARGUMENT_DEPTH limits:NOTE_CHARS
    limits:FORGET_CHARS limits:NOTE_FILE_CHARS limits:FILE_BYTES limits:IMPORT_BYTES
    limits:LIST_DEPTH limits:FRONT_MATTER_CHARS limits:FRONT_MATTER_ALIASES limits:SKILLS
    limits:SKILL_BYTES limits:AGENT_DEPTH limits:LOCK_SECONDS
"""
CALLS = {
    "": """
        ContextAgent(llm, tools=, storage_dir=, session_id=, config=, progress_bar=,
            progress_callback=)
        SessionMemory(storage_dir=, session_id=, config=, progress_callback=)
        Memory(storage_dir, redact_secrets=, embeddings=, sources=)
        StateManager(storage_dir, session_id) ScriptedModel(replies, notes=, summaries=)
        Tool(name, description, func, parameters=) ToolCall(name, arguments) AgentState(agent_id=)
        FileSessionManager(storage_dir=) ContextAggregator() Checkpointer()
        SlidingWindowConversationManager(window_size=, max_tokens=, token_counter=)
        PersistentSlidingWindowConversationManager(session_id=, window_size=, persistence_dir=)
        RollingSummary(model, trigger_chars=, keep_recent=, summary_prefix=)
        ToolOutputCompressor(max_length=, summary_type=)
        Message.user(text) Message.assistant(text, tool_calls=) Message.system(text)
        Message.tool_result(call, output)
        doctor:check_store(store) store.copying:copy_store(source, target)
        importers:import_path(path, storage_dir=, redact_secrets=, progress_callback=)
        importers:export_session(id, storage_dir=)
        integrations.langchain:MemoryMiddleware(storage_dir=, session_id=, config=)
        integrations.langchain:memory_tools(storage_dir=, embeddings=, sources=)
    """,
    "ContextAgent": """
        chat(text, attachments=) achat(text, attachments=) stream(text, attachments=)
        astream(text, attachments=) as_tool() as_tool(name, description) close()
        clear_notes_file() clear_todo_file() clear_decisions_file() clear_context_file()
        clear_memory_notes() clear_chat_history() clear_session_summary() clear_session_memory()
        reset_memory()
    """,
    "SessionMemory": "prepare(m) aprepare(m) record(m, reply) arecord(m, reply) close()",
    "Memory": """
        remember(text, topic=) todo(text, due=) todos() decide(text) done(text) agenda(days=)
        notes(query=) update(id, text) remove(id) pin(id) tidy() search(query, k=, session_id=)
        index() why() undo() history() forget(text) confirm() purge() close()
    """,
    "StateManager": "save_session() load_session(id) update_token_count()",
    "AgentState": "set(key, value) get(key, default=) delete(key) to_dict()",
    "FileSessionManager": """
        create_session(agent_id) list_sessions() delete_session(id) save_agent_state(id, state)
        load_agent_state(id) save_conversation(id, messages) load_conversation(id)
    """,
    "SlidingWindowConversationManager": "add_message(m) get_messages()",
    "RollingSummary": "fold(messages) afold(messages)",
    "ToolOutputCompressor": "compress(tool_name=, output=)",
    "ContextAggregator": "add_context(agent_id=, context=) get_summary()",
    "Checkpointer": "record_action(agent_name=, action=, details=) generate_checkpoint()",
    "integrations.langchain:MemoryMiddleware": "memory_for(context) close()",
}
"""A word with `=` is passed by keyword, and any other by position."""
SETTINGS = """
    system_prompt max_context_tokens token_counter enable_retrieval recall_scope retrieval_top_k
    embeddings sources enable_structured_notes enable_compaction upkeep_llm background_upkeep
    trigger_chars keep_recent summary_prefix window_size enable_skills max_active_skills skill_dirs
    max_tool_iterations max_turn_seconds allow_commands redact_secrets
"""
COMMANDS = """
    help remember todo decide done agenda notes edit remove pin tidy search why undo history forget
    confirm purge clear_notes_file clear_todo clear_decisions clear_context clear_notes clear_chat
    clear_summary clear_session reset_memory sessions session compact checkpoint usage list_skills
    active_skills skills_on skills_off enable_skill disable_skill
"""
OPTIONS = {
    "chat": "--dir --session --embeddings --source --model --max-context-tokens",
    "ask": "--dir --session --embeddings --source --model --max-context-tokens --attach --why",
    "search": "--dir --embeddings --source --session --json -k",
    "index": "--dir --embeddings --source",
    "sessions": "--dir show delete",
    "forget": "--dir --source --yes",
    "doctor": "--dir",
    "edit": "--dir",
    "copy": "--help",
    "import": "--dir",
    "export": "--dir --session -o",
    "mcp": "--dir --embeddings --source",
}
TOOLS = """
    search_memory(query) get_context(request) read_memory_file(path, offset) remember(text, topic)
    record_decision(text) add_todo(text, due) complete_todo(text) list_todos() show_agenda(days)
    list_notes(query) update_note(id, text) remove_note(id)
"""


def imported(name):
    return resolve_name(f"context_agent.{name}" if ":" in name else f"context_agent:{name}")


def calls_in(table):
    found = re.findall(r"([\w.:]+)\((.*?)\)", table, re.DOTALL)
    return [(name, re.findall(r"\w+=?", arguments)) for name, arguments in found]


@pytest.mark.parametrize("name", NAMES.split())
def test_a_name_can_be_imported(name):
    assert imported(name) is not None


@pytest.mark.parametrize(
    ("owner", "name", "arguments"),
    [(owner, *call) for owner, table in CALLS.items() for call in calls_in(table)],
)
def test_a_call_is_taken_as_it_was_shown(owner, name, arguments):
    function = imported(f"{owner}.{name}" if owner else name)
    in_order = ["self"] * bool(owner) + [each for each in arguments if not each.endswith("=")]
    named = {each[:-1]: None for each in arguments if each.endswith("=")}
    inspect.signature(function).bind(*in_order, **named)  # raises if it does not fit


def test_the_settings():
    assert set(SETTINGS.split()) <= {field.name for field in dataclasses.fields(AgentConfig)}


def test_the_attributes_of_what_a_program_is_handed(tmp_path):
    model = ScriptedModel()
    with ContextAgent(model, storage_dir=tmp_path) as agent, SessionMemory(tmp_path, "s") as own:
        agent.chat("Remember that I keep bees. Remind me to buy jars.")
        state, context = agent.state.session, own.prepare("Do I keep bees?")
        shown = [
            (agent, "memory last_saved state session_id config llm tools"),
            (agent.state, "session conversation task runtime usage"),
            (state, "agent_state.agent_id agent_state.values user_config current_model status"),
            (state, "last_modified debug.events debug.raw_stream task.original_query"),
            (state.conversation, "messages thoughts total_tokens max_tokens context_used"),
            (state.task.todos[0], "content status place"),
            (state.runtime, "iteration_count tool_calls request_id is_streaming"),
            (state.usage.last_call, "input_tokens output_tokens total_tokens calls estimated"),
            (state.usage.cumulative, "input_tokens output_tokens total_tokens calls estimated"),
            (own, "memory"),
            (context, "messages system text report.tokens report.budget report.layers"),
            (own.memory.notes()[0], "id text place context date source kind status due earlier"),
            (own.memory.search("bees")[0], "text role source"),
            (own.memory.history()[0], "description"),
            (Message.user("Hello"), "role content timestamp status attachments"),
            (ToolCall("stock", {}), "name arguments id"),
            (model, "prompts note_prompts summary_prompts"),
            (context_agent.StoreError("full"), "reply"),
        ]
        for value, names in shown:
            attrgetter(*names.split())(value)  # raises if one is gone


def test_the_bang_commands(tmp_path):
    with ContextAgent(ScriptedModel(), storage_dir=tmp_path) as agent:
        assert set(COMMANDS.split()) <= set(re.findall(r"!(\w+)", agent.chat("!help")))


@pytest.mark.parametrize("command", OPTIONS)
def test_a_subcommands_options(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(OPTIONS[command].split()) <= set(re.findall(r"[\w-]+", capsys.readouterr().out))


def test_the_memory_tools(tmp_path):
    offered = {tool.name: set(tool.args) for tool in memory_tools(storage_dir=tmp_path)}
    for name, arguments in calls_in(TOOLS):
        assert set(arguments) <= offered[name]
