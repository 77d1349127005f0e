"""Several spiders at once on one state folder, as the site sees them."""

import signal
import subprocess
import sys
import time
from itertools import groupby

import pytest

from tests.support.loopback import wait_until
from tests.support.replies import HANG, Reply, page, rate_limited, robots, slow
from tests.support.stock import ScrapyProject

DELAY = 0.1
SPIDERS = """
import os
import time

class Mine(Base):
    name = "mine"
    part = ""

    async def start(self):
        for number in (0, 1):
            yield scrapy.Request(f"{self.origin}/{self.name}{self.part}/{number}")

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a")
        while os.path.exists(f"block-{self.name}"):
            time.sleep(0.05)

class Other(Mine):
    name = "other"
"""
SCRIPT = """
import sys
from scrapy.crawler import CrawlerProcess
from scrapy.utils.project import get_project_settings

process = CrawlerProcess(get_project_settings())
for name, part in [("mine", ""), ("other", ""), ("mine", "2"), ("mine", "2")]:
    process.crawl(name, origin=sys.argv[1], part=part)
process.start()
"""
WAIT_AT_PROMPT = """any(
    __import__("time").sleep(0.05)
    for _ in iter(__import__("pathlib").Path("at-the-prompt").exists, False)
)"""


class Shop:
    """Each spider's pages lead on until `is_endless` is cleared. `next_for` answers one of them."""

    def __init__(self, web):
        self.is_endless, self.next_for = True, {}
        self.site = web.site({"/robots.txt": robots(), "/": page("Home")}, fallback=self._answer)

    def _answer(self, visit):
        _, spider, number = visit.path.split("/")
        links = [f"/{spider}/{int(number) + 2}"] if self.is_endless else []
        return self.next_for.pop(spider, None) or page(links=links)

    @property
    def askers(self):
        return [path.split("/")[1] for path in self.site.page_paths]

    def await_more(self, spider, run, pages=3):
        wanted = self.askers.count(spider) + pages
        run.wait_until(lambda: self.askers.count(spider) >= wanted, f"more pages for {spider}")

    def finish(self, *runs):
        self.is_endless = False
        for run in runs:
            run.finish()


@pytest.fixture
def shop(web):
    return Shop(web)


@pytest.fixture
def bot(project, shop):
    project.configure([shop.site], {"request_delay": DELAY})
    return ScrapyProject(project, SPIDERS)


def start_both(bot, shop):
    runs = {name: bot.start(shop.site, name=name) for name in ("mine", "other")}
    for name, run in runs.items():
        shop.await_more(name, run)
    return runs.values()


def stored_urls(project):
    return sorted(item["url"] for item in project.export("items"))


def test_two_that_start_together_take_turns_at_one_pace(project, bot, shop):
    mine, other = start_both(bot, shop)
    so_far = len(shop.askers)

    def turns():
        return [len([*turn]) for _, turn in groupby(shop.askers[so_far:])][:20]

    mine.wait_until(lambda: len(turns()) == 20, "twenty turns")
    shop.finish(mine, other)

    assert min(shop.site.gaps) >= DELAY
    assert turns().count(1) >= 15  # One that the machine holds up loses its turn.
    assert len(set(shop.site.paths)) == len(shop.site.paths)
    assert stored_urls(project) == sorted(map(shop.site.url, shop.site.page_paths))
    assert len(project.log_lines()) == len(shop.site.paths)


def test_robots_txt_is_fetched_once_and_its_delay_binds_both(project, bot, shop):
    project.configure([shop.site])
    shop.site.pages["/robots.txt"] = slow(robots(f"Crawl-delay: {DELAY}"), 2)
    shop.finish(*start_both(bot, shop))
    assert shop.site.paths.count("/robots.txt") == 1
    assert min(shop.site.gaps) >= DELAY


def test_a_pause_holds_both_and_a_newcomer(bot, shop):
    mine, other = start_both(bot, shop)
    shop.next_for["mine"] = rate_limited(4)
    wait_until(lambda: not shop.next_for, "the refusal")
    shop.finish(mine, other, bot.start(shop.site, "-a", "part=2"))
    statuses = [visit.status for visit in shop.site.visits]
    assert shop.site.gaps[statuses.index(429)] >= 4


@pytest.mark.parametrize("head_start", [0, 3])
def test_an_hourly_budget_is_for_both(project, bot, shop, tinyproxy, head_start):
    proxies = [tinyproxy(), tinyproxy()]
    project.configure([shop.site], {"request_delay": DELAY, "max_requests_per_proxy_per_hour": 20})
    project.import_proxies([proxy.url for proxy in proxies], shop.site)
    mine = bot.start(shop.site)
    shop.await_more("mine", mine, head_start)
    for run in (bot.start(shop.site, name="other"), mine):
        run.finish(status=3)
    assert set(shop.askers) == {"mine", "other"}
    peers = sorted(visit.peer for visit in shop.site.visits)
    assert peers == sorted([proxy.outgoing for proxy in proxies] * 20)


