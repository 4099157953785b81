"""Inline base64 reaches neither the index nor a prompt, and the words around it do."""

import base64
import json
import random
import re
import string
import textwrap
from urllib.parse import quote

import pytest

from context_agent import ScriptedModel, SessionMemory, ToolCall
from context_agent.text.blobs import without_blobs

RAW = random.Random(1).randbytes(30_001)
DATA = base64.b64encode(RAW).decode()
FORMS = {
    "a Markdown image": f"![sketch](data:image/png;base64,{DATA})",
    "a small icon": f'<img src="data:image/svg+xml;charset=utf-8;base64,{DATA[:300]}">',
    "an escaped URL": f"data:application/pdf;base64,{quote(DATA, safe='')}",
    "bare": DATA,
    "URL-safe": base64.urlsafe_b64encode(RAW).decode(),
    "wrapped": "\n".join(textwrap.wrap(DATA, 76, break_on_hyphens=False)),
    "a PDF at an odd width": "\n".join(textwrap.wrap(f"JVBERi0x{DATA}", 44)),
    "wrapped in JSON": json.dumps({"image": base64.encodebytes(RAW).decode()}).replace("/", "\\/"),
}
each_form = pytest.mark.parametrize("blob", FORMS.values(), ids=FORMS)


def noise(text):
    return re.findall(r"[A-Za-z0-9+/_%-]{30,}", text)


@each_form
@pytest.mark.parametrize("path", ["garden.md", "NOTES.md", "CONTEXT.md"])
def test_in_a_file(make_agent, root, path, blob):
    agent = make_agent(model := ScriptedModel())
    (root / path).write_text(f"The garden pond goes north. {blob} The garden shed goes south.\n")
    agent.chat("Where do the garden pond and shed go?")
    assert noise(model.prompts[0]) == []
    assert "goes north" in model.prompts[0] and "goes south" in model.prompts[0]
    assert all(noise(hit.text) == [] for hit in agent.memory.search("garden pond shed"))


@each_form
def test_in_a_message_and_a_tools_output(make_agent, root, blob):
    def scan() -> str:
        """Scan the plan."""
        return f"Scanned. {blob} It shows a pond."

    model = ScriptedModel([ToolCall("scan"), "OK."])
    agent = make_agent(model, [scan], trigger_chars=10, keep_recent=2)
    with pytest.warns(match="the message holds what looks like base64"):
        agent.chat(f"I drew my garden plan. {blob} I want a shed.")
    agent.chat("What is on my garden plan?")
    make_agent(model, session_id="other").chat("What is on my garden plan?")
    assert model.note_prompts and model.summary_prompts
    assert noise("\n".join([*model.prompts, *model.note_prompts, *model.summary_prompts])) == []
    assert "I want a shed." in model.prompts[0] and "It shows a pond." in model.prompts[1]
    assert (root / "sessions/main/chat.md").read_text().count(blob) == 2


def test_a_hit_below_wrapped_base64_has_its_line(make_agent, root):
    agent = make_agent()
    with pytest.warns(match="base64"):
        agent.chat(f"{FORMS['wrapped']}\n\n" + "The mortar needs patience.\n" * 90 + "A heron.")
    hit = agent.memory.search("heron")[0]
    lines = (root / hit.path).read_text().splitlines()
    assert "mortar" in lines[hit.line - 1] or "heron" in lines[hit.line - 1]


@pytest.mark.parametrize(
    "text",
    [
        "Decode aGVsbG8gd29ybGQ= for me.",
        f"Bearer {DATA[:600]}",
        RAW[:2000].hex(),
        "ACGT" * 600,
        "-" * 2000,
        "\n".join(f"src/main/java/org/example/Service{n}/RequestHandlerFactory" for n in range(60)),
    ],
    ids=["short", "a token", "hex", "a gene", "a rule", "paths"],
)
def test_other_long_runs_stay(text):
    assert without_blobs(text) == text


def ids(width, alphabet=string.ascii_letters + string.digits):
    choices = random.Random(width).choices
    return "\n".join("".join(choices(alphabet, k=width)) for _ in range(40))


@pytest.mark.parametrize(
    "listed",
    [ids(44), ids(40), ids(88), ids(64, f"{string.ascii_letters}0123-_"), f"{ids(64)}\n{ids(76)}"],
    ids=["44", "40", "88", "URL-safe", "two widths"],
)
def test_a_list_of_ids_reaches_the_model(make_agent, listed):
    make_agent(model := ScriptedModel()).chat(f"Open these files:\n{listed}")
    assert listed in model.prompts[0]


def test_ids_below_a_long_line_of_base64_stay():
    assert (
        without_blobs(f"{DATA[:2000]}\n{ids(44)}") == f"[base64 data, 2000 characters]\n{ids(44)}"
    )


def test_prepare_warns_that_the_message_is_changed(root):
    with SessionMemory(root) as session, pytest.warns(match=r"gets \[base64 data, 40004 char"):
        session.prepare(f"Read {DATA}")
