"""The cache gives a user's spider nothing that the site would not."""

import time
from datetime import datetime
from itertools import count

import pytest

from tests.support.replies import page, with_etag
from tests.support.stock import ScrapyProject

PLAIN = 'class Mine(Base):\n    name = "mine"\n'
ALWAYS_THE_SAME = '"1"'


def counting(web, headers=None):
    """Its page changes at every visit, and its ETag never."""
    visits = count(1)
    numbered = lambda visit: page(str(next(visits)), headers=headers)  # noqa: E731
    return web.site({"/": lambda visit: with_etag(numbered(visit), ALWAYS_THE_SAME)})


def test_a_second_run_asks_conditionally(project, web):
    site, bot = web.site({"/": with_etag(page("Kettle"), '"1"')}), ScrapyProject(project, PLAIN)
    assert bot.items(site) == bot.items(site) == [{"title": "Kettle"}]
    assert [visit.status for visit in site.visits_to("/")] == [200, 304]


def test_with_cache_ttl_a_row_has_the_time_when_the_site_answered(project, web):
    site = web.site({"/": page("Kettle")})
    project.configure([], fetcher={"cache_ttl": "1h"})
    bot = ScrapyProject(project, PLAIN)
    bot.items(site)
    between = time.time()
    bot.items(site)
    assert site.page_paths == ["/"]
    times = [datetime.fromisoformat(row["at"]).timestamp() for row in project.export("items")]
    assert len(times) == 2 and max(times) < between


@pytest.mark.parametrize(
    ("policy", "headers", "titles"),
    [
        ("DummyPolicy", {}, "11"),
        ("RFC2616Policy", {"Cache-Control": "max-age=60"}, "11"),
        ("RFC2616Policy", {"Cache-Control": "no-store"}, "12"),
    ],
)
def test_scrapys_cache_policy_says_what_is_fresh(project, web, policy, headers, titles):
    def new_site():
        visits = count(1)
        return web.site({"/": lambda visit: page(str(next(visits)), headers=headers)})

    settings = (
        f"HTTPCACHE_ENABLED = True\nHTTPCACHE_POLICY = 'scrapy.extensions.httpcache.{policy}'"
    )
    runs = ScrapyProject(project, PLAIN, settings).same_as_stock(new_site, runs=2)
    assert runs == [[{"title": title}] for title in titles]


@pytest.mark.parametrize(
    "again",
    [
        "response.request.replace(dont_filter=True)",
        "get_retry_request(response.request, spider=self)",
    ],
)
def test_a_poll_or_a_retry_asks_the_site_whatever_is_cached(project, web, again):
    project.configure([], fetcher={"cache_ttl": "1h"})
    spider = f"""
        from scrapy.downloadermiddlewares.retry import get_retry_request
        class Mine(Base):
            name = "mine"
            def parse(self, response):
                yield from self.title(response)
                if response.css("title::text").get() != "3":
                    yield {again}
    """
    [items] = ScrapyProject(project, spider).same_as_stock(lambda: counting(web))
    assert [item["title"] for item in items] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("header", "vary", "how"),
    [
        ("Accept-Language", "", "headers={'Accept-Language': self.value}"),
        ("Referer", "", "headers={'Referer': self.value}"),
        ("X-Late", "", "meta={'late': self.value}"),
        ("Referer", "referer", ""),
    ],
)
def test_a_page_is_not_given_to_a_request_that_differs(project, web, header, vary, how):
    project.configure([], fetcher={"cache_ttl": "1h"})
    spider = f"""
        class Late:
            def process_request(self, request):
                if "late" in request.meta:
                    request.headers["X-Late"] = request.meta["late"]
        class Mine(Base):
            name = "mine"
            custom_settings = {{"DOWNLOADER_MIDDLEWARES": {{Late: 800}}}}
            async def start(self):
                yield scrapy.Request(f"{{self.origin}}/{{self.value}}")
            def parse(self, response):
                yield response.follow("/price", self.title, {how})
    """
    echo = lambda visit: page(visit.headers[header][-2:], headers={"Vary": vary})  # noqa: E731
    site, bot = (
        web.site({"/price": echo, "/en": page(), "/de": page()}),
        ScrapyProject(project, spider),
    )
    for value in ("en", "de"):
        assert bot.items(site, "-a", f"value={value}") == [{"title": value}]
