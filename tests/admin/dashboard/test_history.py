from dataclasses import asdict, replace

import pytest

from crawler.admin.dashboard.charts import Scale
from crawler.db.sql.columns import utc_now
from crawler.db.write.records import GoneRecord, ProductsRecord, UnreadRecord
from tests.db.samples import DOMAIN, items, lamp, page

URL = f"https://{DOMAIN}/"
HOUR = 3600


@pytest.fixture
def visit(write):
    """Stores a visit to one page, some hours ago."""

    def visit_page(hours_ago, *products):
        at = utc_now().timestamp() - hours_ago * HOUR
        write(page(products=products, content_hash=repr(products), checked_at=at))

    return visit_page


def tiles(shown):
    return [" ".join(each.xpath("string()").get().split()) for each in shown.css(".tiles > *")]


def fields(shown):
    return shown.css("tbody td:first-child::text").getall()


@pytest.mark.parametrize(
    ("ending", "problem"),
    [
        (lambda at: GoneRecord(URL, 404, at), "the page is gone: HTTP 404"),
        (lambda at: UnreadRecord(URL, "a consent wall", at), "a consent wall"),
        (lambda at: page(checked_at=at), "the product is no longer found"),
        (
            lambda at: page(products=[lamp("70", name="Sofa", sku="S9")], checked_at=at),
            "the page now sells Sofa (SKU S9)",
        ),
    ],
)
def test_an_old_price_is_not_passed_as_checked_just_now(get, write, visit, ending, problem):
    visit(9, lamp("10"))
    visit(6, lamp("8"))
    assert tiles(get("/changes/1"))[0] == "8.00 EUR checked 6 h ago"

    write(ending(utc_now().timestamp()))

    shown = get("/changes/1")
    assert tiles(shown)[0] == "no price last 8.00 EUR, seen 6 h ago"
    assert problem in shown.css(".notice").xpath("string()").get()
    assert shown.css("h1::text").get().strip() == "Lamp"


def test_a_price_that_is_overdue_is_stale(get, visit):
    visit(99, lamp("10"))
    visit(96, lamp("8"))
    shown = get("/changes/1")
    assert tiles(shown)[0] == "no price last 8.00 EUR, seen 4 d ago"
    assert "stale" in shown.css(".notice").get()


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({"sku": None}, {"sku": None, "name": "Desk lamp"}),
        ({}, {"name": "Desk lamp"}),
        ({}, {"sku": "L2"}),
        ({"sku": None}, {}),
        ({"name": None}, {"gtin": "4006381333931"}),
    ],
)
def test_a_history_outlasts_a_new_name_or_code(get, visit, first, then):
    visit(9, lamp("10", **first))
    visit(8, lamp("8", **first))
    visit(7, lamp("8", **then))
    visit(6, lamp("9", **then))

    latest = get("/changes").css("a.name").attrib["href"]
    for path in ("/changes/1", latest):
        shown = get(path)
        assert tiles(shown) == ["9.00 EUR checked 6 h ago", "8.00 EUR lowest", "10.00 EUR highest"]
        assert shown.css("h1::text").get().strip() == then.get("name", "Lamp")


@pytest.mark.parametrize(
    "sibling",
    [{"sku": "L2"}, {"name": "Big lamp"}, {"gtin": "4006381333931"}, {"currency": "USD"}],
)
def test_variants_keep_their_own_histories_after_one_has_left(get, visit, sibling):
    own = lamp("10", gtin="4006381333900")
    other = replace(own, price=own.price * 5, **sibling)
    visit(9, own, other)
    visit(8, replace(own, price=own.price - 2), other)
    visit(7, replace(other, price=other.price + 1), replace(own, price=own.price - 2))
    visit(6, replace(own, price=own.price - 2))

    assert tiles(get("/changes/1"))[1:] == ["8.00 EUR lowest", "10.00 EUR highest"]
    assert tiles(get("/changes/2"))[0].startswith("no price last 51.00")


def test_a_spiders_product_has_its_own_state(get, write):
    def run(number, *products):
        seen = items(pass_number=number, at=utc_now().timestamp() - (9 - number) * HOUR)
        write(ProductsRecord(seen, "books", [asdict(each) for each in products]))

    run(1, lamp("10"))
    run(2, lamp("8", name="Desk lamp"))
    path = get("/products").css("a.name").attrib["href"]
    assert tiles(get(path)) == ["8.00 EUR checked 7 h ago", "8.00 EUR lowest", "10.00 EUR highest"]

    run(3)
    assert tiles(get(path))[0] == "no price last 8.00 EUR, seen 7 h ago"
    assert "its spider no longer finds it" in get("/products").get()


def test_variants_that_look_alike_get_no_chart(get, visit):
    visit(9, lamp("10"), lamp("50"))
    visit(8, lamp("8"), lamp("50"))
    shown = get("/changes/1")
    assert "cannot be told apart" in shown.css(".notice").get()
    assert not shown.css(".chart, .tiles") and fields(shown) == ["price"]


def test_the_line_breaks_while_the_page_is_gone_and_shows_the_stock(get, write, visit):
    visit(9, lamp("10", availability="InStock"))
    write(GoneRecord(URL, 404, utc_now().timestamp() - 8 * HOUR))
    visit(7, lamp("8", availability="InStock"))
    visit(6, lamp("8", availability="OutOfStock"))

    shown = get("/changes/3")

    assert fields(shown) == ["availability", "price", "status", "status"]
    assert shown.css(".chart .line").attrib["d"].count("M") == 2
    assert shown.css(".chart .unstocked").attrib["d"].count("M") == 1


@pytest.mark.parametrize(
    ("least", "most", "labels"),
    [
        (0, 900, ["0", "500", "1,000"]),
        (0, 4e6, ["0", "1M", "2M", "3M", "4M"]),
        (1.2e9, 1.35e9, ["1.2B", "1.25B", "1.3B", "1.35B"]),
        (1_299_000, 1_299_002, ["1,299,000", "1,299,001", "1,299,002"]),
    ],
)
def test_large_labels_are_shortened_where_no_digit_is_lost(least, most, labels):
    assert [tick.label for tick in Scale(least, most, 1).ticks()] == labels
