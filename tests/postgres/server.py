"""A private PostgreSQL server on loopback, for tests and benchmarks. It touches no other server."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

OWNER = "owner"


class NoPostgres(Exception):
    """This machine cannot run a server. The message says why."""


@contextmanager
def if_installed():
    """Skip a test whose server is missing, but not in CI."""
    try:
        yield
    except NoPostgres as error:
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(str(error))


def find_programs() -> Path:
    """The folder that holds `initdb` and `pg_ctl`."""
    folders = [Path(found).resolve().parent for found in [shutil.which("initdb")] if found]
    if pg_config := shutil.which("pg_config"):
        told = subprocess.run([pg_config, "--bindir"], capture_output=True, text=True)
        folders.append(Path(told.stdout.strip()))
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    for folder in folders:
        if all(shutil.which(name, path=folder) for name in ("initdb", "pg_ctl")):
            return folder
    raise NoPostgres(
        "PostgreSQL is not installed: found no initdb and pg_ctl on PATH, through pg_config or "
        "in /usr/lib/postgresql/*/bin"
    )


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """Runs for the length of a `with` block. `durable=False` spares the disk its syncs."""

    def __init__(self, *, durable: bool = False) -> None:
        self._programs = find_programs()
        self._account = unprivileged_account()
        self._durable = durable
        self._numbers = count(1)
        self.password = secrets.token_hex(12)
        self.port = free_port()

    def __enter__(self) -> "Server":
        # Variables such as PGHOSTADDR would send connections to someone's real server.
        self._hidden = {name: os.environ.pop(name) for name in list(os.environ) if name[:2] == "PG"}
        self._folder = Path(tempfile.mkdtemp(prefix="context-agent-postgres-"))
        self._data, self.log = self._folder / "data", self._folder / "log"
        try:
            self._create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if (self._data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)
        os.environ.update(self._hidden)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "-D", self._data, "-l", self.log)

    def stop(self, mode: str = "fast") -> None:
        """pg_ctl signals the process id in this server's own folder. "immediate" is a crash."""
        self._run("pg_ctl", "stop", "--wait", "-D", self._data, "-m", mode)

    def restart(self, mode: str = "fast") -> None:
        self.stop(mode)
        self.start()

    def url(self, database: str, *, user: str = OWNER, password: str | None = None) -> str:
        login = f"{user}:{quote(password or self.password, safe='')}"
        return f"postgresql://{login}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options: str = "") -> str:
        name = f"db{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return name

    def sql(self, statement: str, parameters=None, *, database: str = "postgres") -> list[tuple]:
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else []

    def connections(self, database: str) -> int:
        """How many context-agent holds to that database."""
        query = "SELECT count(*) FROM pg_stat_activity WHERE application_name = %s AND datname = %s"
        return self.sql(query, ["context-agent", database])[0][0]

    def _create(self) -> None:
        password_file = self._folder / "password"
        password_file.write_text(self.password)
        if self._account:
            for path in (self._folder, password_file):
                os.chown(path, self._account["user"], self._account["group"])
        login = "-U", OWNER, "-A", "scram-sha-256", "--pwfile", password_file
        self._run("initdb", "-D", self._data, "-E", "UTF8", "--no-locale", "--no-sync", *login)
        with (self._data / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                f"unix_socket_directories = ''\nfsync = {self._durable}\n"
            )

    def _run(self, program: str, *arguments: object) -> None:
        done = subprocess.run(
            [self._programs / program, *map(str, arguments)],
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **self._account,
        )
        if done.returncode:
            log = self.log.read_text()[-2000:] if self.log.exists() else ""
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}{log}")


def unprivileged_account() -> dict:
    """PostgreSQL and PgBouncer refuse to run as root."""
    if not hasattr(os, "geteuid") or os.geteuid():
        return {}
    import pwd

    accounts = {account.pw_name: account for account in pwd.getpwall()}
    if not (account := accounts.get("postgres") or accounts.get("nobody")):
        raise NoPostgres("PostgreSQL does not run as root, and there is no user postgres or nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
