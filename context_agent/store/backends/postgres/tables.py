"""Every statement about a namespace. Names, paths and text reach the server only as parameters."""

import hashlib
import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from psycopg.errors import LockNotAvailable

from context_agent.errors import StoreError
from context_agent.store.backends.postgres import schema
from context_agent.store.backends.postgres.connection import Connection
from context_agent.store.backends.postgres.file_cache import CachedFile
from context_agent.store.backends.postgres.snapshot import Snapshot, Version

IDLE_SECONDS = 15
"""The server takes the lock from a host that has sent no query for this long."""

RECEIPT_SECONDS = 600

_CHUNK_BYTES = 1_000_000
_STATEMENT_BYTES = 4_000_000

# Each statement after the lock has to see what the last holder committed, whatever the default is.
# Statements that travel together can have no parameters, so these hold numbers and a hash.
_BEGIN = """
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = 250;
SET LOCAL idle_in_transaction_session_timeout = {idle:d};
SELECT pg_advisory_xact_lock({lock:d});
SELECT version, coalesce(revision, 0), coalesce(digest, 0), coalesce(erasure, 0)
FROM (SELECT max(version) AS version FROM context_agent_schema) AS latest
LEFT JOIN context_agent_namespaces ON namespace = decode('{key}', 'hex')
"""
_HEAD = "SELECT revision, digest, erasure FROM context_agent_namespaces WHERE namespace = %s"
_FILES_SINCE = """
SELECT n.revision, n.digest, n.erasure, f.path, f.size, f.token, f.origin
FROM context_agent_namespaces n
LEFT JOIN context_agent_files f ON f.namespace = n.namespace AND f.revision > %s
WHERE n.namespace = %s
"""
_TOKENS = "SELECT string_agg(int8send(token), '') FROM context_agent_files WHERE namespace = %s"
# The bytes that the host has cached are skipped only if their last chunk is still in the file.
_CHUNKS = """
SELECT c.end_at, c.data, f.size, f.token, f.origin
FROM context_agent_files f
LEFT JOIN context_agent_chunks c
  ON c.namespace = f.namespace AND c.origin = f.origin AND c.end_at > coalesce((
    SELECT end_at FROM context_agent_chunks
    WHERE namespace = f.namespace AND origin = f.origin AND end_at = %s AND token = %s), 0)
WHERE f.namespace = %s AND f.path = %s
"""
_WRITE_CHUNKS = """
INSERT INTO context_agent_chunks
SELECT %(key)s, * FROM unnest(
    %(chunk_origins)s::bigint[], %(ends)s::bigint[], %(chunk_tokens)s::bigint[], %(data)b::bytea[])
"""
_WRITE_FILES = f"""
WITH head AS (
    INSERT INTO context_agent_namespaces
    VALUES (%(key)s, %(name)s, %(revision)s, %(digest)s, %(erasure)s)
    ON CONFLICT (namespace) DO UPDATE
    SET revision = excluded.revision, digest = excluded.digest, erasure = excluded.erasure
), written AS (
    INSERT INTO context_agent_files
    SELECT %(key)s, *, %(revision)s FROM unnest(
        %(paths)b::bytea[], %(sizes)s::bigint[], %(tokens)s::bigint[], %(origins)s::bigint[])
    ON CONFLICT (namespace, path) DO UPDATE
    SET size = excluded.size, token = excluded.token, origin = excluded.origin,
        revision = excluded.revision
), deleted AS (
    DELETE FROM context_agent_files
    WHERE namespace = %(key)s AND path = ANY (%(deleted)s::bytea[])
), replaced AS (
    DELETE FROM context_agent_chunks
    WHERE namespace = %(key)s AND origin = ANY (%(replaced)s::bigint[])
), chunks AS ({_WRITE_CHUNKS}
), expired AS (
    DELETE FROM context_agent_receipts
    WHERE namespace = %(key)s AND made_at < now() - interval '{RECEIPT_SECONDS} seconds'
)
INSERT INTO context_agent_receipts VALUES (%(key)s, clock_timestamp(), %(receipt)s)
"""
_RECEIPT = "SELECT FROM context_agent_receipts WHERE namespace = %s AND token = %s"

Head = tuple[int, ...]
"""A namespace's revision, digest and erasure."""


class Write(NamedTuple):
    version: Version
    tail: bytes
    """The end of the file that is not stored yet: all of it, unless it was only appended to."""


