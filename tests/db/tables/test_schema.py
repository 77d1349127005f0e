from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import inspect

from crawler.db.read.exports import EXPORTS
from crawler.db.tables.schema import check_fit, check_name, prepare, stored_layouts
from crawler.errors import BadInput
from tests.db.samples import NOON, column, layout, row, run_sql, table, table_rows

BOOK = {"isbn": "text", "copies": "int"}


def test_no_name_of_ours_can_be_taken(engine):
    found = inspect(engine)
    tables = found.get_table_names()
    indexes = [index["name"] for name in tables for index in found.get_indexes(name)]
    for name in (*tables, *found.get_view_names(), *indexes, *EXPORTS, "warc", "sqlite_master"):
        with pytest.raises(BadInput, match=f"tables.{name}: .*keeps that name"):
            check_name(name)


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE Books (isbn text PRIMARY KEY, copies bigint)",
        "CREATE VIEW books AS SELECT 1 AS isbn",
        "CREATE INDEX books ON rejects (kind)",
    ],
)
@pytest.mark.parametrize("was_ours", [False, True])
def test_what_somebody_else_made_is_not_adopted(engine, statement, was_ours):
    if was_ours:
        table(engine, BOOK)
        run_sql(engine, "DROP TABLE books")
    run_sql(engine, statement)
    with pytest.raises(BadInput, match="not as treadlight made it"):
        table(engine, BOOK)
    assert stored_layouts(engine) == {}


def test_reserved_words_and_odd_names_are_quoted(engine, write):
    names = ["select", "Full Name", "größe", "a-b", "a_b", "a b", "url", "type", "id", "x" * 63]
    table(engine, {"group": "int"}, name="order", key=["group"])
    odd = table(
        engine, {"group": "int"} | dict.fromkeys(names, "text"), name="order", key=["group"]
    )
    fields = {"group": 7} | {name: f"'{name}; --" for name in names}
    write(row(odd, fields), row(odd, fields | {"group": 8}))
    write(row(odd, fields, at=NOON + 1))
    assert table_rows(engine, "order") == [fields, fields | {"group": 8}]


def test_a_new_field_adds_a_column_whose_first_value_is_no_change(engine, write):
    old = table(engine, BOOK)
    write(row(old, {"isbn": "1", "copies": 1}), row(old, {"isbn": "2", "copies": 1}))
    table(engine, BOOK | {"title": "text"}, now=NOON + 1)
    new = table(engine, BOOK | {"title": "text"}, now=NOON + 99)
    write(row(new, {"isbn": "1", "copies": 1, "title": "A"}, at=NOON + 2))
    write(row(new, {"isbn": "2", "copies": 1}, at=NOON + 2))
    write(row(new, {"isbn": "2", "copies": 1, "title": "B"}, at=NOON + 3))
    assert [each["title"] for each in table_rows(engine)] == ["A", "B"]
    assert column(engine, "changes", "new") == ["B"]


def test_a_column_outlives_its_field(engine, write, caplog):
    write(row(table(engine, BOOK), {"isbn": "1", "copies": 3}))
    write(row(table(engine, {"isbn": "text"}), {"isbn": "1"}, at=NOON + 1))
    assert table_rows(engine) == [{"isbn": "1", "copies": 3}]
    assert "no field fills copies" in caplog.text


@pytest.mark.parametrize(
    ("columns", "key", "words"),
    [
        (
            {"new": "int"} | BOOK | {"copies": "text"},
            ["isbn"],
            "copies is int .* cannot become text",
        ),
        (BOOK, ["isbn", "copies"], "key is isbn .* cannot become isbn, copies"),
        ({"isbn": "text", "Copies": "int"}, ["isbn"], "Copies clashes with the column copies"),
        (BOOK | {"note": "text"}, ["isbn"], "note clashes"),
    ],
)
def test_a_change_that_would_lose_data_is_refused_whole(engine, columns, key, words):
    table(engine, BOOK)
    run_sql(engine, "ALTER TABLE books ADD COLUMN note text")
    with pytest.raises(BadInput, match=f"tables.books: .*{words}"):
        table(engine, columns, key=key)
    assert "new" not in [each["name"] for each in inspect(engine).get_columns("books")]


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE books RENAME COLUMN copies TO old_copies",
        "ALTER TABLE books DROP COLUMN copies",
        "ALTER TABLE books RENAME TO old_books",
    ],
)
def test_its_owner_can_make_way_for_a_new_type(engine, write, statement):
    table(engine, BOOK)
    run_sql(engine, statement)
    write(row(table(engine, BOOK | {"copies": "text"}), {"isbn": "1", "copies": "many"}))
    assert table_rows(engine) == [{"isbn": "1", "copies": "many"}]


def test_several_workers_make_and_extend_a_table_at_once(engine, opened, database_url):
    def start(number):
        return table(engines[number], BOOK | {f"own{number % 3}": "int"})

    engines = [opened(database_url) for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        first, *_ = threads.map(start, range(6))
    assert set(stored_layouts(engine)["books"].columns) == {*BOOK, "own0", "own1", "own2"}
    assert prepare(engine, first, NOON).columns == first.columns


def test_the_order_of_a_key_may_change(engine, write):
    columns = BOOK | {"shop": "text"}
    for copies, order in enumerate([1, -1, -1, 1]):
        books = table(engine, columns, key=["isbn", "shop"][::order])
        write(row(books, {"isbn": "1", "shop": "a", "copies": copies}, at=NOON + copies))
    assert table_rows(engine) == [{"isbn": "1", "shop": "a", "copies": 3}]
    assert len(set(column(engine, "changes", "url_key"))) == 1


def test_a_fit_is_checked_without_altering(engine):
    table(engine, BOOK)
    check_fit(engine, layout(columns=BOOK | {"title": "text"}))
    assert list(stored_layouts(engine)["books"].columns) == list(BOOK)
    with pytest.raises(BadInput, match="copies is int in the database"):
        check_fit(engine, layout(columns=BOOK | {"copies": "text"}))
