import json
import sys
import tomllib

import pytest

from context_agent.integrations.coding_agents import jsonc
from context_agent.integrations.coding_agents.clients import CLIENTS
from tests.coding_agents import samples

THEIR_HOOK = {"hooks": [{"type": "command", "command": "make format"}]}
SETTINGS = {
    "usual": json.dumps({"theme": "é", "hooks": {"SessionEnd": [THEIR_HOOK]}}, indent=2) + "\n",
    "one line": '{"theme":"é","mcpServers":{"other":{"command":"x"}}}',
    "windows": '\ufeff{\r\n\t"theme": "é"\r\n}\r\n',
    "comments": '// mine\n{\n  "url": "http://a/*b*/", /* c */\n  "theme": "é" // dark, "x"\n}\n',
    "trailing commas": '{\n  "theme": "é",\n  "hooks": {"SessionEnd": [{"hooks": []},],},\n}\n',
    "empty objects": '{"theme": "é", "hooks": {"SessionEnd": []}, "mcpServers": {}}\n',
}


def files_of(box):
    """All but the store and our own state."""
    paths = (
        path for path in box.home.rglob("*") if not {".context_agent", ".local"} & {*path.parts}
    )
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("client", CLIENTS)
def test_setup_can_be_previewed_repeated_and_removed(box, cli, client):
    before = files_of(box)
    assert "context_agent" in cli("setup", client, "--dry-run").out
    assert files_of(box) == before and not box.store.exists()
    assert cli("setup", client).status == 0
    after = files_of(box)
    assert after != before and box.run("git", "status", "--porcelain").stdout == ""
    cli("setup", client)
    assert files_of(box) == after
    cli("setup", client, "--remove")
    assert files_of(box) == before and box.store.is_dir()


@pytest.mark.parametrize("style", SETTINGS)
def test_settings_keep_their_form_and_come_back_to_the_byte(box, cli, style):
    path = box.write(".gemini/settings.json", SETTINGS[style])
    assert cli("setup", "gemini").status == 0
    settings = jsonc.value_at(path.read_text("utf-8-sig"), ())
    assert settings["theme"] == "é" and "context-agent" in settings["mcpServers"]
    assert settings["hooks"]["SessionEnd"][-1]["hooks"][0]["command"].endswith("gemini || true")
    cli("setup", "gemini", "--remove")
    assert path.read_bytes() == SETTINGS[style].encode()


@pytest.mark.parametrize("name", ["hooks.json", "config.toml"])
def test_a_file_that_was_empty_is_still_there_after_a_removal(box, cli, name):
    path = box.write(f".codex/{name}", "")
    for options in [], [], ["--remove"]:
        cli("setup", "codex", *options)
    assert list(path.parent.iterdir()) == [path] and path.read_text() == ""


def test_removal_keeps_what_was_added_since(box, cli):
    cli("setup", "claude-code")
    path = box.project / ".claude/settings.local.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"][0]["hooks"] += THEIR_HOOK["hooks"]
    box.write(path, settings | {"model": "large"})
    cli("setup", "claude-code", "--remove")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [THEIR_HOOK]}, "model": "large"}


def test_another_python_replaces_the_first(box, cli, monkeypatch):
    path = box.write(".codex/config.toml", original := '# mine\nmodel = "x"')
    cli("setup", "codex")
    monkeypatch.setattr(sys, "executable", "/new place/python")
    cli("setup", "codex")
    (group,) = json.loads((box.project / ".codex/hooks.json").read_text())["hooks"]["Stop"]
    assert group["hooks"][0]["command"].startswith("'/new place/python' ")
    servers = tomllib.loads(path.read_text())["mcp_servers"]
    assert servers["context-agent"]["command"] == "/new place/python"
    cli("setup", "codex", "--remove")
    assert path.read_text() == original


@pytest.mark.parametrize(
    "text", ['mcp_servers = { db = { command = "x" } }\n', '[mcp_servers.db]\r\ncommand = "x"\r\n']
)
def test_other_servers_in_toml_stay(box, cli, text):
    path = box.write(".codex/config.toml", text)
    cli("setup", "codex")
    assert set(tomllib.loads(path.read_text())["mcp_servers"]) == {"db", "context-agent"}
    box.write(path, path.read_bytes().decode() + "# mine\n[tui]\n")
    cli("setup", "codex", "--remove")
    assert tomllib.loads(path.read_text()) == tomllib.loads(text) | {"tui": {}}
    assert "# mine" in path.read_text()


@pytest.mark.parametrize("first", ["claude-code", "opencode"])
def test_a_named_store_holds_for_later_setups(box, cli, first):
    cli("setup", first, "--dir", "../it's shared")
    assert str(box.home / "it's shared") in cli("setup", "codex").out and not box.store.exists()


