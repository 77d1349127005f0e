"""Two shops that stay up, for a reader of the guides to crawl with commands of their own.

Their names end in `.localhost`, which libcurl and browsers take for this machine without DNS.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from crawler.admin.server import listen
from crawler.demo.shops import Shop


@dataclass
class PracticeShop(Shop):
    """A shop that cuts some prices once they have been seen, so a second crawl finds a change."""

    cuts: dict[str, str] = field(default_factory=dict)

    def answer(self, path: str, etag: str | None, proxy: str, now: float) -> web.Response:
        response = self._respond(path, etag)
        if (name := self.products.get(path)) and name in self.cuts:
            self.prices[name] = self.cuts[name]
        return response


def _open_shops() -> dict[str, Shop]:
    books = {"Atlas": "39.00", "Novel": "12.99", "Mug": "10.50", "Umbrella": "26.00"}
    teas = {"Assam": "5.40", "Oolong": "8.20", "Mug": "10.20"}
    cuts = {"Oolong": "7.50", "Mug": "8.90"}
    shops = [
        PracticeShop("books.localhost", books, pool=()),
        PracticeShop("tea.localhost", teas, pool=(), disallowed=("/cart",), cuts=cuts),
    ]
    return {shop.domain: shop for shop in shops}


async def _serve(port: int) -> None:
    shops = _open_shops()

    async def answer(request: web.BaseRequest) -> web.Response:
        if (shop := shops.get(request.url.host or "")) is None:
            return web.Response(status=404, text=f"The shops here are {' and '.join(shops)}.")
        etag = request.headers.get("If-None-Match")
        response = shop.answer(request.path, etag, "", time.monotonic())
        print(time.strftime("%H:%M:%S"), response.status, request.url, flush=True)
        return response

    with listen("127.0.0.1", port) as listener:
        server = web.Server(answer, access_log=None)
        serving = await asyncio.get_running_loop().create_server(server, sock=listener)
        urls = " and ".join(f"http://{name}:{listener.getsockname()[1]}/" for name in shops)
        print(f"Serving {urls} until Ctrl-C", flush=True)
        await serving.serve_forever()


def run_practice_shops(port: int) -> None:
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(port))
