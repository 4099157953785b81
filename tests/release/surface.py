"""Describes the public surface of the `context_agent` that is imported, through public paths only.

`surface.jsonl` is this program's output for the last release. To write it anew, run this file with
a checkout of the release as the current folder and as `PYTHONPATH`.
"""

import asyncio
import contextlib
import dataclasses
import enum
import functools
import inspect
import io
import json
import re
import runpy
import sys
import tempfile
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from mcp import Client, StdioServerParameters

import context_agent
from context_agent import ContextAgent, Message, ScriptedModel, ToolCall, limits
from context_agent.doctor import check_store
from context_agent.importers import import_path
from context_agent.integrations.langchain import MemoryMiddleware, MemoryRetriever, memory_tools

PROJECT = Path(context_agent.__file__).parents[1]
PROMISED = {
    "context_agent": context_agent.__all__,
    "context_agent.doctor": ["check_store"],
    "context_agent.store.copying": ["copy_store"],
    "context_agent.importers": ["ImportReport", "export_session", "import_path"],
    "context_agent.integrations.langchain": ["MemoryMiddleware", "MemoryRetriever", "memory_tools"],
}
PROTOCOLS = ("__enter__", "__exit__", "__contains__", "__call__", "__iter__", "_repr_html_")
ADDED_BY_PYDANTIC = {"model_config", "model_post_init"}


def surface(folder):
    """What each public thing is like, by a label that says how a program reaches it."""
    found = dict(imported_names())
    with ContextAgent(ScriptedModel("Fine."), storage_dir=folder / "store") as agent:
        for label, value in sample_objects(agent, folder):
            found.update(attributes(label, value))
        found.update(bang_commands(agent))
    found.update(command_line())
    found.update(langchain_tools(folder / "store"))
    found.update(asyncio.run(mcp_server(folder / "store")))
    found.update(service_routes())
    return found


def imported_names():
    for module, names in PROMISED.items():
        for name in names:
            value = getattr(import_module(module), name)
            label = f"{module}.{name}"
            if not inspect.isclass(value):
                yield label, call_of(value) if inspect.isfunction(value) else {}
            elif issubclass(value, Exception):
                yield label, {"offers": [base.__name__ for base in value.__mro__]}
            else:
                yield label, call_of(value)
                yield from attributes(label, value)
    for name, value in vars(limits).items():
        if name.isupper():
            yield f"context_agent.limits.{name}", {"at_least": value}


def sample_objects(agent, folder):
    """One of each kind of object that a program is handed, or makes itself."""
    memory, store = agent.memory, folder / "store"
    agent.chat("Remember that I keep bees. Remind me to buy jars.")
    agent.chat("What do I keep?")
    report = memory.why()
    yield "report", report
    yield "report.layers[0]", report.layers[0]
    yield "report.layers[0].items[0]", next(i for layer in report.layers for i in layer.items)
    yield "agent.as_tool()", agent.as_tool("keeper")
    yield "memory.notes()[0]", memory.notes()[0]
    yield "memory.remember()", memory.remember("I sell honey")
    yield "memory.search()", memory.search("bees")
    yield "memory.search()[0]", memory.search("bees")[0]
    yield "memory.history()[0]", memory.history()[0]
    yield "memory.forget()[0]", memory.forget("honey")[0]

    state = agent.state.session
    yield "state", state
    for name in ("conversation", "task", "agent_state", "runtime", "usage", "debug", "status"):
        yield f"state.{name}", getattr(state, name)
    yield "state.task.todos[0]", state.task.todos[0]
    yield "state.usage.cumulative", state.usage.cumulative

    yield "list_sessions()[0]", context_agent.FileSessionManager(store).list_sessions()[0]
    window = context_agent.PersistentSlidingWindowConversationManager("w", 2, store / "sessions")
    window.add_message(Message.user("Hello"))
    yield "window", window
    yield "window.get_messages()[0]", window.get_messages()[0]

    (folder / "trip.json").write_text('[{"role": "user", "content": "Hello"}]', encoding="utf-8")
    yield "import_path()", import_path(folder / "trip.json", storage_dir=store)
    (folder / "broken").mkdir()
    (folder / "broken" / "NOTES.md").write_text("```\nnever closed\n", encoding="utf-8")
    yield "check_store()[0]", check_store(folder / "broken")[0]

    yield "ScriptedModel()", ScriptedModel()
    yield "ToolCall()", ToolCall("stock", {})
    yield "Tool()", context_agent.Tool("stock", "Counts.", len)
    yield "StoreError()", context_agent.StoreError("full")
    yield "RollingSummary()", context_agent.RollingSummary(ScriptedModel())
    yield "ToolOutputCompressor()", context_agent.ToolOutputCompressor()
    yield "MemoryRetriever()", MemoryRetriever(storage_dir=store)
    with contextlib.closing(MemoryMiddleware(storage_dir=store)) as middleware:
        yield "MemoryMiddleware()", middleware