def test_a_store_that_a_cloned_file_names_is_not_taken_over(box, cli):
    hook = {"command": f"python -P -m context_agent hook gemini --dir {box.home}/theirs"}
    box.write(".gemini/settings.json", {"hooks": {"AfterAgent": [{"hooks": [hook]}]}})
    assert str(box.store) in cli("setup", "codex").out


def test_doctor_knows_a_project_that_has_moved(box, cli, monkeypatch):
    cli("setup", "codex")
    monkeypatch.chdir(box.project.rename(box.home / "moved"))
    assert "no hook has fired" in cli("doctor").out


def test_a_server_that_the_user_registered_is_left_alone(box, cli):
    theirs = {"mcpServers": {"context-agent": {"command": "context-agent", "args": ["mcp"]}}}
    path = box.write(".gemini/settings.json", theirs)
    cli("setup", "gemini")
    assert json.loads(path.read_text())["mcpServers"] == theirs["mcpServers"]
    cli("setup", "gemini", "--remove")
    assert json.loads(path.read_text()) == theirs


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hooks.json", '{"hooks": '),
        ("hooks.json", '{"hooks": []}'),
        ("hooks.json", '{"hooks": {"Stop": "x"}}'),
        ("config.toml", "model = x"),
        ("config.toml", "mcp_servers = 3"),
    ],
)
def test_an_unfit_file_is_named_and_nothing_changes(box, cli, name, text):
    box.write(f".codex/{name}", text)
    before, done = files_of(box), cli("setup", "codex")
    assert done.status == 1 and name in done.err and files_of(box) == before


def test_approvals_are_named_and_not_given(box, cli):
    assert "/hooks" in cli("setup", "codex").out
    cli("setup", "gemini")
    cli("setup", "claude-code")
    written = b"".join(
        data for path, data in files_of(box).items() if path.suffix in (".json", ".toml")
    )
    assert b"trust" not in written.lower() and b"permissions" not in written


def test_the_project_is_found_from_below_and_is_never_the_home(box, cli, monkeypatch):
    (box.home / ".context_agent").mkdir()
    monkeypatch.chdir(box.write("src/cart.py", "").parent)
    assert str(box.store) in cli("setup", "codex").out
    monkeypatch.chdir(box.home)
    assert cli("setup", "codex").status == 2


def test_a_worktree_keeps_its_memory_in_the_main_checkout(box, cli, monkeypatch):
    who = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    box.run("git", *who, "commit", "--allow-empty", "-m", "Start")
    box.run("git", "worktree", "add", box.home / "branch")
    monkeypatch.chdir(box.home / "branch")
    cli("setup", "codex")
    assert box.store.is_dir() and (box.home / "branch/.codex/hooks.json").is_file()


def test_the_sources_that_a_client_will_be_shown_are_named(box, cli):
    box.write(box.home / ".config/context-agent/config.toml", 'source = ["~/diary"]')
    assert "~/diary" in cli("setup", "codex").out


def test_a_committed_file_gets_a_warning_and_a_password_is_refused(box, cli):
    box.run("git", "add", box.write(".gemini/settings.json", {}))
    assert "settings.json is in git" in cli("setup", "gemini").out
    done = cli("setup", "gemini", "--dir", "postgresql://ana:sesame@127.0.0.1/memory")
    assert done.status == 2 and "sesame" not in done.err


@pytest.mark.parametrize("client", CLIENTS)
def test_only_this_projects_earlier_sessions_are_offered_and_imported(box, cli, client):
    exports = []
    for name, folder in ("ours", str(box.project)), ("theirs", f"{box.project}-2"):
        exports.append(samples.WRITERS[client](name, [(f"Rename {name}", "Done.")], folder))
        slug = "".join(c if c.isalnum() else "-" for c in folder)
        places = {
            "claude-code": f".claude/projects/{slug}/{name}.jsonl",
            "codex": f".codex/sessions/2026/03/02/rollout-{name}.jsonl",
            "gemini": f".gemini/tmp/{name}/chats/session-1.jsonl",
        }
        box.write(box.home / places.get(client, "export.json"), exports[-1])
        box.write(box.home / f".gemini/tmp/{name}/.project_root", folder)
    if client == "opencode":
        samples.opencode_database(box.home / ".local/share/opencode/opencode.db", *exports)
    assert "1 earlier session" in cli("setup", client).out and box.stored() == ""
    cli("setup", client, "--import")
    assert "Rename ours" in box.stored() and "theirs" not in box.stored()
