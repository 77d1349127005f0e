"""A catalogue's entries beside what the page reader makes of the same shop's pages."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from crawler.extraction.catalogues.pages import PageKind, read_page
from crawler.extraction.catalogues.recognise import catalogue_of
from crawler.extraction.catalogues.woocommerce import with_variations
from crawler.extraction.document import Document
from crawler.extraction.products.finding import find_products
from crawler.robots.rules import Rules
from tests.support.platform_shops import SHOPS, Fault, ShopifyShop, WooShop, kettles

ORIGIN = "https://shop.test"


def ask(shop, url):
    reply = shop(SimpleNamespace(path=url.removeprefix(ORIGIN)))
    return reply, {name.lower(): str(value) for name, value in reply.headers.items()}


def catalogue_at(shop):
    shop.origin = ORIGIN
    reply, headers = ask(shop, front := f"{ORIGIN}{shop.folder}/")
    return catalogue_of(Document(reply.body, "text/html"), front, headers)


def read(shop, number=1, url=None):
    catalogue = catalogue_at(shop)
    reply, headers = ask(shop, url or catalogue.page_url(number))
    return read_page(catalogue, number, status=reply.status, headers=headers, body=reply.body)


def on_page(shop, url):
    products = find_products(Document(ask(shop, url)[0].body, "text/html"), url)
    return [replace(each, price_source="catalogue") for each in products]


def mixed_kettles():
    articles = kettles(6, sized_every=3)
    articles[1].name, articles[1].slug = "Tea & Co kettle", "bouilloire-à-thé"
    articles[2].options[0].regular_cents = 2500
    articles[4].options[0].in_stock = articles[6].options[0].in_stock = False
    return articles


@pytest.mark.parametrize("folder", ["", "/en-de"])
def test_shopifys_entries_are_its_pages_products(folder):
    shop = ShopifyShop(mixed_kettles(), folder=folder)
    entries = read(shop).entries
    assert [entry.url for entry in entries] == [shop.url(number) for number in shop.articles]
    for entry in entries:
        assert [replace(p, currency="EUR") for p in entry.products] == on_page(shop, entry.url)


@pytest.mark.parametrize("switches", [{}, {"folder": "/store"}, {"uses_rest_route": True}])
def test_woocommerces_page_has_only_the_parent_of_its_variations(switches):
    shop = WooShop(mixed_kettles(), **switches)
    variations = read(shop, url=catalogue_at(shop).variations_url(1)).variations
    entries = with_variations(read(shop).entries, variations)
    assert {p.sku: p.price * 100 for entry in entries for p in entry.products} == shop.prices()
    for entry in entries:
        declared = [entry.parent] if entry.parent else entry.products
        assert declared == on_page(shop, entry.url)


def test_a_chosen_few():
    shop = WooShop(mixed_kettles())
    url = catalogue_at(shop).chosen_url(["bouilloire-à-thé", "kettle-5"])
    assert [entry.url for entry in read(shop, url=url).entries] == [shop.url(1), shop.url(5)]


@pytest.mark.parametrize("platform", SHOPS)
def test_the_default_robots_txt_allows_the_catalogue(platform):
    shop = SHOPS[platform]({})
    rules = Rules.from_body(ask(shop, "/robots.txt")[0].body, 0)
    assert rules.allows(catalogue_at(shop).page_url(2), "treadlight")
    assert not rules.allows(f"{ORIGIN}/cart?add-to-cart=1", "treadlight")


@pytest.mark.parametrize("platform", SHOPS)
@pytest.mark.parametrize("fault", [Fault.EMPTY, Fault.CUT, Fault.HTML])
def test_a_fault_is_named(platform, fault):
    assert read(SHOPS[platform](kettles(3), fault=fault)).kind is PageKind[fault.name]


def test_shopify_stops_after_a_hundred_pages():
    shop = ShopifyShop(kettles(101), most_per_page=1)
    assert [read(shop, number).kind for number in (100, 101)] == [PageKind.ENTRIES, PageKind.CAPPED]
