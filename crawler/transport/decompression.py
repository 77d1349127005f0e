"""Undoes a body's Content-Encoding as it arrives.

The clients' own decoders take half a stream for the whole, or refuse junk that browsers ignore.
"""

import zlib
from collections.abc import Callable, Sequence
from typing import Protocol

import brotli

from crawler.zstd import zstd

_MOST_CODINGS = 5
_MAGIC_SIZE = 2


class CorruptBody(Exception):
    """The body is not what its Content-Encoding says."""


class _Stream(Protocol):
    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Brotli:
    unused_data = b""

    def __init__(self) -> None:
        self._decoder = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._decoder.is_finished())

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        return bytes(self._decoder.process(data, output_buffer_limit=max_length))


def _gzip(_start: bytes) -> _Stream:
    return zlib.decompressobj(zlib.MAX_WBITS | 32)


def _deflate(start: bytes) -> _Stream:
    """Many servers leave out the zlib header that RFC 9110 asks for."""
    has_header = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start) % 31 == 0
    return zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


# How to open a stream, and the bytes by which a further one is told from trailing junk.
_CODINGS: dict[str, tuple[Callable[[bytes], _Stream], bytes | None]] = {
    "gzip": (_gzip, b"\x1f\x8b"),
    "x-gzip": (_gzip, b"\x1f\x8b"),
    "deflate": (_deflate, None),
    "br": (lambda _start: _Brotli(), None),
    "zstd": (lambda _start: zstd.ZstdDecompressor(), b"\x28\xb5"),
}


class _Layer:
    """One coding: a stream, perhaps further ones, perhaps junk."""

    def __init__(self, coding: str, limit: int) -> None:
        self._open, self._magic = _CODINGS[coding]
        self.room = limit + 1
        self._stream: _Stream | None = None
        self._unread = b""

    @property
    def is_whole(self) -> bool:
        is_at_next_stream = self._unread and self._magic and self._magic.startswith(self._unread)
        return self._stream is not None and self._stream.eof and not is_at_next_stream

    def decode(self, data: bytes) -> bytes:
        data, self._unread, pieces = self._unread + data, b"", []
        while data and self.room > 0:
            if self._stream is None or self._stream.eof:
                start = data[:_MAGIC_SIZE]
                if len(start) < _MAGIC_SIZE or (self._stream and start != self._magic):
                    self._unread = start
                    break
                self._stream = self._open(start)
            pieces.append(self._stream.decompress(data, self.room))
            self.room -= len(pieces[-1])
            data = self._stream.unused_data
        return b"".join(pieces)


class Decompressor:
    """Decodes until it is past `limit`. An unknown coding, such as `UTF-8`, means none."""

    def __init__(self, content_encodings: Sequence[str], limit: int) -> None:
        named = (name.strip() for name in ",".join(content_encodings).lower().split(","))
        self._layers = [_Layer(name, limit) for name in named if name in _CODINGS][::-1]

    @property
    def is_past_limit(self) -> bool:
        return any(layer.room <= 0 for layer in self._layers)

    @property
    def is_whole(self) -> bool:
        return all(layer.is_whole for layer in self._layers)

    def decode(self, data: bytes) -> bytes:
        if len(self._layers) > _MOST_CODINGS:
            raise CorruptBody
        try:
            for layer in self._layers:
                data = layer.decode(data)
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise CorruptBody from None
        return data
