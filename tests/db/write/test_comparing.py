"""What two visits to a page amount to, without a database."""

from dataclasses import replace

import pytest

from crawler.db.write.history.page import StoredPage, next_interval
from crawler.db.write.records import GoneRecord, UnreadRecord
from tests.db.samples import NOON, lamp, page

RECRAWL = (100, 1000)


def after(*visits):
    """Each visit is a list of products, or the fields of its record."""
    records = [
        page(**{"checked_at": NOON + n, "content_hash": str(n), **_fields(visit)})
        for n, visit in enumerate(visits)
    ]
    stored = StoredPage.first_seen("key", records[0])
    for record in records[1:]:
        stored.observe(record)
    return stored


def _fields(visit):
    return visit if isinstance(visit, dict) else {"products": visit}


def listed(**prices):
    products = [lamp(price, sku=None, name=name) for name, price in prices.items()]
    return {"products": products, "is_list": True}


SMALL, LARGE = lamp("10", sku="S"), lamp("20", sku="L")
IN_STOCK = lamp("10", availability="InStock")
CASES = {
    "reordered variants": ([[SMALL, LARGE], [LARGE, SMALL]], []),
    "a reordered variant's price": (
        [[SMALL, LARGE], [lamp("21", sku="L"), SMALL]],
        [("price", "20", "21")],
    ),
    "reordered offers with nothing to tell them apart": (
        [[lamp("1"), lamp("2")], [lamp("2"), lamp("1")]],
        [],
    ),
    "one variant for another": (
        [[SMALL, LARGE], [SMALL, lamp("30", sku="XL")]],
        [("product", None, "XL"), ("product", "L", None)],
    ),
    "another product at the same URL": (
        [[SMALL], [lamp("99", name="Desk", sku="D")]],
        [("product", None, "D"), ("product", "S", None)],
    ),
    "a list's only product for another": (
        [listed(Cup="1"), listed(Pot="9")],
        [("product", None, "Pot"), ("product", "Cup", None)],
    ),
    "one product of a list with no price for a while": (
        [listed(Cup="1", Pot="9"), listed(Cup=None, Pot="8"), listed(Cup="2", Pot="7")],
        [("price", "9", "8"), ("price", "1", "2"), ("price", "8", "7")],
    ),
    "a list with no prices for a while": (
        [listed(Cup="1", Pot="9"), listed(Cup=None, Mug=None), listed(Cup="1", Pot="9")],
        [],
    ),
    "a page in a list's place": (
        [listed(Cup="1"), [lamp(None, availability="OutOfStock")], listed(Cup="1")],
        [],
    ),
    "a new name": ([[lamp("1")], [lamp("1", name="Light")]], [("name", "Lamp", "Light")]),
    "a SKU left out for a while": ([[lamp("1")], [lamp("1", sku=None)], [lamp("1")]], []),
    "sold out, with no price": (
        [[lamp("10")], [lamp(None, availability="OutOfStock")]],
        [("availability", None, "OutOfStock")],
    ),
    "back in stock, at a new price": (
        [[IN_STOCK], [lamp(None, availability="OutOfStock")], [replace(IN_STOCK, price=12)]],
        [
            ("availability", "InStock", "OutOfStock"),
            ("price", "10", "12"),
            ("availability", "OutOfStock", "InStock"),
        ],
    ),
    "stock that could not be read for a while": ([[IN_STOCK], [lamp("10")], [IN_STOCK]], []),
    "stock that changed while it could not be read": (
        [[IN_STOCK], [lamp("10")], [lamp("10", availability="OutOfStock")]],
        [("availability", "InStock", "OutOfStock")],
    ),
    "an own field that could not be read for a while": (
        [[lamp("1", fields=fields)] for fields in ({"n": 1}, {}, {"n": 1}, {}, {"n": 2})],
        [("n", "1", "2")],
    ),
    "a title left out": ([[SMALL], {"products": [SMALL], "title": None}, [SMALL]], []),
    "a new currency, and then a new price in it": (
        [
            [IN_STOCK],
            {"products": [lamp("115", currency="SEK", fields={"fee": "9"})], "title": "115 kr"},
            {"products": [lamp("99", currency="SEK")], "title": "115 kr"},
        ],
        [("currency", "EUR", "SEK"), ("price", "115", "99")],
    ),
    "a new currency while sold out": (
        [
            [lamp("10")],
            [lamp(None, currency="SEK", availability="OutOfStock")],
            [lamp("115", currency="SEK", availability="OutOfStock")],
        ],
        [("currency", "EUR", "SEK"), ("price", None, "115")],
    ),
    "another amount, in a currency that could not be read": (
        [[lamp("10")], [lamp("115", currency=None)], [lamp("10")]],
        [],
    ),
    "another amount, in a currency that can be read at last": (
        [[lamp("115", currency=None)], [lamp("10")]],
        [("currency", None, "EUR")],
    ),
    "the same amount, with its currency left out": (
        [[lamp("10", currency=None)], [lamp("10")], [lamp("10", currency=None)], [lamp("9")]],
        [("price", "10", "9")],
    ),
    "a price read from another source": (
        [[lamp("10", price_source="json-ld")], [lamp("10", price_source="visible")]],
        [],
    ),
    "an empty page in between": ([{}, {"text": "", "title": None}, {}], []),
    "furniture": ([{"text": text, "text_hash": "own"} for text in ("9:00", "9:01")], []),
    "a new reader, which reads the text differently too": (
        [{}, {"rules_hash": "new", "text": "Other", "title": "Other", "products": [SMALL]}],
        [],
    ),
    "a new reader, and a real change at the same visit": (
        [
            [lamp("100")],
            {
                "products": [lamp("8")],
                "rules_hash": "new",
                "earlier": page(products=[lamp("10")], rules_hash="new", content_hash="0"),
            },
        ],
        [("price", "10", "8")],
    ),
    "a new reader, and a cached body that is not the stored one": (
        [
            [lamp("100")],
            {
                "products": [lamp("8")],
                "rules_hash": "new",
                "earlier": page(products=[lamp("10")], rules_hash="new", content_hash="other"),
            },
        ],
        [],
    ),
    "own fields": (
        [[lamp("1", fields={"fee": "2.0", "n": 1})], [lamp("1", fields={"fee": "2.00", "n": 2})]],
        [("n", "1", "2")],
    ),
    "new rules, and then a real change": (
        [[lamp("10")], *({"products": [lamp(p)], "rules_hash": "new"} for p in ("8", "7"))],
        [("price", "8", "7")],
    ),
    "the same bytes, read differently": (
        [[lamp("10")], {"products": [lamp("8")], "content_hash": "0"}],
        [],
    ),
    "a change made while the page was broken": (
        [[lamp("10")], [], [lamp("12")]],
        [("price", "10", "12")],
    ),
    "broken from the start": (
        [{"products": [lamp(None)], "broken": ["price"]}, [lamp("10")]],
        [],
    ),
    "words around a product": (
        [[SMALL], {"products": [SMALL], "text": "A review", "title": "Sale"}],
        [("title", "Title", "Sale")],
    ),
}


