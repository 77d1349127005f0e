"""Finds a shop's catalogue from one of its pages. No path is tried on a guess."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from crawler.extraction.catalogues.platforms import Catalogue, Platform
from crawler.extraction.catalogues.recognise import catalogue_of, catalogue_on
from crawler.extraction.document import Document
from crawler.spiders.site.catalogues.downloads import Downloads, NoReply
from crawler.urls import origin_of, without_credentials


async def find_catalogue(
    downloads: Downloads, platform: Platform | None, urls: Sequence[str]
) -> Catalogue | None:
    """By the first of the pages that answers. None if it shows neither platform.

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
    return catalogue_on(platform, Document(b"", None), urls[0], {})


def _read(
    platform: Platform | None, page: Document, url: str, headers: dict[str, str]
) -> Catalogue | None:
    if platform:
        return catalogue_on(platform, page, url, headers)
    return catalogue_of(page, url, headers)
