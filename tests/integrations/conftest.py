import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from context_agent import AgentConfig, FileSessionManager
from context_agent.integrations.langchain import MemoryMiddleware


class ChatModel(BaseChatModel):
    """Gives `replies` in order, and then "Fine."; upkeep, which binds nothing, gets `upkeep`."""

    replies: list = Field(default_factory=list)
    upkeep: str = '{"changes": []}'
    requests: list = Field(default_factory=list)
    upkeep_requests: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self.bind(for_agent=True)

    def bind(self, **kwargs):
        return super().bind(**kwargs | {"for_agent": True})

    def _generate(self, messages, stop=None, run_manager=None, for_agent=False, **kwargs):
        (self.requests if for_agent else self.upkeep_requests).append(messages)
        reply = (self.replies.pop(0) if self.replies else "Fine.") if for_agent else self.upkeep
        if isinstance(reply, Exception):
            raise reply
        message = AIMessage(reply) if isinstance(reply, str) else reply
        return ChatResult(generations=[ChatGeneration(message=message)])

    @property
    def prompt(self):
        return "\n".join(message.text for message in self.requests[-1])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def make_model():
    return ChatModel


@pytest.fixture
def model():
    return ChatModel()


@pytest.fixture
def make_graph(root, model):
    """An agent with the middleware on the test's store. `others` is the middleware before it."""
    made = []

    def make(tools=(), *, session_id=None, config=None, others=(), llm=None, **options):
        made.append(MemoryMiddleware(root, session_id, AgentConfig(**config or {})))
        return create_agent(llm or model, list(tools), middleware=[*others, made[-1]], **options)

    make.middleware = made
    yield make
    for middleware in made:
        middleware.close()


@pytest.fixture
def stored(root):
    """The texts of a session's messages."""
    return lambda name="t": [m.content for m in FileSessionManager(root).load_conversation(name)]
