import threading

import pytest
from psycopg2.extensions import cursor
from sqlalchemy import event

from crawler.db.write.records import ProxyUseRecord, RejectRecord
from crawler.db.write.writer import Writer
from crawler.errors import ServiceUnavailable
from crawler.urls import url_key
from tests.db.samples import NOON, attempt, column, items, page, pool, rows, run_sql


def test_on_commit_runs_in_order_in_the_writer_thread_after_the_commit(engine):
    seen = []

    def note(name):
        return lambda: seen.append((name, len(rows(engine, "pages")), threading.get_ident()))

    writer = Writer(engine, max_wait=30)
    writer.submit([page(), attempt()], note("page"))
    writer.submit([], note("nothing"))
    writer.close()
    assert [(name, pages) for name, pages, _ in seen] == [("page", 1), ("nothing", 1)]
    assert seen[0][2] != threading.get_ident()
    assert writer.backlog == 0


@pytest.mark.parametrize("one_batch", [True, False])
def test_a_page_keeps_its_latest_observation_however_it_is_spelled(engine, write, one_batch):
    visits = [
        page("/?a=1&b=2", text="first"),
        page("/?b=2&a=1", text="latest", checked_at=NOON + 9),
        page("/?a=1&b=2", text="delayed", checked_at=NOON + 5),
    ]
    for batch in [visits] if one_batch else [[visit] for visit in visits]:
        assert write(*batch).rejected == 0
    [row] = rows(engine, "pages")
    assert (row.url_key, row.text) == (url_key(visits[0].url), "latest")


def test_a_cache_hit_does_not_forget_which_proxy_fetched_the_page(engine, write):
    write(page(proxy_id=7))
    write(page(title="Read again"))
    assert [(row.title, row.proxy_id) for row in rows(engine, "pages")] == [("Read again", 7)]


def test_nul_and_lone_surrogates_are_replaced(engine, write):
    odd, clean = "a\0b\ud800é 100%s", "a\ufffdb\ufffdé 100%s"
    write(page(title=odd, text=odd), attempt(error=odd), RejectRecord("x", None, odd, odd, NOON))
    assert column(engine, "pages", "title") == column(engine, "pages", "text") == [clean]
    assert column(engine, "attempts", "error") == column(engine, "rejects", "content") == [clean]


def test_credentials_in_a_url_are_not_stored(engine, write):
    url = "https://me:hunter2@shop.example/"
    write(page(url=url), attempt(url=url), items({}, url=url), page(url=url + "x", status=None))
    for table in ("pages", "attempts", "items", "rejects"):
        [row] = rows(engine, table)
        assert "hunter2" not in str(row)


@pytest.mark.parametrize(
    "fault", [{"status": None}, {"status": 2**70}, {"status": object()}, {"fetched_at": 1e99}]
)
def test_a_bad_record_is_set_aside_and_the_rest_stored_once(engine, write, caplog, fault):
    [assignment] = pool(engine)
    good = [record for n in range(4) for record in (attempt(f"/{n}"), page(f"/{n}"))]
    writer = write(*good[:3], page("/bad", **fault), *good[3:], ProxyUseRecord(assignment, bytes=5))
    [reject] = rows(engine, "rejects")
    assert (writer.rejected, reject.url) == (1, "https://shop.example/bad")
    assert len(rows(engine, "attempts")) == len(rows(engine, "pages")) == 4
    assert column(engine, "domain_proxies", "bytes_transferred") == [5]
    [warning] = caplog.messages
    assert reject.reason in warning


def test_a_broken_database_stops_the_writer_instead_of_rejecting_everything(engine):
    run_sql(engine, "ALTER TABLE pages RENAME TO mislaid")
    committed = threading.Event()
    writer = Writer(engine, max_wait=30)
    writer.submit([attempt(), page()], committed.set)
    writer.close()
    assert isinstance(writer.error, ServiceUnavailable)
    assert "pages" in str(writer.error)
    assert not committed.is_set()
    assert rows(engine, "attempts") == rows(engine, "rejects") == []


def test_postgres_round_trips_do_not_grow_with_the_batch(opened, postgres):
    engine = opened(postgres.new_database())
    assignments = pool(engine, 200)
    sent = []

    class Counting(cursor):
        def execute(self, *arguments):
            sent.append(1)
            return super().execute(*arguments)

        def executemany(self, statement, parameters):
            sent.append(len(parameters))
            return super().executemany(statement, parameters)

    event.listen(engine, "checkout", lambda raw, *_: setattr(raw, "cursor_factory", Counting))
    writer = Writer(engine, max_wait=30)
    writer.submit(
        [
            record
            for n in assignments
            for record in (
                page(f"/{n}"),
                attempt(),
                items({"n": n}, request_key=str(n)),
                ProxyUseRecord(n, NOON, True, 10),
            )
        ]
    )
    writer.close()
    assert 5 <= sum(sent) <= 10
    assert len(rows(engine, "items")) == len(rows(engine, "pages")) == 200
