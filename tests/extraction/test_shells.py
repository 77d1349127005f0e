import pytest

from crawler.config.schema import DomainOptions
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading
from crawler.extraction.shells import (
    Appearance,
    appearance_of,
    has_become_a_list,
    lacks_its_price,
    leads_elsewhere,
)
from crawler.fetching.content import read_reply
from crawler.transport.interface import Reply

SCRIPT = '<script src="/app.js"></script>'
PROSE = "<p>" + "A steel body, and a lid that lifts off for cleaning. " * 4 + "</p>"
BUY = '<form action="/cart"><button>Add to cart</button></form>'
MENU = "<nav>" + '<a href="/a">Kitchen and dining</a>' * 9 + "</nav>"
CARD = '<li><a href="/k">Kettle</a><span class="price"></span><button>Add to cart</button></li>'
ARTICLE = '<script type="application/ld+json">{"@type": "BlogPosting"}</script>'


def judged(body, path):
    url, html = f"https://shop.example{path}", f"<!doctype html><title>Kettle</title><body>{body}"
    document = Document(html.encode(), "text/html")
    appearance = appearance_of(document, url, Reading.of(document, url, {}))
    return appearance, lacks_its_price(appearance, url)


@pytest.mark.parametrize(
    "offer",
    [
        BUY,
        '<div class="price"></div>',
        '<div class="price">{{ price }}</div>',
        '<div class="price"><span class="price-now">€0.00</span></div>',
        '<span id="price">Loading…</span>',
        '<meta property="og:type" content="product">',
        '<script type="application/ld+json">{"@type": "Product", "sku": "K1"}</script>',
    ],
)
@pytest.mark.parametrize("path", ["/copper-kettle", "/collections/kitchen/products/kettle"])
def test_a_product_without_its_price(offer, path):
    body = f"{MENU}<main><h1>Kettle</h1>{offer}{PROSE}</main>{SCRIPT}"
    assert judged(body, path) == (Appearance.PRODUCT, True)


@pytest.mark.parametrize(
    "body", ["", "Loading…", f"{MENU}<main></main>", f'{MENU}<div id="root"></div>{PROSE}']
)
def test_a_shell_lacks_a_price_unless_its_address_is_of_something_else(body):
    assert judged(body + SCRIPT, "/p/1") == (Appearance.SHELL, True)
    for path in ("/", "/en-gb/", "/category/kettles", "/blog/tea"):
        assert judged(body + SCRIPT, path) == (Appearance.SHELL, False)


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (f"<h1>Kettles</h1><p>Sort by</p><ul>{CARD * 8}</ul>", "/kettles"),
        (f"<h1>Kettles</h1><ul>{CARD * 8}</ul>", "/kettles"),
        (f"<h1>Kettle</h1>{PROSE}{BUY}{ARTICLE}", "/the-best-kettle"),
        (f"<h1>Kettle shop</h1>{PROSE}{BUY}", "/"),
        (f"<h1>About us</h1>{PROSE}", "/who-we-are"),
    ],
)
def test_other_pages_have_no_price_to_lack(body, path):
    assert judged(f"{MENU}<main>{body}</main>{SCRIPT}", path) == (Appearance.OTHER, False)


def test_data_is_no_script():
    assert judged(f"<h1>Kettle</h1>{BUY}{ARTICLE}", "/p/1") == (Appearance.STATIC, False)


def test_links_make_a_list_unless_they_are_a_menu_or_on_a_products_page():
    def is_list(body, path):
        return has_become_a_list(
            Document(body.encode(), "text/html"), f"https://shop.example{path}"
        )

    assert is_list(CARD * 3, "/kettles")
    assert not is_list(f"{MENU}Something went wrong", "/kettles")
    assert not is_list(CARD * 3, "/product/kettle")


@pytest.mark.parametrize(
    ("path", "routed_to", "is_elsewhere"),
    [
        ("/p/1", "/p/2", True),
        ("/p/copper-kettle", "/p/steel-kettle", True),
        ("/p/1", "/", True),
        ("/p/1/old-name", "/en/p/1-new-name?variant=2", False),
        ("/kettle/index.html", "/kettle/", False),
        ("/", "/home", False),
    ],
)
def test_a_router_may_tidy_an_address_or_show_another_page(path, routed_to, is_elsewhere):
    shop = "https://shop.example"
    assert leads_elsewhere(shop + path, shop + routed_to) is is_elsewhere


@pytest.mark.parametrize(
    ("attribute", "may_render", "is_notice"),
    [("v-if=missing", True, False), ("v-if=missing", False, True), ("id=app", True, True)],
)
def test_a_notice_in_a_template_is_left_for_its_script(attribute, may_render, is_notice):
    body = f"<div {attribute}><h1>Product not found</h1></div><script src=/vue.js></script>"
    reply = Reply(200, [(b"content-type", b"text/html")], body.encode())
    url, options = "https://shop.example/p/1", DomainOptions()
    found = read_reply(url, reply, options, as_page=True, may_render=may_render)
    assert bool(found.no_content) is is_notice
