"""Scrapy's own middlewares, listed, switched off or subclassed by a project."""

import pytest

from tests.support.replies import (
    HANG_UP,
    Reply,
    content,
    in_turn,
    page,
    rate_limited,
    redirect,
    robots,
)
from tests.support.stock import ScrapyProject

SPIDER = """
from scrapy.downloadermiddlewares import cookies, redirect, retry, robotstxt

class Mine(Base):
    name = "mine"

    def parse(self, response):
        yield from response.follow_all(css="a", callback=self.title, errback=self.failed)

    def failed(self, failure):
        status = getattr(getattr(failure.value, "response", None), "status", None)
        yield {"failed": failure.request.url.rpartition("/")[2], "status": status}
"""
STOCK = "scrapy.downloadermiddlewares"


def shop(web, pages):
    return web.site({"/": page("Home", [p for p in pages if p != "/robots.txt"]), **pages})


def both(scrapy, new_site, status=0):
    """The site that the add-on crawled, and the items, which must be Scrapy's."""
    stock, ours = new_site(), new_site()
    wanted = scrapy.items(stock, addon=False)
    assert scrapy.items(ours, status=status) == wanted, scrapy.output
    return ours, wanted


@pytest.mark.parametrize("order", [5, 990])
def test_all_may_be_listed_by_path_or_by_class(web, project, order):
    settings = f"""
        from scrapy.downloadermiddlewares import retry, robotstxt
        from scrapy.extensions.throttle import AutoThrottle
        from scrapy.settings.default_settings import DOWNLOADER_MIDDLEWARES_BASE as every

        ROBOTSTXT_OBEY, RETRY_TIMES = True, 1
        DOWNLOADER_MIDDLEWARES = {{p: {order} for p in every if ".r" not in p or ".red" in p}}
        DOWNLOADER_MIDDLEWARES[retry.RetryMiddleware] = {order}
        DOWNLOADER_MIDDLEWARES[robotstxt.RobotsTxtMiddleware] = {order}
        EXTENSIONS = {{AutoThrottle: 1}}
    """
    scrapy = ScrapyProject(project, SPIDER, settings)
    pages = {"/robots.txt": robots("Disallow: /no"), "/no": page(), "/down": Reply(500)}
    site = shop(web, pages | {"/old": redirect("/new")})
    site.pages["/new"] = page("New")
    assert scrapy.items(site, status=3) == [
        {"failed": "down", "status": 500},
        {"failed": "no", "status": None},
        {"title": "New"},
    ]
    assert sorted(site.paths) == ["/", "/down", "/down", "/new", "/old", "/robots.txt"]
    assert scrapy.stats["downloader/response_count"] == len(site.paths)
    assert "No effect" not in scrapy.output and "multiple keys" not in scrapy.output


@pytest.mark.parametrize("stock_order", [None, 550])
def test_a_retry_subclass_acts_and_shares_the_count(web, project, stock_order):
    subclass = """
class Again(retry.RetryMiddleware):
    def process_response(self, request, response, spider):
        if b"not ready" in response.body:
            return self._retry(request, "not ready") or response
        return super().process_response(request, response)
"""
    settings = f"""
        RETRY_TIMES, RETRY_HTTP_CODES = 4, [500, 429, 404]
        DOWNLOADER_MIDDLEWARES = {{
            "bot.spiders.Again": 990, "{STOCK}.retry.RetryMiddleware": {stock_order}
        }}
    """
    project.configure([], {"retry_backoff_base": 0, "challenge_backoff": 0.001})
    project.cap_learned_delay()
    scrapy, late = ScrapyProject(project, SPIDER + subclass, settings), page(text="not ready")

    def new_site():
        busy = web.site({"/": in_turn(rate_limited(0), page("Busy"))})
        pages = {"/late": in_turn(late, Reply(500), late, page("Late")), "/down": Reply(500)}
        return web.site({"/": page("Home", [*pages, busy.url()]), **pages})

    site, items = both(scrapy, new_site, status=3)
    assert items == [{"failed": "down", "status": 500}, {"title": "Busy"}, {"title": "Late"}]
    assert len(site.visits_to("/down")) == 5
    assert site.paths.count("/robots.txt") == 1
    assert "gave up on 1 page" in scrapy.output
    assert scrapy.stats["treadlight/refused"] == 1


def test_subclasses_keep_their_own_behaviour(web, project):
    subclasses = """
class Stricter(robotstxt.RobotsTxtMiddleware):
    def process_request_2(self, rp, request):
        super().process_request_2(rp, request.replace(url=request.url.replace("/also", "/no")))

class Seeded(cookies.CookiesMiddleware):
    def process_request(self, request):
        request.cookies = {"seed": "1"}
        return super().process_request(request)

class Picky(redirect.RedirectMiddleware):
    def process_response(self, request, response):
        if response.headers.get("Location") == b"/login":
            return response
        return super().process_response(request, response)
"""
    settings = f"""
        ROBOTSTXT_OBEY = True
        DOWNLOADER_MIDDLEWARES = {{
            "bot.spiders.Stricter": 543, "bot.spiders.Seeded": 610, "bot.spiders.Picky": 600,
            "{STOCK}.cookies.CookiesMiddleware": None, "{STOCK}.redirect.RedirectMiddleware": None,
        }}
    """

    def new_site():
        moved = redirect("/echo", headers={"Set-Cookie": "hop=2"})
        pages = {"/also": page(), "/members": redirect("/login"), "/moved": moved}
        site = shop(web, {"/robots.txt": robots("Disallow: /no"), **pages})
        site.pages["/echo"] = lambda visit: page(str(sorted(visit.headers["Cookie"].split("; "))))
        return site

    site, items = both(ScrapyProject(project, SPIDER + subclasses, settings), new_site)
    assert items == [
        {"failed": "also", "status": None},
        {"failed": "members", "status": 302},
        {"title": "['hop=2', 'seed=1']"},
    ]
    assert site.paths.count("/robots.txt") == 1


