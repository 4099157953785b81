"""Images for tests."""

import random
import struct
import zlib


def png(seed=0, size=8):
    """A valid PNG of random pixels."""

    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    noise = random.Random(seed)
    rows = b"".join(b"\0" + noise.randbytes(3 * size) for _ in range(size))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", size, size, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def photo(seed=0, width=4000, height=3000):
    """A small file whose header gives it this size."""
    small = png(seed)
    return small[:16] + struct.pack(">II", width, height) + small[24:]
