"""Small shops that note every request they get, and proxies that answer for them.

The proxies open no connection, so the shops need no address or DNS name, and only 127.0.0.1 is
used, as macOS requires.
"""

import asyncio
import json
import time
import zlib
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web

REQUEST_DELAY = 0.25
CHALLENGE_BACKOFF = 1.0
CHALLENGE_TITLE = "Just a moment..."
_REQUESTS_BEFORE_CHALLENGE = 4
DEAD_PROXY = "dead"
OUR_PRODUCTS = {"Mug": ("007", "9.90"), "Tote bag": ("012", "14.50"), "Umbrella": ("031", "24.00")}
"""What the demo's user sells too, with their code and price. Only the watchlist leads to these."""


@dataclass(frozen=True, slots=True)
class LoggedRequest:
    """One request in a shop's log."""

    at: float
    path: str
    proxy: str
    status: int

    @property
    def was_challenged(self) -> bool:
        return self.status == web.HTTPForbidden.status_code


@dataclass
class Shop:
    """A make-believe site with a home page, product pages and a robots.txt."""

    domain: str
    prices: dict[str, str]
    pool: tuple[str, ...]
    crawl_delay: float = 0
    disallowed: tuple[str, ...] = ()
    challenges_for: float = 0
    sold_out: tuple[str, ...] = ()
    visits: list[LoggedRequest] = field(default_factory=list)

    @property
    def promised_gap(self) -> float:
        return max(REQUEST_DELAY, self.crawl_delay)

    @property
    def products(self) -> dict[str, str]:
        return {path_of(name): name for name in self.prices}

    def response_time(self) -> float:
        return 0

    def answer(self, path: str, etag: str | None, proxy: str, now: float) -> web.Response:
        response = challenge() if self._is_suspicious(now) else self._respond(path, etag)
        self.visits.append(LoggedRequest(now, path, proxy, response.status))
        return response

    def _is_suspicious(self, now: float) -> bool:
        later = self.visits[_REQUESTS_BEFORE_CHALLENGE:]
        if later:
            return now - later[0].at < self.challenges_for
        return self.challenges_for > 0 and len(self.visits) == _REQUESTS_BEFORE_CHALLENGE

    def _respond(self, path: str, known_etag: str | None) -> web.Response:
        if path == "/robots.txt":
            return web.Response(text=self._robots())
        if (html := self._page(path)) is None:
            return web.Response(status=404)
        etag = f'"{zlib.crc32(html.encode()):x}"'
        if etag == known_etag:
            return web.Response(status=304, headers={"ETag": etag})
        return web.Response(text=html, content_type="text/html", headers={"ETag": etag})

    def _robots(self) -> str:
        rules = [f"Disallow: {path}\n" for path in self.disallowed]
        if self.crawl_delay:
            rules.append(f"Crawl-delay: {self.crawl_delay}\n")
        return "User-agent: *\n" + "".join(rules)

    def _page(self, path: str) -> str | None:
        if path == "/":
            linked = (path_of(name) for name in self.prices if name not in OUR_PRODUCTS)
            paths = (*linked, *self.disallowed)
            return _html(self.domain, " ".join(f'<a href="{to}">{to[1:]}</a>' for to in paths))
        if name := self.products.get(path):
            stock = "OutOfStock" if name in self.sold_out else "InStock"
            return _product_page(name, sku=path[1:], price=self.prices[name], stock=stock)
        return _html("Private", "Not for crawlers.") if path in self.disallowed else None


def path_of(product: str) -> str:
    return "/" + product.lower().replace(" ", "-")


def _html(title: str, body: str) -> str:
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


def _product_page(name: str, *, sku: str, price: str, stock: str) -> str:
    offer = {
        "@type": "Offer",
        "price": price,
        "priceCurrency": "EUR",
        "availability": f"https://schema.org/{stock}",
    }
    product = {"@context": "https://schema.org", "@type": "Product", "name": name, "sku": sku}
    data = json.dumps({**product, "offers": offer})
    script = f'<script type="application/ld+json">{data}</script>'
    return _html(name, f'<h1>{name}</h1><p>{price} EUR</p><a href="/">Home</a>{script}')


def challenge() -> web.Response:
    return web.Response(
        status=403,
        text=_html(CHALLENGE_TITLE, "<h1>Verify you are human</h1>"),
        content_type="text/html",
        headers={"cf-mitigated": "challenge"},
    )


def open_shops() -> list[Shop]:
    books = {"Atlas": "39.00", "Novel": "12.99"}
    books |= {"Mug": "10.50", "Tote bag": "12.90", "Umbrella": "26.00"}
    teas = {"Assam": "5.40", "Oolong": "8.20", "Mug": "10.20", "Tote bag": "15.00"}
    shoes = {"Boots": "129.00", "Clogs": "45.00"}
    shoes |= {"Mug": "11.00", "Tote bag": "14.50", "Umbrella": "19.90"}
    return [
        Shop("books.test", books, pool=("amber", "dead", "birch")),
        Shop("tea.test", teas, pool=("cedar",), crawl_delay=0.75, disallowed=("/cart", "/admin")),
        Shop(
            "shoes.test", shoes, pool=("birch", "cedar"), challenges_for=2.5, sold_out=("Umbrella",)
        ),
    ]


@asynccontextmanager
async def running_proxies(shops: Sequence[Shop]) -> AsyncIterator[dict[str, str]]:
    """The URL of each proxy that a shop's pool names."""
    urls = {}
    async with AsyncExitStack() as stack:
        for name in sorted({name for shop in shops for name in shop.pool}):
            protocol = _HangUp if name == DEAD_PROXY else _proxy(name, shops, stack)
            server = await asyncio.get_running_loop().create_server(protocol, "127.0.0.1", 0)
            stack.callback(server.close)
            urls[name] = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield urls


class _HangUp(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


def _proxy(name: str, shops: Sequence[Shop], stack: AsyncExitStack) -> web.Server:
    by_domain = {shop.domain: shop for shop in shops}

    async def relay(request: web.BaseRequest) -> web.Response:
        if (shop := by_domain.get(request.host)) is None:
            return web.Response(status=502, text="This proxy reaches only the demo's shops.")
        await asyncio.sleep(shop.response_time())
        etag = request.headers.get("If-None-Match")
        return shop.answer(request.path, etag, name, time.monotonic())

    server = web.Server(relay, access_log=None)
    stack.push_async_callback(server.shutdown)
    return server
