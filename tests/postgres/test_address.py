"""URLs, namespaces, and keeping the password to ourselves."""

import logging
import traceback
from urllib.parse import quote

import pytest

from context_agent import ArgumentError, ContextAgentError, StoreError
from context_agent.store.backends.location import open_storage
from context_agent.store.backends.postgres.address import parse

pytest_plugins = ["tests.postgres.fixtures"]


def all_text(error):
    """Also of the exceptions that a traceback would leave out."""
    texts = []
    while error:
        texts += [repr(error), *traceback.format_exception_only(error)]
        error = error.__cause__ or error.__context__
    return "".join(texts)


@pytest.mark.parametrize("ending", ["", "#"])
def test_a_url_needs_a_namespace(ending):
    with pytest.raises(ArgumentError, match="names no namespace"):
        parse(f"postgresql://me:secret@127.0.0.1/db{ending}")


def test_any_text_is_a_namespace_of_its_own(server, opened):
    names = ["a", "A", "a ", "%61", "a/b", "a#b", "a?b=c", "a@b.example", "'; DROP TABLE x; --"]
    names += ["\0", "a\0", "\n", "牙医", "\udc80", "..", "x" * 20_000]
    database = server.url(server.new_database("ENCODING 'LATIN1' TEMPLATE template0"))
    storages = [opened(f"{database}#{name}") for name in names]
    for n, storage in enumerate(storages):
        storage.append("牙.md", b"%d" % n)
    assert [int(storage.read("牙.md")) for storage in storages] == list(range(len(names)))
    assert len({storage.cache_dir for storage in storages}) == len(names)
    assert len({storage.location for storage in storages}) == len(names)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://{user}:{escaped}@{host}/{database}#alice",
        "postgres://{host}/{database}?user={user}&password={escaped}#alice",
    ],
)
def test_an_escaped_password_logs_in_and_shows_nowhere(server, opened, caplog, form):
    caplog.set_level(logging.DEBUG, "psycopg")
    database, password = server.new_database(), "tiger#@%/?& :lily"
    server.sql(f"CREATE ROLE {database}_user SUPERUSER LOGIN PASSWORD '{password}'")
    parts = {"user": f"{database}_user", "host": f"127.0.0.1:{server.port}", "database": database}
    storage = opened(form.format(escaped=quote(password, safe=""), **parts))
    storage.append("a.md", b"x")
    assert storage.location == f"postgresql://127.0.0.1:{server.port}/{database}#alice"
    pool = storage._cache.database
    shown = f"{storage!r} {vars(storage)} {vars(pool)} {storage.cache_dir} {caplog.text}"
    assert "tiger" not in shown and "lily" not in shown


@pytest.mark.parametrize("password", ["tiger@lily", "tiger%lily", "tiger:lily", "tiger lily"])
def test_a_bare_character_that_leaves_no_doubt_is_taken_as_it_is(password):
    address, _ = parse(f"postgresql://me:{password}@127.0.0.1/db#alice")
    assert dict(address.parameters)["password"] == password


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:tiger#lily@127.0.0.1/db#alice",
        "postgresql://me:4471#lily@127.0.0.1/db",
        "postgresql://me:tiger/lily@127.0.0.1/db#alice",
        "postgresql://me:tiger?lily@127.0.0.1/db#alice",
        "postgresql://me:tiger@lily#x@127.0.0.1/db#alice",
        "postgresql://me:tiger%00lily@127.0.0.1/db#alice",
        "postgresql://me:tiger\udc80lily@127.0.0.1/db#alice",
        "postgresql://me:tiger@[::1/db#alice",
        "postgresql://me:tiger@127.0.0.1:lily/db#alice",
        "postgresql://me:tiger/db#alice",
        "postgresql://127.0.0.1/db?password=tiger%lily#alice",
        "postgresql://127.0.0.1/db?password=tiger&lily#alice",
        "postgresql://127.0.0.1/db?password=tiger#lily#alice",
        "postgresql://127.0.0.1/db?pasword=tiger#alice",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(ArgumentError, match="is not of the form") as caught:
        parse(url)
    assert not any(part in all_text(caught.value) for part in ("tiger", "lily", "4471"))


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("postgresql://owner:tigerlily@{host}/postgres#alice", "authentication failed"),
        ("postgresql://owner@{host}/postgres?password=tiger#lily", "authentication failed"),
        ("postgresql://owner:tigerlily@{host}/postgres?sslmode=odd#alice", "invalid sslmode"),
        ("postgresql://owner:{right}@{host}/missing#alice", '"missing" does not exist'),
        # A password with a bare @, / and #, whose pieces read as a host and a database.
        ("postgresql://owner:{right}@{host}/tiger#lily@host/db#alice", "does not exist"),
        ("postgresql+psycopg://owner:tigerlily@{host}/postgres#alice", "or a postgresql:// URL"),
        ("host=127.0.0.1 password=tigerlily", "or a postgresql:// URL"),
    ],
)
def test_a_refused_login_names_its_cause_but_not_the_password(server, form, cause, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(ContextAgentError, match=cause) as caught:
        open_storage(form.format(host=f"127.0.0.1:{server.port}", right=server.password))
    text = all_text(caught.value) + caplog.text
    assert not any(part in text for part in ("tiger", "lily", server.password))


def test_a_url_that_is_no_string_is_not_quoted():
    with pytest.raises(ArgumentError, match=r"not another address$"):
        open_storage(b"postgresql://me:tigerlily@127.0.0.1/db#alice")


def test_a_wrong_password_is_tried_once(server, proxy):
    attempts = []
    proxy.on_request = lambda data: attempts.append(data) if b"user\0owner" in data else None
    with pytest.raises(StoreError, match="authentication failed"):
        open_storage(proxy.reroute(server.url("postgres", password="wrong")) + "#alice")
    assert len(attempts) == 1
