"""Images are kept alike on every back end."""

from context_agent import ContextAgent, FileSessionManager, ScriptedModel
from context_agent.store.copying import copy_store
from tests.images import png

pytest_plugins = ["tests.postgres.fixtures"]


def test_an_image_is_stored_cleared_restored_copied_and_erased(location, opened, tmp_path):
    def images():
        storage = opened(location)
        return [storage.read(path) for path in storage.list(suffix=".png", hidden=True)]

    with ContextAgent(ScriptedModel(), storage_dir=location, session_id="main") as agent:
        agent.chat("Here is my passport.", attachments=[png()])
        agent.clear_chat_history()
        assert opened(location).list("sessions", suffix=".png") == {}
        agent.memory.undo()
        assert images() == [png()]
        copy_store(location, tmp_path / "copy")
        agent.clear_chat_history()
        agent.memory.forget("passport")
        assert agent.memory.confirm() == []
        assert images() == []
    request, _ = FileSessionManager(tmp_path / "copy").load_conversation("main")
    assert request.attachments[0].data == png()
