"""The four real clients, headless, against a mock model. `make test-slow` installs them.

A client exits 0 even if a hook has blocked its prompt, so each test reads the model's requests.
"""

import json
import os
import shutil

import pytest

from context_agent.integrations.coding_agents.clients import CLIENTS
from tests.coding_agents.sandbox import INSTALLED, can_enclose

pytestmark = pytest.mark.real_clients

SHELL_TOOLS = {
    "claude-code": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
    "gemini": ("run_shell_command", "command"),
    "opencode": ("bash", "command"),
}
RESUME = {
    "claude-code": ["--continue"],
    "codex": ["resume", "--last"],
    "gemini": ["--resume", "latest"],
    "opencode": ["--continue"],
}
DECISION = 'We settle "invoice rounding" by the banker method, in the ledger module.'
REPLY = "Agreed: invoice rounding goes half to even."
RELATED = "Add invoice rounding to the ledger export"
UNRELATED = "Explain how a bloom filter works"


@pytest.fixture
def box(box):
    if not can_enclose():
        pytest.skip("no network namespace can be made here")
    if not INSTALLED.is_dir() and not os.environ.get("CI"):
        pytest.skip("the clients are not installed")
    box.point_clients_at_mock()
    return box


def set_up(box, *clients):
    for client in clients:
        done = box.ours("setup", client)
        assert done.returncode == 0, done.stderr


def last_request(box, client, prompt, *replies, **options):
    text = json.dumps(box.ask(client, prompt, *replies, **options)[-1])
    assert prompt.split()[-1] in text
    return text


def blocks_in(request):
    return request.count("/project_memory")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_decision_reaches_the_next_session_and_another_client(box, client):
    other = [*CLIENTS][[*CLIENTS].index(client) - 1]
    set_up(box, client, other)
    tool, key = SHELL_TOOLS[client]
    call = tool, {key: "echo $((6111 * 7))"}
    first = last_request(box, client, f"{DECISION} <private>Gus objects</private> Go", call, REPLY)
    assert "42777" in first
    stored = box.stored()
    assert [stored.count(text) for text in (DECISION, REPLY, "6111 * 7")] == [1, 1, 1], stored
    assert "42777" not in stored and "Gus" not in stored

    # This session comes between, so that the brief's "where work was left" gives nothing away.
    tool, key = SHELL_TOOLS[other]
    last_request(box, other, "Redraw the favicon", (tool, {key: "ls"}), "It is sharper now.")
    request = last_request(box, client, UNRELATED)
    assert "favicon" in request and blocks_in(request) == 1 and "banker" not in request
    request = last_request(box, client, RELATED, options=RESUME[client])
    assert request.count("banker") == 1 and blocks_in(request) == 2
    request = last_request(box, client, f"{RELATED} again", options=RESUME[client])
    assert request.count("banker") == 1 and blocks_in(request) == 2
    assert "banker" in last_request(box, other, f"{RELATED} too")

    stored = box.stored()
    assert stored.count("## user") == 6 and "project_memory" not in stored, stored
    for each in client, other:
        assert "Nothing new" in box.ours("setup", each, "--import").stdout
    doctor = box.ours("doctor").stdout
    assert doctor.count("hooks have fired") == 2 and "No problems" in doctor, doctor


@pytest.mark.parametrize("client", CLIENTS)
def test_the_client_lists_our_mcp_server(box, client):
    """Whether it connects in time for a first prompt depends on the machine's load."""
    set_up(box, client)
    assert "context_agent mcp" in box.client(client, "mcp", "list").stderr


@pytest.mark.parametrize("client", CLIENTS)
def test_a_broken_store_blocks_no_prompt(box, client):
    set_up(box, client)
    shutil.rmtree(box.store)
    box.store.write_text("no folder")
    assert blocks_in(last_request(box, client, RELATED)) == 0
    assert "failed on" in box.ours("doctor").stdout


@pytest.mark.parametrize(
    ("client", "fork"),
    [("claude-code", ["--continue", "--fork-session"]), ("opencode", ["--continue", "--fork"])],
)
def test_a_fork_stores_nothing_twice(box, client, fork):
    set_up(box, client)
    last_request(box, client, DECISION, REPLY)
    last_request(box, client, RELATED, options=fork)
    assert [box.stored().count(text) for text in (DECISION, REPLY, RELATED)] == [1, 1, 1]
