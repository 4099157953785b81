"""Runs one command beside a mock model. `sandbox.py` starts this in a new network namespace.

Standard input holds the command and the replies. Standard output gets what the model was asked.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
from pathlib import Path

from context_agent import ToolCall
from tests.providers.server import ProviderServer

PORT = 8800  # always free, as the namespace is new
PATIENCE = 600
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


class MockModel(ProviderServer):
    """Checks no request, and repeats its last reply, since a client may ask more than once."""

    def _reply(self, api, body):
        api.rules = ()
        if len(self.replies) == 1:
            self.replies.append(self.replies[0])
        return super()._reply(api, body)


def main():
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "a network is within reach"
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    order = json.load(sys.stdin)
    with MockModel(PORT) as model:
        model.replies.extend(r if isinstance(r, str) else ToolCall(*r) for r in order["replies"])
        done = subprocess.run(
            order["command"],
            cwd=order["folder"],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            timeout=PATIENCE,
        )
    json.dump(model.requests, sys.stdout)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
