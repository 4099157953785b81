"""Which contents chardet has found to be UTF-8, kept on disk for the next process.

Loading chardet costs a short process a sixth of its time, and the notes and skills that each prompt
needs seldom change. The file holds only checksums, so whatever overwrites it can do no harm.
"""

from contextlib import suppress

import xxhash

from context_agent.store import layout
from context_agent.store.backends.storage import Storage
from context_agent.store.formats.encodings import Encoding, encoding_of

_MOST_BYTES = 4096


def cached_encoding_of(storage: Storage, raw: bytes) -> Encoding:
    file, known = storage.cache_dir / layout.KNOWN_UTF8, b""
    with suppress(OSError):
        known = file.read_bytes()
    if (checksum := xxhash.xxh3_128_digest(raw)) in known:
        return Encoding()
    if (encoding := encoding_of(raw)) == Encoding():
        with suppress(OSError):  # as where no index has been saved, and so there is no folder
            file.touch(0o600)
            file.write_bytes((known + checksum)[-_MOST_BYTES:])
    return encoding
