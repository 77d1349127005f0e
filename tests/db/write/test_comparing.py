"""What two visits to a page amount to, without a database."""

import pytest

from crawler.db.write.history.page import StoredPage, next_interval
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


SMALL, LARGE = lamp("10", sku="S"), lamp("20", sku="L")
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
    "a new name": ([[lamp("1")], [lamp("1", name="Light")]], [("name", "Lamp", "Light")]),
    "a SKU left out for a while": ([[lamp("1")], [lamp("1", sku=None)], [lamp("1")]], []),
    "sold out, with no price": (
        [[lamp("10")], [lamp(None, availability="OutOfStock")]],
        [("price", "10", None), ("availability", None, "OutOfStock")],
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
    assert [(c.field, c.old, c.new) for _, c in after(*visits).changes] == expected


def test_a_page_with_no_product_is_watched_by_its_text_and_requires_no_field():
    stored = after(*({"text": text, "broken": ["price"]} for text in ("a", "a", "b")))
    [(_, change)] = stored.changes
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
