import pytest

PRICE = "<p class=price>€49.00</p>"
BUY = "<button>Add to cart</button>"
CAPTIONS = """
Add to basket | Sold out
In den Warenkorb | Ausverkauft
Ajouter au panier | Rupture de stock
Añadir a la cesta | Agotado
Aggiungi al carrello | Non disponibile
Adicionar ao carrinho | Esgotado
In winkelwagen | Uitverkocht
Dodaj do koszyka | Produkt niedostępny
Přidat do košíku | Vyprodáno
Lägg i varukorgen | Slut i lager
Læg i kurv | Udsolgt
Legg i handlekurven | Utsolgt
Lisää ostoskoriin | Loppuunmyyty
Adaugă în coș | Stoc epuizat
Kosárba | Elfogyott
SEPETE EKLE | TÜKENDİ
В корзину | Нет в наличии
Додати в кошик | Немає в наявності
ΠΡΟΣΘΗΚΗ ΣΤΟ ΚΑΛΑΘΙ | Εξαντλήθηκε
カートに入れる | 売り切れ
加入购物车 | 已售罄
장바구니 담기 | 품절
أضف إلى السلة | نفدت الكمية
"""


def stock(shop, body, stated=None):
    markup = [shop.kettle(shop.offer(49, availability=stated))] if stated else []
    return shop.rows(PRICE + body, *markup, buy="")[0].availability


@pytest.mark.parametrize("pair", CAPTIONS.strip().splitlines())
def test_buttons_in_many_languages(shop, pair):
    buy, sold_out = pair.split(" | ")
    assert stock(shop, f"<button>{buy}</button>") == "InStock"
    assert stock(shop, f"<button disabled>{sold_out}</button>") == "OutOfStock"
    assert stock(shop, f"<button disabled>{sold_out}</button>", "InStock") == "OutOfStock"


@pytest.mark.parametrize("stated", [None, "InStock"])
@pytest.mark.parametrize(
    "body",
    [
        "<button aria-disabled=true><span>Sold out</span></button>",
        "<a class='btn disabled'>Out of stock</a>",
        "<input type=submit value='Sold out' disabled>",
        "<button class=MuiButton-sizeLarge disabled>Sold out</button>",
        "<button disabled><span hidden>Add to cart</span><span>Sold out</span></button>",
        "<p>Currently unavailable</p><button disabled>Add to cart</button>",
        "<p class=stock>Out of stock</p><button>Notify me when available</button>",
        "<button>Sold out - notify me</button>",
        f"<button disabled>Sold out</button><div class=related>{BUY}</div>",
        f"<button disabled>Sold out</button><div hidden>{BUY}</div>",
        "<button disabled>Sold out</button><a href=/gift>Buy a gift card</a>",
        "<button disabled>Sold out</button><button class=wishlist>Add to my list</button>",
    ],
)
def test_sold_out(shop, body, stated):
    assert stock(shop, body, stated) == "OutOfStock"


@pytest.mark.parametrize("stated", [None, "InStock"])
@pytest.mark.parametrize(
    "body",
    [
        "<p class=stock hidden>Out of stock</p>",
        "<template><button disabled>Sold out</button></template>",
        "<button style='display:none' disabled>Sold out</button>",
        "<span class='badge badge-sold-out'>Sold out</span>",
        "<div><button>S</button><button disabled>M - sold out</button></div><p>Guide<p>Fit<p>Tip",
        "<ul class=sizes><li><b>Small</b><li class=disabled><b>Large</b><i>Sold out</i></ul>",
        "<label><input type=radio disabled>M <span class=stock>Sold out</span></label>",
        "<select><option>S<option disabled>M - Sold out</select>",
        "<li class=item><a href=/pot>Red pot</a> €9.00 <button disabled>Sold out</button></li>",
        "<p class=stock>Not available in store</p>",
    ],
)
def test_a_sold_out_that_is_about_something_else(shop, body, stated):
    assert stock(shop, body + BUY, stated) == "InStock"


@pytest.mark.parametrize("stated", [None, "InStock"])
@pytest.mark.parametrize("caption", ["Add to cart", "Select a size"])
def test_a_button_that_waits_for_a_size_says_nothing(shop, caption, stated):
    assert stock(shop, f"<button disabled>{caption}</button>", stated) == stated


@pytest.mark.parametrize(
    ("body", "stated", "availability"),
    [
        (BUY, "OutOfStock", "OutOfStock"),
        (f"<p class=stock>In stock</p>{BUY}", "OutOfStock", "InStock"),
        (BUY, "PreOrder", "PreOrder"),
        ("<button>Pre-order</button>", None, "PreOrder"),
        (f"<p class=stock>Available on backorder</p>{BUY}", None, "BackOrder"),
        ("<button disabled>Sold out</button>", "Discontinued", "Discontinued"),
        ("<form action=/cart/add><button><svg></svg></button></form>", None, "InStock"),
    ],
)
def test_other_states(shop, body, stated, availability):
    assert stock(shop, body, stated) == availability
