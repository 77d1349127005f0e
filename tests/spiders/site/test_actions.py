import pytest

from crawler.config.domains import Domains
from crawler.config.load import config_from
from crawler.spiders.site.scope import Scope

SHOP = "https://shop.test"


def acts(link, on="/p/1", **options):
    config = config_from({"domains": {"shop.test": {"start_urls": [SHOP], **options}}})
    return Scope(Domains(config)).acts(SHOP + link, SHOP + on)


@pytest.mark.parametrize(
    "link",
    """
    /cart /cart/ /cart/add?id=5 /cart/add/5 /en-gb/basket/ /checkout/cart/ /cart.php?action=add
    /checkout/cart/add/uenc/aHR0/product/7/ /p/1?add-to-cart=1 /p/1/add-to-cart /addToCart.aspx?id=1
    /?add_to_wishlist=4 /wishlist/index/add/product/7 /catalog/product_compare/add/product/7
    /compare /compare/add/3 /compare?ids=1,2 /account/logout /my-account/customer-logout/ /sign_out
    /index.php?route=account/logout /index.php?route=checkout/cart&remove=1 /?mylogout=
    /index.php?controller=cart&add=1 /product_info.php?products_id=1&action=buy_now
    /index.php?cl=details&fnc=tobasket /index.php?dispatch=checkout.add /p/1?action=add-to-cart
    /currency/sek /set-currency/EUR /p/1?currency=SEK /?currency=USD /currency?code=USD
    /directory/currency/switch/currency/EUR/ /p/1?SubmitCurrency=1&id_currency=2 /changecurrency/3
    /lamp_1/reviews/add/ /add-to-basket/5 /basket/add/5 /panier
    /warenkorb/hinzufuegen/5 /in-den-warenkorb/5 /de/merkzettel /abmelden /waehrung/chf
    /w%C3%A4hrung/chf /panier/ajouter/5 /ajouter-au-panier?id=5 /deconnexion /devise/chf
    /carrito/agregar/5 /anadir-al-carrito/5 /cerrar-sesion /aggiungi-al-carrello/5
    /winkelwagen/toevoegen/5 /koszyk/dodaj/5 /wyloguj /varukorg /logga-ut /sepete-ekle/5
    """.split(),  # noqa: SIM905
)
def test_links_that_act(link):
    assert acts(link)


@pytest.mark.parametrize(
    "link",
    """
    / /p/2 /products/golf-cart /golf/cart /home/storage/basket /category/bag /bag/leather-tote
    /compare/kettle-vs-pot /blog/how-to-add-to-cart-faster /products/wishlist-notebook /cartridges
    /currency/roman-coins /currency/ /p/2?currency=EUR /?product=5&currency=EUR /p/1?variant=2
    /index.php?route=product/product&product_id=5 /index.php?action=view&id=5 /p/2?back=/p/1
    /lamp_1/reviews/ /products/clear-bag /shop/basket /catalog/cesta/12
    /sets/tea /set/1234 /add-ons /kitchen/set/basket /commodes /bags /bag/12345 /panier/osier-rond
    """.split(),  # noqa: SIM905
)
def test_links_that_lead_to_a_page(link):
    assert not acts(link)


def test_the_currency_that_a_page_already_has_is_no_switch():
    assert not acts("/?currency=EUR", on="/p/1?currency=EUR")


def test_follow_must_ask_for_the_part_that_acts():
    assert not acts("/compare", follow=["^/compare"])
    assert not acts("/p/1?currency=SEK", follow=["^/p/", "currency="])
    assert acts("/p/1?add-to-cart=1", follow=["^/p/"])