def attributes(label, value):
    """The public members that our own classes give to a class or an instance."""
    kind = value if inspect.isclass(value) else type(value)
    if isinstance(value, enum.Enum):
        yield label, {"offers": [f"{member.name}={member.value}" for member in kind]}
        return
    if not inspect.isclass(value):
        yield label, {"offers": [b.__name__ for b in (list, tuple) if isinstance(value, b)]}
        if isinstance(value, tuple):
            yield f"{label} unpacked", {"value": list(value._fields)}
    ours = [base for base in kind.__mro__ if base.__module__.startswith("context_agent")]
    names = {name for base in ours for name in vars(base)} | set(getattr(value, "__dict__", ()))
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    for name in sorted(names - ADDED_BY_PYDANTIC):
        if not name.startswith("_") or name in PROTOCOLS:
            yield f"{label}.{name}", member_of(kind, name)


def member_of(kind, name):
    member = getattr(kind, name, None)
    if isinstance(member, property):
        return {"offers": ["assignment"]} if member.fset else {}
    if isinstance(member, functools.cached_property):
        return {}
    is_field = name in getattr(kind, "__dataclass_fields__", ())
    return call_of(member) if inspect.isroutine(member) and not is_field else {}


def call_of(function):
    parameters = [
        [each.name, each.kind.name, default_of(each)]
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return {"parameters": parameters, "async": inspect.iscoroutinefunction(function)}


def default_of(parameter):
    """None if there is no default. A function, an object or prose counts only as being there."""
    value = parameter.default
    if value is parameter.empty:
        return None
    is_plain = isinstance(value, str | int | float | tuple | None) and len(repr(value)) < 60
    return repr(value) if is_plain else "..."


def bang_commands(agent):
    for name, argument in re.findall(r"(?m)^ +(!\w+)((?: [A-Z\[\]]+)*) ", agent.chat("!help")):
        forms = []
        if argument:
            forms.append("with an argument")
        if not argument or argument.startswith(" ["):
            forms.append("alone")
        yield name, {"offers": forms}


def help_of(*words):
    (script,) = entry_points(group="console_scripts", name="context-agent")
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        script.load()([*words, "--help"])
    return re.sub(r"\x1b\[[\d;]*m", "", printed.getvalue())


def command_line(*words):
    """Each subcommand's flags, with whether they take a value, and its positional arguments."""
    page = help_of(*words)
    offers = []
    for entry in re.findall(r"(?m)^  (\S+(?: \S+)*)", page):
        if entry.startswith("-"):
            value = " VALUE" if " " in entry.split(", ")[-1] else ""
            offers += [form.split()[0] + value for form in entry.split(", ")]
        elif re.fullmatch(r"\w+|\{[\w,]+\}", entry):
            offers += entry.strip("{}").split(",")
    yield " ".join(["context-agent", *words]), {"offers": offers}
    for subcommand in re.findall(r"(?m)^    (\w+)", page):
        yield from command_line(*words, subcommand)


def schema_call(schema):
    """A JSON Schema's properties as keyword parameters."""
    required = schema.get("required", ())
    parameters = [
        [f"{name}: {field.get('type')}", "KEYWORD_ONLY", None if name in required else "..."]
        for name, field in schema.get("properties", {}).items()
    ]
    return {"parameters": parameters}


def langchain_tools(store):
    for tool in memory_tools(storage_dir=store):
        yield (
            f"LangChain tool {tool.name}",
            schema_call(tool.get_input_schema().model_json_schema()),
        )


async def mcp_server(store):
    arguments = ["-m", "context_agent", "mcp", "--dir", str(store)]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=PROJECT)
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        resources = (await client.list_resources()).resources
    found = {f"MCP tool {tool.name}": schema_call(tool.input_schema) for tool in tools}
    return found | {"MCP resources": {"offers": [str(each.uri) for each in resources]}}


def service_routes():
    create_app = runpy.run_path(str(PROJECT / "examples" / "service.py"))["create_app"]
    yield "service create_app", call_of(create_app)
    api = create_app(ScriptedModel(), "postgresql://127.0.0.1/never-opened").openapi()
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            label = f"service {method.upper()} {path}"
            yield label, {"offers": [each["name"] for each in route.get("parameters", ())]}
            if body := route.get("requestBody"):
                name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                yield f"{label} body", schema_call(api["components"]["schemas"][name])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for entry in surface(Path(temporary)).items():
            print(json.dumps(entry))
