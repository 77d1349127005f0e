"""A product that moves between its catalogue and its page keeps its history."""

from decimal import Decimal

import pytest

from crawler.db.read.products.lineage import lineages
from crawler.db.write.records import CatalogueRecord, KnownCatalogue
from tests.db.samples import DOMAIN, NOON, column, lamp, on_sqlite, page, rows

PAGE, CATALOGUE = "/reader/", "/catalogue:reader/"
BLUE, RED = {"name": "Lamp - Blue", "sku": "L-B"}, {"name": "Lamp - Red", "sku": "L-R"}
AS_PAGE = {"name": "Acme lamp", "sku": "4711", "gtin": "4006381333931", "availability": "PreOrder"}


def seen(minute, rules, *products, **changes):
    source = "catalogue" if "catalogue" in rules else "json-ld"
    for each in products:
        each.price_source = source
    given = {"checked_at": NOON + 60 * minute, "content_hash": f"body {minute}", **changes}
    return page(products=products, rules_hash=rules, **given)


def changes(engine):
    return [(row.field, row.old, row.new) for row in rows(engine, "changes")]


@on_sqlite
@pytest.mark.parametrize("is_to_page", [True, False])
@pytest.mark.parametrize(
    ("entry", "shown", "prices"),
    [
        ([lamp("10", availability="InStock")], [lamp("10", **AS_PAGE)], None),
        ([lamp("10")], [lamp("9", **AS_PAGE)], ("10", "9")),
        ([lamp("10")], [lamp("9", currency="USD")], None),
        ([lamp("10", **BLUE), lamp("12", **RED)], [lamp("12", **AS_PAGE)], None),
        ([lamp("10", **BLUE), lamp("12", **RED)], [lamp("9", **AS_PAGE)], ("10", "9")),
        ([lamp("10", **BLUE), lamp("12", **RED)], [lamp("10", **RED)], ("12", "10")),
        (
            [lamp("10", **BLUE), lamp("12", **RED)],
            [lamp("11", name="Red", sku=None), lamp("10", name="Blue", sku=None)],
            ("12", "11"),
        ),
    ],
)
def test_a_move_records_nothing_but_a_new_price(engine, write, is_to_page, entry, shown, prices):
    order = 1 if is_to_page else -1
    first, second = [(CATALOGUE, *entry), (PAGE, *shown)][::order]
    write(seen(0, *first), seen(1, *second, title="Other"), seen(2, *second, title="Other"))
    assert changes(engine) == ([("price", *prices[::order])] if prices else [])
    assert column(engine, "products", "price") == [each.price for each in second[1:]]


@on_sqlite
def test_a_product_keeps_its_code_its_text_and_its_earlier_prices(engine, write):
    write(seen(0, PAGE, lamp("12", **AS_PAGE)), seen(1, PAGE, lamp("10", **AS_PAGE)))
    write(seen(2, CATALOGUE, lamp("10"), text=""), seen(3, CATALOGUE, lamp("9"), text=""))
    [lineage] = lineages(rows(engine, "changes"), rows(engine, "products"))
    assert [change.new for change in lineage.changes] == ["10", "9"]
    assert (lineage.label.gtin, column(engine, "pages", "text")) == (AS_PAGE["gtin"], ["Text"])


@on_sqlite
def test_a_page_that_gives_less_is_broken_and_an_unconfirmed_price_is_held(engine, write):
    write(seen(0, CATALOGUE, lamp("10")), seen(1, PAGE))
    assert column(engine, "pages", "broken") == ["the product is no longer found"]
    write(seen(2, PAGE, lamp("9"), is_unconfirmed=True))
    assert (changes(engine), column(engine, "products", "price")) == ([], [Decimal(10)])


def test_a_price_from_a_catalogue_that_has_proved_wrong_is_no_baseline(engine, write):
    write(seen(0, CATALOGUE, lamp("10")))
    write(CatalogueRecord(KnownCatalogue(domain=DOMAIN), column(engine, "pages", "url_key")))
    write(seen(1, PAGE, lamp("12")), seen(2, PAGE, lamp("11")))
    assert changes(engine) == [("price", "12", "11")]
