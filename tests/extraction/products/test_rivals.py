"""The price among other amounts, on pages whose names and markup help little."""

import json

import pytest

PRICE = "<p class=price>€30.00</p>"
BUY = "<button>Add to cart</button>"
NEIGHBOURS = [
    "<div><h3>Limescale filter</h3><span class=price>€18.00</span></div>",
    "<div><img src=cup.jpg><p>Cup</p><p class=price>€18.00</p></div>",
    "<div><a href=/teapot>Teapot</a> <span class=price>€18.00</span></div>",
]


@pytest.mark.parametrize("neighbour", [*NEIGHBOURS, "<p>Spare lid <b>€7.00</b></p>"])
def test_a_neighbours_amount_does_not_overrule_markup(shop, neighbour):
    assert shop.price(neighbour, shop.kettle(shop.offer(30))) == 30


@pytest.mark.parametrize(
    "body",
    [
        *(neighbour + PRICE for neighbour in NEIGHBOURS),
        "<div><a href=/acme>Acme</a><p class=price>€30.00</p></div><p><b>€9.00</b></p>",
        "<div><span class=a>€45.00</span> <span class=b>€30.00</span></div>",
        "<p><b>€22.00</b> Sold out</p><p><b>€30.00</b> In stock</p>",
        "<p><b>€22.00</b> Offer ended</p><p><b>€30.00</b></p>",
        "<table><tr><th>Club price<th>Price<tr><td>€22.00<td>€30.00</table>",
        "<p class=price>€22.00 for Gold members</p><p>€30.00</p>",
        "<p class=price>Pristatymas 3,00 €</p><p>30,00 €</p>",
        "<div class=product-card><p>€30.00</p><button>Add to cart</button></div>",
        "<div class=delivery-tab><p>€30.00</p><button>Add to cart</button></div>",
        "<p class=delivery-price>30,00 €</p><p>inkl. MwSt.</p>",
    ],
)
def test_the_price_is_found(shop, body):
    assert shop.price(body) == 30


@pytest.mark.parametrize(
    "body",
    [
        "<div><span class=a>€30.00</span> <span class=b>€25.00</span></div>",
        "<div><b>€30.00</b> <small>€17.00</small></div>",
    ],
)
def test_the_lower_of_a_pair_is_not_taken_if_it_may_be_something_else(shop, body):
    assert shop.price(body) is None


def test_markup_holds_against_the_lower_of_a_pair(shop):
    pair = "<div><span class=a>€30.00</span> <span class=b>€17.00</span></div>"
    assert shop.price(pair, shop.kettle(shop.offer(30))) == 30


def test_a_later_offer_on_sale_does_not_beat_the_first(shop):
    later = "<p>a</p>" * 9 + "<p class='price sale'>€55.00</p>"
    assert shop.price(PRICE + later) != 55


def test_a_cards_title_is_not_the_pages_heading(shop):
    card = "<div><h3 class=t>Steel kettle {0}</h3><p class=price>€{0}.00</p></div>"
    assert not shop.read("<title>Steel kettle range</title>" + "".join(map(card.format, "789")))


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Kettle</h1><p>$30.00</p><button>Add to bag</button>",
        f"<h1>Wicker shopping basket</h1>{PRICE}{BUY}",
        "<h1>Kettle</h1><p><s>€45.00</s> €30.00</p>",
        "<meta property=og:type content=article><h1>Kettle</h1><p>Ours.</p>"
        f"<p>{'Steel. ' * 200}</p><p>€30.00</p>{BUY}",
    ],
)
def test_a_page_without_markup_sells(shop, html):
    assert shop.read(html)[0].price == 30


@pytest.mark.parametrize("heading", ["Shipping rates", "Versand", "Shopping basket"])
def test_the_delivery_terms_and_the_cart_sell_nothing(shop, heading):
    assert not shop.read(f"<h1>{heading}</h1>{PRICE}")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace('"', "&amp;quot;"),
        lambda text: text[:-1],
        lambda text: text.replace('"sku"', '// ours\n"sku"'),
    ],
)
def test_spoilt_json_ld(shop, spoil):
    text = spoil(json.dumps(shop.kettle(shop.offer(30))))
    [row] = shop.rows("", head=f"<script type=application/ld+json>{text}</script>")
    assert (row.sku, row.price) == ("K-1", 30)


def test_an_offer_that_holds_its_product(shop):
    offer = shop.offer(30, itemOffered={"@type": "Product", "name": "Blue kettle"})
    assert shop.price("", offer) == 30


def test_a_price_per_piece_in_another_language(shop):
    assert shop.price("", shop.kettle(shop.offer(30, unitText="Stück"))) == 30


def test_codes_under_other_labels_and_in_the_form(shop):
    buy = f"<form><input type=hidden name=articleNumber value=7041>{BUY}</form>"
    [row] = shop.rows(PRICE + "<p>Kod kreskowy: 5901234123457</p>", buy=buy)
    assert (row.sku, row.gtin) == ("7041", "5901234123457")
