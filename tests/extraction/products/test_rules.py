from decimal import Decimal

import pytest
from pydantic import ValidationError

from crawler.config.schema import DomainOptions
from crawler.extraction.document import Document
from crawler.extraction.products.extract import Extraction, extract

PAGE = b"""<title>Kettle</title><meta property="product:price:amount" content="30"><h1>Kettle</h1>
<p id=club data-cost="1.250">Club: <b>1.299,50 EUR</b></p><table><tr><td>Left<td>12 items</table>"""


def read(fields, page=PAGE):
    rules = DomainOptions(fields=fields).fields
    return extract(Document(page, "text/html"), "https://shop.test/kettle", rules)


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ("#club", "Club: 1.299,50 EUR"),
        ("#club::text", "Club:"),
        ("#club::attr(data-cost)", "1.250"),
        ("td:contains('Left') + td", "12 items"),
        ({"css": "#club", "type": "price"}, Decimal("1299.50")),
        ({"css": "#club", "attr": "data-cost", "type": "decimal"}, Decimal("1.25")),
        ({"xpath": "//tbody/tr/td[2]", "type": "int"}, 12),
        ({"xpath": "//p", "attr": "id"}, "club"),
        ({"css": "#club", "type": "bool"}, True),
        ({"css": "#absent", "type": "bool"}, False),
    ],
)
def test_added_fields(rule, value):
    assert read({"extra": rule}).products[0].fields == {"extra": value}


def test_a_built_in_name_overrides():
    [product] = read({"price": "#club b"}).products
    assert (product.price, product.currency, product.fields) == (Decimal("1299.50"), "EUR", {})


def test_a_required_field_that_is_missing_is_broken_and_not_replaced():
    result = read({"price": {"css": "#gone", "required": True}})
    assert (result.broken, result.products[0].price) == (["price"], None)


def test_a_price_rule_makes_a_product_of_an_unrecognised_page():
    [product] = read({"price": "i"}, b"<h1>Mixer</h1><i>7</i>").products
    assert (product.name, product.price) == ("Mixer", 7)


@pytest.mark.parametrize("page", [b"", b"\0\xff" * 99, b"<div class=price>" * 3000])
def test_odd_pages_yield_nothing(page):
    assert read({}, page) == Extraction()


@pytest.mark.parametrize(
    "rule",
    ["p[", "", {"xpath": "//p["}, {"css": "p", "xpath": "//p"}, {"css": "p", "type": "bool"}],
)
def test_bad_rules_are_refused_at_load(rule):
    with pytest.raises(ValidationError):
        DomainOptions(fields={"price": rule})


@pytest.mark.parametrize("rule", ["#own", {"xpath": "//*[@id='own']"}])
@pytest.mark.parametrize(
    ("written", "price", "regular"),
    [
        ("17,50 €<sup>1</sup>", "17.50", 59),
        ("€17<sup>50</sup>", "17.50", 59),
        ("<del>€80</del> €59", "59", None),
        ("£17", "17", None),
    ],
)
def test_a_price_rule_reads_as_a_visitor_does(rule, written, price, regular):
    page = f"""<meta charset=utf-8><h1>Kettle</h1><p class=price><s>€59</s> €49</p>
    <button>Add to cart</button><footer><p id=own>{written}</p></footer>"""
    [product] = read({"price": rule}, page.encode()).products
    assert (product.price, product.regular_price) == (Decimal(price), regular)
    assert product.price_source == "field"


def test_a_price_rule_that_matches_nothing_leaves_no_source():
    [product] = read({"price": "#gone"}).products
    assert (product.price, product.price_source) == (None, None)
