"""`--workers` without Redis."""

import os
import signal
import threading

from tests.end_to_end.cluster.watching import once
from tests.support.loopback import wait_until
from tests.support.processes import living
from tests.support.replies import Reply, page, redirect
from tests.support.shop_pages import product

TWO = ("--workers", "2")

SIGNAL_WHILE_OPENING = """
import asyncio, os, signal
from scrapy import signals

class Early:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect(cls.interrupt, signals.spider_opened)
        return cls()

    async def interrupt():
        os.kill(os.getpid(), signal.SIGTERM)
        await asyncio.sleep(0.1)
"""

SIGNAL_WHILE_CLOSING = """
import asyncio, os, signal

class Late:
    async def close_spider(self):
        os.kill(os.getpid(), signal.SIGTERM)
        await asyncio.sleep(0.1)
        print("flushed")
"""

WITH_A_HELPER = """
import subprocess, sys

class Helped:
    def __init__(self):
        subprocess.Popen(["cat"], stdin=open("leash"))  # It ends when the test lets go.
        sys.stderr.write("half a line")
"""

LOADING_SPIDER = """
import scrapy

class Shops(scrapy.Spider):
    name = "shops"

    async def start(self):
        for url in self.urls.split():
            yield scrapy.Request(url)

    def parse(self, response):
        for link in response.css("a::attr(href)").getall():
            yield response.follow(link, lambda r, s=response.url: {"from": s, "to": r.url})
"""


def stored(project):
    return {url for (url,) in project.rows("SELECT url FROM pages")}


def asked(*sites):
    return [site.url(path) for site in sites for path in site.page_paths]


def process_of(project, site):
    query = f"SELECT worker FROM attempts WHERE url = '{site.url()}'"
    return int(project.rows(query)[0][0].rpartition(":")[2])


def test_workers_divide_the_domains_and_give_one_summary(web, project):
    first, second, third, fourth = sites = [web.catalogue(2) for _ in range(4)]
    for site, following in ((first, second), (second, third)):
        site.pages["/1"] = page(links=[following.url("/linked"), following.url("/2")])
        following.pages["/linked"] = page()
    third.pages |= {"/1": redirect(fourth.url("/moved")), "/2": Reply(500)}
    listed = web.site({"/a": product(), "/b": page()})
    fourth.pages["/moved"] = page()
    project.write("list.csv", f"url\n{listed.url('/a')}\n{listed.url('/b')}\n")
    project.configure(sites, {"request_delay": 0.05, "max_retries": 0}, watchlist="list.csv")
    lines = project.crawl(*TWO, status=3).stderr.splitlines()
    everything = asked(*sites, listed)
    assert len(everything) == len(set(everything)) == 17
    assert stored(project) == set(everything) - {third.url("/1"), third.url("/2")}
    assert all(gap >= 0.05 for site in sites for gap in site.gaps)
    shares = project.rows("SELECT count(DISTINCT domain) FROM attempts GROUP BY worker")
    assert sorted(shares) == [(2,), (3,)]
    for start in (f"{second.host}: 4 fetched", f"{third.host}: gave up", "1 of 2 listed URLs"):
        assert sum(line.startswith(start) for line in lines) == 1, lines


def test_a_crawl_resumes_with_workers_and_without(web, project):
    held = [threading.Event(), threading.Event()]
    slow = web.catalogue(4, {"/1": once(held[0], page()), "/3": once(held[1], page())})
    quick = web.catalogue(1)
    project.configure([slow, quick], {"request_delay": 0.05})
    alone = project.start("crawl", "site")
    alone.wait_until(lambda: "/1" in slow.paths, "a request to be out")
    alone.kill()
    held[0].set()
    team = project.start("crawl", "site", *TWO)
    team.wait_until(lambda: "/3" in slow.paths, "another request to be out")
    assert "already in use" in project.crawl(*TWO, status=2).stderr
    workers = {each for each, parent in living().items() if parent == team.process.pid}
    team.kill()
    held[1].set()
    wait_until(lambda: workers.isdisjoint(living()), "the workers to stop")
    assert slow.url("/3") in stored(project) and "/4" not in slow.paths
    project.crawl()
    assert len(stored(project)) == 7


