"""Many shops on one event loop: cheap enough to leave the processor to the workers."""

import asyncio
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from tests.support.loopback import own_address

LINKS_PER_PAGE = 3


@dataclass(frozen=True)
class Visit:
    at: float  # time.monotonic()
    path: str
    peer: str
    worker: str | None


class Shop:
    """A tree of pages. Only its parent links to a page, so a lost link loses a whole branch."""

    def __init__(self, size):
        self.size = size
        self.host, self.port = own_address(), None
        self.visits = []
        self.pool = set()

    def url(self, path="/0"):
        return f"http://{self.host}:{self.port}{path}"

    @property
    def urls(self):
        return {self.url(f"/{number}") for number in range(self.size)}

    def children(self, number):
        first = number * LINKS_PER_PAGE + 1
        return range(first, min(first + LINKS_PER_PAGE, self.size))

    async def serve(self, reader, writer):
        peer = writer.get_extra_info("peername")[0]
        with suppress(asyncio.IncompleteReadError, OSError, asyncio.CancelledError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                path, worker = head.split()[1], re.search(r"X-Worker: (\w+)", head, re.I)
                self.visits.append(Visit(time.monotonic(), path, peer, worker and worker[1]))
                writer.write(self._answer(path))
        writer.close()

    def _answer(self, path):
        if path == "/robots.txt":
            kind, body = "text/plain", "User-agent: *\nDisallow: /private\n"
        else:
            links = "".join(f'<a href="/{n}">item</a>' for n in self.children(int(path[1:])))
            kind, body = "text/html", f"<title>Item {path}</title><p>For sale.</p>{links}"
        head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
        return f"{head}\r\n\r\n{body}".encode()


class EndlessShop(Shop):
    """A chain of pages that keeps the crawl going until every fault has struck."""

    def __init__(self):
        super().__init__(10**9)

    def children(self, number):
        return range(number + 1, min(number + 2, self.size))

    def end(self):
        self.size = len({visit.path for visit in list(self.visits)}) + 3


class Mall:
    def __init__(self, shops):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._servers = [self._run(_listen(shop)) for shop in shops]

    def close(self):
        self._run(self._stop_serving())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _stop_serving(self):
        for server in self._servers:
            server.close()
        connections = asyncio.all_tasks() - {asyncio.current_task()}
        for connection in connections:
            connection.cancel()
        await asyncio.gather(*connections, return_exceptions=True)


async def _listen(shop):
    server = await asyncio.start_server(shop.serve, shop.host, 0)
    shop.port = server.sockets[0].getsockname()[1]
    return server
