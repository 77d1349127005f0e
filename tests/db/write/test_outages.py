import threading

import pytest
from sqlalchemy import event, text

from crawler.db.sql.transactions import reading, writing
from crawler.db.write import writer as writer_module
from crawler.db.write.records import ProxyUseRecord
from crawler.db.write.writer import Writer
from crawler.errors import ServiceUnavailable
from tests.db.samples import NOON, attempt, column, items, page, pool, rows, run_sql
from tests.support.loopback import wait_until


@pytest.fixture
def postgres_engine(opened, postgres):
    yield opened(postgres.new_database())
    postgres.start()


def wait_for_outage(caplog):
    wait_until(lambda: "is away" in caplog.text, "the outage to be reported")


def assert_one_outage_reported(caplog):
    away, back = [r.message for r in caplog.records if r.name == writer_module.__name__]
    assert "is away" in away
    assert "is back" in back


def test_a_postgres_restart_in_mid_write_loses_nothing(postgres_engine, postgres, caplog):
    engine = postgres_engine
    [key] = pool(engine)
    interruptions = [postgres.stop]

    @event.listens_for(engine, "before_cursor_execute")
    def stop_after_the_attempts(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO pages") and interruptions:
            interruptions.pop()()

    writer, committed = Writer(engine, max_wait=60), []
    for n in range(20):
        records = [attempt(f"/{n}"), page(f"/{n}"), ProxyUseRecord(key, NOON, True, 10)]
        writer.submit(records, lambda n=n: committed.append(n))
        if n == 9:
            wait_for_outage(caplog)
    assert (committed, writer.backlog) == ([], 20)
    postgres.start()
    writer.close()
    assert committed == list(range(20))
    assert len(rows(engine, "attempts")) == len(rows(engine, "pages")) == 20
    assert column(engine, "domain_proxies", "success_count") == [20]
    assert_one_outage_reported(caplog)


@pytest.mark.parametrize("took_effect", [True, False])
def test_a_commit_that_gets_no_answer_counts_once(engine, write, monkeypatch, took_effect):
    [key] = pool(engine)
    commit = engine.dialect.do_commit

    def lose_the_answer(connection):
        monkeypatch.undo()
        if took_effect:
            commit(connection)
        connection.dbapi_connection.close()
        connection.cursor()  # raises the driver's own error for a lost connection

    monkeypatch.setattr(engine.dialect, "do_commit", lose_the_answer)
    writer = write(attempt(), items({"bad": object()}), ProxyUseRecord(key, NOON, True, 10))
    assert engine.dialect.do_commit == commit
    assert len(rows(engine, "attempts")) == len(rows(engine, "rejects")) == writer.rejected == 1
    assert column(engine, "domain_proxies", "success_count") == [1]


def test_a_locked_database_is_waited_for(engine, caplog, monkeypatch):
    monkeypatch.setattr(writer_module, "LOCK_PATIENCE", 0.01)
    [key] = pool(engine)
    writer = Writer(engine, max_wait=60)
    with writing(engine) as other:
        other.execute(text("UPDATE domain_proxies SET success_count = 10"))
        writer.submit([ProxyUseRecord(key, NOON, True, 10)])
        wait_for_outage(caplog)
    writer.close()
    assert column(engine, "domain_proxies", "success_count") == [11]
    assert_one_outage_reported(caplog)


@pytest.mark.parametrize("bad", [[], [attempt(at=float("nan"))]], ids=["at once", "while sifting"])
def test_a_full_disk_is_waited_for(opened, tmp_path, caplog, bad):
    engine = opened(f"sqlite:///{tmp_path}/a.db")
    limit = [1]
    event.listen(
        engine, "checkout", lambda raw, *_: raw.execute(f"PRAGMA max_page_count = {limit[0]}")
    )
    writer = Writer(engine, max_wait=60)
    writer.submit([page(text="x" * 100_000), *bad])
    wait_for_outage(caplog)
    limit[0] = 1_000_000
    writer.close()
    assert "full" in caplog.text
    assert (writer.error, writer.rejected, len(rows(engine, "pages"))) == (None, len(bad), 1)


def test_a_deadlock_is_retried_quietly(postgres_engine, caplog):
    engine = postgres_engine
    first, second = pool(engine, 2)
    add_ten = text("UPDATE domain_proxies SET success_count = success_count + 10 WHERE id = :id")

    def writer_is_blocked():
        with reading(engine) as connection:
            return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    # Postgres looks for a deadlock only once, so the circle must be closed by then.
    run_sql(engine, f"ALTER DATABASE {engine.url.database} SET deadlock_timeout = '4s'")
    engine.dispose()
    writer = Writer(engine, max_wait=60)
    with writing(engine) as other:
        other.execute(text("SET LOCAL deadlock_timeout = '1min'"))  # so the writer is the victim
        other.execute(add_ten, {"id": second})
        writer.submit([ProxyUseRecord(key, NOON, True, 10) for key in (first, second)])
        wait_until(writer_is_blocked, "the writer to wait for the row")
        other.execute(add_ten, {"id": first})
    writer.close()
    assert column(engine, "domain_proxies", "success_count") == [11, 11]
    assert caplog.messages == []


@pytest.mark.parametrize("max_wait", [0.1, 3600], ids=["max_wait", "stop_waiting"])
def test_the_wait_ends(postgres_engine, postgres, caplog, max_wait):
    postgres.stop()
    committed = threading.Event()
    writer = Writer(postgres_engine, max_wait)
    writer.submit([page()], committed.set)
    wait_for_outage(caplog)
    if max_wait > 1:
        writer.stop_waiting()
    writer.close()
    assert isinstance(writer.error, ServiceUnavailable)
    assert not committed.is_set()


def test_stop_waiting_still_writes_to_a_working_database(engine):
    writer = Writer(engine, max_wait=60)
    writer.stop_waiting()
    writer.submit([page()])
    writer.close()
    assert (writer.error, len(rows(engine, "pages"))) == (None, 1)
