from dataclasses import replace

import pytest
from scrapy import Spider

from crawler.db import schedule
from crawler.db.connection import open_database
from crawler.db.control.orders import add_urls
from crawler.db.write.records import Approach
from crawler.db.write.writer import Writer
from crawler.engine.background.worker_configs import WorkerConfigs
from crawler.engine.job import Job
from crawler.recrawl.watched_pages import WatchedPages
from tests.db.samples import DOMAIN, NOON, page
from tests.support.coroutines import run

MAIN, SIDE = Approach("site", is_main=True), Approach("side", is_main=False)


@pytest.fixture
def engine(database_url):
    engine = open_database(database_url)
    yield engine
    engine.dispose()


def store(engine, *visits):
    writer = Writer(engine, 5)
    for number, (path, approach) in enumerate(visits):
        visit = page(path, approach=approach, checked_at=NOON + number, recrawl=(60, 60))
        writer.submit_and_wait([visit])
    writer.close()


def stored(engine):
    ((_, pages),) = schedule.known_pages(engine, [DOMAIN])
    return {each.url.rpartition("/")[2]: each for each in pages}


def unwatched_after(engine, job, *, is_wanted):
    configs = WorkerConfigs(
        job=job, frontier=None, database=engine, domains=None, first_settings=b""
    )
    watched = WatchedPages(job, engine, lambda *_: is_wanted, configs)
    run(watched.sort_out(DOMAIN, [*stored(engine).values()]))
    return {name for name, each in stored(engine).items() if not each.is_watched}


def test_a_crawl_marks_only_its_own_pages_and_no_added_one(engine):
    own = [("/own", MAIN), ("/own", SIDE), ("/taken", SIDE), ("/taken", MAIN), ("/old", None)]
    store(engine, *own, ("/side", SIDE), ("/added", MAIN))
    add_urls(engine, [page("/added").url])
    side = Job(Spider("site"), "side", "worker", identity="side")
    main = replace(side, crawl="site", identity="site", is_main=True)

    assert unwatched_after(engine, side, is_wanted=False) == set()
    assert unwatched_after(engine, main, is_wanted=False) == {"own", "taken", "old"}
    assert unwatched_after(engine, main, is_wanted=True) == set()
    assert unwatched_after(engine, replace(side, watching=True), is_wanted=False) == {"side"}
    schedule.unschedule(engine, [stored(engine)["side"]])
    assert [name for name, each in stored(engine).items() if not each.next_visit_at] == ["side"]


def test_a_page_keeps_its_start_key_until_a_link_leads_to_it(engine):
    seed, revisit = MAIN._replace(start_key=-(2**63)), MAIN._replace(is_revisit=True)
    visits = {"/a": (seed, revisit, SIDE), "/b": (seed, MAIN, seed), "/c": (MAIN, seed)}
    store(engine, *((path, each) for path in visits for each in visits[path]))
    keys = {name: each.start_key for name, each in stored(engine).items()}
    assert keys == {"a": -(2**63), "b": None, "c": None}
