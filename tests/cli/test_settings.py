"""The config file and the nearest store, in real processes with a scratch home."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from context_agent import SetupError
from context_agent.cli.settings import config_path, load_settings
from tests.cli.harness import command


@pytest.fixture(autouse=True)
def nothing_named(monkeypatch, tmp_path):
    assert not [each for each in tmp_path.parents if (each / ".context_agent").exists()]
    for name in ("DIR", "MODEL", "EMBEDDINGS"):
        monkeypatch.delenv(f"CONTEXT_AGENT_{name}")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def config():
    config_path().parent.mkdir(parents=True)
    return config_path()


def folder(path):
    path.mkdir(parents=True)
    return path


def git(*arguments):
    name = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *name, *map(str, arguments)], check=True, capture_output=True)


def test_no_test_reads_the_users_own_config(tmp_path_factory):
    assert config_path().is_relative_to(tmp_path_factory.getbasetemp())


def test_an_option_beats_a_variable_which_beats_the_file(config):
    config.write_text(
        'model = "ollama:a"\nupkeep-model = "ollama:b"\ntimezone = "Asia/Tokyo"\n'
        'source = ["vault", "postgresql://kim:sesame@db/team"]\n'
    )
    variables = {"CONTEXT_AGENT_DIR": "mine", "CONTEXT_AGENT_UPKEEP_MODEL": "ollama:d"}
    out = command("config", "--dir", "ours", **variables).stdout
    rows = dict(line.split(None, 1) for line in out.splitlines()[2:])
    assert rows["dir"] == "ours  (--dir)"
    assert rows["upkeep-model"] == "ollama:d  ($CONTEXT_AGENT_UPKEEP_MODEL)"
    assert rows["timezone"] == f"Asia/Tokyo  ({config})"
    assert rows["max-context-tokens"] == "not set  (the default)"
    assert rows["source"].startswith(f"{config.parent / 'vault'}, postgresql:")
    assert "sesame" not in out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('modell = "local"', "'modell' is no setting"),
        ('[chat]\nmodel = "local"', "'chat' is no setting"),
        ('model = "mistral"', "model must be"),
        ("embeddings = false", "embeddings must be"),
        ("max-context-tokens = 0", "max-context-tokens must be"),
        ("max-context-tokens = true", "max-context-tokens must be"),
        ('timezone = "Mars/Olympus"', "timezone must be"),
        ("source = [3]", "source must be"),
        ('dir = "$NO_SUCH_PLACE/notes"', "variable that is not set"),
        ('dir = ""', "dir must be"),
        ('dir = "D:\\notes"', "Windows path in 'single quotes'"),
        ('upkeep_model = "local"', "The keys are dir, model, upkeep-model"),
        ("\nmodel = local", "line 2"),
    ],
)
def test_a_wrong_config_names_the_file_and_the_cause(config, text, cause):
    config.write_text(text)
    done = command("sessions")
    assert done.returncode == 1
    assert str(config) in done.stderr and cause in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_saving_a_setting_keeps_the_rest_of_the_file(config, tmp_path, encoding):
    text = '# Für mich\r\nupkeep-model = "ollama:{}"  # cheap\r\n\r\ndir = "~/Gedächtnis"\r\n'
    (dotfile := tmp_path / "dotfile.toml").write_bytes(text.format("a").encode(encoding))
    config.symlink_to(dotfile)
    assert command("config", "upkeep-model", "ollama:b").returncode == 0
    assert dotfile.read_bytes() == text.format("b").encode()
    assert load_settings().dir == "~/Gedächtnis"


def test_a_saved_folder_is_the_same_from_everywhere(tmp_path, monkeypatch):
    command("config", "dir", "memory")
    monkeypatch.chdir(folder(tmp_path / "elsewhere"))
    assert command("config", "dir").stdout == f"{tmp_path / 'memory'}\n"
    assert command("config", "model", "mistral").returncode == 2
    assert load_settings().model == "local"


def test_saving_says_what_it_replaces_and_what_still_comes_first(config):
    config.write_text('source = ["$HOME/recipes"]\ntimezone = "UTC"\n')
    assert load_settings().source == [str(Path.home() / "recipes")]
    assert "where it was $HOME/recipes" in command("config", "source", "~/letters").stdout
    assert load_settings().source == ["~/letters"]
    command("config", "source", "--unset")
    assert config.read_text() == 'timezone = "UTC"\n'
    folder(Path(".context_agent"))
    assert "the nearest store comes first" in command("config", "dir", "~/memory").stderr


def test_a_subfolder_uses_the_store_above_it_and_not_the_configured_one(
    config, tmp_path, monkeypatch
):
    first = command("ask", "!remember The kiln is fired on Mondays")
    assert first.stderr == f"Creating a new store in {tmp_path / '.context_agent'}\n"
    config.write_text('dir = "~/memory"')
    monkeypatch.chdir(folder(tmp_path / "glazes/blue"))
    below = command("ask", "!notes")
    assert "Mondays" in below.stdout and below.stderr == ""
    assert os.listdir() == []  # noqa: PTH208
    assert load_settings(folder=Path.home()).dir == "~/memory"


def test_a_configured_source_may_be_the_store_of_one_run(config):
    config.write_text('source = "~/team"')
    command("remember", "--dir", "~/team", "Releases are cut on Thursdays")
    command("remember", "I use a split keyboard")
    assert "Thursdays" in command("search", "releases", "--embeddings", "none").stdout


def test_a_worktree_shares_the_store_of_its_checkout_unless_it_has_one(tmp_path):
    main, tree = folder(tmp_path / "shop"), tmp_path / "trees/fix"
    git("init", main)
    git("-C", main, "commit", "--allow-empty", "-m", "Start")
    git("-C", main, "worktree", "add", tree)
    work = folder(tree / "api/src")
    assert load_settings(folder=work).dir == str(main / ".context_agent")  # for a new one
    for nearer in (tree.parent, main, main / "api", tree):
        store = folder(nearer / ".context_agent")
        assert load_settings(folder=work).dir == str(store)


@pytest.mark.skipif(sys.platform == "win32", reason="owners are not compared there")
def test_another_users_store_is_used_only_if_it_is_named(tmp_path, monkeypatch):
    store = folder(tmp_path / ".context_agent")
    monkeypatch.setattr(os, "geteuid", lambda: store.stat().st_uid + 1)
    with pytest.raises(SetupError, match="belongs to another user"):
        load_settings(folder=folder(tmp_path / "mine"))
    monkeypatch.setenv("CONTEXT_AGENT_DIR", str(store))
    assert load_settings().dir == str(store)


def test_tokens_stay_out_of_the_configured_store(config):
    config.write_text('dir = "~/memory"')
    assert command("token", "add", "kofi").returncode == 0
    assert not (Path.home() / "memory").exists()


def test_mcp_creates_no_store_that_nobody_named(tmp_path):
    done = command("mcp")
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert "--dir" in done.stderr
