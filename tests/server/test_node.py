"""The proxy, through OpenAI's Node client, which .ci/run installs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.server.harness import PATIENCE, Call

HERE = Path(__file__).parent
MODULES = Path(
    os.environ.get("OPENAI_NODE", HERE.parents[1] / ".tools/openai-node"), "node_modules"
)


def test_the_node_client_streams_runs_tools_and_sends_commands(ana, served):
    if not (node := shutil.which("node")) or not (MODULES / "openai").is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no client in {MODULES}")
    ana.script += ["A good harbour.", Call("tide", {"port": "Brest"}), "At six."]
    done = subprocess.run(
        [node, HERE / "client.cjs", f"{served.url}/v1", ana.token, ana.name],
        env={"NODE_PATH": str(MODULES)},
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    whole, looped, command = json.loads(done.stdout)
    assert (whole, looped) == ("A good harbour.", "At six.")
    assert "I sail" in command
    assert "lies in Brest" in str(ana.requests[1])
    assert ana.transcripts()[1][1:] == ["", "Brest 06:00", "At six."]
