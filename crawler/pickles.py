"""Messages between this program's own processes: each is a pickle behind its length.

They are only for sockets that nothing else can open, and are never stored.
"""

import asyncio
import pickle
import struct
from collections.abc import Callable
from io import BytesIO
from typing import Any

_LENGTH = struct.Struct("!Q")


def framed(message: object, pickler: type[pickle.Pickler] = pickle.Pickler) -> bytes:
    buffer = BytesIO()
    buffer.seek(_LENGTH.size)
    pickler(buffer, pickle.HIGHEST_PROTOCOL).dump(message)
    length = buffer.tell() - _LENGTH.size
    buffer.seek(0)
    buffer.write(_LENGTH.pack(length))
    return buffer.getvalue()


async def receive(reader: asyncio.StreamReader) -> Any:
    """Raises EOFError or OSError if the other process has gone."""
    (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
    return pickle.loads(await reader.readexactly(length))


def next_pickle(read_exactly: Callable[[int], bytes]) -> bytes:
    """Blocks. It is empty if the other process has gone."""
    head = read_exactly(_LENGTH.size)
    return head and read_exactly(*_LENGTH.unpack(head))
