"""Pages in the markup of common shop platforms, and pages that sell nothing."""

from decimal import Decimal

import pytest

POD = """<li class=col-sm-6><article class=product_pod><div class=image_container><a href=/{0}/>
<img></a></div><h3><a href=/{0}/>Pot {0}</a></h3><div class=product_price><p
class=price_color>£{0}.00 <p class="instock availability">In stock</p><form
action=/basket/add/{0}/><button>Add to basket</button> </form></div></article></li>"""
OSCAR = """<title>Blue kettle | Oscar</title><header><div class=basket-mini><strong>Basket total:
</strong> £0.00 <a class=btn href=/basket/>View basket</a></div></header><article
class=product_page> <div class=row><div class="col-sm-6 product_main"><h1>Blue
kettle</h1>{buy}</div></div> <div class=sub-header><h2>Product
Information</h2></div><table><tr><th>UPC<td>a897fe39b1053632 <tr><th>Product
Type<td>Kettles{rows}<tr><th>Number of reviews<td>0</table> <div class=sub-header><h2>Products you
recently viewed</h2></div><ul class=row>{pods}</ul></article>"""
FOR_SALE = """<p class=price_color>£48.00<p class="instock availability"><i></i> In stock (12
available) <form action=/basket/add/1/><button class="btn btn-add-to-basket">Add to
basket</button></form>"""
UNAVAILABLE = """<p class=price_color>£48.00<p class="outofstock availability"><i></i> Unavailable
<form id=alert_form><p>You can get an email alert when this product is back in stock.</p> <button
class="btn btn-add-to-basket">Notify me</button></form>"""
TAX_ROWS = """<tr><th>Price (excl. tax)<td>£40.00<tr><th>Price (incl. tax)<td>£48.00
<tr><th>Tax<td>£8.00"""


@pytest.mark.parametrize("pods", [(), (7,), (7, 8, 9)])
@pytest.mark.parametrize(("buy", "stock"), [(FOR_SALE, "InStock"), (UNAVAILABLE, "OutOfStock")])
def test_oscar(shop, pods, buy, stock):
    [product] = shop.read(OSCAR.format(buy=buy, rows=TAX_ROWS, pods="".join(map(POD.format, pods))))
    assert (product.price, product.currency, product.availability) == (48, "GBP", stock)
    assert product.sku == "a897fe39b1053632"


def test_oscar_without_a_stock_record(shop):
    buy = UNAVAILABLE.replace("£48.00", "&nbsp;")
    [product] = shop.read(OSCAR.format(buy=buy, rows="", pods=POD.format(7)))
    assert (product.price, product.availability) == (None, "OutOfStock")


PLATFORMS = {
    "WooCommerce": """<p class=price><del aria-hidden=true><span
    class=amount><bdi><span>€</span>59.00 </bdi></span></del><span
    class=screen-reader-text>Original price was: €59.00.</span><ins aria-hidden=true><span
    class=amount><bdi><span>€</span>49.00</bdi></span></ins><span class=screen-reader-text>Current
    price is: €49.00.</span></p>""",
    "Shopify": """<div class="price price--on-sale price--show-badge"><div class=price__container>
    <div class=price__regular><span class=visually-hidden>Regular price</span><span
    class="price-item price-item--regular">€49,00 EUR</span></div><div class=price__sale><span
    class=visually-hidden> Regular price</span><span><s class="price-item
    price-item--regular">€59,00 EUR</s></span><span class=visually-hidden>Sale price</span><span
    class="price-item price-item--sale">€49,00 EUR</span> </div><small class="unit-price
    hidden">Unit price / per</small></div><span class="badge price__badge-sold-out">Sold
    out</span></div>""",
    "Magento": """<div class="price-box price-final_price"><span class=special-price><span
    class=price-label>Special Price</span><span class="price-wrapper price-including-tax"><span
    class=price>€49.00</span></span><span class="price-wrapper price-excluding-tax"><span
    class=price> €40.83</span></span></span><span class=old-price><span class=price-label>Regular
    Price</span><span data-price-type=oldPrice><span
    class=price>€59.00</span></span></span></div><ul class=prices-tier> <li class=item>Buy 5 for
    <span class=price>€45.00</span> each</ul>""",
    "PrestaShop": """<div class=product-prices><div class=product-discount><span
    class=regular-price> 59,00 €</span></div><div class="product-price has-discount"><div
    class=current-price><span>49,00 € </span><span class="discount discount-amount">Économisez
    10,00 €</span></div><p class=product-unit-price>(24,50 € par litre)</p></div><div
    class=tax-shipping-delivery-label>TTC </div></div>""",
    "Shopware": """<div class=product-detail-price-container><p class="product-detail-price
    with-list-price">49,00 €*</p><span class=product-detail-list-price-wrapper><span
    class=list-price-price>59,00 €*</span><span>(16.95% gespart)</span></span><div
    class=product-detail-price-unit><span>Inhalt:</span><span>2 Liter</span><span>(24,50 €* / 1
    Liter) </span></div></div><p><a href=/versand>Preise inkl. MwSt. zzgl.
    Versandkosten</a></p>""",
    "OpenCart": """<ul><li>Brand: <a href=/acme>Acme</a><li>Reward Points: 100<li>Availability: In
    Stock </ul><ul><li><span style="text-decoration:
    line-through;">€59.00</span><li><h2>€49.00</h2><li>Ex Tax: €40.00<li>Price in reward points:
    400<li>10 or more €44.00</ul>""",
    "Amazon": """<div><span class="a-price priceToPay"><span class=a-offscreen>€49.00</span><span
    aria-hidden=true><span>€</span><span class=a-price-whole>49<span>.</span></span><span
    class=a-price-fraction>00</span></span></span><span>(<span class=a-price><span
    class=a-offscreen> €24.50</span><span aria-hidden=true>€24.50</span></span> /
    l)</span></div><div>List Price: <span class=a-price data-a-strike=true><span
    class=a-offscreen>€59.00</span><span aria-hidden=true>€59.00 </span></span></div>""",
}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_reduced_price(shop, platform):
    [product] = shop.rows(PLATFORMS[platform])
    assert (product.price, product.regular_price) == (Decimal(49), Decimal(59))
    assert (product.currency, product.availability) == ("EUR", "InStock")


