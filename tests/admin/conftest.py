from decimal import Decimal
from hashlib import sha256

import pytest

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.config.watchlist import read_watchlist
from crawler.db.listings.added import key_of_listed
from crawler.db.listings.sync import store_watchlist
from crawler.db.sql.columns import utc_now
from crawler.db.write.records import GoneRecord, ListedRecord, PageRecord
from crawler.product import Product

HOUR = 3600


class Market:
    """A watchlist, and visits to its shops, stored as a crawl stores them."""

    def __init__(self, engine, write, folder):
        self._engine, self._write, self._file = engine, write, folder / "list.csv"
        self._domains = Domains(Config())

    def list(self, *lines, header="product,our_price,currency,url"):
        self._file.write_text("\n".join([header, *lines]), encoding="utf-8")
        store_watchlist(self._engine, self._domains, read_watchlist(self._file).rows)

    def offer(self, url, price, *, hours_ago=0, body=None, rules="", is_listed=True, **fields):
        """A price of None is a page that has gone."""
        at = utc_now().timestamp() - hours_ago * HOUR
        visit = ListedRecord(url_key=key_of_listed(url), url=url, at=at, stale_after=24 * HOUR)
        if price is None:
            self._write(GoneRecord(url, 404, at, rules_hash=rules), visit)
            return
        fields = {"name": "Kettle", "currency": "EUR", "availability": "InStock"} | fields
        product = Product(price=Decimal(price), **fields)
        body = body or f"<p>{product.name}: {price}, {product.availability}</p>".encode()
        domain, digest = self._domains.of_url(url), sha256(body).hexdigest()
        page = PageRecord(url, domain, 200, "Title", "Text", digest, at, at, products=[product])
        page.body, page.rules_hash, page.is_crawled = body, rules, not is_listed
        self._write(page, *([visit] if is_listed else []))


@pytest.fixture
def market(engine, write, tmp_path):
    return Market(engine, write, tmp_path)
