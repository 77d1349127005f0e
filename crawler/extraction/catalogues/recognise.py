"""Tells a shop's platform, and where its catalogue is, from any of its pages."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from crawler.extraction.catalogues.platforms import Catalogue, Platform
from crawler.extraction.document import Document
from crawler.extraction.links import resolve
from crawler.urls import origin_of

_SHOPIFY_HEADERS = frozenset({"x-shopid", "x-shopify-stage", "x-sorting-hat-shopid"})
# No images and no buy button: other sites embed those.
_SHOPIFY_TAGS = (
    "meta[name=shopify-digital-wallet], script#shopify-features,"
    " link[href*='/cdn/shop/t/'], script[src*='/cdn/shop/t/'],"
    " link[rel=stylesheet][href*='//cdn.shopify.com/s/'], script[src*='//cdn.shopify.com/s/']"
)
_SHOPIFY_SCRIPT = re.compile(r"\b(?:(?:window\.|var )Shopify|Shopify\.(?:shop|theme)) ?=(?!=)")
_SHOPIFY_ROOT = re.compile(r"""\bShopify\.routes\.root ?= ?["']\\?/([\w-]{2,20})\\?/["']""")
_MARKET_FOLDER = re.compile(r"/([a-z]{2}(?:-[a-zA-Z]{2})?)(?:/?$|/(?:products|collections)/)")
_WOO_TAGS = (
    "meta[name=generator i][content^=WooCommerce i],"
    " link[href*='/plugins/woocommerce/'], script[src*='/plugins/woocommerce/'],"
    " body:is(.woocommerce, .woocommerce-page, .woocommerce-no-js, .woocommerce-js)"
)
_API_RELATION = "https://api.w.org/"
_API_HEADER = re.compile(r"""<([^<>]{1,2000})>\s*;\s*rel=["']?https://api\.w\.org/""")


def catalogue_of(page: Document, url: str, headers: Mapping[str, str]) -> Catalogue | None:
    """None if the page shows neither platform. `headers` are named in lower case."""
    platform = _platform_of(page, headers)
    return catalogue_on(platform, page, url, headers) if platform else None


def catalogue_on(
    platform: Platform, page: Document, url: str, headers: Mapping[str, str]
) -> Catalogue:
    """Where that platform would have it. Always on the page's origin, whatever the page says."""
    if platform is Platform.SHOPIFY:
        folder = _SHOPIFY_ROOT.search(page.html) or _MARKET_FOLDER.match(urlsplit(url).path)
        return Catalogue(platform, origin_of(url) + (f"/{folder[1]}/" if folder else "/"))
    return Catalogue(platform, origin_of(url) + _api_root(page, url, headers))


def _platform_of(page: Document, headers: Mapping[str, str]) -> Platform | None:
    powered_by = headers.get("powered-by", "").lower()
    if "hydrogen" in powered_by or "oxygen" in powered_by:
        return None  # Shopify hosts it, but it is the shop's own program.
    if "shopify" in powered_by or not _SHOPIFY_HEADERS.isdisjoint(headers):
        return Platform.SHOPIFY
    # First, as a shop that has left Shopify may still use its files.
    if page.tree.css_first(_WOO_TAGS):
        return Platform.WOOCOMMERCE
    scripts = (script.text() for script in page.tree.tags("script"))
    if page.tree.css_first(_SHOPIFY_TAGS) or any(map(_SHOPIFY_SCRIPT.search, scripts)):
        return Platform.SHOPIFY
    return None


def _api_root(page: Document, url: str, headers: Mapping[str, str]) -> str:
    """Its path and query."""
    link = page.tree.css_first(f"link[rel='{_API_RELATION}'][href]")
    header = _API_HEADER.search(headers.get("link", ""))
    stated = (link and link.attrs["href"]) or (header and header[1])
    if stated and (root := resolve(stated, url)):
        parts = urlsplit(root)
        return f"{parts.path}?{parts.query}" if parts.query else parts.path
    # Security plugins take the link away. The shop's own files still show its folder.
    for node in page.tree.css("link[href*='/wp-content/'], script[src*='/wp-content/']"):
        file = resolve(node.attrs.get("href") or node.attrs.get("src") or "", url)
        if file and origin_of(file) == origin_of(url):
            folder = urlsplit(file).path.partition("/wp-content/")[0]
            if urlsplit(url).path.startswith(f"{folder}/"):
                return f"{folder}/wp-json/"
    return "/wp-json/"