@pytest.mark.parametrize(
    ("url", "more", "sku"),
    [
        ("https://amazon.test/Blue-kettle/dp/B01ABCDE23/ref=x", "", "B01ABCDE23"),
        ("https://ebay.test/itm/123456789012?hash=x", "", "123456789012"),
        ("https://a.test/k", "<link rel=canonical href=/gp/product/B01ABCDE23>", "B01ABCDE23"),
        ("https://a.test/k", "<input type=hidden name=product_id value=731942>", "731942"),
        ("https://a.test/k", "<link rel=canonical href=/p/kettle-731942.html>", "731942"),
        ("https://a.test/2024/kettle-1500", "", None),
    ],
)
def test_a_code_in_the_address_or_the_form(shop, url, more, sku):
    assert shop.rows(f"<p class=price>€49</p>{more}", url=url)[0].sku == sku


CARD = (
    "<div class=c><a href=/{0}>Red pot {0}</a><p class=price>€{0}.00<p><button>Buy</button></div>"
)
BANNER = "<div>Free delivery over <span class=price>€75.00</span></div>"


@pytest.mark.parametrize(
    "body",
    [
        f"<h1>Kettles</h1>{CARD.format(7)}{CARD.format(8)}",
        f"<h1>Kettles</h1><p>1 result</p><p>Sort by</p>{CARD.format(7)}",
        f"<h1>Kettles</h1><ol>{POD.format(7)}</ol>",
        f"<h1>Search results for pot</h1>{CARD.format(7)}",
        f"<h1>Seite nicht gefunden</h1>{BANNER}{CARD.format(7)}",
        f"<h1>Oops!</h1>{BANNER}<h2>You may like</h2>{CARD.format(7)}",
        f"<h1>Oups !</h1><section><h2>Vous aimerez aussi</h2>{CARD.format(7)}</section>",
        f"<h1>Welcome</h1>{BANNER}<a class=btn href=/shop>Buy now</a>",
        "<h1>Your basket</h1><p class=price>€49.00</p><button>Buy now</button>",
        "<meta property=og:type content=article><h1>Kettles we love</h1><p>It costs"
        " as much as the others, at €49.00, and is worth it.</p><a href=//b.test>Buy it</a>",
        "<h1>Plans</h1><div class=price>€9 / month</div><button>Buy now</button>",
    ],
)
def test_pages_that_sell_nothing_of_their_own(shop, body):
    assert shop.read(body) == []


def test_a_changed_carousel_and_counter_change_nothing(shop):
    def visit(*prices):
        cards = "".join(map(CARD.format, prices))
        return shop.rows(f"<p>{prices[0]} people are looking</p><div>{cards}</div><p>€49.00</p>")

    assert visit(7, 8) == visit(49, 12, 30)
    assert visit(7, 8)[0].price == 49


def test_a_cards_code_and_markup_are_not_the_products(shop):
    card = "<li class=item><a href=/pot>Red pot</a><p>SKU: P-7</p><p>EAN: 4006381333931</p></li>"
    stated = shop.kettle(shop.offer(7), name="Red pot")
    [product] = shop.rows(f"<p>€49.00</p><ul>{card}</ul>", stated)
    assert (product.name, product.sku, product.gtin) == ("Blue kettle", None, None)


def test_a_hidden_label_says_nothing(shop):
    hidden = '<div style="display: none">Was: <span></span></div>'
    assert shop.price(f"{hidden}<div><span class=price>$49.00</span></div>") == 49


def test_a_page_with_no_heading_or_english(shop):
    page = """<title>Czajnik niebieski Acme 2 l - Sklep</title>
    <div><b>Czajnik niebieski Acme 2 l</b>
    <div class=cena>49,00 €</div><div class=przycisk role=button>Do koszyka</div></div>"""
    assert [each.price for each in shop.read(page)] == [49]


@pytest.mark.parametrize(
    "detail", ["<p>In stock</p>", "<p>SKU: T-404</p>", f"<p>{'Soft. ' * 20}</p>"]
)
def test_a_product_may_be_named_like_a_missing_page(shop, detail):
    html = f"<h1>404 Not Found</h1><p class=price>€19.00</p><button>Add to cart</button>{detail}"
    assert [str(row.price) for row in shop.read(html)] == ["19.00"]
