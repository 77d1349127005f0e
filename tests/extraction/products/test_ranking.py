"""Markup's qualified offers, and markup checked against the page."""

from decimal import Decimal

import pytest

SCHEMA = "https://schema.org/"
QUALIFIED = {
    "used": {"itemCondition": SCHEMA + "UsedCondition"},
    "refurbished": {"itemCondition": "RefurbishedCondition"},
    "expired": {"priceValidUntil": "2001-05-01"},
    "ended": {"validThrough": "2001-05-01T10:00:00Z"},
    "future": {"validFrom": "2999-05-01"},
    "sold out": {"availability": SCHEMA + "SoldOut"},
    "bulk": {"eligibleQuantity": {"minValue": 12}},
    "member": {"validForMemberTier": {"@id": "#gold"}},
    "named": {"name": "Prix adhérent"},
    "trade": {"eligibleCustomerType": "http://purl.org/goodrelations/v1#Reseller"},
    "measure": {"referenceQuantity": {"value": 100, "unitCode": "GRM"}},
    "monthly": {"referenceQuantity": {"value": 1, "unitCode": "MON"}},
    "instalment": {"priceComponentType": SCHEMA + "Installment"},
    "subscription": {"priceComponentType": SCHEMA + "Subscription"},
    "net": {"valueAddedTaxIncluded": False},
    "delivery": {"@type": "DeliveryChargeSpecification"},
}


@pytest.mark.parametrize("kind", QUALIFIED)
@pytest.mark.parametrize("shown", ["", "<p>€49.00</p>", "<p>€31.00</p><p>€49.00</p>"])
def test_a_qualified_offer_loses_in_either_order(shop, kind, shown):
    pair = [shop.offer(31) | QUALIFIED[kind], shop.offer(49)]
    for offers in (pair, pair[::-1]):
        assert shop.price(shown, shop.kettle(offers)) == 49
        assert shop.price(shown, shop.kettle({"priceSpecification": offers})) == 49


@pytest.mark.parametrize("kind", ["used", "expired", "sold out", "bulk", "net"])
def test_the_only_offer_is_the_price(shop, kind):
    [product] = shop.rows("<p>€49.00</p>", shop.kettle(shop.offer(49) | QUALIFIED[kind]))
    assert (product.price, product.price_source) == (49, "json-ld")


def test_microdata_is_qualified_too(shop):
    offer = (
        "<p itemprop=offers itemscope><meta itemprop=price content={}>"
        "<link itemprop=itemCondition href=https://schema.org/{}Condition></p>"
    )
    offers = offer.format(31, "Used") + offer.format(49, "New")
    [product] = shop.rows(f"<div itemscope itemtype=https://schema.org/Product>{offers}</div>")
    assert (product.price, product.price_source) == (49, "microdata")


@pytest.mark.parametrize(
    ("stated", "shown"),
    [
        (59, "<p class=price>€49.00</p>"),
        (29, "<p>€49.00</p>"),
        (4900, "<p class=price>€49.00</p>"),
        (59, "<p><s>€59.00</s> €49.00</p>"),
        (59, "<p>Was €59.00</p><p>Now €49.00</p>"),
        (59, "<p class=regular-price>€59.00</p><p class=price>€49.00</p>"),
        (41.18, "<p>41,18 € zzgl. MwSt.</p><p>49,00 € inkl. MwSt.</p>"),
        (41.18, "<p>41,18 €</p><p>49,00 € inkl. MwSt.</p>"),
        (39, "<p>Member price €39.00</p><p>€49.00</p>"),
        (4.9, "<p>€49.00</p><p>€4.90 per 100 g</p>"),
        (4.08, "<p>€49.00</p><p>or €4.08 a month</p>"),
        (31, "<p>€49.00</p><p>Used from €31.00</p>"),
        (59, "<p class=price hidden>€59.00</p><p class=price>€49.00</p>"),
        (59, "<p class=price>€49.00</p><div class=related><p class=price>€59.00</p></div>"),
    ],
)
def test_what_a_visitor_sees_wins(shop, stated, shown):
    [product] = shop.rows(shown, shop.kettle(shop.offer(stated)))
    assert (product.price, product.currency, product.price_source) == (49, "EUR", "visible")


