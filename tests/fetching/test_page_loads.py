"""Which misses fail a visit."""

from dataclasses import replace

import pytest

from crawler.browser.interface import Kind, Resource, Subrequest
from crawler.config.schema import DomainOptions
from crawler.fetching.content import read_page
from crawler.fetching.page_loads import Miss, MissCause, PageLoads, needed_miss, price_sources
from tests.support.replies import HTML, content, page
from tests.support.scripted_shop import shell
from tests.support.shop_pages import notice

SHOP = "https://shop.example"
PAGES = {
    "none": shell(),
    "19": shell(price="€19.00"),
    "49": shell(price="€49.00"),
    "sold out": content("<h1>Kettle</h1><p class=price></p><button disabled>Sold out</button>"),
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
        ("none", "none", "FAILED data /api/auth/token", True),
        ("none", "none", "ABSENT script /assets/cart-Bk3x.js", True),
        ("none", "none", "BARRED data /cart.js", False),
        ("none", "none", "FAILED data //widgets.example/reviews", False),
        ("none", "sold out", "FAILED data /api/productReviews", False),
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
        ("49", "49", "FAILED data //commerce.example/v1/products/1", True),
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
        PageLoads(data=[(Subrequest(kind=Kind.DATA, url=REPLY.url), REPLY)], misses=[miss]),
        page_url=f"{SHOP}/golf-cart",
        before=READINGS[before],
        after=READINGS[after],
        expects_price=before == "none",
    )
    assert found is (miss if is_needed else None)


@pytest.mark.parametrize(
    ("after", "missed", "is_needed"),
    [
        ("49", "FAILED data https://other.example/user/1?t=2", True),
        ("49", "ABSENT data https://other.example/user/1", True),
        ("49", "FAILED script https://cdn.example/app.js", True),
        ("49", "FAILED data https://other.example/stars", False),
        ("not found", "ABSENT data https://other.example/user/1", False),
    ],
)
def test_a_new_price_needs_what_the_last_one_came_from(after, missed, is_needed):
    replies = {"user/1?t=1": REPLY, "stars": replace(REPLY, body=b"{}")}
    last = PageLoads(
        data=[
            (Subrequest(kind=Kind.DATA, url=f"https://other.example/{path}"), reply)
            for path, reply in replies.items()
        ],
        scripts=["https://cdn.example/app.js"],
    )
    cause, kind, url = missed.split()
    miss = Miss(cause=MissCause[cause], kind=Kind(kind), url=url, is_own=False, problem="")
    found = needed_miss(
        PageLoads(misses=[miss]),
        page_url=f"{SHOP}/golf-cart",
        before=READINGS["49"],
        after=READINGS[after],
        expects_price=True,
        old_sources=price_sources(last, before=READINGS["49"], after=READINGS["19"]),
    )
    assert found is (miss if is_needed else None)


@pytest.mark.parametrize(("after", "is_needed"), [("49", True), ("19", False)])
def test_a_page_that_was_cut_short_needs_data_to_back_its_price(after, is_needed):
    miss = Miss(cause=MissCause.BARRED, problem="it was cut short")
    loads = PageLoads(data=[(Subrequest(kind=Kind.DATA, url=REPLY.url), REPLY)], misses=[miss])
    found = needed_miss(
        loads, page_url=SHOP, before=READINGS["none"], after=READINGS[after], expects_price=False
    )
    assert found is (miss if is_needed else None)
