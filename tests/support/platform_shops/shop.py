"""What both platforms' shops share: routes, the sitemap, paging and the catalogue's faults."""

import json
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from html import escape
from typing import ClassVar
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tests.support.platform_shops.articles import Article, prose
from tests.support.replies import Reply, content

SIGNS = {"EUR": "€", "USD": "$", "GBP": "£"}
PER_LISTING_PAGE = 24


class Fault(Enum):
    """What the catalogue does, from page `fault_from` on."""

    EMPTY = auto()
    CUT = auto()  # half the JSON, in a complete reply
    REPEATING = auto()  # the first page again
    CAPPED = auto()  # 400, as Shopify answers past page 100
    HTML = auto()
    MISSING = auto()  # 404


@dataclass
class Shop:
    """A site's `fallback`. Every attribute is a switch that may be set while it runs."""

    articles: dict[int, Article]
    currency: str = "EUR"
    fault: Fault | None = None
    fault_from: int = 1
    catalogue_rate: float = 1  # the catalogue's prices over the pages': 1 / 1.2 is without tax
    catalogue_currency: str | None = None  # which only WooCommerce states
    most_per_page: int | None = None  # below the platform's own limit
    disallowed: list[str] = field(default_factory=list)  # added to robots.txt
    lists_products: bool = True  # whether the front page leads to them
    folder: str = ""  # such as /shop or /en-de
    padding: int = 0  # characters of script on each page
    origin: str = ""

    robots_rules: ClassVar[list[str]]
    sitemap_path: ClassVar[str]
    product_path: ClassVar[str]
    listing_path: ClassVar[str]
    page_size: ClassVar[int]

    def serve(self, web, pages=(), **options):
        """`pages` are laid over the shop."""
        site = web.site(pages, fallback=self, **options)
        self.origin = site.origin
        return site

    def path(self, number):
        return self.path_of(self.articles[number])

    def url(self, number):
        return self.origin + self.path(number)

    def path_of(self, article):
        return self.folder + self.product_path.format(quote(article.slug))

    def is_product_page(self, path):
        return path.startswith(self.folder + self.product_path.partition("{")[0])

    def prices(self):
        """What the pages ask, in cents by SKU."""
        return {o.sku: o.cents for article in self.articles.values() for o in article.options}

    def __call__(self, visit):
        url = urlsplit(visit.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/robots.txt":
            return self._robots_txt()
        if self.is_catalogue(visit.path):
            return self._catalogue(query)
        if url.path == self.folder + self.sitemap_path:
            return self._sitemap()
        if url.path == f"{self.folder}/":
            links = [f"<a href={self.folder}{self.listing_path}>Shop</a>"] * self.lists_products
            return self.page("Kettles", f"<h1>Welcome</h1><p>{prose(0, 300)}</p>{''.join(links)}")
        if url.path == self.folder + self.listing_path:
            return self._listing(int(query.get("page", 1)))
        if self.is_product_page(url.path):
            slug = unquote(url.path.rstrip("/").rpartition("/")[2])
            for article in self.articles.values():
                if article.slug == slug:
                    return self.product_page(article, query)
        return replace(self.page("Page not found", "<h1>Page not found</h1>"), status=404)

    def _robots_txt(self):
        rules = [*self.robots_rules, *(f"Disallow: {each}" for each in self.disallowed)]
        sitemap = f"Sitemap: {self.origin}{self.folder}{self.sitemap_path}"
        return content("\n".join(["User-agent: *", *rules, "", sitemap, ""]), "text/plain")

    def _sitemap(self):
        urls = "".join(f"<url><loc>{self.url(n)}</loc></url>" for n in self.articles)
        space = "http://www.sitemaps.org/schemas/sitemap/0.9"
        return content(f'<?xml version="1.0"?><urlset xmlns="{space}">{urls}</urlset>', "text/xml")

    def _listing(self, number):
        rest = list(self.articles.values())[(number - 1) * PER_LISTING_PAGE :]
        cards = "".join(
            f'<li class="card"><h3><a href="{self.path_of(each)}">{escape(each.name)}</a></h3>'
            f'<span class="price">{self.money(each.options[0].cents)}</span></li>'
            for each in rest[:PER_LISTING_PAGE]
        )
        more = f'<a rel="next" href="?page={number + 1}">Next</a>' * (len(rest) > PER_LISTING_PAGE)
        return self.page("Products", f"<h1>Products</h1><p>Sort by</p><ul>{cards}</ul>{more}")

    def _catalogue(self, query):
        number = int(query.get("page", 1))
        fault = self.fault if number >= self.fault_from else None
        if fault is Fault.HTML:
            return self.page("Kettles", f"<h1>Welcome</h1><p>{prose(0, 300)}</p>")
        if fault is Fault.MISSING:
            return Reply(404)
        if fault is Fault.CAPPED:
            return as_json({"errors": "Page * Limit exceeds the 25000 limit."}, status=400)
        listed = [each for each in self.articles.values() if each.in_catalogue]
        if fault is Fault.EMPTY and self.fault_from == 1:
            listed = []
        reply = self.catalogue_page(
            listed,
            query,
            number=1 if fault is Fault.REPEATING else number,
            is_empty=fault is Fault.EMPTY,
        )
        is_cut = fault is Fault.CUT
        return replace(reply, body=reply.body[: len(reply.body) // 2]) if is_cut else reply

    def size_for(self, asked):
        return min(int(asked), self.most_per_page or self.page_size)

    def quoted(self, cents):
        """As the catalogue has it."""
        return round(cents * self.catalogue_rate)

    def money(self, cents):
        return f"{SIGNS[self.currency]}{cents / 100:,.2f}"

    def document(self, title, head, body, *, body_class="", headers=None):
        script = f'<script>var theme = "{prose(1, self.padding)}";</script>' if self.padding else ""
        return content(
            f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)} – '
            f'Kettle shop</title>{head}{script}</head><body class="{body_class}"><header><a href='
            f'"{self.folder}/">Kettle shop</a></header><main>{body}</main></body></html>',
            headers=headers,
        )

    def is_catalogue(self, path):
        """Whether a visit's path and query ask for a page of the catalogue."""
        raise NotImplementedError

    def catalogue_page(self, articles, query, *, number, is_empty):
        raise NotImplementedError

    def page(self, title, body, head=""):
        raise NotImplementedError

    def product_page(self, article, query):
        raise NotImplementedError


def as_json(data, status=200, headers=None):
    """Both platforms escape slashes."""
    text = json.dumps(data, separators=(",", ":")).replace("/", "\\/")
    return content(text, "application/json; charset=utf-8", status, headers)


def json_ld(data):
    text = json.dumps(data).replace("<", "\\u003c")
    return f'<script type="application/ld+json">{text}</script>'


def decimal(cents):
    return f"{cents / 100:.2f}"