class Tables:
    """Reads and writes one namespace's rows, on the connection that it is given."""

    def __init__(self, namespace: str) -> None:
        self._name = _encode(namespace)
        self.key = hashlib.sha256(self._name).digest()

    def begin(self, connection: Connection) -> Head | None:
        """Start a transaction that holds the lock. None if the lock is busy."""
        idle, lock = round(1000 * IDLE_SECONDS), int.from_bytes(self.key[:8], signed=True)
        statements = _BEGIN.format(idle=idle, lock=lock, key=self.key.hex())
        try:
            [(version, *head)] = connection.execute(statements, prepare=False).set_result(-1)
        except LockNotAvailable:
            connection.execute("ROLLBACK")
            return None
        schema.check(version)
        return tuple(head)

    def head(self, connection: Connection) -> Head:
        return connection.execute(_HEAD, [self.key]).fetchone() or (0, 0, 0)

    def snapshot(self, connection: Connection, known: Snapshot, head: Head) -> Snapshot:
        """The namespace as of `head` or later: `known` itself, with no query, if that is it."""
        if head == (known.revision, known.digest, known.erasure):
            return known
        (revision, digest, erasure), newer = self._files_since(connection, known.revision)
        present = known.updated(newer)
        if present.digest != digest:  # files were deleted, which leaves no row to say so
            tokens = self._tokens(connection)
            gone = [path for path, version in present.files.items() if version.token not in tokens]
            present = present.updated(dict.fromkeys(gone))
        if present.digest != digest:  # a backup was restored, or a commit came in between
            (revision, digest, erasure), every = self._files_since(connection, 0)
            present = Snapshot().updated(every)
        return present._replace(revision=revision, erasure=erasure)

    def fetch(
        self, connection: Connection, path: str, known: CachedFile | None
    ) -> CachedFile | None:
        """A file, of which only the part that follows `known` is sent if it has just grown."""
        size, token, _ = known.version if known else (0, 0, 0)
        parameters = [size, token, self.key, _encode(path)]
        rows = connection.execute(_CHUNKS, parameters, binary=True).fetchall()
        if not rows:
            return None
        version = Version(*rows[0][2:])
        chunks = [row[1] for row in sorted(rows) if row[0]]
        missing = version.size - sum(map(len, chunks))
        if missing and not (known and missing == size):
            raise StoreError(f"cannot read {path}: context_agent_chunks has lost a part of it")
        return CachedFile(version, b"".join([known.data, *chunks] if known and missing else chunks))

    def write(
        self,
        connection: Connection,
        before: Snapshot,
        after: Snapshot,
        writes: Mapping[str, Write | None],
        receipt: int,
    ) -> None:
        written = {path: write.version for path, write in writes.items() if write}
        origins = [version.origin for version in written.values()]
        replaced = {old.origin for path in writes if (old := before.files.get(path))}
        parameters = {
            "key": self.key,
            "name": self._name,
            "revision": after.revision,
            "digest": after.digest,
            "erasure": after.erasure,
            "paths": list(map(_encode, written)),
            "sizes": [version.size for version in written.values()],
            "tokens": [version.token for version in written.values()],
            "origins": origins,
            "deleted": [_encode(path) for path in writes if path not in written],
            "replaced": list(replaced.difference(origins)),
            "receipt": receipt,
        }
        batches = _chunk_batches(writes)
        connection.execute(_WRITE_FILES, parameters | _chunk_columns(next(batches, [])))
        for rows in batches:
            connection.execute(_WRITE_CHUNKS, {"key": self.key} | _chunk_columns(rows))

    def has_receipt(self, connection: Connection, receipt: int) -> bool:
        return bool(connection.execute(_RECEIPT, [self.key, receipt]).rowcount)

    def _tokens(self, connection: Connection) -> set[int]:
        """Those of all files, as one value, which is far quicker to send than their rows."""
        [(packed,)] = connection.execute(_TOKENS, [self.key], binary=True)
        return set(struct.unpack(f">{len(packed) // 8}q", packed)) if packed else set()

    def _files_since(
        self, connection: Connection, revision: int
    ) -> tuple[Head, dict[str, Version]]:
        rows = connection.execute(_FILES_SINCE, [revision, self.key], binary=True).fetchall()
        files = {row[3].decode(errors="surrogatepass"): Version(*row[4:]) for row in rows if row[3]}
        return rows[0][:3] if rows else (0, 0, 0), files


def _chunk_columns(rows: list[tuple[Any, ...]]) -> dict[str, Any]:
    names = "chunk_origins", "ends", "chunk_tokens", "data"
    return {name: [row[n] for row in rows] for n, name in enumerate(names)}


def _chunk_batches(writes: Mapping[str, Write | None]) -> Iterator[list[tuple[Any, ...]]]:
    """Rows of the chunks table, few enough at a time that no statement times out."""
    rows: list[tuple[Any, ...]] = []
    room = _STATEMENT_BYTES
    for (size, token, origin), tail in filter(None, writes.values()):
        for start in range(0, len(tail), _CHUNK_BYTES):
            data = tail[start : start + _CHUNK_BYTES]
            rows.append((origin, size - len(tail) + start + len(data), token, data))
            if (room := room - len(data)) <= 0:
                yield rows
                rows, room = [], _STATEMENT_BYTES
    if rows:
        yield rows


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
