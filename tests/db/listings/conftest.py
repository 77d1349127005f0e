from decimal import Decimal

import pytest

from crawler.config.domains import Domains
from crawler.config.load import config_from
from crawler.config.watchlist import WatchlistRow
from crawler.db.listings.added import key_of_listed
from crawler.db.listings.read import listings
from crawler.db.listings.sync import store_watchlist
from crawler.db.sql.columns import utc
from crawler.db.write.records import ListedRecord
from tests.db.samples import DOMAIN, NOON, page

HOUR = 3600


class Shop:
    """A watchlist of one shop's paths, and visits to them an hour apart."""

    def __init__(self, engine, write):
        self.engine, self.write = engine, write
        self.domains = Domains(config_from({}))
        self.at = NOON

    def url(self, path):
        return f"https://{DOMAIN}{path}"

    def list(self, *rows, gtin=None, our_price=30):
        """Each row is a product and a path."""
        made = [
            WatchlistRow(
                line=line,
                url=self.url(path),
                url_key=key_of_listed(self.url(path)),
                product=product,
                our_price=Decimal(our_price),
                currency="EUR",
                target_price=None,
                gtin=gtin,
                columns={},
            )
            for line, (product, path) in enumerate(rows, 2)
        ]
        store_watchlist(self.engine, self.domains, made)

    def visit(self, path, *products, ends_at=None, no_page=None, stale_after=1.5 * HOUR, **changes):
        self.at += HOUR
        at, target = self.at, ends_at or path
        ending = ListedRecord(
            url_key=key_of_listed(self.url(path)),
            url=self.url(target),
            at=at,
            stale_after=stale_after,
            no_page=no_page,
        )
        seen = {"content_hash": repr(products), "checked_at": at, "is_crawled": False} | changes
        self.write(*([] if no_page else [page(target, products=products, **seen)]), ending)

    @property
    def listings(self):
        return list(listings(self.engine))

    @property
    def answers(self):
        """Each watched listing's current price, or the cause of its having none."""
        return [
            why.cause if (why := each.no_price(utc(self.at))) else str(each.price)
            for each in self.listings
            if each.is_watched
        ]


@pytest.fixture
def shop(engine, write):
    return Shop(engine, write)
