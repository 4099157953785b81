"""One agent, whose middleware chooses the store from each run's context."""

import asyncio
import gc
import weakref
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from context_agent import AgentConfig, ArgumentError, FileSessionManager, Memory
from context_agent.context import chosen_stores
from context_agent.integrations.langchain import MemoryMiddleware, memory_tools

pytest_plugins = ["tests.postgres.fixtures"]

THREAD = {"configurable": {"thread_id": "t"}}


@dataclass
class User:
    name: str


@pytest.fixture
def serve(model, root):
    """`serve(choose, tools, **config)`: an agent, with its middleware as `serve.middleware`."""

    def serve(choose=lambda user: f"{root}/{user.name}", tools=(), **config):
        serve.middleware = MemoryMiddleware(choose, config=AgentConfig(**config))
        return create_agent(model, list(tools), middleware=[serve.middleware], context_schema=User)

    yield serve
    serve.middleware.close()


def request(text):
    return {"messages": [HumanMessage(text, id="the same for all")]}


def ask(agent, name, text):
    return agent.invoke(request(text), THREAD, context=User(name))


def calling(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": "1"}])


def transcript(location):
    return [message.content for message in FileSessionManager(location).load_conversation("t")]


def test_users_with_one_thread_id_see_only_their_own(serve, model, location):
    agent = serve(lambda user: f"{location}-{user.name}", background_upkeep=True)
    codes = {"ann": "QX-4471", "bob": "ZR-9902"}
    for name, code in codes.items():
        ask(agent, name, f"Remember that my ferry code is {code}.")
    for name, other in (("ann", "bob"), ("bob", "ann")):
        ask(agent, name, "What is my ferry code?")
        assert codes[name] in model.prompt and codes[other] not in model.prompt
    for name, other in (("ann", "bob"), ("bob", "ann")):
        why = str(serve.middleware.memory_for(User(name)).why())
        assert codes[name] in why and codes[other] not in why
    serve.middleware.close()
    assert model.upkeep_requests
    assert not any(all(c in str(each) for c in codes.values()) for each in model.upkeep_requests)


def test_runs_that_overlap_keep_their_own_turns_past_the_bound(serve, model, root, monkeypatch):
    monkeypatch.setattr(chosen_stores, "MOST_OPEN", 2)
    names, everyone = [f"user{n}" for n in range(5)], asyncio.Barrier(5)

    async def wait() -> str:
        """Wait for the others."""
        await everyone.wait()
        return "All here."

    for name in names:
        Memory(root / name).remember(f"My locker is of {name}")
    model.replies = [calling("wait") for _ in names]
    agent = serve(tools=[wait])

    async def run():
        texts = {name: request(f"Remember that {name} rows.") for name in names}
        await asyncio.gather(*(agent.ainvoke(texts[n], THREAD, context=User(n)) for n in names))

    asyncio.run(run())
    assert [sum(name in str(each) for name in names) for each in model.requests] == [1] * 10
    for name in names:
        assert transcript(root / name) == [f"Remember that {name} rows.", "", "All here.", "Fine."]
        assert len(Memory(root / name).notes(name)) == 2


@pytest.mark.parametrize("method", ["invoke", "stream"])
def test_a_checkpointers_thread_is_not_handed_to_another_user(serve, model, root, method):
    serve()
    agent = create_agent(model, middleware=[serve.middleware], checkpointer=InMemorySaver())

    def say(name, text):
        run = getattr(agent, method)
        list(run({"messages": [("user", text)]}, THREAD, context=User(name)))

    say("ann", "My ferry code is QX-4471.")
    say("ann", "Thanks.")
    with pytest.raises(ArgumentError, match="replies from a run with another store"):
        say("bob", "What is my ferry code?")
    assert len(model.requests) == 2 and Memory(root / "bob").search("ferry") == []


@pytest.fixture(params=["invoke", "ainvoke"])
def checkpointed(request, serve, model):
    """`checkpointed(...)`: a function `say(name, *texts)` to an agent that has a checkpointer."""

    def checkpointed(*choose, others=()):
        serve(*choose)
        middleware = [serve.middleware, *others]
        agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())

        def say(name, *texts):
            run, context = getattr(agent, request.param), name and User(name)
            result = run({"messages": list(texts)}, THREAD, context=context)
            return asyncio.run(result) if request.param == "ainvoke" else result

        return say

    return checkpointed


@pytest.mark.parametrize("other", ["bob", None, "../bob"])
@pytest.mark.parametrize("reused_id", [None, "1"])
def test_a_refused_runs_input_reaches_nobody(checkpointed, model, root, other, reused_id):
    say = checkpointed()
    say("ann", HumanMessage("Hello", id="1"))
    with pytest.raises(ArgumentError):
        gout = HumanMessage("Remember that I have gout.", id=reused_id)
        say(other, gout, AIMessage("Sorry about the gout."), "What helps with gout?")
    result = say("ann", "Hello again")
    assert "gout" not in str([result, model.requests, model.upkeep_requests])
    assert transcript(root / "ann") == ["Hello", "Fine.", "Hello again", "Fine."]
    assert list(result) == ["messages"] and Memory(root / "ann").notes() == []


