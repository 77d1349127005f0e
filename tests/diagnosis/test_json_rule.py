import json
from decimal import Decimal

import pytest

from crawler.diagnosis.extract.json_rule import find_json_rule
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
