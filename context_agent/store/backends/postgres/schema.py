"""The tables, which the first connection to a database creates.

Names, paths and contents are `bytea`, so no character and no server encoding can be at odds with
them. A namespace's key is the SHA-256 of its name, and one query of its row tells a host whether
anything has changed. An append adds a chunk, so a host fetches only those that it lacks. A receipt
shows after a lost connection whether a commit went through; it is kept for ten minutes.
"""

from psycopg.errors import InsufficientPrivilege, InvalidSchemaName

from context_agent.errors import StoreError
from context_agent.store.backends.postgres.connection import Connection

VERSION = 1

_CREATION_LOCK = int.from_bytes(b"ctxagent")
_TABLES = f"""
CREATE TABLE context_agent_schema (version integer NOT NULL);
INSERT INTO context_agent_schema VALUES ({VERSION});
CREATE TABLE context_agent_namespaces (
    namespace bytea PRIMARY KEY,
    name bytea NOT NULL,
    revision bigint NOT NULL,
    digest bigint NOT NULL,
    erasure bigint NOT NULL
);
CREATE TABLE context_agent_files (
    namespace bytea REFERENCES context_agent_namespaces ON DELETE CASCADE,
    path bytea,
    size bigint NOT NULL,
    token bigint NOT NULL,
    origin bigint NOT NULL,
    revision bigint NOT NULL,
    PRIMARY KEY (namespace, path)
);
CREATE TABLE context_agent_chunks (
    namespace bytea REFERENCES context_agent_namespaces ON DELETE CASCADE,
    origin bigint,
    end_at bigint,
    token bigint NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (namespace, origin, end_at)
);
-- ANALYZE would copy samples of the text into pg_statistic, where no erasure reaches.
ALTER TABLE context_agent_chunks ALTER data SET STATISTICS 0;
CREATE TABLE context_agent_receipts (
    namespace bytea REFERENCES context_agent_namespaces ON DELETE CASCADE,
    made_at timestamptz,
    token bigint,
    PRIMARY KEY (namespace, made_at, token)
);
"""
_EXISTS = """
SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relname = 'context_agent_schema' AND nspname = ANY (current_schemas(false))
"""


def ensure(connection: Connection, *, create: bool = True) -> None:
    """Where the tables exist, this needs no right but to read them."""
    if not connection.execute(_EXISTS).rowcount:
        if not create:
            raise StoreError("the database holds no store: it has none of context-agent's tables")
        _create(connection)
    [(version,)] = connection.execute("SELECT max(version) FROM context_agent_schema")
    check(version)


def check(version: int | None) -> None:
    if version is None:
        raise StoreError("the table context_agent_schema has lost its row. Restore the database.")
    if version > VERSION:
        raise StoreError(
            f"the database's schema version {version} is newer than this context-agent, which "
            f"reads up to version {VERSION}. Upgrade context-agent."
        )


def _create(connection: Connection) -> None:
    connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [_CREATION_LOCK])
    if not connection.execute(_EXISTS).rowcount:  # another replica may have come first
        try:
            connection.execute(_TABLES)
        except (InsufficientPrivilege, InvalidSchemaName) as error:
            raise StoreError(
                f"cannot create context-agent's tables: {error.diag.message_primary}. "
                "Open any namespace once with a role that may create tables."
            ) from None
    connection.execute("COMMIT")
