from datetime import date
from decimal import Decimal

import pytest
from alembic import command
from sqlalchemy import inspect, select

from crawler.db.connection import connect, database_id, open_database
from crawler.db.control import workers
from crawler.db.copying import copy
from crawler.db.copying.copy import copy_database
from crawler.db.models import Base
from crawler.db.pools import manage
from crawler.db.pools.store import import_proxies, load_proxies
from crawler.db.sql.columns import utc, utc_now
from crawler.db.sql.transactions import read_rows
from crawler.errors import BadInput, TreadlightError
from proxies.proxy import Proxy
from tests.db import samples
from tests.db.samples import DOMAIN, NOON, column, rows, run_sql, table_rows

BOOK = {
    "isbn": "007",
    "price": Decimal("12345678901234567890.123456789010"),
    "weight": 0.1 + 0.2,
    "printed": date(999, 1, 2),
    "seen": utc(NOON + 0.000006),
    "more": {"a": 10**30, "b": [None, "é"]},
}
TYPES = ("text", "decimal", "float", "date", "datetime", "json")


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'source.db'}"


@pytest.fixture
def target(postgres):
    engine = connect(postgres.new_database())
    yield engine
    engine.dispose()


@pytest.fixture
def source(engine, write, monkeypatch):
    monkeypatch.setenv("TREADLIGHT_SECRET_KEY", "a key")
    import_proxies(engine, [Proxy("gw.test", n, "http", "me", "s3cret") for n in (1, 2)], [DOMAIN])
    manage.delete_proxies(engine, [2])
    books = samples.table(engine, dict(zip(BOOK, TYPES, strict=True)))
    write(samples.page(products=[samples.lamp("10.50")]), samples.row(books, BOOK))
    write(samples.attempt(), samples.items({"n": 10**30}, request_key="other"))
    run_sql(engine, "INSERT INTO bodies VALUES ('hash', '2030-01-01 12:00:00', 3, x'00ff00')")
    run_sql(engine, """UPDATE products SET fields = '{"a":"\\u0000"}', last_known = 'null'""")
    return engine


def contents(engine):
    tables = {name: rows(engine, name) for name in Base.metadata.tables}
    return repr(tables), table_rows(engine)


def is_empty(engine):
    ours = Base.metadata.tables.keys() - {"installation"}
    return not (any(rows(engine, name) for name in ours) or inspect(engine).has_table("books"))


def test_everything_arrives_exactly_and_comes_back(source, target, tmp_path, opened):
    copied = copy_database(source, target)
    assert copied.counts.keys() == {*Base.metadata.tables, "books"}
    assert (copied.counts["books"], copied.left_out, copied.changed_since) == ((1, 1), [], [])
    back = opened(f"sqlite:///{tmp_path / 'back.db'}")
    copy_database(target, back)
    for each in (target, back):
        assert contents(each) == contents(source)
        assert load_proxies(each)[1].password == "s3cret"
        assert import_proxies(each, [Proxy("new.test", 1)], ["new.example"]).proxy_ids == [3]
        last_known = Base.metadata.tables["products"].c.last_known
        assert read_rows(each, select(last_known.is_(None))) == [(False,)]
    with pytest.raises(BadInput, match="already holds data"):
        copy_database(source, target)


def test_a_source_of_the_first_release_is_brought_up_to_date(database_url, target, monkeypatch):
    upgrade = command.upgrade
    with monkeypatch.context() as older:
        older.setattr(command, "upgrade", lambda config, head: upgrade(config, "0005"))
        old = open_database(database_url)
    run_sql(old, "INSERT INTO domains (domain_name) VALUES ('a.test')")
    assert copy_database(old, target).counts["domains"] == (1, 1)
    old.dispose()


def test_what_cannot_arrive_as_it_is_is_named(source, target):
    run_sql(source, "UPDATE pages SET title = 'a' || char(0) || 'b'")
    run_sql(source, "CREATE TABLE notes (text)")
    run_sql(source, "ALTER TABLE books ADD COLUMN mine")
    copied = copy_database(source, target)
    assert (copied.nul_replaced, copied.left_out) == ({"pages": 1}, ["books.mine", "notes"])
    assert column(target, "pages", "title") == ["a\ufffdb"]


def test_a_failure_leaves_nothing_and_can_be_tried_again(source, target):
    run_sql(source, "UPDATE books SET weight = 'heavy'")
    with pytest.raises(BadInput, match="a row of books"):
        copy_database(source, target)
    assert is_empty(target) and database_id(target) != database_id(source)
    run_sql(source, "UPDATE books SET weight = 1")
    assert copy_database(source, target).counts["books"] == (1, 1)


def test_a_crawl_that_starts_meanwhile_undoes_it_unless_a_snapshot_will_do(
    source, target, write, monkeypatch
):
    now, copy_rows = utc_now(), copy.copy_rows
    worker = {"name": "w:1", "crawl": "site", "is_watching": True, "stopped_at": None}

    def beside_a_crawl(table, old, new):
        if table.name == "attempts":
            workers.report(source, worker | {"started_at": now, "seen_at": now}, [])
            write(samples.attempt())
        return copy_rows(table, old, new)

    monkeypatch.setattr(copy, "copy_rows", beside_a_crawl)
    for _ in ("during", "before"):
        with pytest.raises(BadInput, match="a crawl is writing"):
            copy_database(source, target)
    assert is_empty(target)
    copied = copy_database(source, target, while_running=True)
    assert copied.counts["attempts"] == (2, 2) and "attempts" in copied.changed_since


@pytest.mark.parametrize("name", ["", "text", "text/new.db"])
def test_a_target_that_cannot_be_used_is_called_by_its_option(engine, tmp_path, name):
    (tmp_path / "text").write_text("not a database, though long enough to have a header")
    with pytest.raises(TreadlightError, match="--to") as raised:
        copy_database(engine, connect(f"sqlite:///{tmp_path / name}", "--to"))
    assert "database_url" not in str(raised.value)
