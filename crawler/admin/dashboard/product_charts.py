"""A listed product's charts: one for each currency, so that no axis has two."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from crawler.admin.dashboard.price_chart import PriceChart, Series, price_chart
from crawler.admin.dashboard.rendering import shortened
from crawler.db.listings.offers import OurCurrency
from crawler.db.listings.read import Listing
from crawler.db.read.products.history import PricePoint
from crawler.monitoring.products import ProductDetail


class CurrencyChart(NamedTuple):
    """The prices that shops have had in one currency."""

    currency: str | None
    chart: PriceChart


def shop_labels(listings: list[Listing]) -> dict[int, str]:
    """By listing id. With the path, where a shop has several."""
    counts = Counter(each.domain for each in listings)
    return {
        each.id: each.domain + (_path(each.url) if counts[each.domain] > 1 else "")
        for each in listings
    }


def product_charts(
    detail: ProductDetail, now: datetime, since: datetime | None
) -> list[CurrencyChart]:
    """Ours first."""
    compared, labels = detail.comparison, shop_labels(detail.listings)
    seen = {each.currency for each in detail.history if each.price and not each.is_superseded}
    of_shops = {each.currency for each in detail.listings if each.currency}
    ours = OurCurrency.of(detail.listings[0].our_currency, of_shops)
    found = []
    for currency in sorted(seen, key=lambda each: (not ours.is_that_of(each), each or "")):
        series = [
            Series(number, labels[each.id], _points(detail, each, currency), each.checked_at)
            for number, each in enumerate(detail.listings)
            if each.checked_at
        ]
        our_price = compared.our_price if compared and ours.is_that_of(currency) else None
        if chart := price_chart(series, now, ours=our_price, since=since):
            found.append(CurrencyChart(currency, chart))
    return found


def _points(detail: ProductDetail, listing: Listing, currency: str | None) -> list[PricePoint]:
    return [
        PricePoint(
            at=each.at,
            price=each.price if each.currency == currency else None,
            availability=each.availability,
            change_id=each.change_id,
        )
        for each in detail.prices[listing.id]
        if not each.is_superseded
    ]


def _path(url: str) -> str:
    return shortened(urlsplit(url)._replace(scheme="", netloc="").geturl(), 40)
