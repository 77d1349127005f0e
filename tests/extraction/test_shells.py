import pytest

from crawler.extraction.document import Document
from crawler.extraction.reading import Reading
from crawler.extraction.shells import Appearance, appearance_of, has_become_a_list, lacks_its_price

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
