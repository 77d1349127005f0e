"""The many URLs by which a shop shows one product's page."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from crawler.extraction.catalogues.entries import CatalogueEntry, Variant
from crawler.extraction.catalogues.platforms import Platform
from crawler.urls import normalised, origin_of, without_parameters

_IN_COLLECTION = re.compile(r"/collections/[^/]+(?=/products/[^/]+/?$)")
_SHOPIFY_PRODUCT = re.compile(r"/products/[^/]+$")
_CHOOSES_VARIANT = re.compile(r"variant|attribute_.+")
# Shopify's search and recommendations add these.
_SAYS_WHENCE = re.compile(r"_(?:pos|sid|ss|psq|fid|v)|pr_\w+")


def plain_form(url: str) -> str:
    """The same for all of them. Any other parameter stays, since it may choose a currency."""
    address, _, query = normalised(url).partition("://")[2].partition("?")
    address = _IN_COLLECTION.sub("", address.removeprefix("www.")).rstrip("/")
    if not query:
        return address
    return without_parameters(f"{address}?{query}", _is_of_one_page)


def slug_of(url: str, platform: Platform) -> str | None:
    """None if it cannot be a product's page."""
    parts = urlsplit(f"//{plain_form(url)}")
    if platform is Platform.SHOPIFY and (parts.query or not _SHOPIFY_PRODUCT.search(parts.path)):
        return None
    if parts.query:
        query = dict(parse_qsl(parts.query))
        return query.get("product") if len(query) == 1 else None
    return unquote(parts.path.rpartition("/")[2]) or None


def variants_at(url: str, entry: CatalogueEntry) -> list[Variant] | None:
    """First the one that the URL shows. None if it names one that the entry does not have."""
    parts = urlsplit(url)
    chooses = any(_CHOOSES_VARIANT.fullmatch(name) for name, _ in parse_qsl(parts.query))
    if not chooses:
        return list(entry.variants)
    if chosen := entry.selected_by(url):
        return [chosen, *(each for each in entry.variants if each is not chosen)]
    return None


def where_it_ends(url: str, entry: CatalogueEntry) -> str:
    """The URL as the shop would redirect it: to the entry's scheme, host and last slash."""
    address, mark, query = url.partition("#")[0].partition("?")
    path = urlsplit(address).path.rstrip("/") + "/" * urlsplit(entry.url).path.endswith("/")
    ended = f"{origin_of(entry.url)}{path}{mark}{query}"
    return entry.url if normalised(ended) == normalised(entry.url) else ended


def _is_of_one_page(name: str, _value: str) -> bool:
    return bool(_CHOOSES_VARIANT.fullmatch(name) or _SAYS_WHENCE.fullmatch(name))
