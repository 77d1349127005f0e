import signal
import threading

import pytest

from tests.support.outcome import Outcome
from tests.support.replies import HANG, in_turn, page

SIZE = 20
EVERY_PAGE = {"/", *(f"/{number}" for number in range(1, SIZE + 1))}


def test_a_killed_crawl_resumes_and_loses_nothing(web, project, database_url):
    site = web.catalogue(SIZE, {"/10": in_turn(HANG, page("Item 10", ["/behind"]))})
    site.pages["/behind"] = page()
    # With no cache to fall back on, only a true resume avoids asking for everything again.
    project.configure([site], {"request_delay": 0.05, "cache_ttl": 0}, database_url=database_url)
    first = project.start("crawl", "site")
    first.wait_until(lambda: "/10" in site.paths, "a request to be in flight")
    first.wait_until(lambda: len(project.export("pages")) == 10, "the earlier pages to be stored")
    first.kill()

    outcome = Outcome(project, project.crawl())

    assert outcome.pages(site).keys() == EVERY_PAGE | {"/behind"}
    assert len(site.visits_to("/")) == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "term"])
def test_an_interrupted_crawl_says_work_is_left_and_repeats_nothing(web, project, stop):
    site = web.catalogue(SIZE)
    project.configure([site], {"request_delay": 0.5, "cache_ttl": 0})
    first = project.start("crawl", "site")
    first.wait_until(lambda: len(site.page_paths) >= 3, "three pages")
    first.process.send_signal(stop)
    assert "Traceback" not in first.finish(status=3).output

    project.configure([site], {"cache_ttl": 0})
    outcome = Outcome(project, project.crawl())

    assert outcome.pages(site).keys() == EVERY_PAGE
    assert sorted(site.page_paths) == sorted(EVERY_PAGE)


def test_a_second_run_is_refused_and_names_the_first(web, project):
    site = web.catalogue(1, {"/1": HANG})
    project.configure([site])
    first = project.start("crawl", "site")
    first.wait_until(lambda: "/1" in site.paths, "a request to be in flight")

    second = project.crawl(status=None)

    assert second.process.returncode in (1, 2)
    assert str(first.process.pid) in second.stderr
    assert "Traceback" not in second.output
    assert site.paths == ["/robots.txt", "/", "/1"]


def test_the_crawl_waits_for_postgres_and_loses_nothing(web, project, postgres):
    stopped = threading.Event()

    def once_postgres_is_away(visit):
        stopped.wait(30)
        return page()

    site = web.catalogue(SIZE, {"/5": once_postgres_is_away})
    project.configure([site], database_url=postgres.new_database())
    run = project.start("crawl", "site")
    run.wait_until(lambda: "/5" in site.paths, "the crawl to be under way")
    try:
        postgres.stop()
        stopped.set()
        run.wait_until(lambda: "database" in run.stderr, "a warning about the database")
        assert run.process.poll() is None
    finally:
        postgres.start()

    outcome = Outcome(project, run.finish())

    assert outcome.pages(site).keys() == EVERY_PAGE
    assert len(outcome.attempts(site)) == len(site.visits)


def test_a_database_that_is_away_at_the_start_is_named_without_its_password(web, project, postgres):
    site = web.catalogue(1)
    url = postgres.new_database().replace("postgres@", "postgres:hunter2@")
    project.configure([site], database_url=url)
    try:
        postgres.stop()
        run = project.crawl(status=1)
    finally:
        postgres.start()
    assert str(postgres.port) in run.stderr
    assert "hunter2" not in run.output
    assert "Traceback" not in run.output
    assert site.visits == []


SLOW_START = """
import asyncio, scrapy

class SlowStart(scrapy.Spider):
    name = "slow"

    async def start(self):
        print("starting", flush=True)
        await asyncio.sleep(600)
        yield {}
"""


def test_ctrl_c_before_the_first_start_url_is_not_a_finished_crawl(project):
    run = project.start("runspider", project.write("slow.py", SLOW_START))
    run.wait_until(lambda: "starting" in run.stdout, "start() to begin")
    run.process.send_signal(signal.SIGINT)
    assert "before all start URLs were queued" in run.finish(status=3).stderr