def test_none_switches_ours_off_too(web, project):
    names = "retry.Retry redirect.Redirect redirect.MetaRefresh cookies.Cookies httpproxy.HttpProxy"
    off = {f"{STOCK}.{name}Middleware": None for name in names.split()}
    scrapy = ScrapyProject(project, SPIDER, f"DOWNLOADER_MIDDLEWARES = {off}")
    project.environment["http_proxy"] = web.broken_proxy("502").origin

    def new_site():
        pages = {
            "/flaky": in_turn(Reply(500), page()),
            "/old": redirect("/"),
            "/stay": page("Stay", head='<meta http-equiv="refresh" content="0;url=/old">'),
            "/echo": lambda visit: page(str(visit.headers["Cookie"])),
        }
        return web.site({"/": page("Home", pages, headers={"Set-Cookie": "a=1"}), **pages})

    _, items = both(scrapy, new_site, status=3)
    assert [item.get("title") or item["status"] for item in items] == [500, 302, "None", "Stay"]
    assert not any(name.startswith("retry/") for name in scrapy.stats)


@pytest.mark.parametrize(("has_jar", "sent"), [(True, "jar=1"), (False, "own=1")])
def test_a_redirect_carries_a_cookie_header_only_with_no_jar(web, project, has_jar, sent):
    spider = """
class Mine(Base):
    name = "mine"

    async def start(self):
        yield scrapy.Request(self.origin + "/", headers={"Cookie": "own=1"})
"""
    pages = {
        "/": redirect("/echo", headers={"Set-Cookie": "jar=1"}),
        "/echo": lambda visit: page(visit.headers["Cookie"]),
    }
    scrapy = ScrapyProject(project, spider, f"COOKIES_ENABLED = {has_jar}")
    assert both(scrapy, lambda: web.site(pages))[1] == [{"title": sent}]


def test_a_middleware_that_replaces_or_answers_requests_leaves_robots_txt_alone(web, project):
    middlewares = """
class Signing:
    def process_request(self, request):
        if "X-Signed" not in request.headers:
            return request.replace(headers={"X-Signed": "1"}, dont_filter=True)

class Answering:
    def process_request(self, request):
        if not request.url.endswith("/"):
            return scrapy.http.HtmlResponse(request.url, body=b"<title>Made up</title>")
"""
    order = {"bot.spiders.Signing": 400, "bot.spiders.Answering": 543}
    scrapy = ScrapyProject(project, SPIDER + middlewares, f"DOWNLOADER_MIDDLEWARES = {order}")
    site, items = both(scrapy, lambda: web.catalogue(1))
    assert (items, site.paths) == ([{"title": "Made up"}], ["/robots.txt", "/"])


def test_a_middleware_may_download_from_the_same_domain(web, project):
    middleware = """
import asyncio

class Token:
    token = None

    @classmethod
    def from_crawler(cls, crawler):
        cls.crawler = crawler
        return cls()

    async def process_request(self, request):
        if not request.url.endswith("/token"):
            ask = scrapy.Request(self.crawler.spider.origin + "/token")
            engine = self.crawler.engine
            self.token = self.token or asyncio.ensure_future(engine.download_async(ask))
            request.headers["X-Token"] = (await self.token).text
"""
    project.configure([], {"request_delay": 0.15})
    settings = 'DOWNLOADER_MIDDLEWARES = {"bot.spiders.Token": 543}'

    def new_site():
        site = shop(web, {"/echo": lambda visit: page(visit.headers["X-Token"])})
        site.pages["/token"] = content("open", "text/plain")
        return site

    site, items = both(ScrapyProject(project, SPIDER + middleware, settings), new_site)
    assert items == [{"title": "open"}]
    assert site.paths == ["/robots.txt", "/token", "/", "/echo"]
    assert min(site.gaps) >= 0.15


def test_a_middleware_may_download_before_a_verdict(web, project):
    middleware = """
class Enriching:
    @classmethod
    def from_crawler(cls, crawler):
        cls.crawler = crawler
        return cls()

    def process_request(self, request):
        if request.url.endswith("/made"):
            return scrapy.http.HtmlResponse(request.url, body=b"<title>Made up</title>")

    async def process_response(self, request, response):
        await self.aside(request)
        return response

    async def process_exception(self, request, exception):
        await self.aside(request)

    async def aside(self, request):
        if not request.url.endswith("/aside"):
            ask = scrapy.Request(self.crawler.spider.origin + "/aside")
            await self.crawler.engine.download_async(ask)
"""
    pages = {
        "/flaky": in_turn(HANG_UP, page("Flaky")),
        "/busy": in_turn(Reply(429), page("Busy")),
    }
    site = web.site({"/": page("Home", ["/made", *pages]), "/aside": page(), **pages})
    settings = 'DOWNLOADER_MIDDLEWARES = {"bot.spiders.Enriching": 990}'
    scrapy = ScrapyProject(project, SPIDER + middleware, settings)
    assert [item["title"] for item in scrapy.items(site)] == ["Busy", "Flaky", "Made up"]
    assert "is paused" in scrapy.output
