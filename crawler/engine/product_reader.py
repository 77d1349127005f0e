"""The product reader, for a user's spider."""

import logging

from scrapy.http import Response

from crawler.engine.keys import FLIGHT
from crawler.extraction.document import Document
from crawler.extraction.products.extract import extract
from crawler.product import Product
from crawler.urls import without_credentials

logger = logging.getLogger(__name__)


def read_products(response: Response) -> list[Product]:
    """The product that a page sells and its variants, as the `site` spider would read them.

    In a crawl the domain's `fields` apply. If a required one matches nothing, there is no product.
    """
    flight = response.request.meta.get(FLIGHT) if response.request else None
    stated = response.headers.get("Content-Type")
    document = Document(response.body, stated.decode("latin-1") if stated else None)
    url = without_credentials(response.url)
    found = extract(document, url, flight.options.fields if flight else {})
    if found.problem:
        logger.warning("No product at %s: %s", url, found.problem)
    if found.products and found.broken:
        logger.warning("No product at %s: no match for required %s", url, ", ".join(found.broken))
        return []
    return found.products
