"""What is read from a page of a catalogue."""

import json
from decimal import Decimal

import pytest

from crawler.extraction.catalogues.entries import Gap
from crawler.extraction.catalogues.pages import PageKind, read_page
from crawler.extraction.catalogues.platforms import Catalogue, Platform
from crawler.extraction.catalogues.woocommerce import with_variations
from crawler.product import Product

SHOPIFY = Catalogue(Platform.SHOPIFY, "https://shop.test/")
WOO = Catalogue(Platform.WOOCOMMERCE, "https://www.shop.test/wp-json/")
TOTALS = {"x-wp-total": "150", "x-wp-totalpages": "2"}


def read(catalogue, data, number=1, status=200, headers=None):
    body = data if isinstance(data, bytes) else json.dumps(data).encode()
    return read_page(catalogue, number, status=status, headers=headers or {}, body=body)


def variant(**more):
    return {"id": 11, "title": "Default Title", "sku": "K1", "price": "19.90", "available": True,
            "compare_at_price": None} | more  # fmt: skip


def shopify(*variants, **more):
    record = {"id": 1, "handle": "k", "title": "Kettle", "vendor": "Acme", "variants": variants}
    [entry] = read(SHOPIFY, {"products": [record | more]}).entries
    return entry


def woo(prices=None, **more):
    stated = {"price": "1990", "regular_price": "1990", "currency_code": "EUR"}
    return {
        "id": 7,
        "name": "Kettle",
        "type": "simple",
        "sku": "K1",
        "permalink": "https://shop.test/product/k/",
        "is_in_stock": True,
        "prices": stated | {"currency_minor_unit": 2} | (prices or {}),
    } | more


def woo_entry(prices=None, **more):
    [entry] = read(WOO, [woo(prices, **more)]).entries
    return entry


def variation(own_id, colour, price, **more):
    link = f"https://shop.test/product/k/?attribute_pa_colour={colour.lower()}"
    stated = {"id": own_id, "parent": 7, "type": "variation", "sku": f"K1-{colour}"}
    stated |= {"variation": f"Colour: {colour}, Size: 2 l", "permalink": link}
    return woo({"price": price}, **stated | more)


def test_a_shopify_product():
    entry = shopify(variant(compare_at_price="25.00"), title="Tea &amp; Co (Sold out)")
    assert (entry.id, entry.url, entry.gap) == ("1", "https://shop.test/products/k", None)
    assert entry.products == [
        Product(
            name="Tea & Co",
            sku="K1",
            brand="Acme",
            price=Decimal("19.90"),
            regular_price=Decimal(25),
            availability="InStock",
            price_source="catalogue",
        )
    ]


@pytest.mark.parametrize("former", ["19.90", "10.00", "0.00", "", None, 2500])
def test_a_regular_price_is_a_higher_one(former):
    assert shopify(variant(compare_at_price=former)).products[0].regular_price is None


@pytest.mark.parametrize("price", ["0.00", "", None, 1990, "-1.00", "1,990.00", "NaN", True, {}])
def test_what_is_no_shopify_price(price):
    entry = shopify(variant(price=price))
    assert (entry.products[0].price, entry.gap) == (None, Gap.NO_PRICE)


@pytest.mark.parametrize("price", ["1.250", "1200"])
def test_a_dot_is_a_decimal_point(price):
    assert str(shopify(variant(price=price)).products[0].price) == price


def test_shopify_variants_stay_apart_without_skus_of_their_own():
    entry = shopify(
        variant(id=11, title="0", sku=None, available=False),
        variant(id=12, title="4", sku="K", price="25.00"),
        variant(id=13, title="2", sku="K", price="22.00"),
    )
    assert [(each.name, each.sku, each.price, each.availability) for each in entry.products] == [
        ("Kettle - 4", "K", 25, "InStock"),
        ("Kettle - 2", "K", 22, "InStock"),
        ("Kettle - 0", None, Decimal("19.90"), "OutOfStock"),
    ]
    assert entry.selected_by(f"{entry.url}?utm_source=a&variant=13").id == "13"
    assert entry.selected_by(f"{entry.url}?variant=99") is entry.selected_by(entry.url) is None


@pytest.mark.parametrize(
    ("handle", "path"), [("thé", "th%C3%A9"), ("../cart?a#b", "..%2Fcart%3Fa%23b")]
)
def test_a_handle_is_one_segment(handle, path):
    assert shopify(variant(), handle=handle).url == f"https://shop.test/products/{path}"


@pytest.mark.parametrize(
    ("units", "decimals", "price"),
    [("1990", 2, "19.90"), ("1990", 0, "1990"), ("1990", 3, "1.990"), (5, "2", "0.05")],
)
def test_minor_units(units, decimals, price):
    [product] = woo_entry({"price": units, "currency_minor_unit": decimals}).products
    assert (str(product.price), product.currency) == (price, "EUR")


