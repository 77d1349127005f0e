"""Turns a response into the item that the site spider yields."""

from scrapy.http import Response

from crawler.engine.flight import Flight
from crawler.engine.page_item import PageItem
from crawler.extraction.session_ids import without_added_session
from crawler.fetching.content import PageContent, read_page
from crawler.monitoring.words import iso_time
from crawler.urls import without_credentials


def read_anew(flight: Flight, response: Response) -> PageContent:
    stated = response.headers.get("Content-Type")
    content_type = stated.decode("latin-1") if stated else None
    page = read_page(flight.request.url, response.body, content_type, flight.options)
    flight.page, flight.earlier_page = (response.body, page), None
    return page


def page_item(flight: Flight, response: Response, page: PageContent) -> PageItem:
    if entry := flight.cached:
        content_hash, fetched, checked = entry.content_hash, entry.fetch_time, entry.checked_time
    else:
        assert flight.transfer
        content_hash = page.body_hash
        fetched = checked = flight.transfer.seen_at
    steps = response.meta.get("redirect_urls", ())
    return PageItem(
        url=without_credentials(without_added_session(response.url, steps, page.reading.hrefs)),
        domain=flight.domain,
        status=response.status,
        title=page.reading.title,
        text=page.reading.text,
        content_hash=content_hash,
        fetched_at=iso_time(fetched),
        checked_at=iso_time(checked),
        # Copies, since a pipeline may change them.
        products=[each | {"fields": dict(each["fields"])} for each in page.reading.products],
        broken=page.reading.broken,
    )
