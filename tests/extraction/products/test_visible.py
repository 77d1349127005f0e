from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.extraction.document import Document
from crawler.extraction.products.finding import find_products

BUY = "<button name=cart>Add to cart</button>"
CARD = '<li class=item><a href="/{0}"><img></a><span class=price>€{0}</span>' + BUY + "</li>"
CARDS = f"<ul>{CARD.format(1)}{CARD.format(2)}</ul>"


def found(body, lang="en"):
    html = f"<html lang={lang}><title>Blue kettle | Shop</title><main><h1>Blue kettle</h1>{body}"
    return find_products(Document(html.encode(), "text/html; charset=utf-8"), "http://a.test/p")


@pytest.mark.parametrize(
    ("markup", "price", "currency"),
    [
        ("<p class=price><del>£30.00</del> <ins>£19.90</ins></p>", "19.90", "GBP"),
        (
            "<p class=old-price><b class=price>30 zł</b></p><p class=price>1 299,50 zł",
            "1299.5",
            "PLN",
        ),
        ("<p class=price>€19<sup>90</sup></p>", "19.90", "EUR"),
        ("<p class=price>€<b class=price-int>19</b><b class=price-cents>90</b></p>", "19.9", "EUR"),
        ("<p class=preis>CHF 1'299.00</p>", "1299", "CHF"),
        ("<p class=price>KWD 1.250</p>", "1.25", "KWD"),
        ("<p class=price>1,980円</p>", "1980", "JPY"),
        ("<p class=shipping-price>€4</p><p class=price>Save €5</p><p class=price>€9", "9", "EUR"),
        (f"{CARDS}<p class=price>R$ 1.299,00</p>", "1299", "BRL"),
        ("<p><b>$12.50</b></p>", "12.50", None),
    ],
)
def test_the_price_paid_now(markup, price, currency):
    [product] = found(BUY + markup)
    assert (product.name, product.price, product.currency) == (
        "Blue kettle",
        Decimal(price),
        currency,
    )


def test_the_locale_says_whose_dollar():
    assert found(f"{BUY}<p class=price>$5</p>", "en-AU")[0].currency == "AUD"


def test_a_stated_price_that_is_struck_out_gives_way():
    tag = '<meta property="product:price:amount" content="30">'
    assert found(f"{tag}<div><s>€30</s><b class=price>€20</b></div>")[0].price == 20


@pytest.mark.parametrize(
    "label", ["SKU: ", "Item #", "Art.-Nr.: ", "Réf. ", "Kod produktu: ", "Артикул: ", "商品番号："]
)
def test_sku_labels(label):
    assert found(f"{BUY}<p class=price>€5</p><p>{label}<b>AB-123</b></p>")[0].sku == "AB-123"


@pytest.mark.parametrize(
    "body",
    [
        CARDS,
        "<p>We paid <span class=price>€19.90</span> for it.</p>",
        "<p>The price of a kettle is €20. Add to cart, they said.</p>",
    ],
)
def test_listings_and_articles_yield_nothing(body):
    assert found(body) == []


@pytest.mark.parametrize(("note", "price"), [("", 24), ("<p>Yours for €20.00</p>", 20)])
def test_a_stated_price_that_nobody_sees_gives_way(note, price):
    tag = '<meta property="product:price:amount" content="20">'
    assert found(f"{tag}<b class=price>€24</b>{note}")[0].price == price


PARTS = st.sampled_from(
    "<h1> </h1> <h2> </h2> <p> </p> <b> </b> <sup> </sup> <del> <li> <td> <label>"  # noqa: SIM905
    " <button> </button> <nav> <a\thref=/x> </a> <i\thidden> <i\tclass=price> </i> € $ kr KWD"
    " 0 1 49 299 ٤٩ ² , . : - + % / ( ) ¤ per kg was member related buy &nbsp; \u200b \n".split(" ")
)


@settings(deadline=None, max_examples=300)
@given(st.lists(PARTS, max_size=25), st.sampled_from(["", "<h1>Blue kettle</h1>"]))
def test_any_text_is_survived(parts, heading):
    html = f"<title>Blue kettle</title>{BUY}{heading}{''.join(parts)}"
    find_products(Document(html.encode(), "text/html; charset=utf-8"), "http://a.test/p")