@pytest.mark.parametrize(
    "prices",
    [{"price": "0"}, {"price": ""}, {"price": "19.90"}, {"currency_minor_unit": None}],
)
def test_what_is_no_woocommerce_price(prices):
    entry = woo_entry(prices)
    assert (entry.products[0].price, entry.gap) == (None, Gap.NO_PRICE)


def test_a_woocommerce_product():
    [product] = woo_entry(
        {"regular_price": "2500"},
        name="Tea &#038; Co",
        sku="M-10&#215;20",
        brands=[{"id": 3, "name": "B&amp;B"}],
        is_on_backorder=True,
    ).products
    assert (product.name, product.sku, product.brand) == ("Tea & Co", "M-10x20", "B&B")
    assert (product.regular_price, product.availability) == (25, "BackOrder")
    [product] = woo_entry(sku="", type="external", is_in_stock=False).products
    assert (product.sku, product.availability) == ("7", "OutOfStock")


@pytest.mark.parametrize(
    ("kind", "prices"),
    [
        ("grouped", {}),
        ("subscription", {}),
        ("simple", {"price_range": {"min_amount": "1990", "max_amount": "2990"}}),
    ],
)
def test_the_start_of_a_range_is_no_price(kind, prices):
    entry = woo_entry(prices, type=kind)
    assert (entry.products, entry.gap) == ([], Gap.NO_SINGLE_PRICE)


def test_a_variable_product_waits_for_all_its_variations():
    parent = woo_entry(type="variable", variations=[{"id": 8}, {"id": 9}], brands=[{"name": "B"}])
    red, blue, stray = read(
        WOO,
        [
            variation(8, "Red", "1990", is_in_stock=False),
            variation(9, "Blue", "2990"),
            variation(21, "Tan", "100", parent=20),
        ],
    ).variations
    [waiting] = with_variations([parent], [red, stray])
    assert (waiting.products, waiting.gap) == ([], Gap.VARIATIONS_MISSING)
    [entry] = with_variations([parent], [red, blue, stray, red])
    assert [(each.name, each.sku, each.brand, str(each.price)) for each in entry.products] == [
        ("Kettle - Blue, 2 l", "K1-Blue", "B", "29.90"),
        ("Kettle - Red, 2 l", "K1-Red", "B", "19.90"),
    ]
    assert (entry.gap, entry.parent.sku) == (None, "K1")
    assert entry.selected_by(f"{entry.url}?attribute_pa_colour=red").id == "8"


def test_records_that_cannot_be_used_are_counted():
    links = ["https://other.test/k", "https://a:b@shop.test/k", "file:///k", "", None]
    page = read(
        WOO, [woo(), 5, woo(id="7,\0"), *(woo(permalink=link) for link in links)], headers=TOTALS
    )
    assert (page.kind, len(page.entries), page.skipped) == (PageKind.ENTRIES, 1, 7)
    assert (page.size, page.total, page.total_pages) == (8, 150, 2)


@pytest.mark.parametrize(
    ("catalogue", "data", "more", "kind"),
    [
        (SHOPIFY, {"products": []}, {}, PageKind.EMPTY),
        (SHOPIFY, {"products": []}, {"number": 2}, PageKind.END),
        (SHOPIFY, {"errors": "Too far"}, {"number": 101, "status": 400}, PageKind.CAPPED),
        (SHOPIFY, {"errors": "No"}, {"number": 2, "status": 400}, PageKind.ERROR),
        (SHOPIFY, b'{"products": [{"id": 1}, {"i', {}, PageKind.CUT),
        (SHOPIFY, b"", {"number": 2}, PageKind.CUT),
        (SHOPIFY, b"\n<!doctype html>", {}, PageKind.HTML),
        (SHOPIFY, [], {}, PageKind.WRONG_SHAPE),
        (SHOPIFY, {"products": [{"id": 1, "price": 5}]}, {}, PageKind.WRONG_SHAPE),
        (WOO, b"\xef\xbb\xbf[]", {}, PageKind.EMPTY),
        (WOO, [], {"number": 2, "headers": TOTALS}, PageKind.CUT),
        (WOO, [], {"number": 3, "headers": TOTALS}, PageKind.END),
        (
            WOO,
            {"code": "rest_post_invalid_page_number"},
            {"number": 3, "status": 400},
            PageKind.END,
        ),
        (WOO, {"code": "rest_no_route"}, {"status": 404}, PageKind.ERROR),
        (WOO, {"code": "rest_disabled"}, {}, PageKind.WRONG_SHAPE),
        (WOO, [woo(permalink="https://other.test/k")], {}, PageKind.ELSEWHERE),
    ],
)
def test_what_comes_in_place_of_entries(catalogue, data, more, kind):
    page = read(catalogue, data, **more)
    assert (page.kind, page.entries) == (kind, [])
