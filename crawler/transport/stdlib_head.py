"""Makes http.client, which is under requests, read a reply's head rightly.

It takes a 103 for the reply, and so the real one for the next request's. It takes a head that
breaks off for a whole one, and drops every header after a malformed line, Content-Encoding too.
"""

import http.client
import re
from functools import cache
from io import BufferedIOBase, BytesIO
from typing import Any, cast

_LONGEST_HEAD = 300_000
_INTERIM = re.compile(rb"HTTP/\S+\s+1\d\d")
_FIELD = re.compile(rb"[!-9;-~]+:|[ \t]")


class _Response(http.client.HTTPResponse):
    def begin(self) -> None:
        socket_file = self.fp
        self.fp = cast(Any, BytesIO(_final_head(socket_file)))
        try:
            super().begin()
        finally:
            self.fp = socket_file


def _final_head(file: BufferedIOBase) -> bytes:
    room, lines = _LONGEST_HEAD, list[bytes]()
    while (line := file.readline(room)).endswith(b"\n"):
        room -= len(line)
        if not lines and not line.startswith(b"HTTP/"):
            raise http.client.BadStatusLine(repr(line[:40]))
        if line not in (b"\r\n", b"\n"):
            lines += [line] if not lines or _FIELD.match(line) else []
        elif _INTERIM.match(lines[0]):
            lines.clear()
        else:
            return b"".join([*lines, line])
    raise http.client.RemoteDisconnected("the head of the reply did not end")


@cache
def with_whole_heads(connection: type[Any]) -> type[Any]:
    """A subclass of any of urllib3's connections."""
    if connection.response_class is _Response:
        return connection
    return type(connection.__name__, (connection,), {"response_class": _Response})
