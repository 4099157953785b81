"""A real llama-server on loopback, serving the embedded model."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from context_agent.errors import SetupError
from context_agent.models.local import DEFAULT_MODEL

HOST = "127.0.0.1"
STARTUP_SECONDS = 120
# The model's own template leaves tools out.
TEMPLATE = Path(__file__).with_name("tool_template.jinja")
NO_BINARY = "llama-server was not found: put it on PATH, or its path in LLAMA_SERVER"


def find_binary() -> str | None:
    return shutil.which(os.environ.get("LLAMA_SERVER") or "llama-server")


@contextmanager
def llama_server(context: int = 4096, template: Path = TEMPLATE) -> Iterator[str]:
    """Yield the base URL of a server with one slot of `context` tokens."""
    if not (binary := find_binary()):
        raise SetupError(NO_BINARY)
    model, port = gguf_model(), free_port()
    command = [binary, "--model", model, "--host", HOST, "--port", str(port)]
    command += ["--ctx-size", str(context), "--parallel", "1", "--n-predict", "512"]
    command += ["--temp", "0", "--jinja", "--chat-template-file", template]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            wait_until_ready(process, port, log)
            yield f"http://{HOST}:{port}/v1"
        finally:
            process.kill()  # It holds nothing to save, and a gentler signal waits for requests.
            process.wait()


def gguf_model() -> Path:
    # Imported here, so that collecting the tests needs neither gguf nor the local extra.
    from context_agent.models.embedded.cache import Format, converted
    from context_agent.models.embedded.checkpoint import read_llama_config
    from tests.real.gguf_export import FILE_NAME, FORMAT, export

    return converted(DEFAULT_MODEL, Format(FORMAT, read_llama_config, export)) / FILE_NAME


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def wait_until_ready(process, port, log):
    deadline = time.monotonic() + STARTUP_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if is_healthy(port):
            return
        time.sleep(0.1)
    log.seek(0)
    raise SetupError(f"llama-server did not start:\n{log.read()[-3000:].decode(errors='replace')}")


def is_healthy(port):
    connection = HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