@pytest.mark.parametrize("others", [[], [PIIMiddleware("email")]])
def test_a_thread_whose_first_run_failed_has_its_owner(checkpointed, model, root, others):
    say, model.replies = checkpointed(others=others), [RuntimeError("down")]
    with pytest.raises(RuntimeError, match="down"):
        say("ann", "My code is QX-4471, says ann@example.com")
    with pytest.raises(ArgumentError, match="another store"):
        say("bob", "I have gout.")
    say("ann", "Are you there?")
    assert "QX-4471" in model.prompt and "gout" not in str(model.requests)
    assert Memory(root / "bob").search("code") == []


def test_a_refusal_leaves_the_owners_redacted_messages(checkpointed):
    say = checkpointed(others=[PIIMiddleware("email")])
    say("ann", "I am ann@example.com")
    with pytest.raises(ArgumentError, match="another store"):
        say("bob", "Hello")
    assert say("ann", "Thanks")["messages"][0].content == "I am [REDACTED_EMAIL]"


@pytest.mark.parametrize("place", ["{}/agent/memory", ".{}/memory"])
def test_the_whole_path_tells_users_apart(checkpointed, root, place):
    say = checkpointed(lambda user: root / place.format(user.name))
    say("ann", "Hello")
    with pytest.raises(ArgumentError, match="another store"):
        say("bob", "Hello")


def test_one_message_object_may_be_sent_for_many_users(serve, root):
    agent, same = serve(), request("Hello")
    for name in ("ann", "bob"):
        agent.invoke(same, THREAD, context=User(name))
        assert transcript(root / name) == ["Hello", "Fine."]


@pytest.mark.parametrize("names", [("acme/Eng/ann", "acme"), ("acme", "acme/Eng/x/ann")])
def test_no_store_lies_at_any_depth_in_another(serve, model, names):
    agent = serve()
    ask(agent, names[0], "Hello")
    with pytest.raises(ArgumentError, match="is a store too"):
        ask(agent, names[1], "Hello")
    ask(agent, names[0], "Hello again")
    assert len(model.requests) == 2


def test_only_so_many_stores_stay_open(serve, model, monkeypatch):
    monkeypatch.setattr(chosen_stores, "MOST_OPEN", 2)
    agent, memories = serve(), weakref.WeakSet()
    for n in range(6):
        ask(agent, f"user{n}", f"Remember that my locker is {n}00.")
        memories.add(serve.middleware.memory_for(User(f"user{n}")))
    gc.collect()
    assert len(memories) == 2
    ask(agent, "user0", "Which locker is mine?")
    assert "locker is 000" in model.prompt


@pytest.mark.parametrize(
    "context", [None, User(""), User("."), User("../bob"), User("bob/x"), User(None)]
)
def test_a_run_with_no_store_of_its_own_fails(serve, model, root, context):
    agent = serve()
    ask(agent, "bob", "Hello")
    with pytest.raises(ArgumentError, match="storage_dir chose"):
        agent.invoke(request("Hello"), THREAD, context=context)
    assert len(model.requests) == 1 and [each.name for each in root.iterdir()] == ["bob"]


@pytest.mark.parametrize("prefix", ["user_", "u"])
def test_users_who_lack_an_id_share_no_store(serve, root, prefix):
    agent = serve(lambda user: root / f"{prefix}{user.name}")
    ask(agent, "Nonette", "Hello")
    with pytest.raises(ArgumentError, match="`None` in its name"):
        ask(agent, None, "Hello")


def test_the_folder_of_all_users_is_nobodys_store(serve, root):
    agent = serve(lambda user: root / user.name)
    ask(agent, "bob", "Hello")
    with pytest.raises(ArgumentError, match="is a store too"):
        ask(agent, "", "Hello")


def test_there_is_no_store_to_fall_back_on(serve):
    with pytest.raises(ArgumentError, match="must be a folder or a postgresql:// URL, not None"):
        ask(serve(lambda user: None), "ann", "Hello")
    with pytest.raises(ArgumentError, match="memory_for"):
        serve.middleware.memory.why()


def test_the_tools_follow_the_run_too(serve, model, root):
    agent = serve(tools=memory_tools(lambda user: root / user.name))
    model.replies = [calling("remember", text="The ferry code is QX-4471"), "Saved."]
    ask(agent, "ann", "Hello")
    for name in ("ann", "bob"):
        model.replies = [calling("search_memory", query="ferry")]
        found = ask(agent, name, "Look it up")["messages"][-2].content
        assert ("QX-4471" in found) == (name == "ann")


def test_an_erasure_in_a_source_reaches_a_turn_that_is_under_way(serve, model, tmp_path):
    owner = Memory(tmp_path / "team")
    owner.remember("The staging host is heron-7")

    def erase() -> str:
        """Erase the host's name."""
        owner.forget("heron-7")
        return str(owner.confirm())

    model.replies = [calling("erase")]
    ask(serve(tools=[erase], sources=[tmp_path / "team"]), "ann", "Which host is staging?")
    assert ["heron-7" in str(each) for each in model.requests] == [True, False]
