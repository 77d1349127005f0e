"""Which misses fail a visit."""

import pytest

from crawler.browser.interface import Kind, Resource, Subrequest
from crawler.config.schema import DomainOptions
from crawler.fetching.content import read_page
from crawler.fetching.page_loads import Miss, MissCause, PageLoads, needed_miss
from tests.support.replies import HTML, page
from tests.support.scripted_shop import shell
from tests.support.shop_pages import notice

SHOP = "https://shop.example"
PAGES = {
    "none": shell(),
    "19": shell(price="€19.00"),
    "49": shell(price="€49.00"),
    "category": page("Kettles", ["/a"]),
    "filled": page("Kettles", ["/a", "/b"], text="Two kettles."),
    "not found": notice("Page not found"),
}
READINGS = {
    name: read_page(f"{SHOP}/golf-cart", reply.body, HTML, DomainOptions()).reading
    for name, reply in PAGES.items()
}
REPLY = Resource(url=f"{SHOP}/api", status=200, headers=[], body=b'{"amount": "19.00"}')


@pytest.mark.parametrize(
    ("before", "after", "missed", "is_needed"),
    [
        ("none", "none", "BARRED script /app.js", True),
        ("none", "none", "ABSENT script /app.js", True),
        ("none", "none", "FAILED script //cdn.example/react.js", True),
        ("none", "none", "FAILED data /api/golf-cart", True),
        ("none", "none", "FAILED data /api/productReviews", False),
        ("none", "none", "FAILED style /main.css", False),
        ("category", "category", "BARRED script /app.js", False),
        ("category", "category", "FAILED script //cdn.example/react.js", True),
        ("category", "filled", "FAILED script //cdn.example/widget.js", False),
        ("category", "filled", "REFUSED data /api/list", True),
        ("none", "not found", "ABSENT data /api/1", False),
        ("none", "not found", "FAILED data /api/1", True),
        ("none", "not found", "ABSENT script /chunk.js", True),
        ("49", "49", "FAILED data /api/1", True),
        ("49", "49", "BARRED script /app.js", True),
        ("49", "49", "BARRED data /cart.js", False),
        ("49", "49", "ABSENT data /locales/de.json", False),
        ("49", "49", "FAILED data //widgets.example/v1", False),
        ("49", "49", "FAILED data //commerce.example/v1/prices", True),
        ("49", "49", "FAILED style /main.css", True),
        ("none", "49", "FAILED data /api/1", True),
        ("none", "49", "BARRED data /private/1", False),
        ("none", "49", "FAILED script /gallery.js", False),
        ("none", "19", "FAILED data /api/stars", False),
        ("19", "19", "FAILED data /api/stars", False),
        ("none", "19", "FAILED data /api/discounts", True),
    ],
)
def test_a_miss_fails_the_visit_if_the_price_may_depend_on_it(before, after, missed, is_needed):
    cause, kind, where = missed.split()
    is_own = not where.startswith("//")
    url = SHOP + where if is_own else f"https:{where}"
    miss = Miss(cause=MissCause[cause], kind=Kind(kind), url=url, is_own=is_own, problem="")
    found = needed_miss(
        PageLoads([(Subrequest(kind=Kind.DATA, url=REPLY.url), REPLY)], [miss]),
        page_url=f"{SHOP}/golf-cart",
        before=READINGS[before],
        after=READINGS[after],
        expects_price=before == "none",
    )
    assert found is (miss if is_needed else None)
