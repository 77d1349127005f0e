"""Pages and sitemaps that go to a reader, and whose links are queued in slices."""

import os
import signal
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.support.loopback import wait_until
from tests.support.processes import descendants, is_running
from tests.support.replies import challenge, content, in_turn, page, rate_limited, slow

FILLER = "It gives a warm light. " * 4000
LIMIT_DEPTH = ("-s", "DEPTH_LIMIT=9")
"""Sends links through Scrapy."""
SPIDER = """
import scrapy

class Lamps(scrapy.Spider):
    name = "lamps"

    async def start(self):
        yield scrapy.Request({url!r}, meta={meta!r})

    def parse(self, response):
        yield {{"title": response.css("title::text").get()}}
"""
DYING_READER = """
import os
from functools import partial
from crawler.fetching.readers.pool import SMALL, Readers

class Extension:
    def __init__(self):
        run = Readers.run

        def die_once(readers, call, domain, size):
            if {sign!r} in repr(call):
                Readers.run, call, size = run, partial(os._exit, 1), SMALL + 1
            return run(readers, call, domain, size)

        Readers.run = die_once
"""


def lose_first_reading(project, sign):
    """The options with which a reader dies of the first call that shows `sign`."""
    project.write("dying.py", DYING_READER.format(sign=sign))
    return "-s", 'EXTENSIONS={"dying.Extension": 0}'


def padded(reply):
    return replace(reply, body=reply.body + b"<!--%s-->" % FILLER.encode())


def sitemap(site, paths):
    urls = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    return content(f"<urlset>{urls}</urlset>", "application/xml")


def freeze_readers_at(site, path, run, replies):
    """They are stopped just before the first reply. Returns their ids, once that has happened."""
    frozen = []

    def freeze(visit):
        frozen.extend(descendants(run().process.pid))
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        return replies

    site.pages[path] = in_turn(freeze, replies)
    return frozen


def test_a_permit_is_kept_until_its_reply_is_read_and_a_dead_reader_costs_a_retry(project, web):
    shop = web.site({"/": page(links=["/a", "/b"], text=FILLER), "/b": page(text=FILLER)})
    frozen = freeze_readers_at(shop, "/a", lambda: run, page("Lamp", text=FILLER))
    project.configure([shop], {"max_retries": 0}, readers=1)
    run = project.start("crawl", "site")
    run.wait_until(lambda: "/a" in shop.paths and shop.visits[-1].answered_at, "the page")
    time.sleep(0.5)
    assert shop.page_paths == ["/", "/a"]

    for pid in reversed(frozen):
        os.kill(pid, signal.SIGKILL)

    assert "Traceback" not in run.finish().output
    assert sorted(shop.page_paths) == ["/", "/a", "/a", "/b"]
    assert len(project.export("pages")) == 3
    assert [a["error"] for a in project.export("attempts") if a["error"]][-1] == "its reader died"


def test_a_sitemap_whose_reader_dies_is_read_again(project, web):
    shop = web.site({"/": page(), "/listed": page()})
    shop.pages["/map.xml"] = sitemap(shop, ["/listed"])
    project.configure({shop: {"sitemap": [shop.url("/map.xml")]}}, {"max_retries": 0})

    project.crawl(*lose_first_reading(project, "read_sitemap"))

    assert "/listed" in shop.paths


@pytest.mark.parametrize(
    ("meta", "replies"),
    [
        ({"dont_retry": True}, [page("Lamp")]),
        ({"handle_httpstatus_all": True}, [challenge(403), page("Lamp")]),
    ],
    ids=["never sent twice", "any status wanted"],
)
def test_a_spider_gets_its_page_and_nothing_unread_if_a_reader_dies(project, web, meta, replies):
    shop = web.site({"/lamp": in_turn(*replies)})
    project.configure([shop])
    project.cap_learned_delay()
    spider = project.write("lamps.py", SPIDER.format(url=shop.url("/lamp"), meta=meta))

    lose = lose_first_reading(project, "/lamp")
    project.run("runspider", spider, "-s", "RETRY_HTTP_CODES=500", *lose)

    assert [each["fields"] for each in project.export("items")] == [{"title": "Lamp"}]
    assert len(shop.page_paths) == len(replies)


def test_a_refusal_by_status_waits_for_no_reader_and_none_outlives_a_killed_crawl(project, web):
    shop = web.site({"/": page(links=["/a"], text=FILLER)})
    frozen = freeze_readers_at(shop, "/a", lambda: run, padded(rate_limited(60)))
    project.configure([shop], readers=1)
    run = project.start("crawl", "site")

    run.wait_until(lambda: "is paused" in run.stderr, "the pause")
    assert "no answer" not in run.stderr and len(frozen) == 2
    run.kill()
    with suppress(ProcessLookupError):  # The system may have ended it.
        os.kill(frozen[0], signal.SIGCONT)  # The fork server. The reader still hangs.

    wait_until(lambda: not any(map(is_running, frozen)), "the readers to end")


def test_a_challenge_in_a_large_page_is_found_and_not_stored(project, web):
    shop = web.site({"/": in_turn(padded(challenge(200)), page("Shop", text=FILLER))})
    project.configure([shop])
    project.cap_learned_delay()

    assert "sent a challenge" in project.crawl().stderr
    assert [each["title"] for each in project.export("pages")] == ["Shop"]


@pytest.mark.parametrize("options", [(), LIMIT_DEPTH], ids=["direct", "through Scrapy"])
def test_the_last_of_many_links_and_entries_is_followed(project, web, options):
    denied = [f"/denied/{n}" for n in range(1250)]
    shop = web.site(fallback=page())
    shop.pages["/"] = page(links=["/first", *denied[:99], "/edge", *denied[99:], "/last"])
    shop.pages["/map.xml"] = sitemap(shop, [*denied, "/listed"])
    project.configure({shop: {"deny": ["^/denied"], "sitemap": [shop.url("/map.xml")]}}, readers=0)

    project.crawl(*options)

    assert sorted(shop.page_paths) == ["/", "/edge", "/first", "/last", "/listed", "/map.xml"]


@pytest.mark.parametrize("kind", ["page", "sitemap"])
def test_a_stop_in_the_middle_of_the_links_loses_none(project, web, kind):
    paths = [*(f"/denied/{n}" for n in range(3000)), "/last"]
    shop = web.site({"/": page(), "/last": page()})
    heavy = page(links=paths) if kind == "page" else sitemap(shop, paths)

    def stop(visit):
        run.process.send_signal(signal.SIGTERM)
        return slow(heavy, 0.5)

    shop.pages["/heavy"] = in_turn(stop, heavy)

    key = "start_urls" if kind == "page" else "sitemap"
    project.configure({shop: {"deny": ["^/denied"], key: [shop.url("/heavy")]}}, readers=0)
    run = project.start("crawl", "site")
    assert "Traceback" not in run.finish(status=3).output

    project.crawl()

    assert shop.url("/last") in [each["url"] for each in project.export("pages")]
