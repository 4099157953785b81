"""Finding, downloading and caching a model. The hub is a small server on loopback."""

import errno
import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from context_agent.errors import ArgumentError, SetupError
from context_agent.models.local import load_engine
from tests.models.embedded_fixtures import HELLO, write_llama

LOAD = """
import sys
from context_agent.models.local import load_engine
load_engine(sys.argv[1])
"""
COMMIT = "c" * 40


@pytest.fixture
def model(tmp_path):
    write_llama(tmp_path / "tiny")
    return tmp_path / "tiny"


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    """Serves `model` as acme/tiny to child processes. Yields the paths asked for."""
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def do_HEAD(self):
            requests.append(self.path)
            known = "/acme/tiny" in self.path
            body = hub_answer(self.path, model) if known else b"{}"
            self.send_response(200 if known else 404)
            if not known:
                is_gated = "/acme/gated" in self.path
                self.send_header("X-Error-Code", "GatedRepo" if is_gated else "RepoNotFound")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def log_message(self, *_):
            pass

    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)  # HF_ENDPOINT keeps it on loopback.
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield requests
        server.shutdown()


def hub_answer(path, model):
    if "/resolve/" in path:
        return (model / path.rpartition("/")[2]).read_bytes()
    if "/tree/" not in path:
        return json.dumps({"id": "acme/tiny", "sha": COMMIT}).encode()
    files = {file.name: file.read_bytes() for file in model.iterdir()}
    return json.dumps(
        [
            {"type": "file", "path": name, "size": len(body), "oid": hashlib.sha1(body).hexdigest()}
            for name, body in files.items()
        ]
    ).encode()


def load_elsewhere(source, prelude=""):
    command = [sys.executable, "-c", prelude + LOAD, str(source)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_a_repository_is_downloaded_once_and_then_needs_no_network(hub, tmp_path):
    first = load_elsewhere("acme/tiny")
    assert (first.returncode, first.stdout) == (0, ""), first.stderr
    assert "Downloading acme/tiny" in first.stderr
    hub.clear()
    shutil.rmtree(tmp_path / "hub")
    second = load_elsewhere("acme/tiny")
    assert (second.returncode, second.stdout, second.stderr, hub) == (0, "", "", [])


def test_a_download_that_is_in_the_hubs_cache_is_converted_offline(hub, tmp_path, monkeypatch):
    load_elsewhere("acme/tiny")
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert (done := load_elsewhere("acme/tiny")).returncode == 0, done.stderr


def test_a_process_ends_amid_a_download_that_nobody_waits_for(hub):
    prelude = """
import sys, threading, time
from huggingface_hub import file_download
from context_agent.models.local import load_engine
has_begun = threading.Event()
file_download.http_get = lambda *_, **__: has_begun.set() or time.sleep(600)
threading.Thread(target=load_engine, args=[sys.argv[1]], daemon=True).start()
sys.exit(not has_begun.wait(100))
"""
    assert load_elsewhere("acme/tiny", prelude).returncode == 0


def test_an_unsupported_repository_is_refused_before_its_weights_are_fetched(hub, model):
    write_llama(model, model_type="gemma")
    assert "'gemma'" in load_elsewhere("acme/tiny").stderr
    assert not [path for path in hub if "safetensors" in path]


def test_an_unknown_repository_is_named(hub):
    assert "ArgumentError: The model 'acme/none' is neither" in load_elsewhere("acme/none").stderr


def test_a_gated_repository_is_a_setup_error(hub):
    assert "SetupError: The model acme/gated is gated" in load_elsewhere("acme/gated").stderr


def test_no_network_is_a_setup_error(hub, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        failure = load_elsewhere("acme/tiny").stderr
    assert "SetupError: Cannot download the model acme/tiny (ConnectError" in failure


@pytest.mark.parametrize("source", ["./gone", "/gone/too", "~/gone", "gone", "a/b/c", ""])
def test_a_source_that_is_no_folder_or_repository_is_named(source):
    with pytest.raises(ArgumentError, match=repr(source)):
        load_engine(source)


def test_a_file_is_not_a_model(model):
    with pytest.raises(ArgumentError, match="neither the folder"):
        load_engine(str(model / "model.safetensors"))


def test_threads_and_spellings_share_one_engine(model, monkeypatch, capfd):
    monkeypatch.setenv("HOME", str(model.parent))
    with ThreadPoolExecutor(4) as pool:
        engines = set(pool.map(load_engine, [str(model), "~/tiny", f"{model}/", str(model)]))
    output = capfd.readouterr()
    assert (len(engines), output.out, output.err.count("Converting")) == (1, "", 1)


def test_racing_processes_convert_once(model):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(load_elsewhere, [model] * 3))
    assert [result.returncode for result in results] == [0, 0, 0]
    assert sum("Converting" in result.stderr for result in results) == 1


def test_a_changed_folder_is_converted_again_and_replaces_the_old(model):
    old = load_engine(str(model))
    before = list(old.generate(HELLO))
    write_llama(model, seed=1)
    new = load_engine(str(model))
    assert list(new.generate(HELLO)) != before
    assert list(new.folder.parent.iterdir()) == [new.folder]
    assert list(old.generate(HELLO)) == before


def test_a_killed_conversion_leaves_nothing_in_the_way(model):
    die_before_the_last_files = "import os, shutil; shutil.copyfile = lambda *_: os._exit(9)"
    assert load_elsewhere(model, die_before_the_last_files).returncode == 9
    engine = load_engine(str(model))
    assert list(engine.generate(HELLO))
    assert list(engine.folder.parent.iterdir()) == [engine.folder]


def test_a_full_disk_is_named_and_the_draft_removed(model, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "small")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SetupError, match=r"small.models: .*No space left on device"):
        load_engine(str(model))
    assert not list((tmp_path / "small").rglob("model.bin"))


@pytest.mark.parametrize("name", ["ctranslate2/model.bin", "tokenizer.json"])
def test_a_damaged_cache_says_what_to_delete(model, name):
    folder = load_engine(str(model)).folder
    os.truncate(folder / name, 100)
    assert f"delete {folder}\n" in load_elsewhere(model).stderr
