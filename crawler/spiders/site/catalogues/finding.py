"""Finds a shop's catalogue from one of its pages. No path is tried on a guess."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from crawler.extraction.catalogues.platforms import Catalogue, Platform
from crawler.extraction.catalogues.recognise import catalogue_of, catalogue_on
from crawler.extraction.document import Document
from crawler.spiders.site.catalogues.downloads import Downloads, NoReply
from crawler.urls import origin_of, without_credentials


class Discovery(NamedTuple):
    """What a look for a shop's catalogue has found."""

    catalogue: Catalogue | None
    """None if neither the page nor the config names a platform."""
    other_platform: Platform | None = None
    """The one that the page shows, if the config names another."""


async def find_catalogue(
    downloads: Downloads, platform: Platform | None, urls: Sequence[str]
) -> Discovery:
    """By the first of the pages that answers.

    Raises NoReply if none answers, unless the config names the `platform`.
    """
    for url in dict.fromkeys(urls):
        with suppress(NoReply):
            got = await downloads.page(url)
            page = Document(got.response.body, got.headers.get("content-type"))
            if got.response.status == 200 and page.is_html:
                ended_at = without_credentials(got.response.url)
                return await asyncio.to_thread(_read, platform, page, ended_at, got.headers)
    if platform is None:
        raise NoReply(f"was not looked for, since {origin_of(urls[0])} gave no page")
    return Discovery(catalogue_on(platform, Document(b"", None), urls[0], {}))


def _read(named: Platform | None, page: Document, url: str, headers: dict[str, str]) -> Discovery:
    shown = catalogue_of(page, url, headers)
    if named is None or (shown and shown.platform is named):
        return Discovery(shown)
    return Discovery(catalogue_on(named, page, url, headers), shown.platform if shown else None)
