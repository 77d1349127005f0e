import os

from sqlalchemy import text

from crawler.db.read.evidence import body_by_hash, change_by_id
from crawler.db.write.evidence import prune_bodies
from tests.db.samples import NOON, column, lamp, page, rows, run_sql


def seen(minute, product, body=None, path="/", **changes):
    body = body or f"body {minute}".encode()
    given = {"checked_at": NOON + 60 * minute, "content_hash": body[:8].hex(), **changes}
    return page(path, products=[product], body=body, **given)


def test_a_change_of_price_keeps_its_visit_and_each_body_once(engine, write):
    dear, cheap = b"dear" * 1000, b"cheap" * 1000
    write(seen(0, lamp("10"), dear))
    for minute, (price, body) in enumerate([("9", cheap), ("10", dear), ("9", cheap)], 1):
        product = lamp(price, price_source="json-ld")
        write(seen(minute, product, body, proxy="http://gateway:1", proxy_id=7))
    change = change_by_id(engine, column(engine, "changes", "id")[0])
    assert (change.proxy, change.proxy_id, change.price_source) == (
        "http://gateway:1",
        7,
        "json-ld",
    )
    assert body_by_hash(engine, change.content_hash) == cheap
    assert [size < 100 for size in column(engine, "bodies", "size")] == [True, True]
    assert change_by_id(engine, 2**70) is None


def test_other_changes_keep_no_body(engine, write):
    write(seen(0, lamp("10")), seen(1, lamp("10", name="Light"), title="Light"))
    assert (len(rows(engine, "changes")), rows(engine, "bodies")) == (2, [])


def test_the_oldest_bodies_go_by_age_and_by_size_and_the_changes_stay(engine, write):
    bodies = [os.urandom(1000) for _ in range(6)]
    write(*(seen(n, lamp(str(n + 1)), body) for n, body in enumerate(bodies)))

    def kept_after(before, max_size):
        while prune_bodies(engine, before, max_size):
            pass
        return [n for n, body in enumerate(bodies) if body_by_hash(engine, body[:8].hex())]

    assert kept_after(NOON, 10**6) == [1, 2, 3, 4, 5]
    assert kept_after(NOON + 90, 10**6) == [2, 3, 4, 5]
    assert kept_after(NOON, 2500) == [4, 5]
    assert len(rows(engine, "changes")) == 5


def test_a_value_that_could_not_be_read_is_remembered_between_runs(engine, write):
    for minute, stock in enumerate(["InStock", None, None, "OutOfStock"]):
        write(seen(minute, lamp("10", availability=stock)))
    assert [(row.old, row.new) for row in rows(engine, "changes")] == [("InStock", "OutOfStock")]


def test_the_view_leaves_out_an_earlier_versions_comparison_across_currencies(engine, write):
    write(seen(0, lamp("100")), seen(1, lamp("1150", currency="SEK")))
    run_sql(
        engine,
        'INSERT INTO changes (url_key, url, domain, at, currency, field, "old", "new") '
        "SELECT url_key, url, domain, at, currency, 'price', '100', '1150' FROM changes",
    )
    write(seen(2, lamp("990", currency="SEK")))
    with engine.connect() as connection:
        moves = connection.execute(text("SELECT old_price, new_price FROM price_changes")).all()
    assert moves == [(1150, 990)]
