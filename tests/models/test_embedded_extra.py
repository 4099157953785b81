"""The engine without the `local` extra. These tests run whether or not it is installed."""

import subprocess
import sys

import pytest

EXTRA = ["ctranslate2", "huggingface_hub", "jinja2", "safetensors", "tokenizers"]


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_importing_the_engine_imports_nothing_of_the_extra():
    loaded = run("import sys, context_agent.models.local; print(*sys.modules)").stdout
    assert not set(EXTRA) & set(loaded.split())


@pytest.mark.parametrize("missing", EXTRA)
def test_a_missing_package_gives_the_line_to_type(missing, tmp_path):
    result = run(f"""
import os, sys
os.environ.update(XDG_CACHE_HOME={str(tmp_path)!r}, HF_HUB_OFFLINE="1")
sys.modules[{missing!r}] = None
from context_agent.errors import SetupError
from context_agent.models.local import load_engine
try:
    load_engine()
except SetupError as error:
    print(error)
""")
    assert 'pip install "context-agent[local]"' in result.stdout