@pytest.mark.parametrize(("visits", "expected"), CASES.values(), ids=CASES)
def test_changes(visits, expected):
    assert [(c.field, c.old, c.new) for _, c, *_ in after(*visits).changes] == expected


def test_a_page_with_no_product_is_watched_by_its_text_and_requires_no_field():
    stored = after(*({"text": text, "broken": ["price"]} for text in ("a", "a", "b")))
    [(_, change, *_)] = stored.changes
    assert (change.field, change.new) == ("text", stored.row["text_hash"])
    assert stored.row["broken"] is None


@pytest.mark.parametrize(("title", "changed"), [("Title", False), ("Other", True)])
def test_the_schedule_follows_changes_and_not_bytes(title, changed):
    when_due = {"recrawl": RECRAWL, "checked_at": NOON + RECRAWL[0], "title": title}
    row = after({"recrawl": RECRAWL}, when_due).row
    assert row["visit_interval"] == next_interval(RECRAWL[0], changed, *RECRAWL)
    assert (row["next_visit_at"] - row["checked_at"]).total_seconds() == row["visit_interval"]


def test_a_visit_without_recrawl_leaves_the_schedule():
    assert after({"recrawl": RECRAWL}, {}).row["next_visit_at"].timestamp() == NOON + 100


def test_what_could_not_be_read_is_stored_as_unknown():
    [product] = after([lamp("10", availability="InStock", fields={"n": 1})], [lamp("10")]).products
    assert (product.availability, product.fields) == (None, {})


@pytest.mark.parametrize(
    ("rules", "is_read_from_page", "is_news"),
    [
        ("/old/", True, True),
        ("/new/", False, True),
        ("/new/", True, False),
        ("/old/other cookies", False, False),
    ],
)
def test_a_page_gone_only_for_a_new_reader_or_visitor_is_no_news(rules, is_read_from_page, is_news):
    stored = after({"rules_hash": "/old/"})
    gone = GoneRecord("url", 404, NOON + 1, rules_hash=rules, is_read_from_page=is_read_from_page)
    stored.observe(gone)
    assert stored.is_gone
    assert bool(stored.changes) == is_news


def test_a_wall_changes_nothing_but_the_reason_until_the_next_good_visit():
    stored = after([SMALL])
    before = dict(stored.row)
    stored.observe(UnreadRecord("url", "a wall", NOON + 1))
    assert (stored.row, stored.products) == (before | {"broken": "a wall"}, [SMALL])
    stored.observe(page(products=[SMALL], checked_at=NOON + 2))
    assert (stored.row["broken"], stored.changes) == (None, [])


@pytest.mark.parametrize(
    ("visits", "is_kept"),
    [
        ([{"rules_hash": "/new/"}], True),
        ([{}, {"rules_hash": "/new/", "content_hash": "1"}], True),
        ([{"rules_hash": "//cookies"}], True),
        ([{"rules_hash": "/new/", "content_hash": "0"}], False),
        ([{"rules_hash": "fields//"}], False),
    ],
    ids=["new reader", "broken before", "new cookies", "the same body", "new fields"],
)
def test_a_new_baseline_drops_a_product_only_if_the_rules_are_the_cause(visits, is_kept):
    stored = after([SMALL], *visits)
    assert (stored.products, stored.changes) == ([SMALL] * is_kept, [])
    assert bool(stored.row["broken"]) == is_kept
