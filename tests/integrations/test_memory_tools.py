import re

import pytest
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from context_agent import Memory
from context_agent.integrations.langchain import memory_tools
from tests.helpers import markdown_files

EXAMPLES = {
    "search_memory": {"query": "jars"},
    "remember": {"text": "Keeps bees"},
    "record_decision": {"text": "Sell honey in May"},
    "add_todo": {"text": "Paint the hive"},
    "complete_todo": {"text": "jars"},
    "list_todos": {},
    "show_agenda": {"days": 3},
    "list_notes": {"query": "jars"},
    "update_note": {"id": "t00000", "text": "Buy lids"},
    "replace_note": {"id": "t00000", "text": "Buy corks"},
    "remove_note": {"id": "t00000"},
    "read_memory_file": {"path": "TODO.md"},
    "get_context": {"request": "What should I buy?"},
}


@pytest.fixture
def tools(root):
    Memory(root).todo("Buy jars")
    return {tool.name: tool for tool in memory_tools(storage_dir=root)}


class EachTool:
    @pytest.fixture(autouse=True, params=EXAMPLES)
    def choose(self, request, tools):
        self.chosen = tools[request.param]

    @property
    def tool_constructor(self):
        return self.chosen

    @property
    def tool_invoke_params_example(self):
        return EXAMPLES[self.chosen.name]


class TestStandardUnitSuite(EachTool, ToolsUnitTests):
    pass


@pytest.mark.anyio
class TestStandardIntegrationSuite(EachTool, ToolsIntegrationTests):
    pass


def test_each_tool_writes_its_own_file(tools, root):
    assert list(tools) == list(EXAMPLES)
    results = {name: tools[name].invoke(arguments) for name, arguments in EXAMPLES.items()}
    assert "TODO.md" in results["search_memory"]
    assert results["list_todos"] == "- Paint the hive"
    assert "Keeps bees" in (root / "NOTES.md").read_text()
    assert "Sell honey in May" in (root / "DECISIONS.md").read_text()
    assert "[x] Buy jars" in (root / "TODO.md").read_text()
    assert tools["remember"].invoke(EXAMPLES["remember"]) == "That is saved already."


def test_a_refusal_reaches_the_model_as_an_error(tools):
    call = {"type": "tool_call", "id": "c1", "name": "complete_todo", "args": {"text": "moon"}}
    result = tools["complete_todo"].invoke(call)
    assert result.status == "error"
    assert "No open todo matches" in result.content


def test_a_note_is_updated_and_removed_by_the_id_that_the_list_gives(tools, root):
    def only_id():
        return re.search(r"  (\w{6})  ", tools["list_notes"].invoke({"query": "buy"}))[1]

    tools["update_note"].invoke({"id": only_id(), "text": "Buy lids"})
    assert "[ ] Buy lids" in tools["read_memory_file"].invoke({"path": "todo.md"})
    tools["remove_note"].invoke({"id": only_id()})
    assert tools["list_notes"].invoke({}) == "No notes."
    assert Memory(root).undo().description == "removed “Buy lids”"


def test_a_replaced_note_is_kept_as_history(tools, root):
    tools["remember"].invoke({"text": "Has two hives", "topic": None})
    tools["replace_note"].invoke({"id": Memory(root).notes()[0].id, "text": "Has five hives"})
    (note,) = Memory(root).notes()
    assert (note.text, [old.text for old in note.earlier]) == ("Has five hives", ["Has two hives"])


@pytest.mark.parametrize("name", ["add_todo", "show_agenda", "list_notes", "read_memory_file"])
def test_null_stands_for_an_argument_that_is_left_out(tools, name):
    required = {key: value for key, value in EXAMPLES[name].items() if key in ("text", "path")}
    answer = tools[name].invoke(dict.fromkeys(tools[name].args) | required)
    assert answer == tools[name].invoke(required) or "Paint the hive" in answer


def test_a_due_date_reaches_the_agenda(tools):
    tools["add_todo"].invoke({"text": "Pay the vet", "due": "2020-01-05"})
    assert "(overdue since 2020-01-05) Pay the vet" in tools["show_agenda"].invoke({})
    assert "due must be a day" in tools["add_todo"].invoke({"text": "Pay", "due": "soon"})


def test_a_todo_can_repeat(tools):
    tools["add_todo"].invoke({"text": "Worm the dog", "due": "2020-01-05", "repeats": "every year"})
    assert "next on 2021-01-05" in tools["complete_todo"].invoke({"text": "dog"})
    assert "must be a rule" in tools["add_todo"].invoke({"text": "Pay", "repeats": "often"})


def test_the_context_holds_the_profile_and_the_past_and_stores_nothing(tools, root, make_agent):
    make_agent(session_id="global_session").chat("The ferry code is QX-4471.")
    tools["remember"].invoke({"text": "Is left-handed", "topic": "Profile"})
    before = markdown_files(root)
    context = tools["get_context"].invoke({"request": "What is the ferry code?"})
    assert all(each in context for each in ("left-handed", "QX-4471", "Buy jars"))
    assert markdown_files(root) == before


@pytest.mark.parametrize(
    "path",
    ["../outside.md", "/outside.md", ".history/000001/after/TODO.md", ".marks.json", "no.md"],
)
def test_only_the_memorys_own_files_can_be_read(tools, root, path):
    (root.parent / "outside.md").write_text("Buy jars")
    answer = tools["read_memory_file"].invoke({"path": path})
    assert "is not" in answer and "jars" not in answer
