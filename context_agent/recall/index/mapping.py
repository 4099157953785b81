"""Mapping a file into memory, where all processes share its pages.

Before Python 3.13, `mmap.mmap` keeps a descriptor open for each file, and a process with many
stores would run out of them. So this calls the system's own function.
"""

import ctypes
import mmap
import os
import sys
import weakref

import numpy as np

from context_agent.recall.index.postings import Array

if sys.platform == "linux":
    _libc = ctypes.CDLL(None, use_errno=True)
    _libc.mmap.restype = ctypes.c_void_p
    _libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long
    _libc.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t

    def map_file(descriptor: int, size: int) -> Array:
        """The file's bytes, which stay mapped as long as the array or any view of it lives."""
        flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
        address = _libc.mmap(None, size, mmap.PROT_READ, flags, descriptor, 0)
        if address == ctypes.c_void_p(-1).value:
            raise OSError(code := ctypes.get_errno(), os.strerror(code))
        data = np.asarray(memory := _Memory(address, size))
        weakref.finalize(memory, _libc.munmap, address, size).atexit = False
        return data

else:

    def map_file(descriptor: int, size: int) -> Array:
        raise OSError("files are mapped only on Linux")


class _Memory:
    """Shows NumPy a range of memory that may only be read."""

    def __init__(self, address: int, size: int) -> None:
        self.__array_interface__ = {
            "version": 3,
            "data": (address, True),
            "shape": (size,),
            "typestr": "|u1",
        }
