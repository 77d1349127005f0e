from datetime import date, datetime
from decimal import Decimal

import pytest
from sqlalchemy import text

from crawler.db.read.exports import export_rows, export_table
from crawler.db.sql.columns import utc
from crawler.db.write.writer import Writer
from tests.db.samples import DOMAIN, NOON, column, items, row, run_sql, table, table_rows


@pytest.fixture
def books(engine):
    return table(engine, {"isbn": "text", "copies": "int"})


def book(books, copies, seconds=0, isbn="1", **changes):
    return row(books, {"isbn": isbn, "copies": copies}, at=NOON + seconds, **changes)


def changes(engine):
    return [(c["field"], c["old"], c["new"]) for c in export_rows(engine, "changes")]


def test_every_type_is_read_back_as_it_was_and_equals_itself(engine, write):
    values = {
        "text": "007",
        "int": -(2**63),
        "float": 0.1 + 0.2,
        "decimal": Decimal("12345678901234567890.123456789010"),
        "bool": False,
        "date": date(999, 1, 2),
        "datetime": datetime.fromisoformat("2030-01-02T03:04:05.000006+02:00"),
        "json": {"b": [1e30, True, None, "é"], "a": 10**30},
    }
    key = ["text", "int", "bool", "date", "datetime"]
    typed = table(engine, {name: name for name in values}, key=key)
    write(row(typed, values))
    write(row(typed, values, at=NOON + 1))
    [stored] = table_rows(engine)
    assert float(stored["json"]["b"][0]) == 1e30
    stored["json"]["b"][0] = 1e30
    assert stored == values | {
        "decimal": "12345678901234567890.123456789010",
        "datetime": "2030-01-02T01:04:05.000006+00:00",
    }
    assert changes(engine) == []


@pytest.mark.parametrize(
    ("kind", "old", "new", "noted"),
    [
        ("decimal", Decimal("10.0"), Decimal("10.00"), None),
        ("decimal", Decimal("1E+2"), 19.99, ("100", "19.99")),
        ("bool", True, False, ("true", "false")),
        ("date", None, date(2030, 1, 2), (None, "2030-01-02")),
        ("text", "", None, ("", None)),
        ("json", [1], [True], ("[1]", "[true]")),
        ("json", "1", 10**30, ('"1"', str(10**30))),
        ("json", {"a": 1, "b": 2}, {"b": 2, "a": 1}, None),
    ],
)
def test_a_differing_value_is_a_change(engine, write, kind, old, new, noted):
    typed = table(engine, {"isbn": "text", "value": kind})
    for seconds, value in enumerate([old, new, new]):
        write(row(typed, {"isbn": "1", "value": value}, at=NOON + seconds))
    assert changes(engine) == ([("value", *noted)] if noted else [])


def test_a_change_names_its_table_and_key(engine, write, books):
    write(book(books, 10), book(books, 8, 1))
    [change] = export_rows(engine, "changes", domain=DOMAIN)
    assert (change["table"], change["key"]) == ("books", {"isbn": "1"})
    assert (change["name"], change["url"]) == ("books: isbn=1", f"https://{DOMAIN}/")


def test_a_redelivery_or_an_older_observation_is_no_change(engine, write, books):
    for copies, seconds in [(10, 5), (8, 9), (8, 9), (10, 5), (3, 0)]:
        write(book(books, copies, seconds))
    [stored] = export_table(engine, books)
    assert (stored["copies"], changes(engine)) == (8, [("copies", "10", "8")])
    assert (stored["first_seen"][14:19], stored["last_seen"][14:19]) == ("00:00", "00:09")


def test_one_key_may_come_several_times_in_a_batch(engine, write, books):
    write(book(books, 3, 2), book(books, 1), book(books, 99, 1), book(books, 1, 1))
    assert table_rows(engine) == [{"isbn": "1", "copies": 3}]
    assert changes(engine) == [("copies", "1", "3")]


def test_an_ignored_field_is_stored_and_is_no_change(engine, write):
    books = table(engine, {"isbn": "text", "copies": "int"}, ignore=["copies"])
    write(book(books, 1), book(books, 2, 1))
    assert (table_rows(engine)[0]["copies"], changes(engine)) == (2, [])


def test_a_bad_row_is_set_aside_once_and_spares_the_others(engine, write, books):
    run_sql(engine, "CREATE UNIQUE INDEX own ON books (copies)")
    rows = [book(books, n, isbn=str(i)) for i, n in enumerate([1, "many", object(), 1, 2])]
    writer = write(items(*(each.fields for each in rows)), *rows)
    assert [each["isbn"] for each in table_rows(engine)] == ["0", "4"]
    assert writer.rejected == 3
    assert "field 'copies' should be int, not str: 'many'" in column(engine, "rejects", "reason")


def test_workers_that_see_one_change_record_it_once(engine, opened, database_url, books):
    writers = [Writer(opened(database_url), max_wait=30) for _ in range(4)]
    for copies in (1, 2):
        for number, writer in enumerate(writers):
            at = 10 * copies + number
            writer.submit([book(books, copies, at, isbn=str(n)) for n in range(450)])
        for writer in writers:
            writer.submit_and_wait([])
    for writer in writers:
        writer.close()
    assert changes(engine) == [("copies", "1", "2")] * 450


def test_only_a_numeric_price_in_one_currency_is_in_the_price_view(engine, write):
    for name, kind, prices in [("a", "text", ["ask", "us", "!"]), ("b", "decimal", [10, 8, 90])]:
        columns = {"isbn": "text", "price": kind, "currency": "text"}
        typed = table(engine, columns, name=name)
        for at, (price, currency) in enumerate(zip(prices, ["EUR", "EUR", "SEK"], strict=True)):
            write(row(typed, {"isbn": "1", "price": price, "currency": currency}, at=NOON + at))
    with engine.connect() as connection:
        query = text("SELECT name, new_price, currency FROM price_changes WHERE old_price > 0")
        assert connection.execute(query).all() == [("b: isbn=1", 8, "EUR")]


@pytest.mark.parametrize(("currency", "ignore"), [(None, []), ("SEK", ["currency"])])
def test_nor_is_one_whose_currency_is_lost_or_ignored(engine, write, currency, ignore):
    typed = table(engine, {"isbn": "text", "price": "int", "currency": "text"}, ignore=ignore)
    write(row(typed, {"isbn": "1", "price": 10, "currency": "EUR"}))
    write(row(typed, {"isbn": "1", "price": 110, "currency": currency}, at=NOON + 1))
    assert ("price", "10", "110") in changes(engine)
    with engine.connect() as connection:
        assert connection.execute(text("SELECT id FROM price_changes")).all() == []


def test_an_export_is_filtered_by_domain_and_time(engine, write, books):
    write(book(books, 1), book(books, 2, 9, "2"), book(books, 3, 9, "3", domain="other.example"))
    found = export_table(engine, books, domain=DOMAIN, since=utc(NOON + 1))
    assert [each["isbn"] for each in found] == ["2"]
