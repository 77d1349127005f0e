"""A product stays the same product when it sells out or goes on sale."""

import pytest

PRICE = "<p class=price>€30.00</p>"
GONE = "<button disabled>Sold out</button>"


def identity(rows):
    return sorted((row.name, row.sku) for row in rows)


@pytest.mark.parametrize(
    "heading",
    [
        "Blue kettle <span>Sale</span>",
        "<b>Neu</b> Blue kettle <i>-15%</i>",
        "Blue kettle <span><del>€40.00</del> €30.00</span>",
        "Blue kettle – Épuisé",
        "[SOLD OUT] Blue kettle",
        "Sale! Blue kettle (pre-order)",
    ],
)
def test_a_badge_is_no_part_of_the_name(shop, heading):
    [row] = shop.read(f"<h1>{heading}</h1>{PRICE}<button>Add to cart</button>")
    assert row.name == "Blue kettle"


@pytest.mark.parametrize(
    "name", ["Sold Out Tour mug", "New Haven map", "Rum (40%)", "Voucher - €25", "Pole - 8 ft"]
)
def test_a_name_keeps_its_own_words(shop, name):
    assert shop.rows(PRICE, shop.kettle(shop.offer(30), name=name))[0].name == name


def test_an_offer_is_named_without_its_price_and_stock(shop):
    small = shop.offer(30, sku="S1", name="1 l - €30.00")
    large = shop.offer(40, sku="L1", name="2 l - €40.00 - Sold out")
    rows = shop.rows(PRICE, shop.kettle([small, large]))
    assert identity(rows) == [("Blue kettle 1 l", "S1"), ("Blue kettle 2 l", "L1")]


@pytest.mark.parametrize("is_nested", [True, False])
def test_a_variant_that_loses_its_offer_keeps_its_row(shop, is_nested):
    def rows(offer):
        variants = [
            shop.kettle(shop.offer(30), name="Blue kettle S", sku="S1", isVariantOf="#k"),
            shop.kettle(offer, name="Blue kettle L", sku="L1", isVariantOf="#k"),
        ]
        group = {"@type": "ProductGroup", "name": "Blue kettle", "hasVariant": variants}
        return shop.rows(PRICE, group if is_nested else variants)

    assert identity(rows(None)) == identity(rows(shop.offer(40)))
    assert [row.price for row in rows(None)] == [30, None]


def test_a_code_on_the_buy_button_yields_to_one_that_stays(shop):
    head = "<link rel=canonical href=/item/70412/kettle>"
    buy = "<button data-sku=B-77>Add to cart</button>"
    assert [shop.rows(PRICE, buy=each, head=head)[0].sku for each in (buy, GONE)] == ["70412"] * 2


@pytest.mark.parametrize("rest", [GONE, "<p>SKU: K-12</p><p>Out of stock</p>"])
def test_a_product_whose_price_goes_with_its_stock_keeps_its_row(shop, rest):
    [row] = shop.rows(rest, buy="")
    assert (row.name, row.price, row.availability) == ("Blue kettle", None, "OutOfStock")


@pytest.mark.parametrize(
    "rest",
    [
        "<p>Sold out</p>",
        "<button>Rasprodano</button>",
        "<button disabled>Hết hàng</button>",
        "<input type=submit disabled value='Sold out'>",
        "<p>Steel</p>" * 20 + "<a class='btn disabled'>Sold out</a>",
    ],
)
def test_complete_markup_does_not_hide_that_it_sold_out(shop, rest):
    markup = shop.kettle(shop.offer(30, availability="InStock"))
    assert shop.rows(PRICE + rest, markup, buy="")[0].availability == "OutOfStock"
