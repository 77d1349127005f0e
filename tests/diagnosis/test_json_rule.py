import json
from decimal import Decimal

import pytest

from crawler.config.schema import DomainOptions
from crawler.diagnosis.extract.json_rule import find_json_rule
from crawler.extraction.document import Document
from crawler.extraction.products.extract import extract
from crawler.extraction.products.in_json import holds_price
from crawler.product import Product

KETTLE = Product(name="Kettle", price=Decimal("19.90"), currency="EUR")


def found(*replies):
    bodies = [(f"https://shop.test/{n}", json.dumps(r).encode()) for n, r in enumerate(replies)]
    return find_json_rule([KETTLE], [("https://shop.test/app.js", b"f(19.9)"), *bodies])


@pytest.mark.parametrize(
    ("reply", "paths"),
    [
        ({"amount": "19.90"}, {"price": "amount"}),
        (
            {
                "related": [{"title": "Cup", "price": 19.9}],
                "title": "Kettle",
                "pricing": {"regularPrice": 19.9, "current": 19.9, "currency": "EUR"},
            },
            {"price": "pricing.current", "name": "title", "currency": "pricing.currency"},
        ),
        ({"my-data": {"shown as": "19,90 €"}}, {"price": '"my-data"."shown as"'}),
        (
            {"prices": [{"type": "regular", "value": 25}, {"type": "sale", "value": 19.9}]},
            {"price": "prices[?type=='sale'].value"},
        ),
        (
            {"prices": [{"type": "regular", "value": 19.9}, {"type": "sale", "value": 19.9}]},
            {"price": "prices[?type=='sale'].value"},
        ),
        (
            [{"name": "Cup", "price": 19.9}, {"name": "Kettle", "price": 19.9}],
            {"price": "[*].price", "name": "[*].name"},
        ),
        (
            {"title": "Kettle", "v": [{"sku": "L", "price": 25}, {"sku": "S", "price": 19.9}]},
            {"price": "v[*].price", "name": "title", "sku": "v[*].sku"},
        ),
    ],
)
def test_the_rules_name_the_right_keys(reply, paths):
    rule = found({"id": 1990, "cart": {"total": 19.9}}, reply)
    assert rule.url == "https://shop.test/1"
    assert rule.fields == {name: {"json": path} for name, path in paths.items()}


def test_named_prices_are_no_list_of_products():
    rule = found({"prices": [{"name": "regular", "value": 25}, {"name": "sale", "value": 19.9}]})
    assert rule.fields["price"] == {"json": "prices[?name=='sale'].value"}


def test_a_sale_price_comes_before_the_regular_one():
    rule = found({"pricing": {"list": 1990, "sale": None}})
    assert rule.fields["price"] == {"json": "pricing.sale || pricing.list", "minor_units": 2}


@pytest.mark.parametrize("none", [None, 0])
@pytest.mark.parametrize("is_on_sale", [False, True])
@pytest.mark.parametrize(
    "shape",
    [
        lambda regular, sale: {"pricing": {"list": regular, "sale": sale}},
        lambda regular, sale: {
            "price": str(regular),
            "salePrice": sale if sale is None else str(sale),
        },
        lambda regular, sale: {
            "regular": {"amount": regular},
            "sale": (sale and {"amount": sale}) or None,
        },
        lambda regular, sale: [
            {"sku": "A", "price": regular, "special_price": sale},
            {"sku": "B", "price": 7, "special_price": 6},
        ],
    ],
)
def test_the_rule_follows_a_sale_as_it_starts_and_ends(shape, is_on_sale, none):
    rule = found(shape(25, 19.9) if is_on_sale else shape(19.9, none))
    fields = DomainOptions(fields=rule.fields).fields
    later = (Document(json.dumps(shape(30, sale)).encode(), None) for sale in (15, none))
    assert [extract(each, rule.url, fields).products[0].price for each in later] == [15, 30]
    assert not rule.unclear


@pytest.mark.parametrize(
    ("reply", "path", "unclear"),
    [
        ({"price": 19.9, "compare_at_price": 25, "stock": 3, "on_sale": True}, "price", []),
        ({"price": 19.9, "sale": 10, "memberPrice": None}, "price", ["sale", "memberPrice"]),
        ({"price": 19.9, "sale_price_cents": None}, "price", ["sale_price_cents"]),
        ({"prices": {"a": 19.9, "b": 25, "vat": 19}}, "prices.a", ["b"]),
        ({"price": 19.9, "sale": None, "sale_ends": None}, "sale || price", ["sale_ends"]),
        ([{"type": "list", "p": 25}, {"type": "sale", "p": 19.9}], "[?type=='sale'].p", ["list"]),
    ],
)
def test_other_prices_that_leave_it_unclear_are_named(reply, path, unclear):
    rule = found(reply)
    assert (rule.fields["price"]["json"], rule.unclear) == (path, unclear)


def test_minor_units_are_recognised():
    assert found({"price": 1990}).fields["price"] == {"json": "price", "minor_units": 2}
    assert found({"price": "1990", "currency": "EUR"}).fields["price"]["minor_units"] is True


def test_another_products_price_gives_no_rule():
    assert found({"title": "Kettle", "related": [{"title": "Cup", "price": 19.9}]}) is None


@pytest.mark.parametrize(
    ("body", "holds"),
    [
        (b'{"a": [{"b": 19.9}]}', True),
        (b'cb({"price": "EUR 19,90"})', True),
        (b'{"priceInCents": 1990}', True),
        (b'{"id": 1990, "year": 1990, "price": 119.9}', False),
        (b'{"price": 19.9', False),
        (b"<p>19.90", False),
        (b"", False),
    ],
)
def test_whether_a_reply_holds_a_price(body, holds):
    assert holds_price(body, Decimal("19.90")) is holds
