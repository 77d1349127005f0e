"""The sites that are crawled, in a process of their own. Each shop is a 127.1.x.y address.

The same port is also an HTTP proxy, which answers for the shops and connects to nothing.
"""

import argparse
import asyncio
import json
import mimetypes
import resource
import time
import zlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import cast
from urllib.parse import urlsplit

import uvloop

from benchmarks.speed.shops import SHAPES, USUAL_SHAPE, Shape, product_page

PROXY_HOST = "127.0.0.1"
CHANGING_ONE_IN = 20
_NOT_MODIFIED = b"HTTP/1.1 304 Not Modified\r\nConnection: keep-alive\r\n\r\n"


def shop_host(number: int) -> str:
    return f"127.1.{number // 250}.{number % 250 + 1}"


@dataclass
class Sites:
    """`/-/report` gives and resets the record, `/-/shops` counts the shops in it, and `/-/change`
    changes one page in twenty.
    """

    pages: int
    shape: Shape
    folder: Path | None
    version: int = 0
    times: dict[str, list[float]] = field(default_factory=dict)

    def answer(self, host: str, path: str, etag: str | None) -> bytes:
        if path == "/-/report":
            report, self.times = json.dumps(self.times).encode(), {}
            return _reply(200, report, "application/json")
        if path == "/-/shops":
            return _reply(200, b"%d" % len(self.times), "application/json")
        if path == "/-/change":
            self.version += 1
            return _reply(200, b"", "text/plain")
        self.times.setdefault(host, []).append(time.time())
        if path == "/robots.txt":
            return _reply(200, b"User-agent: *\nDisallow: /cart\n", "text/plain")
        return self._file(self.folder, path, etag) if self.folder else self._product(path, etag)

    def _product(self, path: str, etag: str | None) -> bytes:
        tail = path.removeprefix("/p/")
        if not tail.isdigit() or int(tail) >= self.pages:
            return _reply(404, b"", "text/plain")
        version = 0 if int(tail) % CHANGING_ONE_IN else self.version
        if etag == f'"{version}"':
            return _NOT_MODIFIED
        return _product_reply(int(tail), self.pages, version, self.shape)

    def _file(self, folder: Path, path: str, etag: str | None) -> bytes:
        version = 0 if zlib.crc32(path.encode()) % CHANGING_ONE_IN else self.version
        return _NOT_MODIFIED if etag == f'"{version}"' else _file_reply(folder, path, version)


@cache
def _product_reply(number: int, pages: int, version: int, shape: Shape) -> bytes:
    body = product_page(number, pages, version, shape)
    return _reply(200, body, "text/html; charset=utf-8", f'ETag: "{version}"\r\n')


@cache
def _file_reply(folder: Path, path: str, version: int) -> bytes:
    file = folder / path.partition("?")[0].lstrip("/")
    file = file / "index.html" if file.is_dir() else file
    if ".." in file.parts or not file.is_file():
        return _reply(404, b"", "text/plain")
    kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
    return _reply(200, file.read_bytes() + b"\n" * version, kind, f'ETag: "{version}"\r\n')


def _reply(status: int, body: bytes, content_type: str, more: str = "") -> bytes:
    head = f"HTTP/1.1 {status} -\r\nContent-Type: {content_type}\r\nConnection: keep-alive\r\n"
    return f"{head}Content-Length: {len(body)}\r\n{more}\r\n".encode() + body


class _Connection(asyncio.Protocol):
    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *requests, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for request in requests:
            first, *lines = request.decode("latin-1").split("\r\n")
            headers = {name.lower(): value for name, _, value in (x.partition(": ") for x in lines)}
            target = first.split()[1]
            path = target if target.startswith("/") else urlsplit(target).path
            host = headers.get("host", "").partition(":")[0]
            self._transport.write(self._sites.answer(host, path, headers.get("if-none-match")))


async def _serve(sites: Sites, shops: int, port: int) -> None:
    hosts = [PROXY_HOST, *map(shop_host, range(shops))]
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Connection(sites), hosts, port, backlog=1024)
    print("ready", flush=True)
    await server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--shops", type=int, default=50)
    parser.add_argument("--pages", type=int, default=400, help="per shop, from /p/0")
    parser.add_argument("--shape", choices=SHAPES, default=USUAL_SHAPE)
    parser.add_argument("--folder", type=Path, help="serve these files instead of products")
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # Each shop has a socket.
    sites = Sites(options.pages, SHAPES[options.shape], options.folder)
    uvloop.run(_serve(sites, options.shops, options.port))


if __name__ == "__main__":
    main()
