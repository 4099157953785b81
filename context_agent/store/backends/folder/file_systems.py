"""Whether a path lies on a local file system, every change to which passes through this kernel.

Only Linux is asked. A type that is not listed here counts as remote, as NFS, SMB, FUSE, 9p and
virtiofs are.
"""

import os
import re
import sys
from pathlib import Path

MOUNT_TABLE = Path("/proc/self/mountinfo")

_LOCAL_TYPES = frozenset(
    {"bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}
)


def reports_changes(path: Path) -> bool:
    """Whether inotify learns of every change there, and under the name that a listing gives."""
    other = path.parent / path.name.swapcase()
    ignores_case = other != path and os.path.exists(other) and other.samefile(path)  # noqa: PTH110
    return is_local(path) and not ignores_case


def is_local(path: Path) -> bool:
    """True only if that is known."""
    if sys.platform != "linux":
        return False
    try:
        return _types_by_mount().get(_mount_id(path)) in _LOCAL_TYPES
    except OSError:  # no /proc, or no way to the path: it is not known
        return False


def _types_by_mount() -> dict[int | None, str]:
    lines = (line.split(b" ") for line in MOUNT_TABLE.read_bytes().splitlines())
    return {int(fields[0]): os.fsdecode(fields[fields.index(b"-", 6) + 1]) for fields in lines}


def _mount_id(path: Path) -> int | None:
    """The kernel is asked, as comparing paths goes wrong where one mount covers another."""
    descriptor = os.open(path, getattr(os, "O_PATH", os.O_RDONLY))
    try:
        details = Path(f"/proc/self/fdinfo/{descriptor}").read_bytes()
    finally:
        os.close(descriptor)
    match = re.search(rb"^mnt_id:\s*(\d+)", details, re.MULTILINE)
    return int(match[1]) if match else None