def test_one_is_killed_with_a_request_out_and_resumes_beside_the_other(project, bot, shop):
    mine, other = start_both(bot, shop)
    shop.next_for["mine"] = HANG
    wait_until(lambda: not shop.next_for, "the request that hangs")
    time.sleep(5 * DELAY)
    hung, killed_at = shop.site.visits[-1], time.time()
    mine.kill()
    shop.await_more("other", other)
    assert hung.path.startswith("/mine/")
    assert shop.site.visits[shop.site.visits.index(hung) + 1].at >= killed_at + DELAY

    mine = bot.start(shop.site)
    shop.await_more("mine", mine)
    shop.finish(mine, other)
    assert shop.site.paths.count(hung.path) == 2
    assert stored_urls(project) == sorted({*map(shop.site.url, shop.site.page_paths)})


@pytest.mark.parametrize("is_first_alone", [False, True], ids=["in company", "alone"])
def test_a_callback_that_blocks_holds_up_no_other_spider(project, bot, shop, is_first_alone):
    if is_first_alone:
        mine = bot.start(shop.site)
        shop.await_more("mine", mine)
    else:
        mine, other = start_both(bot, shop)
    block = project.write("block-mine", "")
    if is_first_alone:
        other = bot.start(shop.site, name="other")
    shop.await_more("other", other, 10)
    block.unlink()
    shop.await_more("mine", mine)
    shop.finish(mine, other)
    assert min(shop.site.gaps) >= DELAY


def test_one_is_stopped_and_the_same_crawl_is_refused_until_then(bot, shop):
    mine, other = start_both(bot, shop)
    [line] = bot.start(shop.site).finish(status=2).stderr.splitlines()
    assert f"pid {mine.process.pid} " in line and "same spider and arguments" in line
    mine.process.send_signal(signal.SIGTERM)
    mine.finish(status=3)
    shop.await_more("other", other)
    shop.finish(other, bot.start(shop.site))
    assert min(shop.site.gaps) >= DELAY
    assert len(set(shop.site.paths)) == len(shop.site.paths)


def test_spiders_share_one_crawler_process(project, bot, shop):
    shop.is_endless = False
    command = [sys.executable, project.write("script.py", SCRIPT), shop.site.origin]
    environment = project.environment | {"WITH_ADDON": "1"}
    done = subprocess.run(
        command, cwd=project.folder, env=environment, capture_output=True, text=True, timeout=120
    )

    pages = [f"/{name}/{number}" for name in ("mine", "mine2", "other") for number in (0, 1)]
    assert sorted(shop.site.paths) == [*pages, "/robots.txt"], done.stderr
    assert min(shop.site.gaps) >= DELAY
    assert stored_urls(project) == [*map(shop.site.url, pages)]
    assert len({attempt["worker"] for attempt in project.export("attempts")}) == 3
    assert "same spider and arguments" in done.stderr


def test_fetch_and_shell_work_beside_a_watch(project, shop):
    site = shop.site
    project.configure({site: {"start_urls": [site.url("/watch/0")]}}, {"request_delay": DELAY})
    watch = project.start("crawl", "site", "-a", "watch=1")
    shop.await_more("watch", watch)
    block = project.write("at-the-prompt", "")
    shell = project.start("shell", site.url("/shell/0"), "-c", f"response.status, {WAIT_AT_PROMPT}")
    shop.await_more("shell", shell, 1)
    for fetch in [project.start("fetch", site.url(f"/fetch/{number}")) for number in range(2)]:
        assert "A page" in fetch.finish().stdout
    shop.await_more("watch", watch)
    block.unlink()
    assert "200" in shell.finish().stdout
    watch.process.send_signal(signal.SIGTERM)
    watch.finish()
    assert min(site.gaps) >= DELAY
    assert site.paths.count("/robots.txt") == 1


def test_a_halt_by_another_crawl_lasts_for_a_watchs_cool_down(project, shop):
    site = shop.site
    site.pages |= {f"/broken{number}": Reply(500) for number in range(3)}
    project.configure([site], {"request_delay": DELAY, "halt_cooldown": 2})
    watch = project.start("crawl", "site", "-a", "watch=1")
    watch.wait_until(lambda: site.page_paths, "the first page")
    urls = project.write("urls.txt", "\n".join(site.url(f"/broken{n}") for n in range(3)))
    assert "is halted" in project.crawl("-a", f"urls={urls}", status=3).output

    def fetches():
        return project.run("fetch", site.url("/fetch/0"), status=None).process.returncode == 0

    wait_until(fetches, "the halt to end")
    assert site.gaps[-1] >= 2
