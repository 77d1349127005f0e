"""Which platform a page shows, and the URLs of its catalogue."""

from urllib.parse import parse_qs, urlsplit

import pytest

from crawler.extraction.catalogues.platforms import Catalogue, Platform
from crawler.extraction.catalogues.recognise import catalogue_of, catalogue_on
from crawler.extraction.document import Document

SHOP = "https://shop.test"
WOO = '<meta name="generator" content="WooCommerce 9.8">'
API = '<link rel="https://api.w.org/" href="{}">'.format


def found(html, path="/", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return catalogue_of(Document(html.encode(), "text/html"), SHOP + path, headers)


@pytest.mark.parametrize(
    ("html", "path", "headers", "root"),
    [
        ("<script>var Shopify = Shopify || {};</script>", "/", {}, "/"),
        ("<link href=//shop.test/cdn/shop/t/1/assets/a.css>", "/products/a", {}, "/"),
        ("<p>Hi", "/pages/us", {"powered_by": "Shopify"}, "/"),
        ("<p>Hi", "/de/products/a", {"x_shopid": "1"}, "/de/"),
        (
            '<script>Shopify.shop = "a"; Shopify.routes.root = "/en-ca/"</script>',
            "/x",
            {},
            "/en-ca/",
        ),
    ],
)
def test_shopify(html, path, headers, root):
    assert found(html, path, **headers) == Catalogue(Platform.SHOPIFY, SHOP + root)


@pytest.mark.parametrize(
    ("html", "headers", "root"),
    [
        (WOO, {}, "/wp-json/"),
        (WOO + API("/store/wp-json/"), {}, "/store/wp-json/"),
        (WOO + API(f"{SHOP}/index.php?rest_route=/"), {}, "/index.php?rest_route=/"),
        (WOO + API("https://other.test/api/"), {}, "/api/"),
        (WOO + API("javascript:a"), {}, "/wp-json/"),
        (
            WOO,
            {"link": f'</a>; rel=x, <{SHOP}/b/wp-json/>; rel="https://api.w.org/"'},
            "/b/wp-json/",
        ),
        ("<script src=/store/wp-content/plugins/woocommerce/a.js></script>", {}, "/store/wp-json/"),
        ("<script src=/min/wp-content/plugins/woocommerce/a.js></script>", {}, "/wp-json/"),
        ("<body class='home woocommerce-no-js'><link href=/cdn/shop/t/1/a.css>", {}, "/wp-json/"),
    ],
)
def test_woocommerce(html, headers, root):
    assert found(html, "/store/a/", **headers) == Catalogue(Platform.WOOCOMMERCE, SHOP + root)


@pytest.mark.parametrize(
    ("html", "headers"),
    [
        ("<p>We left Shopify for WooCommerce: <code>window.Shopify = {}</code>", {}),
        ("<img src=//cdn.shopify.com/s/files/a.jpg><script>if (window.Shopify == 1);</script>", {}),
        (API("/wp-json/"), {}),
        ("<p>Hi", {"powered_by": "Shopify, Oxygen, Hydrogen"}),
    ],
)
def test_neither(html, headers):
    assert found(html, **headers) is None


def test_a_named_platform_needs_no_sign():
    catalogue = catalogue_on(Platform.SHOPIFY, Document(b"", None), f"{SHOP}/a", {})
    assert catalogue.page_url(3) == f"{SHOP}/products.json?limit=250&page=3"


def asked(url):
    parts = urlsplit(url)
    return parts.path, {name: value for name, [value] in parse_qs(parts.query).items()}


def test_the_store_apis_urls():
    catalogue = Catalogue(Platform.WOOCOMMERCE, f"{SHOP}/de/wp-json/?lang=de")
    path, query = asked(catalogue.page_url(2))
    assert path == "/de/wp-json/wc/store/v1/products"
    assert query.items() >= {"lang": "de", "per_page": "100", "page": "2", "order": "asc"}.items()
    _, query = asked(catalogue.variations_url(1, parents=["4", "9"]))
    assert (query["type"], query["parent"]) == ("variation", "4,9")
    _, query = asked(catalogue.chosen_url(slugs=["a&b", "чай", "%D1%87"]))
    assert query["slug"] == "a&b,%d1%87%d0%b0%d0%b9,%d1%87"


def test_a_shop_without_pretty_permalinks():
    path, query = asked(Catalogue(Platform.WOOCOMMERCE, f"{SHOP}/?rest_route=/").page_url(1))
    assert (path, query["rest_route"]) == ("/", "/wc/store/v1/products")
