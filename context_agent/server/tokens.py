"""Who the server's users are: their tokens, and where each one's store lies. Needs no extra."""

import hashlib
import re
import secrets
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from context_agent.errors import ArgumentError, DamagedFileError, StoreError
from context_agent.messages import now
from context_agent.store import layout
from context_agent.store.backends.location import names_folder
from context_agent.store.sharing import was_store
from context_agent.store.store import Store

_STORE = ".tokens"
"""Lies beside the users' stores. No user's name starts with a dot."""
_FILE = "tokens.json"
_NAME = r"[a-z0-9][a-z0-9._@+-]{0,63}"
"""In lower case, as some disks would give Ana and ana the same folder."""
_GRACE_SECONDS = 300
"""Chats outlast a database's restart, but a host that is cut off from it sees no removal."""


class Token(NamedTuple):
    id: str
    """The start of its hash."""
    user: str
    created: str


def store_of(directory: str, user: str) -> str:
    """A folder in the directory, or a namespace, after the URL's own if it has one."""
    if names_folder(directory):
        return str(Path(directory, user))
    address, _, prefix = directory.partition("#")
    return f"{address}#{prefix}/{user}" if prefix else f"{address}#{user}"


class Tokens:
    """The hashes of a directory's tokens. A token is random, so a fast hash is enough."""

    def __init__(self, directory: str) -> None:
        if names_folder(directory) and was_store(Path(directory).expanduser()):
            raise ArgumentError(
                f"{directory} is a store, and would read the stores of all users within it. "
                "Name a folder of their own with --dir."
            )
        self._location = store_of(directory, _STORE)
        Store.open(self._location).storage.close()  # creates the folder or the tables
        # A reader has its own connections, and soon gives up on a database that is down.
        self._reader = Store.open(self._location, read_only=True)
        self._last_read: dict[str, Any] = {}
        self._trusted_until = 0.0

    def add(self, user: str) -> str:
        """Returns the new token, which is stored nowhere."""
        if not re.fullmatch(_NAME, user) or user == layout.SESSIONS or layout.is_text(user):
            raise ArgumentError(
                f"{user!r:.80} cannot be a user's name. Use up to 64 lower-case letters, digits "
                "and . _ @ + -, but no name of a store's own, such as sessions or notes.md."
            )
        token = f"ca-{secrets.token_urlsafe(32)}"
        entry = {"user": layout.check_name("the user", user), "created": str(now().date())}
        self._change(lambda record: record | {_hash(token): entry})
        return token

    def remove(self, name: str) -> int:
        """Remove a user's tokens, or the one with this id, and count them. The store stays."""
        if not (ids := {each.id for each in self.all() if name in (each.id, each.user)}):
            raise ArgumentError(f"No token has the user or the id {name!r:.40}.")
        self._change(lambda record: {k: v for k, v in record.items() if k[:8] not in ids})
        return len(ids)

    def all(self) -> list[Token]:
        record = self._reader.read_json(_FILE)
        return [token for key in record if (token := _token_in(record, key))]

    def user_of(self, token: str) -> str | None:
        """It asks the storage each time, so a removal counts at once on every host."""
        try:
            record = self._last_read = self._reader.read_json(_FILE)
            self._trusted_until = time.monotonic() + _GRACE_SECONDS
        except StoreError as error:
            # A removal by another account can leave a file that the server may not read.
            if isinstance(error, DamagedFileError) or names_folder(self._location):
                self._trusted_until = 0.0
            if time.monotonic() >= self._trusted_until:
                raise
            record = self._last_read
        found = _token_in(record, _hash(token))
        return found.user if found else None

    def close(self) -> None:
        self._reader.storage.close()

    def _change(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        store = Store.open(self._location)
        with closing(store.storage), store.lock():
            store.write_json(_FILE, change(store.read_json(_FILE)))


def _token_in(record: dict[str, Any], key: str) -> Token | None:
    """A name that was edited by hand could lead to any folder, so it is checked again."""
    entry = record.get(key)
    if isinstance(entry, dict) and re.fullmatch(_NAME, user := str(entry.get("user", ""))):
        return Token(key[:8], user, str(entry.get("created")))
    return None


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
