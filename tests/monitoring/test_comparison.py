from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from crawler.db.listings.read import Listing
from crawler.monitoring.comparison import LeftOut, compare

NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


def offer(price, currency="EUR", availability="InStock", **state):
    found = {"cause": None, "problem": None, "checked_at": NOW - HOUR, "stale_at": NOW + HOUR}
    price = price and Decimal(price)
    return found | {"price": price, "currency": currency, "availability": availability} | state


def compared(*offers, ours="30.00", currency="EUR"):
    listings = [
        Listing(
            id=n,
            product="007",
            url_key=f"{n}",
            url=f"https://shop{n}.example/",
            domain=f"shop{n}.example",
            is_watched=True,
            line=n,
            our_price=ours and Decimal(ours),
            our_currency=currency,
            our_gtin=None,
            target_price=None,
            columns={},
            **each,
        )
        for n, each in enumerate(offers, 1)
    ]
    return compare(listings, NOW)


def left_out(product):
    return [each.left_out for each in product.offers]


@pytest.mark.parametrize(
    ("ours", "gap", "percent", "position"),
    [
        ("30.00", "3.00", "11.11", "dearer"),
        ("27.01", "0.01", "0.04", "dearer"),
        ("27", "0", "0", "level"),
        ("13.50", "-13.50", "-50", "cheaper"),
        ("0", None, None, None),
        (None, None, None, None),
    ],
)
def test_the_gap_is_to_the_cheapest(ours, gap, percent, position):
    product = compared(offer("100.00"), offer("27.00"), offer("27.00"), ours=ours)
    assert product.lowest.listing.domain == "shop2.example"
    assert (product.gap, product.gap_percent) == (
        gap and Decimal(gap),
        percent and Decimal(percent),
    )
    assert (product.position, product.is_dearer) == (position, position == "dearer")


@pytest.mark.parametrize(
    ("stock", "why"),
    [
        (None, None),
        ("LimitedAvailability", None),
        ("SoldOut", LeftOut.OUT_OF_STOCK),
        ("PreOrder", LeftOut.ON_ORDER),
        ("BackOrder", LeftOut.ON_ORDER),
        ("InStoreOnly", LeftOut.IN_STORE_ONLY),
    ],
)
def test_only_what_can_be_had_now_counts(stock, why):
    product = compared(offer("10", availability=stock), offer("20"))
    assert (product.offers[0].price, product.offers[0].left_out) == (10, why)
    assert product.lowest_price == (20 if why else 10)


@pytest.mark.parametrize("state", [{"stale_at": NOW}, {"cause": "gone", "problem": "it is gone"}])
def test_an_old_price_is_not_current(state):
    product = compared(offer("10", **state))
    [old] = product.offers
    assert (old.price, old.availability, product.lowest, product.gap) == (None,) * 4
    assert old.listing.price == 10
    assert old.why_left_out.startswith(("it is stale", "it is gone"))


@pytest.mark.parametrize(
    ("ours", "theirs", "taken", "why"),
    [
        ("EUR", ["USD", "EUR"], "EUR", [LeftOut.OTHER_CURRENCY, None]),
        ("EUR", ["USD", None], "EUR", [LeftOut.OTHER_CURRENCY, LeftOut.NO_CURRENCY]),
        ("EUR", [None], "EUR", [LeftOut.NO_CURRENCY]),
        (None, [None, "GBP"], "GBP", [LeftOut.NO_CURRENCY, None]),
        (None, [None, None], None, [None, None]),
        (None, ["GBP", "EUR"], None, [LeftOut.OUR_CURRENCY_UNKNOWN] * 2),
        ("$", ["EUR", "CAD"], "CAD", [LeftOut.OTHER_CURRENCY, None]),
        ("$", ["EUR"], None, [LeftOut.OTHER_CURRENCY]),
        ("$", ["USD", "CAD"], None, [LeftOut.OUR_CURRENCY_UNKNOWN] * 2),
    ],
)
def test_currencies_are_never_mixed(ours, theirs, taken, why):
    product = compared(*(offer("10", code) for code in theirs), currency=ours)
    assert (product.currency, left_out(product)) == (taken, why)
    assert (product.gap is not None) == (None in why)


def test_our_currency_does_not_change_because_a_shop_fails():
    product = compared(offer("10", "EUR", stale_at=NOW), offer("9", "GBP"), currency=None)
    assert left_out(product) == [LeftOut.NO_PRICE, LeftOut.OUR_CURRENCY_UNKNOWN]
