"""Heavy pages and sitemaps, all within the default limits."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice

from crawler.config.schema import Config
from crawler.extraction.sitemaps import MAX_SITEMAP_ENTRIES

_ROOM = Config().fetcher.max_body_size - 10_000
"""For a page's own content; the rest is for its head and menu."""
_MENU_LINKS, _LINKS, _PRODUCTS, _SITEMAPS = 100, 200_000, 20_000, 4


@dataclass(frozen=True, kw_only=True)
class Heavy:
    """One kind of heavy reply."""

    title: str
    files: Callable[[str], dict[str, str]]
    """From the site's origin to the bodies, by name."""
    urls: int = _MENU_LINKS
    """How many it leads to. It has been dealt with when they are all queued."""
    is_page: bool = True


def page(body: str, paths: Iterable[str]) -> str:
    links = "".join(f'<a href="{path}">Teapots</a>' for path in paths)
    head = '<head><meta charset="utf-8"><title>All teapots</title></head>'
    return f"<!doctype html><html>{head}<body><main><h1>All teapots</h1>{body}{links}</main></body>"


def _with_menu(body: str, links: int = _MENU_LINKS) -> dict[str, str]:
    return {"heavy.html": page(body, (f"/c?item={n}&size={n % 7}" for n in range(links)))}


def _filled(pieces: Iterator[str]) -> dict[str, str]:
    """The pieces are all of one length."""
    first = next(pieces)
    return _with_menu("".join(islice(pieces, _ROOM // len(first))))


def _markup(origin: str) -> dict[str, str]:
    return _filled(f"<p><b>{n % 10}</b><i>x</i></p>" for n in count())


def _text(origin: str) -> dict[str, str]:
    sentence = "Teapot {0:06} is made of brushed steel, holds 1.5 l and costs EUR 12.90. "
    return _filled(f"<p>{(sentence * 10).format(n)}</p>" for n in count())


def _products(origin: str) -> dict[str, str]:
    offer = {"@type": "Offer", "priceCurrency": "EUR", "availability": "InStock"}
    products = [
        {"@type": "Product", "name": f"Teapot {n}", "sku": f"T{n}", "url": f"{origin}/p/{n}"}
        | {"offers": offer | {"price": f"{10 + n}.90"}}
        for n in range(_PRODUCTS)
    ]
    graph = json.dumps({"@context": "https://schema.org", "@graph": products})
    cards = "".join(f"<li><h2>Teapot {n}</h2><p>EUR {10 + n}.90</p></li>" for n in range(_PRODUCTS))
    return _with_menu(f'<script type="application/ld+json">{graph}</script><ul>{cards}</ul>')


def _sitemaps(origin: str) -> dict[str, str]:
    def sitemap(part: int) -> str:
        urls = (f"{origin}/p/{part}-{n}?size=1" for n in range(MAX_SITEMAP_ENTRIES))
        return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"

    return {f"{part}.xml": sitemap(part) for part in range(_SITEMAPS)}


KINDS = {
    "links": Heavy(
        title=f"{_LINKS:,} links with queries",
        files=lambda origin: _with_menu("", _LINKS),
        urls=_LINKS,
    ),
    "markup": Heavy(title="10 MiB of dense markup", files=_markup),
    "text": Heavy(title="10 MiB of text", files=_text),
    "products": Heavy(title=f"{_PRODUCTS:,} products in JSON-LD", files=_products),
    "sitemaps": Heavy(
        title=f"{_SITEMAPS} sitemaps of {MAX_SITEMAP_ENTRIES:,} URLs",
        files=_sitemaps,
        urls=_SITEMAPS * MAX_SITEMAP_ENTRIES,
        is_page=False,
    ),
}
