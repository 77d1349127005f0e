"""Spiders in the real engine, in this process, with recorded responses."""

import pytest
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.settings import Settings
from scrapy.utils.defer import deferred_f_from_coro_f

from crawler.config.load import CONFIG_SETTING
from crawler.db.read.exports import export_rows
from crawler.engine.run import Run
from crawler.errors import ExitStatus
from crawler.spiders.site.spider import SiteSpider
from tests.end_to_end.spiders.replay import ORIGIN, replaying
from tests.end_to_end.spiders.samples.generic import Rules
from tests.support.replies import challenge, in_turn, page, redirect, robots


def shop_pages():
    return {
        "/robots.txt": robots("Disallow: /3"),
        "/": page("Home", ["/shelf"]),
        "/shelf": page("Shelf", ["/1", "/2", "/3", "/4"]),
        "/1": page("Odes", text="Thirty poems."),
        "/2": in_turn(challenge(200), page("Élégies")),
        "/4": redirect("/5"),
        "/5": page("Sonnets"),
    }


@pytest.fixture
def replay(request, project):
    def site():
        pages = {ORIGIN + path: reply for path, reply in shop_pages().items()}
        return request.getfixturevalue("web").site(pages)

    async def crawl(spider):
        project.configure([])
        settings = Settings()
        settings.setmodule("crawler.settings", "project")
        settings.set("ASYNCIO_EVENT_LOOP", None)
        settings.set(CONFIG_SETTING, str(project.folder / "treadlight.yaml"))
        with replaying(spider.name, site) as handler:
            settings.set("DOWNLOAD_HANDLERS", {"http": handler})
            runner = AsyncCrawlerRunner(settings)
            crawler = runner.create_crawler(spider)
            await runner.crawl(crawler, url=f"{ORIGIN}/")
        run = Run.of(crawler)
        assert run.exit_status() is ExitStatus.DONE
        rows = {k: list(export_rows(run.database, k)) for k in ("pages", "items", "attempts")}
        run.database.dispose()
        return rows

    return crawl


@deferred_f_from_coro_f
async def test_the_site_spider_stores_each_allowed_page(replay):
    rows = await replay(SiteSpider)

    titles = {row["url"].removeprefix(ORIGIN): row["title"] for row in rows["pages"]}
    assert titles == {
        "/": "Home",
        "/shelf": "Shelf",
        "/1": "Odes",
        "/2": "Élégies",
        "/5": "Sonnets",
    }
    verdicts = [row["verdict"] for row in rows["attempts"] if row["url"] == f"{ORIGIN}/2"]
    assert verdicts == ["challenge", "ok"]


@deferred_f_from_coro_f
async def test_a_crawl_spider_stores_an_item_for_each_book(replay):
    rows = await replay(Rules)

    assert sorted(row["fields"]["title"] for row in rows["items"]) == ["Odes", "Sonnets", "Élégies"]
    assert rows["pages"] == []
