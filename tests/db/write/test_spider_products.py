from dataclasses import asdict

import pytest

from crawler.db.read.exports import export_rows
from crawler.db.write.records import ProductsRecord
from crawler.product import Product
from tests.db.samples import DOMAIN, NOON, column, items, lamp, page, rows


def offer(sku, price, **more):
    return Product(**{"name": f"Item {sku}", "sku": sku, "price": price, "currency": "EUR"} | more)


def visit(number, *products, path="/", request="r", **more):
    """In pass `number`."""
    url = f"https://{DOMAIN}{path}"
    seen = items(url=url, request_key=request, pass_number=number, at=NOON + number)
    return ProductsRecord(seen, "books", [asdict(each) for each in products], **more)


def changes(engine):
    return [(c["sku"], c["field"], c["old"], c["new"]) for c in export_rows(engine, "changes")]


def prices(engine):
    return sorted((each["sku"], each["price"]) for each in export_rows(engine, "products"))


def test_a_listings_products_are_compared_one_by_one_in_any_order(engine, write):
    write(visit(1, offer("a", 10), offer("b", "20.00"), offer(3, 0.1)))
    assert [each["sku"] for each in export_rows(engine, "products")] == ["a", "b", "3"]
    write(visit(2, offer(3, 0.1), offer("b", 20), offer("a", 8), body=b"proof"))
    assert changes(engine) == [("a", "price", "10", "8")]
    assert column(engine, "bodies", "content_hash") == column(engine, "changes", "content_hash")
    assert rows(engine, "pages") == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_product_keeps_its_history_when_it_moves_to_another_page(engine, write, order):
    write(visit(1, offer("a", 10), offer("b", 20)), visit(1, offer("c", 30), path="/2"))
    for each in [visit(2, offer("a", 10), offer("c", 31)), visit(2, offer("b", 19), path="/2")][
        ::order
    ]:
        write(each)
    assert sorted(changes(engine)) == [("b", "price", "20", "19"), ("c", "price", "30", "31")]
    assert prices(engine) == [("a", "10"), ("b", "19"), ("c", "31")]


@pytest.mark.parametrize("other", [{"path": "/fr"}, {"request": "other branch"}])
def test_one_sku_in_two_replies_is_two_offers(engine, write, other):
    for number in (1, 2, 3):
        write(visit(number, offer("a", 12), **other), visit(number, offer("a", 10)))
    assert (changes(engine), prices(engine)) == ([], [("a", "10"), ("a", "12")])


@pytest.mark.parametrize(
    ("crawls", "visitors", "is_shared"),
    [("aba", "xyx", False), ("aba", "xxx", True), ("aaa", "xyz", True)],
)
def test_crawls_share_a_row_only_if_they_ask_alike(engine, write, crawls, visitors, is_shared):
    for number, price in enumerate([10, 14, 10]):
        who = {"crawl_identity": crawls[number], "visitor": visitors[number]}
        write(visit(number, offer("a", price), **who))
    assert (len(changes(engine)), len(prices(engine))) == ((2, 1) if is_shared else (0, 2))


def test_a_name_does_not_make_two_products_one(engine, write):
    write(visit(1, Product("Shirt", price=10)))
    write(visit(2, Product("Shirt", price=50), path="/other"), visit(2, Product("Hat", price=5)))
    write(visit(3, Product("Hat", price=4)))
    assert changes(engine) == [(None, "price", "5", "4")]


@pytest.mark.parametrize("name", [None, "Shirt"])
def test_another_sku_is_another_product(engine, write, name):
    write(visit(1, offer("a", 99, name=name)), visit(2, offer("b", 5, name=name)))
    assert (changes(engine), prices(engine)) == ([], [("b", "5")])


def test_a_product_that_leaves_is_gone_until_it_returns(engine, write):
    write(visit(1, offer("a", 10), offer("b", 20)), visit(2, offer("a", 10), is_whole=False))
    assert len(prices(engine)) == 2
    write(visit(3, offer("a", 10)))
    assert prices(engine) == [("a", "10")]
    write(visit(4, offer("a", 10), offer("b", 18)))
    assert changes(engine) == [("b", "price", "20", "18")]


def test_a_redelivery_or_an_older_observation_is_no_change(engine, write):
    for number, price in [(2, 10), (3, 8), (3, 8), (2, 10), (1, 7)]:
        write(visit(number, offer("a", price)))
    write(visit(1, offer("a", 6), path="/old"))
    assert (changes(engine), prices(engine)) == ([("a", "price", "10", "8")], [("a", "8")])


def test_a_lost_price_is_broken_extraction_and_a_new_currency_is_no_price_change(engine, write):
    writer = write(visit(1, offer("a", 10)), visit(2, offer("a", None)))
    assert (writer.broken[DOMAIN], prices(engine)) == (1, [("a", "10")])
    write(visit(3, offer("a", 110, currency="SEK")))
    assert changes(engine) == [("a", "currency", "EUR", "SEK")]


@pytest.mark.parametrize(
    "bad", [{"price": "1,299"}, {"price": float("nan")}, {"price": True}, {"availability": True}]
)
def test_a_bad_product_is_set_aside_and_keeps_its_row(engine, write, bad):
    write(visit(1, offer("a", 10), offer("b", 20)))
    write(visit(2, offer("a", 9), offer("b", **{"price": 1} | bad)))
    assert prices(engine) == [("a", "9"), ("b", "20")]
    [reason] = column(engine, "rejects", "reason")
    assert reason.startswith(f"field {next(iter(bad))!r}")


def test_the_site_spiders_reading_of_the_same_page_is_kept_apart(engine, write):
    write(page(products=[lamp("10")]), visit(1, lamp("12")))
    write(page(products=[lamp("10")], checked_at=NOON + 2), visit(3, lamp("12")))
    assert (changes(engine), prices(engine)) == ([], [("L1", "10"), ("L1", "12")])
