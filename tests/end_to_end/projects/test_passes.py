"""When a user's spider starts from the top, and when it resumes."""

import signal
import threading

import pytest

from tests.end_to_end.cluster.watching import once
from tests.support.replies import Reply, in_turn, page, rate_limited
from tests.support.stock import ScrapyProject

CHAIN = """
    class Mine(Base):
        name = "mine"
        stop = None
        def parse(self, response):
            yield from self.title(response)
            yield from response.follow_all(css="a")
            if self.stop and response.url.endswith("/2"):
                raise scrapy.exceptions.CloseSpider(self.stop)
"""


def chain(web):
    paths = ["/", *(f"/{number}" for number in range(1, 10))]
    return web.site({path: page(str(n), paths[n + 1 : n + 2]) for n, path in enumerate(paths)})


@pytest.fixture
def bot(project):
    project.configure([], fetcher={"request_delay": 0.15})
    return ScrapyProject(project, CHAIN)


@pytest.mark.parametrize(
    ("arguments", "first"),
    [
        ("-a stop=old_entry", "0"),
        ("-a stop=finished", "0"),
        ("-s CLOSESPIDER_ITEMCOUNT=3", "0"),
        ("-s CLOSESPIDER_PAGECOUNT=4", "0"),
        ("-a stop=old_entry -s JOBDIR=job", "3"),
    ],
)
def test_a_spider_that_closes_itself_has_ended_its_pass(bot, web, arguments, first):
    site = chain(web)
    assert len(bot.items(site, *arguments.split(), status=0 if first == "0" else 3)) < 6
    assert bot.items(site, *arguments.split())[0] == {"title": first}


@pytest.mark.parametrize("fresh", [0, 1])
def test_a_signal_leaves_the_pass_to_be_resumed_unless_fresh(bot, web, fresh):
    site, signalled = chain(web), threading.Event()
    site.pages["/4"] = once(signalled, site.pages["/4"])
    run = bot.start(site)
    run.wait_until(lambda: "/2" in site.paths, "three pages")
    run.process.send_signal(signal.SIGTERM)
    signalled.set()
    run.finish(3)

    items = bot.items(site, "-a", f"fresh={fresh}")

    assert {"title": "9"} in items
    assert ({"title": "0"} in items) == bool(fresh)
    assert ("Resuming the unfinished pass" in bot.output) != bool(fresh)


def test_a_timeout_leaves_it_too(bot, web):
    site = chain(web)
    bot.items(site, "-s", "CLOSESPIDER_TIMEOUT=0.9", status=3)
    bot.items(site)
    assert site.page_paths == ["/", *(f"/{number}" for number in range(1, 10))]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [(page(), "finished"), (Reply(503), "halted"), (rate_limited(1200), "postponed")],
)
def test_the_finish_reason_says_whether_work_is_left(project, web, reply, reason):
    bot = ScrapyProject(project, CHAIN)
    site = web.site({"/": reply, "/robots.txt": reply if reason == "halted" else Reply(404)})
    bot.items(site, status=0 if reason == "finished" else 3)
    assert bot.stats["finish_reason"] == reason


@pytest.mark.parametrize("frontier", ["local", "redis"])
def test_what_a_failed_request_carried_is_not_stored_by_the_next_pass(
    project, web, request, frontier
):
    shared = {"redis_url": request.getfixturevalue("redis").url} if frontier == "redis" else {}
    project.configure([], fetcher={"max_retries": 0}, **shared)
    spider = """
        class Mine(Base):
            name = "mine"
            def parse(self, response):
                price = response.css("title::text").get()
                yield response.follow("/detail", self.detail, cb_kwargs={"price": price})
            def detail(self, response, price):
                yield {"price": price}
    """
    site = web.site({"/": in_turn(page("10"), page("12")), "/detail": in_turn(Reply(500), page())})
    bot = ScrapyProject(project, spider)

    assert bot.items(site, status=3) == []
    assert bot.items(site) == [{"price": "12"}]
