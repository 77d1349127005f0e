"""The project says what is a duplicate."""

import pytest

from tests.support.replies import page, redirect, slow
from tests.support.stock import ScrapyProject

SPIDER = """
    from scrapy.dupefilters import RFPDupeFilter
    from scrapy.utils.request import fingerprint

    class ByStore:
        def fingerprint(self, request):
            return fingerprint(request, include_headers=["X-Store"])

    class ByPath(RFPDupeFilter):
        paths = set()
        def request_seen(self, request):
            path = request.url.partition("?")[0].partition("#")[0]
            return path in self.paths or self.paths.add(path)

    class Mine(Base):
        name = "mine"
        def parse(self, response):
            self.crawler.signals.connect(self.dropped, scrapy.signals.request_dropped)
            for path, store in ("/a", 1), ("/a", 2), ("/a", 1), ("/a?utm_source=x", 1), ("/a#b", 1):
                yield response.follow(path, self.title, headers={"X-Store": store})
        def dropped(self):
            self.crawler.stats.inc_value("dropped")
"""


@pytest.mark.parametrize(
    ("setting", "fetched"),
    [
        ("", 2),
        ("REQUEST_FINGERPRINTER_CLASS = 'bot.spiders.ByStore'", 3),
        ("DUPEFILTER_CLASS = 'bot.spiders.ByPath'", 1),
        ("DUPEFILTER_CLASS = 'scrapy.dupefilters.BaseDupeFilter'", 5),
    ],
)
def test_its_fingerprinter_and_filter_decide(project, web, setting, fetched):
    bot = ScrapyProject(project, SPIDER, setting)
    [items] = bot.same_as_stock(lambda: web.site({"/robots.txt": page()}, fallback=page()))
    assert len(items) == fetched
    assert bot.stats.get("dupefilter/filtered", 0) == bot.stats.get("dropped", 0) == 5 - fetched
    assert bot.stats["scheduler/enqueued"] == bot.stats["scheduler/dequeued"] == 1 + fetched


def test_duplicates_are_counted_with_redis(project, web, redis):
    project.configure([], redis_url=redis.url)
    bot = ScrapyProject(project, SPIDER)
    assert len(bot.items(web.site(fallback=page()))) == 2
    assert bot.stats["dupefilter/filtered"] == bot.stats["dropped"] == 3


def test_redirects_that_meet_at_one_page_give_it_once(project, web):
    project.configure([], fetcher={"concurrency": 4})
    spider = """
        class Mine(Base):
            name = "mine"
            custom_settings = {"AUTOTHROTTLE_ENABLED": False}
            def parse(self, response):
                yield from response.follow_all(css="a", callback=self.title)
    """
    old = {f"/{number}": redirect("/new") for number in range(12)}
    pages = {"/": page("Home", old), "/new": slow(page("New"), 0.3), **old}
    assert ScrapyProject(project, spider).same_as_stock(lambda: web.site(pages)) == [
        [{"title": "New"}]
    ]
