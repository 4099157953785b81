"""Tokens, and what the server does by default."""

from http.client import HTTPConnection

import httpx2
import pytest

from context_agent import Memory, limits
from context_agent.cli.main import main
from tests.server.harness import PATIENCE, eventually


@pytest.fixture
def stranger(served):
    headers = {"connection": "close"}
    with httpx2.Client(
        base_url=served.url, headers=headers, timeout=PATIENCE, trust_env=False
    ) as client:
        yield client


@pytest.mark.parametrize("headers", [{}, {"authorization": "Bearer ca-unknown"}])
def test_only_the_health_check_and_the_description_need_no_token(stranger, served, headers):
    assert served.url.startswith("http://127.0.0.1:")
    assert [stranger.get(path).status_code for path in ("/health", "/docs")] == [200, 200]
    paths = stranger.get("/openapi.json").json()["paths"] | {"/mcp": ["post"]}
    del paths["/health"]
    assert len(paths) == 10
    routes = [(method, path) for path in paths for method in paths[path]]
    assert {stranger.request(*route, headers=headers).status_code for route in routes} == {401}


def test_a_removed_token_fails_at_once_and_the_users_other_one_stays(ana, served, capsys):
    def token(*words):
        assert main(["token", *words, "--dir", str(served.directory)]) == 0
        return capsys.readouterr().out.strip()

    first_id = token("list", ana.name).split()[0]
    second = {"authorization": f"Bearer {token('add', ana.name)}"}
    assert ana.http.get("/memory/notes").status_code == 200
    token("remove", first_id)
    assert ana.http.get("/memory/notes").status_code == 401
    assert ana.http.get("/memory/notes", headers=second).status_code == 200
    token("remove", ana.name)
    assert ana.http.get("/memory/notes", headers=second).status_code == 401


def test_a_token_is_stored_only_as_a_hash(tmp_path, capsys):
    main(["token", "add", "ana", "--dir", str(tmp_path)])
    token = capsys.readouterr().out.strip().encode()
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert any(b"ana" in each for each in files)
    assert not any(token[3:] in each for each in files)


@pytest.mark.parametrize("name", ["../bo", "Ana", ".tokens", "a#b", "con", "sessions", ""])
def test_a_name_that_is_no_safe_folder_is_refused(tmp_path, capsys, name):
    assert main(["token", "add", name, "--dir", str(tmp_path)]) == 1
    assert capsys.readouterr().out == ""


def test_users_are_never_put_inside_a_store(tmp_path, capsys, monkeypatch):
    Memory(tmp_path / ".context_agent").close()
    monkeypatch.chdir(tmp_path)
    assert main(["token", "add", "ana", "--dir", ".context_agent"]) == 1
    assert "is a store" in capsys.readouterr().err
    monkeypatch.delenv("CONTEXT_AGENT_DIR")
    assert main(["token", "add", "ana"]) == 0
    assert (tmp_path / ".context_agent_users/.tokens").is_dir()


def test_no_field_chooses_another_users_store(ana, join, served):
    ana.say("My ferret is called Biscotti", headers={"X-Session-Id": "pets"})
    bo = join(served)
    headers = {"X-Session-Id": f"../../{ana.name}/sessions/pets", "X-OpenWebUI-User-Id": ana.name}
    bo.say("What is my ferret called?", headers=headers, metadata={"user": ana.name})
    assert "Biscotti" not in bo.prompt
    assert ana.transcripts() == [["My ferret is called Biscotti", "Fine."]]


def test_cors_is_off_unless_an_origin_is_allowed(ana, serve, join, tmp_path):
    def allowed(person, origin):
        headers = {"origin": origin, "access-control-request-method": "POST"}
        response = person.http.options("/v1/chat/completions", headers=headers)
        return response.headers.get("access-control-allow-origin")

    page = "http://localhost:3000"
    assert allowed(ana, page) is None
    bo = join(serve(tmp_path / "users", "--allow-origin", page))
    assert (allowed(bo, page), allowed(bo, "http://localhost:3001")) == (page, None)


def test_an_oversized_body_is_refused_unread(ana, served):
    connection = HTTPConnection(served.url.removeprefix("http://"), timeout=PATIENCE)
    headers = {"authorization": f"Bearer {ana.token}", "content-length": limits.BODY_BYTES + 1}
    connection.request("POST", "/v1/chat/completions", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_the_log_holds_no_text_and_no_token(ana, served):
    ana.say("Remember that I fear narwhals.", reply="Narwhals, noted.")
    ana.found("narwhals")
    ana.http.post("/memory/record", json={"message": "narwhals", "reply": [{"role": "narwhals"}]})
    ana.http.post("/mcp", json={"method": "narwhals"})
    eventually(lambda: "/memory/search" in served.log)
    assert "narwhals" not in served.log.lower()
    assert ana.token not in served.log
