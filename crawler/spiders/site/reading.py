"""A response as the item that is stored and exported."""

from scrapy.http import Response

from crawler.engine.content import Content
from crawler.engine.flight import Flight
from crawler.engine.page_item import PageItem
from crawler.extraction.reading import Reading
from crawler.monitoring.words import iso_time
from crawler.urls import without_credentials


def reading_of(flight: Flight, response: Response) -> Reading:
    """The page has been read already, unless a middleware has replaced its body."""
    if not flight.content or flight.content.document.body is not response.body:
        stated = response.headers.get("Content-Type")
        content_type = stated.decode("latin-1") if stated else None
        flight.content = Content(response.body, content_type, flight.options, None)
    return flight.content.read(flight.request.url)


def page_item(flight: Flight, response: Response, reading: Reading) -> PageItem:
    if entry := flight.cached:
        content_hash, fetched, checked = entry.content_hash, entry.fetch_time, entry.checked_time
    else:
        assert flight.transfer and flight.content
        content_hash = flight.content.hash
        fetched = checked = flight.transfer.ended_at
    return PageItem(
        url=without_credentials(response.url),
        domain=flight.domain,
        status=response.status,
        title=reading.title,
        text=reading.text,
        content_hash=content_hash,
        fetched_at=iso_time(fetched),
        checked_at=iso_time(checked),
        products=reading.products,
        broken=reading.broken,
    )
