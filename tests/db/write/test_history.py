from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import count

import pytest
from sqlalchemy import event, text

from crawler.db.read.exports import export_rows
from crawler.db.write import logs
from crawler.db.write.records import GoneRecord
from tests.db.samples import DOMAIN, NOON, attempt, column, lamp, page, rows

URL = f"https://{DOMAIN}/"


def seen(minute, *products, **changes):
    given = {"checked_at": NOON + 60 * minute, "content_hash": f"body {minute}", **changes}
    return page(products=products, **given)


def changes(engine):
    return [(row.field, row.old, row.new) for row in rows(engine, "changes")]


def query(engine, statement):
    with engine.connect() as connection:
        return [tuple(row) for row in connection.execute(text(statement))]


@pytest.mark.parametrize("batch_size", [1, 6])
def test_a_change_is_recorded_once_however_it_is_delivered(engine, write, batch_size):
    first, same, cheaper = seen(0, lamp("10.0")), seen(1, lamp("10.00")), seen(2, lamp("9.90"))
    deliveries = [first, same, cheaper, cheaper, first, seen(3, lamp("9.90"))]
    for start in range(0, len(deliveries), batch_size):
        write(*deliveries[start : start + batch_size])
    assert changes(engine) == [("price", "10.0", "9.90")]
    [product] = export_rows(engine, "products")
    assert (product["price"], product["checked_at"][11:16]) == ("9.90", "12:03")
    assert column(engine, "pages", "changed_at")[0].minute == 2


def test_workers_that_store_the_same_visits_record_one_change(engine, write):
    for minute, price in enumerate(["10", "11"]):
        batch = [seen(minute, lamp(price), url=f"{URL}{n}") for n in range(20)]
        with ThreadPoolExecutor(3) as workers:
            writers = list(workers.map(lambda records: write(*records), [batch] * 3))
        assert not any(writer.rejected for writer in writers)
    assert changes(engine) == [("price", "10", "11")] * 20


def test_prices_are_exact_and_views_compare_them_as_numbers(engine, write):
    exact = "12345678901234567890.10"
    write(seen(0, lamp("100"), lamp(exact, sku="B")), seen(1, lamp("9.5"), lamp(exact, sku="B")))
    assert column(engine, "products", "price") == [Decimal("9.5"), Decimal(exact)]
    assert query(engine, "SELECT sku FROM latest_prices WHERE price < 10") == [("L1",)]
    fallen = "SELECT old_price, new_price FROM price_changes WHERE new_price < old_price"
    assert query(engine, fallen) == [(100, 9.5)]


def test_a_broken_page_keeps_its_last_good_values(engine, write, caplog):
    write(seen(0, lamp("10")))
    for broken in [
        seen(1, title="One moment"),
        seen(2, lamp(None)),
        seen(3, lamp("3"), broken=["stock"]),
        seen(4, lamp("3"), broken=["stock"], rules_hash="a mistake"),
    ]:
        assert write(broken).broken == {DOMAIN: 1}
        [product] = rows(engine, "products")
        assert (product.price, product.checked_at.minute) == (10, 0)
    assert column(engine, "pages", "broken") == ["no match for required stock"]
    assert "the price is no longer found" in caplog.text
    write(seen(5, lamp("10")))
    assert (changes(engine), column(engine, "pages", "broken")) == ([], [None])


def test_a_page_that_is_gone_changes_once_and_again_on_its_return(engine, write):
    write(seen(0, lamp("10")), GoneRecord(f"{URL}never-stored", 404, NOON))
    write(GoneRecord(URL, 404, NOON + 60, (100, 100)))
    write(GoneRecord(URL, 410, NOON + 120, (100, 100)), seen(0, lamp("10")))
    assert query(engine, "SELECT url FROM latest_prices") == []
    assert list(export_rows(engine, "products")) == []
    assert [at.timestamp() for at in column(engine, "pages", "next_visit_at")] == [NOON + 220]
    write(seen(3, lamp("12")))
    assert changes(engine) == [
        ("status", "200", "404"),
        ("status", "410", "200"),
        ("price", "10", "12"),
    ]
    assert query(engine, "SELECT price FROM latest_prices") == [(12,)]


def test_a_redirect_from_a_deeper_page_does_not_make_a_page_deeper(engine, write):
    old = f"https://{DOMAIN}/old"
    write(seen(0, depth=1), seen(1, depth=2, entry_url=old))
    assert query(engine, "select depth, entry_url from pages") == [(1, old)]
    write(seen(2, depth=0, entry_url=old))
    assert query(engine, "select depth, entry_url from pages") == [(0, old)]


def test_a_burst_of_unchanged_visits_does_not_lengthen_the_interval(engine, write):
    write(*(seen(minute, recrawl=(3600, 86400)) for minute in range(20)))
    assert query(engine, "select visit_interval from pages") == [(3600,)]
    write(seen(80, recrawl=(3600, 86400)))
    assert query(engine, "select visit_interval from pages") == [(4500,)]


def test_unchanged_pages_take_a_few_statements_and_keep_their_text(engine, write):
    def visits(minute):
        return [seen(minute, lamp("1"), url=f"{URL}{n}", content_hash="same") for n in range(50)]

    write(*visits(0))
    statements = []
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    write(*visits(1))
    ours = [sql for sql in statements if "pages" in sql or "products" in sql]
    assert [sql.split()[0] for sql in ours] == ["SELECT", "SELECT", "UPDATE", "UPDATE"]
    assert not any("text" in sql.replace("text_hash", "") for sql in ours)


def test_old_attempts_are_pruned_in_batches(engine, write, monkeypatch):
    monkeypatch.setattr(logs, "BATCH", 2)
    write(*(attempt(f"/{n}", at=NOON + n) for n in range(5)))
    batches = next(n for n in count() if not logs.prune_attempts(engine, NOON + 3))
    assert (batches, column(engine, "attempts", "url")) == (2, [f"{URL}3", f"{URL}4"])
