"""Reads one page of a catalogue, or says what came in its place."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from crawler.extraction.catalogues.entries import CatalogueEntry
from crawler.extraction.catalogues.platforms import SHOPIFY_LAST_PAGE, Catalogue, Platform
from crawler.extraction.catalogues.shopify import shopify_entry
from crawler.extraction.catalogues.woocommerce import Variation, woo_entry, woo_variation
from crawler.extraction.json_text import MalformedJson, json_of_reply
from crawler.urls import host_and_parents, host_of, why_unfetchable, without_credentials

_BULKY = frozenset({"body_html", "description", "short_description", "images"})


class PageKind(Enum):
    """What a request for a page of a catalogue brought. The values follow "the catalogue"."""

    ENTRIES = "lists products"
    END = "has no more products"
    EMPTY = "is empty"
    CUT = "is cut short"
    CAPPED = "ends at the platform's limit, before the shop's products do"
    HTML = "is a web page, not JSON"
    WRONG_SHAPE = "is not the platform's list of products"
    ELSEWHERE = "lists only pages of another site"
    ERROR = "answers with an error"


@dataclass(slots=True)
class CataloguePage:
    """One reply of a catalogue. A short page need not be the last: shops filter after paging."""

    kind: PageKind
    entries: list[CatalogueEntry] = field(default_factory=list)
    variations: list[Variation] = field(default_factory=list)
    """For `with_variations`."""
    records: dict[str, str] = field(default_factory=dict)
    """The JSON of each entry and variation by its id, without descriptions and images."""
    skipped: int = 0
    """Records that could not be read, or whose page is on another site."""
    total: int | None = None
    """Records on all pages, if the platform says."""
    total_pages: int | None = None

    @property
    def size(self) -> int:
        """The records that count towards `total`."""
        return len(self.entries) + len(self.variations) + self.skipped


def read_page(
    catalogue: Catalogue, number: int, *, status: int, headers: Mapping[str, str], body: bytes
) -> CataloguePage:
    """`headers` are named in lower case. The body's type is told by the body alone."""
    page = CataloguePage(
        PageKind.ENTRIES,
        total=_count(headers.get("x-wp-total")),
        total_pages=_count(headers.get("x-wp-totalpages")),
    )
    records = _records(catalogue.platform, body) if status == 200 else None
    if records is None:
        page.kind = _kind_of_error(catalogue.platform, number, status, body)
    elif isinstance(records, PageKind):
        page.kind = records
    elif records:
        _fill(page, records, catalogue)
    elif page.total and number <= (page.total_pages or 0):
        page.kind = PageKind.CUT
    else:
        page.kind = PageKind.EMPTY if number == 1 else PageKind.END
    return page


def _kind_of_error(platform: Platform, number: int, status: int, body: bytes) -> PageKind:
    if status == 400 and number > 1:
        if platform is Platform.SHOPIFY and (number > SHOPIFY_LAST_PAGE or b"exceeds" in body):
            return PageKind.CAPPED
        if platform is Platform.WOOCOMMERCE and b"invalid_page_number" in body:
            return PageKind.END
    return PageKind.ERROR


def _records(platform: Platform, body: bytes) -> list[Any] | PageKind:
    text = body.decode("utf-8-sig", "replace").strip()
    if text.startswith("<"):
        return PageKind.HTML
    if text in ("", "{", "["):
        return PageKind.CUT
    try:
        data = json_of_reply(text)
    except MalformedJson:
        return PageKind.CUT
    if platform is Platform.SHOPIFY:
        data = data.get("products") if isinstance(data, dict) else None
    return data if isinstance(data, list) else PageKind.WRONG_SHAPE


def _fill(page: CataloguePage, records: list[Any], catalogue: Catalogue) -> None:
    kind_if_none = PageKind.WRONG_SHAPE
    for record in records:
        read = _read(record, catalogue) if isinstance(record, dict) else None
        if isinstance(read, Variation):
            page.variations.append(read)
            page.records[read.variant.id] = _abridged(record)
        elif read and _is_on_site(read.url, catalogue.root):
            page.entries.append(read)
            page.records[read.id] = _abridged(record)
        else:
            page.skipped += 1
            kind_if_none = PageKind.ELSEWHERE if read else kind_if_none
    if page.skipped == len(records):
        page.kind = kind_if_none


def _abridged(record: dict[str, Any]) -> str:
    return json.dumps({key: value for key, value in record.items() if key not in _BULKY})


def _read(record: dict[str, Any], catalogue: Catalogue) -> CatalogueEntry | Variation | None:
    if catalogue.platform is Platform.SHOPIFY:
        return shopify_entry(record, catalogue.root)
    is_variation = str(record.get("type")).endswith("variation")
    return (woo_variation if is_variation else woo_entry)(record, catalogue.root)


def _is_on_site(url: str, root: str) -> bool:
    """On the catalogue's host, with or without `www.`, or under it."""
    if why_unfetchable(url) or without_credentials(url) != url:
        return False
    return host_of(root).removeprefix("www.") in host_and_parents(host_of(url))


def _count(header: str | None) -> int | None:
    text = (header or "").strip()
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None