def test_a_dead_workers_domain_is_taken_over(web, project):
    killed = threading.Event()
    sites = [web.catalogue(2, {"/1": once(killed, page())}) for _ in range(2)]
    project.configure(sites)
    team = project.start("crawl", "site", *TWO)
    team.wait_until(lambda: all("/1" in site.paths for site in sites), "requests to be out")
    team.wait_until(lambda: len(stored(project)) == 2, "the front pages")
    os.kill(process_of(project, sites[0]), signal.SIGKILL)
    killed.set()
    assert "1 worker died" in team.finish(1).stderr
    assert len(stored(project)) == 6 and len(sites[1].page_paths) == 3


def test_a_watch_takes_up_a_new_shop_once_and_stops(web, project):
    old, new = web.catalogue(1), web.catalogue(5)
    project.configure({old: {"recrawl": 0.3}})
    team = project.start("crawl", "site", "-a", "watch=1", *TWO)
    team.wait_until(lambda: len(old.visits_to("/1")) >= 2, "a revisit")
    team.wait_until(lambda: len(project.rows("SELECT name FROM workers")) == 2, "both workers")
    project.configure({old: {"recrawl": 0.3}, new: {}})
    team.wait_until(lambda: len(stored(project)) == 8, "the new shop")
    team.process.send_signal(signal.SIGTERM)
    assert f"{new.host}: 6 fetched" in team.finish().stderr
    assert len(new.page_paths) == 6


def test_a_spiders_requests_in_memory_reach_other_workers_domains(web, project):
    one, two = web.catalogue(2), web.catalogue(2)
    one.pages["/"] = page(links=["/1", two.url("/2")])
    two.pages["/"] = page(links=["/1", one.url("/2")])
    project.configure([])
    spider = project.write("shops.py", LOADING_SPIDER)
    project.run("runspider", spider, "-a", f"urls={one.url()} {two.url()}", *TWO)
    assert sorted(one.page_paths) == sorted(two.page_paths) == ["/", "/1", "/2"]
    assert len(project.export("items")) == 4


def test_a_signal_while_a_worker_starts_stops_it_cleanly(web, project):
    project.configure([web.catalogue(1)], {"request_delay": 60})
    project.write("early.py", SIGNAL_WHILE_OPENING)
    run = project.crawl(*TWO, "-s", 'EXTENSIONS={"early.Early": 0}', status=3)
    assert "Run again" in run.stderr and "Traceback" not in run.stderr
    assert project.rows("SELECT count(stopped_at) FROM workers") == [(2,)]


def test_a_signal_while_a_worker_closes_lets_its_pipelines_finish(web, project):
    project.configure([site := web.catalogue(1)])
    project.write("late.py", SIGNAL_WHILE_CLOSING)
    run = project.crawl(*TWO, "-s", 'ITEM_PIPELINES={"late.Late": 0}')
    assert run.stdout.count("flushed") == 2 and f"{site.host}: 2 fetched" in run.stderr


def test_a_mistake_that_every_worker_meets_is_one_line(web, project):
    project.configure([web.catalogue(1)])
    (line,) = project.crawl(*TWO, "-a", "nonsense=1", status=2).stderr.splitlines()
    assert line.startswith("treadlight: ") and "nonsense" in line


def test_a_process_that_a_worker_leaves_behind_does_not_hold_up_the_exit(web, project):
    project.configure([web.catalogue(1)])
    project.write("helped.py", WITH_A_HELPER)
    os.mkfifo(leash := project.folder / "leash")
    with leash.open("r+b", buffering=0):
        run = project.crawl(*TWO, "-s", 'EXTENSIONS={"helped.Helped": 0}')
    assert {"[1] half a line", "[2] half a line"} <= set(run.stderr.splitlines())


def test_a_worker_with_no_domain_finds_no_fault_with_a_table(web, project):
    site = web.site({"/": page(links=["/1"]), "/1": page()})
    project.configure([], tables={"links": {"key": "to", "columns": {"to": "text"}}})
    spider = project.write("shops.py", LOADING_SPIDER)
    assert "got no" not in project.run("runspider", spider, "-a", f"urls={site.url()}", *TWO).stderr
    assert len(project.export("links")) == 1
