import pytest
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from context_agent import Memory
from context_agent.integrations.langchain import memory_tools

EXAMPLES = {
    "search_memory": {"query": "jars"},
    "remember": {"text": "Keeps bees"},
    "record_decision": {"text": "Sell honey in May"},
    "add_todo": {"text": "Paint the hive"},
    "complete_todo": {"text": "jars"},
    "list_todos": {},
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
