"""Real crawls under a wall clock that is set, and beside a locked table."""

import signal
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import DateTime, func, select, text
from sqlalchemy.exc import OperationalError

from crawler.db.models import PageRow
from crawler.db.sql.columns import UtcDateTime
from crawler.db.sql.transactions import reading, writing
from tests.end_to_end.cluster.watching import once
from tests.support.replies import Reply, page, redirect

HOUR = 3600
# Python loads it as the crawl starts. The machine's clock is left alone.
SET_CLOCK = """
import pathlib, time
real = time.time
time.time = lambda: real() + float(pathlib.Path({path!r}).read_text())
"""


def set_clock(project, ahead):
    project.write("ahead.new", str(ahead)).replace(path := project.folder / "ahead")
    if str(project.folder) not in project.environment["PYTHONPATH"]:
        project.write("sitecustomize.py", SET_CLOCK.format(path=str(path)))
        project.environment["PYTHONPATH"] += f":{project.folder}"


def product(price):
    offer = f'{{"@type":"Product","name":"Pot","offers":{{"price":{price},"priceCurrency":"EUR"}}}}'
    body = f'<title>Pot</title><script type="application/ld+json">{offer}</script><p>A pot'
    return Reply(200, body.encode())


def latest(engine, column):
    with reading(engine) as connection:
        return connection.scalar(select(func.max(column)))


def columns_in_the_future(engine):
    soon = datetime.now(UTC) + timedelta(hours=2)
    return {
        str(column)
        for table in PageRow.metadata.tables.values()
        for column in table.c
        if isinstance(column.type, UtcDateTime | DateTime)
        and (latest(engine, column) or soon) > soon
    }


def test_a_watch_follows_steps_of_the_clock_and_keeps_its_gaps(project, web, opened, tmp_path):
    site, url = web.site({"/": product(10), "/listed": product(20)}), f"sqlite:///{tmp_path}/db"
    other = web.site({"/": replace(page("Never cached", ["/moved"]), status=203), "/moved": page()})
    project.write("list.csv", f"url\n{site.url('/listed')}\n")
    options = {"recrawl": "1s", "request_delay": 0.2}
    project.configure({site: options, other: options}, database_url=url, watchlist="list.csv")
    engine = opened(url)
    set_clock(project, 0)
    watch = project.start("crawl", "site", "-a", "watch=1")

    def has_stored(prices, ahead):
        with reading(engine) as connection:
            stored = set(connection.scalars(text("SELECT price FROM products")))
            times = connection.scalars(select(PageRow.checked_at)).all()
        on_time = sum(abs(at.timestamp() - time.time() - ahead) < HOUR for at in times)
        return set(map(float, stored)) == prices and on_time == 4

    watch.wait_until(lambda: has_stored({10, 20}, 0), "the first visits")
    for price, ahead in ((11, 8 * HOUR), (12, -8 * HOUR)):
        set_clock(project, ahead)
        site.pages |= {"/": product(price), "/listed": product(price + 10)}
        other.pages["/moved"] = redirect(site.url(), 301)
        watch.wait_until(lambda p=price, a=ahead: has_stored({p, p + 10}, a), "the new prices")
    watch.wait_until(lambda: "The clock has jumped back" in watch.stderr, "the warning")
    watch.process.send_signal(signal.SIGTERM)

    watch.finish()
    assert min(site.gaps) >= 0.19


def test_after_a_run_a_day_ahead_the_next_sends_and_stores_at_once(
    project, web, opened, tmp_path, tinyproxy
):
    site, url = web.site({"/": product(10), "/listed": product(20)}), f"sqlite:///{tmp_path}/db"
    project.write("list.csv", f"url\n{site.url('/listed')}\n")
    options = {"recrawl": {"min": "1m", "max": "1h"}, "max_requests_per_proxy_per_hour": 3}
    project.configure({site: options}, database_url=url, watchlist="list.csv")
    project.import_proxies([tinyproxy().url], site)
    plain = dict(project.environment)
    set_clock(project, 24 * HOUR)
    project.crawl()
    site.pages |= {"/": product(11), "/listed": product(21)}
    project.environment = plain

    project.crawl()

    assert sorted(float(row["new"]) for row in project.export("changes")) == [11, 21]
    first_runs = {"alerts.fired_at", "attempts.at", "bodies.at", "listing_prices.at"}
    assert columns_in_the_future(opened(url)) <= first_runs


def try_to_lock(connection, tables):
    """All or none: waiting for one while holding another could deadlock with the crawl."""
    try:
        with connection.begin_nested():
            connection.execute(text(f"LOCK TABLE {tables} NOWAIT"))
    except OperationalError:
        return False
    return True


def test_a_locked_table_holds_up_neither_the_exit_nor_status(project, web, opened, postgres):
    site, url = web.catalogue(30), postgres.scratch_database(migrated=True)
    locked = threading.Event()
    site.pages["/3"] = once(locked, site.pages["/3"])
    project.configure({site: {"request_delay": 0.05}}, database_url=url)
    crawl = project.start("crawl", "site")
    crawl.wait_until(lambda: "/3" in site.paths, "some pages")

    with writing(opened(url)) as connection:
        tables = "workers, domain_states, pages, installation"
        crawl.wait_until(lambda: try_to_lock(connection, tables), "the locks")
        locked.set()
        status = project.start("status")
        crawl.wait_until(lambda: "/5" in site.paths, "a page that cannot be stored")
        crawl.process.send_signal(signal.SIGTERM)
        assert "locked" in crawl.finish(status=1).stderr
        assert "pages by pid" in status.finish(status=1).stderr

    project.crawl()
    assert len(project.export("pages")) == 31
