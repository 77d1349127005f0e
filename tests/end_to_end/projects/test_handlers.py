"""A project's own download handler, scrapy-playwright's among them."""

from itertools import pairwise

import pytest

from tests.support.programs import require
from tests.support.replies import HANG, Reply, challenge, content, gzipped, in_turn, page, raw
from tests.support.stock import ScrapyProject

TWISTED = "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"
AIOHTTP = "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"
PLAYWRIGHT = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
PASSWORD = "s3cret-word"
SPIDER = """
import asyncio
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler

class Dawdling(HTTP11DownloadHandler):
    async def download_request(self, request):
        await asyncio.sleep({"stuck": 600, "1": 0.25}.get(request.url.rpartition("/")[2], 0))
        return await super().download_request(request)

def factory():
    return Dawdling

class Mine(Base):
    name = "mine"

    def parse(self, response):
        yield from response.follow_all(css="a", callback=self.title, errback=self.failed)

    def title(self, response):
        request = response.request
        assert "proxy" not in request.meta and "Proxy-Authorization" not in request.headers
        yield from super().title(response)

    def failed(self, failure):
        yield {"failed": failure.type.__name__}
"""


def using(handler):
    return f"DOWNLOAD_HANDLERS = {dict.fromkeys(('http', 'https'), handler)}\n"


def test_its_replies_get_verdicts_and_its_time_is_limited(web, project):
    stuck = web.site({"/stuck": page()})
    project.configure({stuck: {"timeout": 0.5}}, {"max_retries": 0})
    project.cap_learned_delay()
    pages = {
        "/guarded": in_turn(gzipped(challenge(200)), gzipped(page("Guarded"))),
        "/cut": raw(b"HTTP/1.1 200 OK", b"Content-Length: 99", body=b"half"),
    }
    scrapy = ScrapyProject(project, SPIDER, using("bot.spiders.Dawdling"))
    site = web.site({"/": page("Home", [*pages, stuck.url("/stuck")]), **pages})
    assert scrapy.items(site, status=3) == [
        {"failed": "DownloadTimeoutError"},
        {"failed": "ResponseDataLossError"},
        {"title": "Guarded"},
    ]
    assert "timed out" in [row["error"] for row in project.export("attempts")]


def test_the_pace_holds_when_it_is_slow_to_send(web, project):
    project.configure([], {"request_delay": 0.2, "concurrency": 4})
    site = web.catalogue(2)
    assert len(ScrapyProject(project, SPIDER, using("bot.spiders.Dawdling")).items(site)) == 2
    assert min(after.at - before.at for before, after in pairwise(site.visits)) >= 0.2


@pytest.mark.parametrize("handler", [TWISTED, AIOHTTP])
def test_scrapys_own_uses_the_pool_and_keeps_its_password(web, project, tinyproxy, handler):
    good, refusing, down = (tinyproxy("user", PASSWORD) for _ in range(3))
    down.stop()
    secure = web.catalogue(3, tls=True)
    site = web.site({"/": page("Home", [secure.url(f"/{n}") for n in "123"])})
    settings = using(handler) + "DOWNLOAD_VERIFY_CERTIFICATES = False"
    scrapy = ScrapyProject(project, SPIDER, settings)
    urls = [refusing.url.replace("user", "other"), down.url, good.url]
    project.import_proxies(urls, site, secure)

    assert len(scrapy.items(site, "-L", "DEBUG")) == 3

    assert {visit.peer for visit in site.visits + secure.visits} == {good.outgoing}
    assert not any(visit.headers["Proxy-Authorization"] for visit in secure.visits)
    attempts = project.export("attempts", "--domain", secure.host)
    failed = {row["proxy"]: row["verdict"] for row in attempts if row["proxy"] != good.address}
    assert failed == {refusing.address: "proxy_error", down.address: "proxy_error"}
    assert PASSWORD not in scrapy.output + str(attempts)


def test_a_scheme_in_capitals_uses_the_pool(web, project, tinyproxy):
    spider = """
class Mine(Base):
    name = "mine"

    async def start(self):
        yield scrapy.Request(self.origin.upper() + "/", meta={"verbatim_url": True})
"""
    site, proxy = web.catalogue(0), tinyproxy()
    scrapy = ScrapyProject(project, spider, using(TWISTED))
    project.import_proxies([proxy.url], site)
    assert scrapy.items(site) == [{"title": "Home"}]
    assert {visit.peer for visit in site.visits} == {proxy.outgoing}


@pytest.mark.parametrize("handler", ["bot.spiders.Dawdling", "bot.spiders.factory", PLAYWRIGHT])
def test_any_other_is_refused_for_a_pool(web, project, handler):
    site, proxy = web.catalogue(0), web.broken_proxy("502")
    scrapy = ScrapyProject(project, SPIDER, using(handler))
    project.import_proxies([proxy.origin], site)
    assert "has a proxy pool" in scrapy.start(site).finish(status=2).output
    assert site.visits == proxy.visits == []


def test_scrapy_playwright_renders_behind_the_gate(web, project):
    spider = """
from scrapy_playwright.page import PageMethod

class Mine(Base):
    name = "mine"

    def parse(self, response):
        browser = {"playwright": True}
        waits = {"playwright_page_methods": [PageMethod("wait_for_selector", "#price")]}
        yield response.follow("/plain", self.price, meta=browser | waits)
        yield response.follow("/stuck", meta=browser | {"download_timeout": 2, "dont_retry": True})
        yield response.follow("/flaky", self.held, meta=browser | {"playwright_include_page": True})

    def price(self, response):
        yield {"price": response.css("#price::text").get()}

    async def held(self, response):
        yield {"title": await response.meta["playwright_page"].title()}
        await response.meta["playwright_page"].close()
"""
    script = "setTimeout(() => document.body.innerHTML = '<b id=price>7</b>', 50)"
    site = web.catalogue(
        0,
        {
            "/plain": content(f"<html><body><script>{script}</script></body></html>"),
            "/stuck": HANG,
            "/flaky": in_turn(content("Sorry", status=500), page("Flaky")),
            "/favicon.ico": Reply(204),
        },
    )
    # Whatever Chromium asks of another host goes to a proxy that forwards nothing.
    offline = [
        f"--proxy-server={web.broken_proxy('502').origin}",
        f"--proxy-bypass-list=<-loopback>;{site.host}",
        f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE {site.host}",
        "--disable-quic",
    ]
    launch = {"executable_path": str(require("chromium")), "args": offline}
    # With room for one page, any that is left open would stall the rest.
    settings = f"PLAYWRIGHT_LAUNCH_OPTIONS = {launch}\nPLAYWRIGHT_MAX_PAGES_PER_CONTEXT = 1"
    project.configure([], {"request_delay": 0.2, "timeout": 60})
    scrapy = ScrapyProject(project, spider, using(PLAYWRIGHT) + settings)

    assert scrapy.items(site, status=3) == [{"price": "7"}, {"title": "Flaky"}]

    pages = [visit for visit in site.visits if visit.path != "/favicon.ico"]
    assert min(after.at - before.at for before, after in pairwise(pages)) >= 0.2
    assert {visit.headers["User-Agent"].partition("/")[0] for visit in pages} == {"testbot"}
    assert f"Gave up on {site.url('/stuck')}: timed out" in scrapy.output
    assert "neither paced nor checked" in scrapy.output
