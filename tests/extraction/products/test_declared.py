import html
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.extraction.document import Document
from crawler.extraction.products.finding import find_products
from crawler.product import Product

OFFER = {"price": "19.90", "priceCurrency": "EUR", "availability": "https://schema.org/InStock"}
KETTLE = {"@type": "Product", "name": "Blue kettle", "sku": "K-1", "offers": OFFER}


def found(markup, url="https://shop.test/kettle"):
    page = f"<title>Blue kettle | Shop</title>{markup}"
    return find_products(Document(page.encode(), "text/html; charset=utf-8"), url)


def ld(value):
    text = value if isinstance(value, str) else json.dumps(value)
    return f'<script type="application/ld+json">{text}</script>'


def test_json_ld_gives_every_field():
    thing = KETTLE | {"gtin13": "4006381333931", "brand": {"name": "Acme &amp; Co"}}
    assert found(ld(thing)) == [
        Product(
            "Blue kettle",
            "K-1",
            "4006381333931",
            "Acme & Co",
            Decimal("19.90"),
            "EUR",
            "InStock",
            price_source="json-ld",
        )
    ]


@pytest.mark.parametrize(
    "stated",
    [
        {"@graph": [KETTLE | {"offers": {"@id": "#o"}}, OFFER | {"@id": "#o"}]},
        {"@type": "ItemPage", "mainEntity": KETTLE},
        KETTLE | {"offers": {"@type": "AggregateOffer", "lowPrice": 19.9, "highPrice": 30}},
        KETTLE | {"offers": {"price": 19.900000000000002}},
        KETTLE | {"offers": {"price": "19,90 €"}},
        KETTLE
        | {"offers": {"priceSpecification": [{"priceType": "ListPrice", "price": 30}, OFFER]}},
        [KETTLE | {"name": "Red toaster", "offers": {"price": 5}}, KETTLE],
        '{"@type": "Product", "name": "Blue\nkettle", "offers": {"price": 19.90,},}',
        '{"@type": "Product",\n"name": "Blue 8" kettle"\n"sku": ,\n"offers": {"price": "19.90"}}',
        html.escape(json.dumps(KETTLE)),
        json.dumps(KETTLE | {"description": "?"}).replace("?", 'The "big", 9" one'),
        json.dumps({"description": "?"} | KETTLE).replace("?", 'Height: 9"'),
        f"//<![CDATA[\n{json.dumps(KETTLE)};\n//]]>",
    ],
)
def test_forms_of_json_ld(stated):
    assert [each.price for each in found(ld(stated))] == [Decimal("19.90")]


def test_the_variant_in_the_url_comes_first():
    variants = [
        {"sku": f"K-{n}", "offers": OFFER | {"price": n, "url": f"/kettle?variant={n}"}}
        for n in (1, 2)
    ]
    page = ld({"@type": "ProductGroup", "name": "Blue kettle", "hasVariant": variants})
    assert [each.sku for each in found(page)] == ["K-1", "K-2"]
    first = found(page, "https://shop.test/kettle?variant=2")[0]
    assert (first.name, first.sku, first.price) == ("Blue kettle", "K-2", 2)


@pytest.mark.parametrize(
    "markup",
    [
        '<div itemscope itemtype="https://schema.org/Product"><h1 itemprop=name>Blue kettle</h1>'
        "<i itemprop=sku>K-1</i><p itemprop=offers itemscope><del itemprop=price>1.500 €</del>"
        "<b itemprop=price>1.299 €</b></p></div>",
        '<div typeof="schema:Product"><h1 property="schema:name">Blue kettle</h1>'
        '<i property="schema:sku">K-1</i><p property="schema:offers" typeof="schema:Offer">'
        '<b property="schema:price" content="1299"></b><meta property=priceCurrency content=EUR>',
        '<meta property="product:price:amount" content="1299"><meta content="EUR"'
        ' property="product:price:currency"><meta property="product:retailer_item_id" content=K-1>',
        '<meta property="og:type" content="product"><h1>Blue kettle</h1><script>window.S = {more:'
        ' [{name: "Toaster", price: 5}], item: {name: "Blue kettle", sku: "K-1",'
        ' price: {value: 1299, currency: "EUR"}}};</script>',
    ],
    ids=["microdata", "rdfa", "open graph", "state"],
)
def test_other_markup(markup):
    [product] = found(markup)
    assert (product.sku, product.price, product.currency) == ("K-1", 1299, "EUR")


@pytest.mark.parametrize(
    "stated",
    [
        {"@type": "ItemList", "itemListElement": [{"item": KETTLE}]},
        [KETTLE | {"name": "Red toaster"}, KETTLE | {"name": "Green mixer"}],
        [{"@type": "Article"}, KETTLE | {"name": "Red toaster"}],
        {"@type": "Product", "name": "Shop", "aggregateRating": {"ratingValue": 5}},
    ],
)
def test_listings_articles_and_rating_snippets_yield_nothing(stated):
    assert found(ld(stated)) == []


KEYS = st.sampled_from(
    ["@type", "@id", "name", "sku", "offers", "price", "priceCurrency", "hasVariant", "url",
     "priceSpecification", "availability", "brand"]
)  # fmt: skip
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(deadline=None)
@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_values_of_any_type_are_survived(odd):
    found(ld(KETTLE | odd))
