"""A project and a home of their own, and the only way in which tests start a command there.

Every process gets an environment that is built from nothing. A client is a copy under `.tools/`,
and runs in a network namespace that has loopback alone, with the mock model inside it.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
INSTALLED = REPOSITORY / ".tools/coding-agents/node_modules"
MOCK = "http://127.0.0.1:8800"
PATIENCE = 900

# With a namespace for processes too, nothing that a client starts can outlive it.
_ENCLOSE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
_CPU = {"aarch64": "arm64"}.get(platform.machine(), "x64")
_ANY_CPU = _CPU.replace("x64", "x64-baseline")
_PROGRAMS = {
    "claude-code": (f"@anthropic-ai/claude-code-linux-{_CPU}/claude", "--allowedTools=Bash", "-p"),
    "codex": (".bin/codex", "exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access"),
    "gemini": (".bin/gemini", "--model", "gemini-2.5-flash", "--yolo"),
    "opencode": (f"opencode-linux-{_ANY_CPU}/bin/opencode", "run", "--title", "Test"),
}
_VARIABLES = {
    "ANTHROPIC_BASE_URL": MOCK,
    "ANTHROPIC_API_KEY": "made-up",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "MOCK_KEY": "made-up",
    "GOOGLE_GEMINI_BASE_URL": MOCK,
    "GEMINI_API_KEY": "made-up",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "npm_config_offline": "true",
}
_CODEX = """model = "mock"
model_provider = "mock"

[model_providers.mock]
name = "Mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects.{project}]
trust_level = "trusted"
"""
_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}
_OPENCODE = {
    "model": "mock/m",
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{MOCK}/v1", "apiKey": "made-up"},
            "models": {"m": {}},
        }
    },
}


@cache
def can_enclose():
    return bool(shutil.which("unshare")) and not subprocess.run([*_ENCLOSE, "true"]).returncode


class Sandbox:
    def __init__(self, folder):
        self.home, self.project = folder / "home", folder / "home" / "the shop"
        self.store = self.project / ".context_agent"
        self.project.mkdir(parents=True)
        (folder / "tmp").mkdir()
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HF_HUB_OFFLINE": "1",
        }
        self.write(self.home / ".config/context-agent/config.toml", 'embeddings = "none"\n')
        self.run("git", "init", "--quiet")

    def write(self, path, content):
        """A path is the project's unless it is absolute. What is not text is written as JSON."""
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_bytes(text.encode())
        return path

    def run(self, *command, stdin="", folder=None, **variables):
        return subprocess.run(
            list(map(str, command)),
            input=stdin,
            cwd=folder or self.project,
            env=self.environment | variables,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
        )

    def ours(self, *arguments, **options):
        return self.run(sys.executable, "-m", "context_agent", *arguments, **options)

    def stored(self):
        """The text of every transcript in the store."""
        chats = sorted(self.store.glob("sessions/*/chat.md"))
        return "".join(chat.read_text(encoding="utf-8") for chat in chats)

    def point_clients_at_mock(self):
        project = json.dumps(str(self.project))
        self.write(self.home / ".codex/config.toml", _CODEX.format(url=MOCK, project=project))
        self.write(self.home / ".gemini/settings.json", _GEMINI)
        self.write(self.home / ".config/opencode/opencode.json", _OPENCODE)

    def ask(self, client, prompt, *replies, options=()):
        """Have a real client take one turn. Returns the requests that the model got."""
        words = ["--prompt", prompt] if client == "gemini" else [prompt]
        done = self.client(client, *_PROGRAMS[client][1:], *options, *words, replies=replies)
        return json.loads(done.stdout)

    def client(self, client, *arguments, replies=()):
        """Run a real client. All that it prints is in the result's `stderr`."""
        order = {
            "command": [str(INSTALLED / _PROGRAMS[client][0]), *arguments],
            "folder": str(self.project),
            "replies": replies or ["Done."],
        }
        done = self.run(
            *_ENCLOSE,
            *(sys.executable, "-m", "tests.coding_agents.enclosed"),
            stdin=json.dumps(order),
            folder=REPOSITORY,
            PATH=f"{Path(shutil.which('node')).parent}:{os.defpath}",
            **_VARIABLES,
        )
        assert done.returncode == 0, done.stderr
        return done