@pytest.mark.parametrize(
    "shown",
    [
        "",
        "<p class=price>€41.18 excl. VAT</p>",
        "<p class=price hidden>€59.00</p>",
        "<p class=price>€0.00</p>",
        "<p>Free delivery over €75</p>",
        "<p>Free delivery over €49</p>",
        "<p class=price>€49.00 per kg</p>",
        "<p class=price>RRP €49.00</p>",
        "<p class=price>€19.00</p><p>€49.00</p>",
        "<p class=price>From €39.00</p>",
        "<p>Gift box €25.00</p>",
        "<p>A spare lid is sold separately for €19.00 at any of our branches.</p>",
    ],
)
def test_markup_stands_unless_the_page_plainly_differs(shop, shown):
    [product] = shop.rows(shown, shop.kettle(shop.offer(49)))
    assert (product.price, product.price_source) == (49, "json-ld")


def test_a_struck_price_with_no_other_is_no_price(shop):
    [product] = shop.rows("<p><del>€59.00</del></p>", shop.kettle(shop.offer(59)))
    assert (product.price, product.price_source, product.regular_price) == (None, None, None)


@pytest.mark.parametrize(
    ("shown", "price", "currency"),
    [
        ("<p class=price>549 kr</p>", 549, "SEK"),
        ("<p class=price>£49.00</p>", 49, "GBP"),
        ("<p class=price>549 kr</p><p class=price>€49.00</p>", 49, "EUR"),
    ],
)
def test_the_currency_that_is_shown(shop, shown, price, currency):
    [product] = shop.rows(shown, shop.kettle(shop.offer(49)), lang="sv")
    assert (product.price, product.currency) == (price, currency)


@pytest.mark.parametrize(
    ("shown", "listed", "regular"),
    [
        ("<p><del>€59.00</del> €49.00</p>", None, Decimal(59)),
        ('<p>€49.00 <i style="text-decoration:line-through">€59.00</i></p>', 69, Decimal(59)),
        ("<p class=old-price>€59.00</p><p>€49.00</p>", None, Decimal(59)),
        ("<p>€49.00</p>", 69, Decimal(69)),
        ("<p>€49.00</p>", 49, None),
        ("<p><del>€39.00</del> €49.00</p>", None, None),
        ("<p>€49.00</p><p>RRP €59.00</p>", None, None),
        ("<p>€49.00</p><p><del>€118.00/kg</del> €98.00/kg</p>", None, None),
    ],
)
def test_the_regular_price(shop, shown, listed, regular):
    offer = shop.offer(49, priceSpecification={"priceType": "StrikethroughPrice", "price": listed})
    [product] = shop.rows(shown, shop.kettle(offer))
    assert (product.price, product.regular_price) == (49, regular)


def test_several_sellers_read_the_same_in_any_order(shop):
    offers = [shop.offer(52, availability="InStock"), shop.offer(49, availability="PreOrder")]
    assert shop.rows("", shop.kettle(offers)) == shop.rows("", shop.kettle(offers[::-1]))


def test_each_source_fills_in_what_the_others_leave_out(shop):
    head = "<meta property=product:availability content=preorder>"
    [product] = shop.rows(
        "<p>€49.00</p><p>EAN: 4006381333931</p>", shop.kettle({"price": 49}), head=head
    )
    assert (product.currency, product.gtin, product.availability) == (
        "EUR",
        "4006381333931",
        "PreOrder",
    )


def test_a_price_that_other_markup_calls_regular_gives_way(shop):
    head = (
        "<meta property=product:price:amount content=59>"
        "<meta property=product:sale_price:amount content=49>"
    )
    [product] = shop.rows("", shop.kettle(shop.offer(59)), head=head)
    assert (product.price, product.currency, product.price_source) == (49, "EUR", "open-graph")


def test_complete_markup_is_checked_against_a_button_far_down(shop):
    stated = shop.kettle(shop.offer(49, availability="InStock"))
    body = "<p>€49.00</p>" + "<p>Steel</p>" * 50
    [product] = shop.rows(body, stated, buy="<button disabled>Sold out</button>")
    assert product.availability == "OutOfStock"
