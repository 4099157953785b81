"""Reading a `postgresql://…#namespace` URL without ever repeating its password.

libpq quotes what it cannot parse, and a password with a bare `#` or `/` is cut up into a host, a
database or a namespace. So a refusal quotes nothing, and errors are masked before they are shown.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from context_agent.errors import ArgumentError

_FORM = "postgresql://user:password@host:port/database#namespace"
_ESCAPES = "In a password, write # as %23, / as %2F, ? as %3F, & as %26 and % as %25."
_URL = re.compile(r"\w+://(?:([^/?]*)@)?([^/?]*)/?([^?]*)(.*)", re.DOTALL)
_ENVIRONMENT = {
    "host": "PGHOST",
    "hostaddr": "PGHOSTADDR",
    "port": "PGPORT",
    "dbname": "PGDATABASE",
    "user": "PGUSER",
    "service": "PGSERVICE",
    "options": "PGOPTIONS",
}


@dataclass(frozen=True)
class Address:
    """One database, and how to log in to it."""

    parameters: tuple[tuple[str, str], ...] = field(repr=False)
    is_read_only: bool = False
    """Then no table is created, and a fault is soon given up on, as no write is at stake."""

    @property
    def identity(self) -> tuple[str, ...]:
        """All that decides which tables are reached."""
        return tuple(self._setting(name) for name in _ENVIRONMENT)

    def __str__(self) -> str:
        host = self._setting("host") or self._setting("hostaddr") or self._setting("service")
        database = self._setting("dbname") or self._setting("user")
        return f"postgresql://{host}:{self._setting('port') or 5432}/{database}"

    def masked(self, text: str, *, wholly: bool = False) -> str:
        """The text without the password or, `wholly`, without any part of the address."""
        for name, value in sorted(self.parameters, key=lambda pair: -len(pair[1])):
            if value and (wholly or name.endswith("password")):
                text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "***", text)
        return f"{text} {_ESCAPES}" if wholly else text

    def _setting(self, name: str) -> str:
        return dict(self.parameters).get(name) or os.environ.get(_ENVIRONMENT[name], "")


def parse(url: str) -> tuple[Address, str]:
    """The database, and the namespace: all that follows the first `#`, just as it stands.

    It is not percent-decoded, so two different user names can never come to share a memory.
    """
    head, _, namespace = url.partition("#")
    parameters = _parameters(head)
    cut_in_login = "@" in namespace and head.count("/") < 3
    cut_in_query = re.search(r"password=[^&]*$", head) and re.search("[#&]", namespace)
    if parameters is None or cut_in_login or cut_in_query:
        raise ArgumentError(f"The database URL is not of the form {_FORM}. {_ESCAPES}")
    if not namespace:
        raise ArgumentError(
            f"The database URL names no namespace. End it with one, such as #alice: {_FORM}"
        )
    return Address(tuple(sorted(parameters.items()))), namespace


def is_ambiguous(url: str) -> bool:
    """Whether what reads as the host and the database could be the rest of a password."""
    return bool(re.match(r"\w+://[^/?#]*:.*[/?#].*@", url, re.DOTALL))


def _parameters(head: str) -> dict[str, str] | None:
    match = _URL.fullmatch(head)
    if not match or "@" in match[3] or re.search("[\0\ud800-\udfff]", unquote(head)):
        return None
    login, hosts, database, query = match.groups("")
    user, _, password = map(unquote, login.partition(":"))
    found = {name: value for name, value in (("user", user), ("password", password)) if value}
    with suppress(psycopg.Error, UnicodeError):  # its message would quote the URL
        given = conninfo_to_dict(f"postgresql://{hosts}/{database}{query}")
        found |= {name: str(value) for name, value in given.items()}
        if re.fullmatch(r"[\d,]*", found.get("port", "")):
            return found
    return None
