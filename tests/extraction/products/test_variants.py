import json

import pytest

URL = "https://shop.test/kettle"
SOLD_OUT = "<button disabled>Sold out</button>"


@pytest.fixture
def offers(shop):
    return [
        shop.offer(
            price, sku=f"K-{n}L", name=f"{n} l", url=f"/kettle?v=1{n}", availability="InStock"
        )
        for n, price in ((1, 39), (2, 49), (3, 59))
    ]


def summary(rows):
    return [(each.sku, each.price) for each in rows]


def test_each_is_named_and_the_shown_one_leads(shop, offers):
    rows = shop.rows("<p class=price>€49.00</p>", shop.kettle(offers))
    assert [each.name for each in rows] == ["Blue kettle 2 l", "Blue kettle 1 l", "Blue kettle 3 l"]
    assert rows == shop.rows("<p class=price>€49.00</p>", shop.kettle(offers[::-1]))


@pytest.mark.parametrize("query", ["v=13", "utm_source=a&v=13", "sku=K-3L"])
def test_the_url_outranks_a_page_that_shows_the_default(shop, offers, query):
    rows = shop.rows("<p>€39.00</p>", shop.kettle(offers), url=f"{URL}?{query}", buy=SOLD_OUT)
    assert summary(rows) == [("K-3L", 59), ("K-1L", 39), ("K-2L", 49)]
    assert [each.availability for each in rows] == ["InStock", "OutOfStock", "InStock"]


@pytest.mark.parametrize(
    ("shown", "url"),
    [
        ("<p>€44.00</p>", f"{URL}?v=12"),
        ("<p><s>€49.00</s> €44.00</p>", URL),
        ("<p>€44.00</p><input type=hidden name=id value=12>", URL),
        ("<p>€44.00</p><p>SKU: K-2L</p>", URL),
    ],
)
def test_the_visible_price_is_that_of_the_shown_variant_alone(shop, offers, shown, url):
    rows = shop.rows(shown, shop.kettle(offers), url=url)
    assert summary(rows) == [("K-2L", 44), ("K-1L", 39), ("K-3L", 59)]


def test_a_visible_price_of_no_known_variant_changes_none(shop, offers):
    rows = shop.rows("<p>€44.00</p>", shop.kettle(offers))
    assert summary(rows) == [("K-1L", 39), ("K-2L", 49), ("K-3L", 59)]


def test_a_used_variant_does_not_lead(shop, offers):
    offers[0]["itemCondition"] = "UsedCondition"
    assert shop.rows("<p>€39.00</p><p>€49.00</p>", shop.kettle(offers))[0].sku == "K-2L"


@pytest.mark.parametrize(
    "parent", [{"@id": "#all"}, {"@type": "ProductGroup", "name": "Blue kettle"}]
)
def test_variants_that_point_at_their_group(shop, parent):
    group = {"@type": "ProductGroup", "@id": "#all", "name": "Blue kettle", "brand": "Acme"}
    variants = [
        {"@type": "Product", "sku": sku, "size": size, "isVariantOf": parent, "offers": offer}
        for sku, size, offer in (("A1", "1 l", shop.offer(39)), ("A2", "2 l", shop.offer(49)))
    ]
    rows = shop.rows("<p>€49.00</p>", [group, *variants])
    assert [(each.name, each.sku, each.brand, each.price) for each in rows] == [
        ("Blue kettle 2 l", "A2", "Acme", 49),
        ("Blue kettle 1 l", "A1", "Acme", 39),
    ]


def test_a_variant_whose_group_holds_its_siblings(shop):
    small = {"@type": "Product", "name": "Blue kettle 1 l", "sku": "A1", "offers": shop.offer(39)}
    large = {"@type": "Product", "name": "Blue kettle 2 l", "sku": "A2", "offers": shop.offer(49)}
    group = {"@type": "ProductGroup", "name": "Blue kettle", "hasVariant": [small, {"url": "/b"}]}
    assert summary(shop.rows("", large | {"isVariantOf": group})) == [("A2", 49), ("A1", 39)]


def test_names_from_the_forms_options_leave_out_what_changes(shop, offers):
    for offer in offers:
        del offer["name"]
    options = (
        "<option value=11>Small - €39.00<option value=12>Medium - Sold out<option value=13>Big"
    )
    rows = shop.rows(f"<select>{options}</select>", shop.kettle(offers))
    assert [each.name[12:] for each in rows] == ["Small", "Medium", "Big"]


def test_sizes_side_by_side_follow_the_code_that_the_page_shows(shop):
    sizes = [shop.kettle(shop.offer(49), sku=sku) for sku in ("77-S", "77-M")]
    rows = shop.rows("<p>€49.00</p><p>Ref. 5077</p>", sizes)
    assert [each.sku for each in rows] == ["5077", "77-M", "77-S"]


VARIATIONS = [
    {"attributes": {"attribute_size": size, "attribute_lid": ""}, "sku": f"K-{size}"}
    | {"display_price": price, "display_regular_price": 40, "is_in_stock": True}
    for size, price in (("S", 7), ("M", 37.5))
]


@pytest.mark.parametrize(
    ("query", "listed", "read"),
    [
        ("", VARIATIONS, ("K-1", 7)),
        ("?attribute_size=m&attribute_lid=red", VARIATIONS, ("K-M", 37.5)),
        ("?attribute_lid=red", VARIATIONS, ("K-1", None)),
        ("?attribute_size=m", False, ("K-1", None)),
    ],
)
def test_a_woocommerce_url_gets_its_own_variations_price_or_none(shop, query, listed, read):
    offer = {"@type": "AggregateOffer", "lowPrice": 7, "highPrice": 37.5, "priceCurrency": "EUR"}
    form = f"<form class=variations_form data-product_variations='{json.dumps(listed)}'></form>"
    rows = shop.rows(
        f"<p class=price>€7.00 – €37.50</p>{form}", shop.kettle(offer), url=URL + query
    )
    assert summary(rows) == [read]
