"""A private PgBouncer in transaction mode, on loopback, in front of the tests' own server."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from tests.postgres.server import OWNER, NoPostgres, Server, free_port, unprivileged_account

_SETTINGS = """
[databases]
{database} = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = {size}
server_round_robin = 1
"""


class PgBouncer:
    """Runs for the length of a `with` block, and shares `size` connections to a new database."""

    def __init__(self, server: Server, size: int) -> None:
        self._program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
        if not self._program:
            raise NoPostgres("PgBouncer is not installed: found none on PATH or in /usr/sbin")
        self._server, self._size, self._account = server, size, unprivileged_account()
        self.database, self.port = server.new_database(), free_port()

    def __enter__(self) -> "PgBouncer":
        self._folder = Path(tempfile.mkdtemp(prefix="context-agent-pgbouncer-"))
        settings = _SETTINGS.format(
            database=self.database, server_port=self._server.port, port=self.port, size=self._size
        )
        (self._folder / "settings.ini").write_text(settings)
        (self._folder / "users").write_text(f'"{OWNER}" "{self._server.password}"\n')
        if self._account:
            for path in (self._folder, *self._folder.iterdir()):
                os.chown(path, self._account["user"], self._account["group"])
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        log = self._folder / "log"
        with log.open("a") as output:
            self._process = subprocess.Popen(
                [self._program, "settings.ini"],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **self._account,
            )
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.01)
        raise RuntimeError(f"pgbouncer failed:\n{log.read_text()}")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def log(self) -> str:
        return (self._folder / "log").read_text()

    def url(self, database: str | None = None, **login: str) -> str:
        direct = self._server.url(database or self.database, **login)
        return direct.replace(f":{self._server.port}/", f":{self.port}/")
