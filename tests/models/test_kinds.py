import asyncio
import sys

import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import FakeListLLM
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda

from context_agent import ArgumentError, ModelError, ScriptedModel, SetupError
from context_agent.models.replies import StreamFilter
from tests.helpers import Chat, StreamingChat, said

BLOCKS = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Hello."}]


async def coroutine(prompt):
    return "Hello."


async def async_generator(prompt):
    yield "Hel"
    yield "lo."


class Invoker:
    def invoke(self, prompt):
        return AIMessage(BLOCKS)


KINDS = {
    "function": lambda: lambda prompt: "Hello.",
    "async function": lambda: coroutine,
    "function that returns a coroutine": lambda: lambda prompt: coroutine(prompt),
    "generator": lambda: lambda prompt: iter(["Hel", "lo."]),
    "async generator": lambda: async_generator,
    "mapping": lambda: lambda prompt: {"content": "Hello."},
    "thinker": lambda: lambda prompt: "<think>Should I?</think>\n\nHello.",
    "thinker without an opening tag": lambda: lambda prompt: "Should I?\n</think>\n\nHello.",
    "object with invoke": Invoker,
    "chat model": lambda: Chat(script=["Hello."]),
    "chat model with blocks": lambda: Chat(script=[AIMessage(BLOCKS)]),
    "completion model": lambda: FakeListLLM(responses=["Hello."]),
    "with retry": lambda: Chat(script=["Hello."]).with_retry(),
    "with fallbacks": lambda: Chat(script=[OSError()]).with_fallbacks([Chat(script=["Hello."])]),
    "with a parser": lambda: Chat(script=["Hello."]) | StrOutputParser(),
    "with a template": lambda: ChatPromptTemplate([("human", "{x}")]) | Chat(script=["Hello."]),
    "lambda": lambda: RunnableLambda(lambda prompt: prompt.strip() and "Hello."),
    "async lambda": lambda: RunnableLambda(coroutine),
}


@pytest.mark.parametrize("with_tools", [False, True])
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_of_model_gives_plain_text(make_agent, kind, with_tools):
    def ping() -> str:
        return "pong"

    agent = make_agent(kind(), [ping] * with_tools)

    async def streamed():
        return "".join([piece async for piece in agent.astream("Hi")])

    replies = [agent.chat("Hi"), "".join(agent.stream("Hi"))]
    replies += [asyncio.run(agent.achat("Hi")), asyncio.run(streamed())]
    assert [(type(reply), reply) for reply in replies] == [(str, "Hello.")] * 4


@pytest.mark.parametrize("output", ["", None, [], AIMessage([]), "<think>cut off"])
def test_an_empty_reply_is_empty_text(make_agent, output):
    assert make_agent(lambda _: output).chat("Hi") == ""


@pytest.mark.parametrize(
    "text", ["They use a <think> tag. Strip it.", "Cut from <think> to </think>.", "Use <think>!"]
)
def test_a_reply_may_mention_the_think_tag(make_agent, text):
    agent = make_agent(lambda _: iter(text))
    assert "".join(agent.stream("How?")) == agent.chat("How?") == text


def test_a_model_with_a_small_context_is_kept_within_it_from_then_on(make_agent):
    def reply(prompt):
        return ContextOverflowError("no") if len(prompt) > 3000 else "The hills are wet. " * 20

    agent = make_agent(model := ScriptedModel(reply, summaries=reply))
    for n in range(20):
        agent.chat(f"And hill {n}?")
    assert len(model.prompts) == 21
    agent.llm = ScriptedModel()
    assert agent.state.conversation.max_tokens == 8000


def test_a_reply_that_is_no_text_is_an_error_and_not_a_repr(make_agent):
    with pytest.raises(ModelError, match="returned object"):
        make_agent(lambda _: object()).chat("Hi")


def test_a_chat_model_gets_messages_with_roles(make_agent):
    agent = make_agent(model := Chat(script=["Hello."]))
    agent.chat("Hi")
    agent.chat("Hi again?")
    assert [message.type for message in model.seen[-1]] == ["system", "human", "ai", "human"]


def test_thinking_is_kept_out_of_the_stream_and_the_transcript(make_agent, root):
    chunks = [AIMessageChunk(text) for text in ("<th", "ink>Hm.</thi", "nk> Yes", ", a < b.")]
    agent = make_agent(StreamingChat(script=[chunks]))
    assert list(agent.stream("Is it?")) == ["Yes", ", a < b."]
    assert said(root)[1] == ("assistant", "Yes, a < b.")
    assert agent.state.conversation.thoughts == ["Hm."]


@pytest.mark.parametrize(
    ("raw", "visible"),
    [
        ("<think>a > b</think>\nOne <think>more</think>two", "One two"),
        ("Use `<think>` and `</think>` tags", "Use `<think>` and `</think>` tags"),
        ('Checking. <tool_call>{"name": "x"}</tool_call>', "Checking."),
    ],
)
def test_what_is_shown_does_not_depend_on_how_the_stream_is_cut(raw, visible):
    for size in range(1, len(raw)):
        unveiler = StreamFilter(hide_calls=True)
        assert (
            "".join(unveiler.feed(raw[n : n + size]) for n in range(0, len(raw), size)) == visible
        )


@pytest.mark.parametrize(
    "error",
    [ContextOverflowError("no"), RuntimeError("400: request exceeds the available context size")],
)
def test_an_overflow_is_retried_once_with_less(make_agent, error):
    agent = make_agent(model := ScriptedModel(["word " * 300] * 3 + [error, "Fine.", error]))
    for n in range(3):
        agent.chat(f"Story {n}?")
    assert agent.chat("And then?") == "Fine."
    assert len(model.prompts[4]) < 0.6 * len(model.prompts[3])
    with pytest.raises(ModelError):
        agent.chat("And then what?")
    assert len(model.prompts) == 7


def test_the_model_can_be_switched_in_mid_conversation(make_agent):
    agent = make_agent(ScriptedModel("I am the first."))
    agent.chat("Who are you?")
    agent.llm = second = Chat(script=["I am the second."])
    assert agent.chat("And now?") == "I am the second."
    assert second.seen[0][2].content == "I am the first."
    with pytest.raises(ArgumentError, match="llm"):
        agent.llm = 3
    assert (agent.llm, agent.state.session.current_model) == (second, "Chat")


def test_a_missing_key_gives_the_line_to_type(make_agent, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(SetupError, match="export OPENAI_API_KEY="):
        make_agent("openai:gpt-4o-mini")


def test_a_missing_package_gives_the_line_to_type(make_agent, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_ollama", None)
    with pytest.raises(SetupError, match=r'pip install "context-agent\[ollama\]"'):
        make_agent("ollama:llama3.2:1b")


def test_an_unknown_provider_is_named(make_agent):
    with pytest.raises(ArgumentError, match="nonesuch"):
        make_agent("nonesuch:model")


def test_the_embedded_model_has_a_budget_of_its_own_and_loads_only_when_asked(make_agent):
    agent = make_agent("local")
    assert "of 1,200 tokens" in agent.chat("!usage")
    assert "of 8,000 tokens" in make_agent("local", max_context_tokens=8000).chat("!usage")
