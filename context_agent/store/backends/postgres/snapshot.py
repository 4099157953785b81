"""What a namespace held at one moment: the version of each file.

Versions are told apart by random tokens and not by counters, which would run through the same
numbers again in a database that was restored or created anew.
"""

import secrets
from dataclasses import dataclass, field

from context_agent.store.backends.postgres.file_versions import FileVersions


@dataclass(frozen=True)
class Snapshot:
    """The files of a namespace as of one commit."""

    revision: int = 0
    """Counts the commits, so that a host can ask for just the files written since."""
    digest: int = 0
    """A checksum of all versions, by which a host checks its list after adding those files."""
    erasure: int = 0
    """New whenever the hosts have to empty their caches."""
    files: FileVersions = field(default_factory=FileVersions)


def new_token() -> int:
    """Fits a `bigint`, and is never 0, which stands for nothing."""
    return secrets.randbits(63) or 1
