"""Figures, cents and currencies as shops write them."""

from decimal import Decimal

import pytest


@pytest.mark.parametrize(
    ("lang", "written", "price", "currency"),
    [
        ("de", "1.299 €", "1299", "EUR"),
        ("de", "1.299,- €", "1299", "EUR"),
        ("de", "€ 12,–", "12", "EUR"),
        ("nl", "12,-", "12", None),
        ("fr", "1\u202f299,00\xa0€", "1299", "EUR"),
        ("fr", "24€95", "24.95", "EUR"),
        ("de-CH", "CHF 1'299.–", "1299", "CHF"),
        ("de-CH", "Fr. 1’299.50", "1299.5", "CHF"),
        ("en-IN", "₹1,23,456", "123456", "INR"),
        ("en-IN", "Rs. 1,23,456.50", "123456.5", "INR"),
        ("ar", "١٬٢٩٩٫٥٠ ر.س", "1299.5", "SAR"),
        ("ar", "\u200f١٢٫٧٥٠\xa0د.ك.\u200f", "12.75", "KWD"),
        ("en", "KD 12.750", "12.75", "KWD"),
        ("en", "BHD 1,250.500", "1250.5", "BHD"),
        ("fr-TN", "129,900 DT", "129.9", "TND"),
        ("ja", "￥１，２８０", "1280", "JPY"),
        ("ja", "1,280円（税込）", "1280", "JPY"),
        ("ja", "価格¥1,280", "1280", "JPY"),
        ("zh-CN", "¥1280.50", "1280.5", "CNY"),
        ("zh-TW", "NT$1,280", "1280", "TWD"),
        ("ko", "12,900원", "12900", "KRW"),
        ("sv", "1 299:-", "1299", None),
        ("sv", "49:90 kr", "49.9", "SEK"),
        ("da", "kr. 1.299,95", "1299.95", "DKK"),
        ("nb", "kr 1 299,-", "1299", "NOK"),
        ("en", "1 299 kr", "1299", None),
        ("cs", "1 299,- Kč", "1299", "CZK"),
        ("hu", "12.990 Ft", "12990", "HUF"),
        ("tr", "₺1.299,90", "1299.9", "TRY"),
        ("ru", "1 299 руб.", "1299", "RUB"),
        ("id", "Rp1.299.000", "1299000", "IDR"),
        ("vi", "1.299.000₫", "1299000", "VND"),
        ("es-CL", "$12.990", "12990", "CLP"),
        ("es-MX", "$1,299.00", "1299", "MXN"),
        ("en-ZA", "R 1,299.00", "1299", "ZAR"),
        ("en-US", "$12.00 CAD", "12", "CAD"),
        ("en", "AUD $12.00", "12", "AUD"),
        ("fr-CA", "12,99 $", "12.99", "CAD"),
        ("en", "US $12.00", "12", "USD"),
        ("de", "0,035 €", "0.035", "EUR"),
        ("bg", "25,00 € / 48,90 лв.", "25", "EUR"),
        ("bg", "48,90 лв. / 25,00 €", "25", "EUR"),
        ("en", "â‚¬25", "25", "EUR"),
    ],
)
def test_figures_and_signs(shop, lang, written, price, currency):
    [product] = shop.rows(f"<p class=price>{written}</p>", lang=lang)
    assert (product.price, product.currency) == (Decimal(price), currency)


@pytest.mark.parametrize(
    ("written", "price"),
    [
        ("£17<sup>50</sup>", "17.5"),
        ("<sup>$</sup>17<sup>50</sup>", "17.5"),
        ("17,<sup>50</sup> €", "17.5"),
        ("17<sup>,50 €</sup>", "17.5"),
        ("17<small>50</small> zł", "17.5"),
        ("17 €<sup>50</sup>", "17.5"),
        ("2 317<sup>50</sup> Kč", "2317.5"),
        ("2.317<sup>50</sup>", "2317.5"),
        ("17<sup>50</sup>", "17.5"),
        ("€17.<sup>-</sup>", "17"),
        ("£17⁵⁰", "17.5"),
        ("17 euro en 50 cent", "17.5"),
        ("<div>17</div><div class=cents>50</div><div>zł</div>", "17.5"),
        ("<div>€</div><div>17</div><div>50</div>", "17.5"),
        ("<b>17</b><span><i>50</i><i>zł</i></span>", "17.5"),
        ("<b>17</b><span><i>€</i><i>50</i></span>", "17.5"),
        ("$<!-- -->17<!-- -->.<!-- -->50", "17.5"),
        ("<i>R$</i><i>&nbsp;</i><i>2</i><i>.</i><i>317</i><i>,</i><i>50</i>", "2317.5"),
        ("<i>2</i><i>&nbsp;</i><i>317</i><i>,</i><i>50</i><i>&nbsp;</i><i>€</i>", "2317.5"),
        ("<i aria-hidden=true>$1750</i><i class=sr-only>$17.50</i>", "17.5"),
        ("$17<sup>50</sup><sup>1</sup>", "17.5"),
        ("17,50 €<sup>2</sup>", "17.5"),
        ("17,50<sup>2</sup> €", "17.5"),
        ("17,50 €<sup>12</sup>", "17.5"),
        ("17,50 €²", "17.5"),
        ("17,50 € <sup>1)</sup>", "17.5"),
        ("17,50* €", "17.5"),
        ("$17<sup>1</sup>", "17"),
        ("$17<sup>1,2</sup>", "17"),
        ("$17.<sup>1</sup>", "17"),
        ("17 €<sup><a href=#n>12</a></sup>", "17"),
        ("$17**", "17"),
        ("1,750円<sup>12</sup>", "1750"),
        ("<b>$17</b> <i>50</i> reviews", "17"),
        ("<b>$17</b> <i>20%</i>", "17"),
    ],
)
def test_cents_and_footnotes(shop, written, price):
    assert shop.price(f"<div class=price>{written}</div>") == Decimal(price)


@pytest.mark.parametrize(
    ("stated", "currency", "lang", "price"),
    [
        ("17.495868", "EUR", "de", "17.50"),
        (1749.6, "JPY", "ja", "1750"),
        ("1.2504", "KWD", "en", "1.250"),
        ("12.990", "CLP", "es", "12990"),
        ("0.004", "USD", "en", "0.004"),
        ("19.999", "USD", "en-US", "20.00"),
    ],
)
def test_stated_prices_are_rounded_to_the_minor_unit(shop, stated, currency, lang, price):
    assert str(shop.price("", shop.kettle(shop.offer(stated, currency)), lang=lang)) == price


@pytest.mark.parametrize(("shown", "price"), [("<p>1.299 €</p>", 1299), ("", None)])
def test_a_stated_dot_that_may_group_thousands_needs_the_page(shop, shown, price):
    assert shop.price(shown, shop.kettle(shop.offer("1.299")), lang="de") == price


@pytest.mark.parametrize(
    ("head", "url", "currency"),
    [
        ("", "https://shop.com.au/kettle", "AUD"),
        ("", "https://shop.co/kettle", None),
        ("", "https://shop.test/en-nz/kettle", "NZD"),
        ("<meta property=og:price:currency content=CAD>", "https://shop.com.au/kettle", "CAD"),
        ('<script>Shopify.currency = {"active":"NZD"}</script>', "https://shop.test/k", "NZD"),
        ('<script>a = {"currency":"EUR"}</script>', "https://shop.test/k", None),
    ],
)
def test_whose_dollar(shop, head, url, currency):
    assert shop.rows("<p class=price>$17</p>", head=head, url=url)[0].currency == currency
