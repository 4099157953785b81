import json

from langchain.agents import create_agent

from context_agent.importers import export_session, import_path
from context_agent.integrations.langchain import MemoryMiddleware
from tests.importers import samples

pytest_plugins = ["tests.postgres.fixtures"]


def test_import_middleware_and_export_work_on_a_database(url, tmp_path, model):
    (tmp_path / "conversations.json").write_text(json.dumps([samples.claude()]))
    (tmp_path / "skills.md").write_text("## hive_check\n\nGoal: Inspect a hive.\n")
    assert str(import_path(tmp_path, url)) == "Imported 4 messages in 1 session and 1 skill."
    assert import_path(tmp_path, url).unchanged == 2

    middleware = MemoryMiddleware(url, "new")
    create_agent(model, middleware=[middleware]).invoke({"messages": [("user", "Queen seen?")]})
    middleware.close()
    assert "log.txt" in model.prompt
    lines = export_session("new", url).splitlines()
    assert [json.loads(line)["content"] for line in lines] == ["Queen seen?", "Fine."]
