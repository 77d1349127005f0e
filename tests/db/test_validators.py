from dataclasses import replace
from decimal import Decimal

import pytest
from sqlalchemy import event

from crawler.db.control.forgetting import Target, delete_rows
from crawler.db.read.validators import keys_with_validators, last_visits
from crawler.db.write.records import GoneRecord, PageRecord, UnreadRecord, Validators
from crawler.product import Product

URL = "https://shop.example/lamp"


def visit(at, price, **more):
    kept = Validators("key", price, "terms", None, [["etag", f'"{price}"']], price.encode())
    return PageRecord(
        url=URL,
        domain="shop.example",
        status=200,
        title="Lamp",
        text="A lamp",
        content_hash=price,
        fetched_at=at,
        checked_at=at,
        products=[Product(name="Lamp", price=Decimal(price), currency="EUR")],
        rules_hash="a/b/c",
        **{"validators": kept} | more,
    )


def kept(engine):
    found = last_visits(engine, ["key"]).get("key")
    return found and found.validators


def test_they_are_those_of_the_stored_reading(engine, write):
    write(visit(10, "10"))
    write(visit(30, "9"))
    write(visit(20, "8"))
    write(visit(40, "7", is_unconfirmed=True))
    assert kept(engine) == visit(30, "9").validators
    assert last_visits(engine, ["key"])["key"].checked_at == 30


@pytest.mark.parametrize(
    "later",
    [
        GoneRecord(URL, 404, 20),
        UnreadRecord(URL, "it is behind a wall", 20),
        visit(20, "9", broken=["price"]),
        visit(20, "9", validators=None),
        visit(20, "9", is_unconfirmed=True, if_held="the looks disagree"),
    ],
    ids=["gone", "walled", "broken", "without validators", "held back"],
)
def test_none_stand_for_a_page_that_has_moved_on(engine, write, later):
    write(visit(10, "10"))
    write(later)
    assert kept(engine) is None


def test_only_new_ones_are_written(engine, write):
    first, statements = visit(10, "10"), []
    write(first)
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    write(replace(first, checked_at=20))
    assert statements
    assert not [each for each in statements if "INSERT INTO validators" in each]
    renamed = first.validators._replace(headers=[["etag", '"other"']])
    write(replace(first, checked_at=30, validators=renamed))
    assert kept(engine) == renamed


def test_they_go_with_their_page(engine, write):
    write(visit(10, "10"))
    assert list(keys_with_validators(engine)) == ["key"]
    delete_rows(engine, Target("shop.example"))
    assert list(keys_with_validators(engine)) == []
